/* A thread's own caches: finding them, and freeing them when the thread ends. */
#ifndef SUPPORT_THREAD_EXIT_H
#define SUPPORT_THREAD_EXIT_H

/* Thread-local, and zero at first. */
struct thread_exit {
    void (*clean_up)(void);
    struct thread_exit *next;
};

/* Has `clean_up` called when this thread ends. Asking again with the same entry does nothing. */
void at_thread_exit(struct thread_exit *entry, void (*clean_up)(void));

/* The address of a thread's own variable, looked up once. In a shared library each look-up is a
 * call, and a compiler that knows where the address came from repeats it at every use. */
static inline void *thread_address(void *variable)
{
    __asm__("" : "+r"(variable));
    return variable;
}

#endif
