/* Frees a thread's own caches when the thread ends. */
#ifndef SUPPORT_THREAD_EXIT_H
#define SUPPORT_THREAD_EXIT_H

/* Thread-local, and zero at first. */
struct thread_exit {
    void (*clean_up)(void);
    struct thread_exit *next;
};

/* Has `clean_up` called when this thread ends. Asking again with the same entry does nothing. */
void at_thread_exit(struct thread_exit *entry, void (*clean_up)(void));

#endif
