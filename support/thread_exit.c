#include "support/thread_exit.h"

#include <pthread.h>
#include <stdbool.h>

static pthread_key_t key;
static bool has_key;

static void run_entries(void *first)
{
    for (struct thread_exit *entry = first, *next; entry; entry = next) {
        const struct thread_exit due = *entry;
        next = due.next;
        /* One clean-up may give another new work, which then registers afresh. */
        entry->clean_up = NULL;
        due.clean_up();
    }
}

static void create_key(void)
{
    has_key = pthread_key_create(&key, run_entries) == 0;
}

void at_thread_exit(struct thread_exit *entry, void (*clean_up)(void))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (entry->clean_up)
        return;
    pthread_once(&once, create_key);
    if (!has_key)
        return;
    *entry = (struct thread_exit){clean_up, pthread_getspecific(key)};
    pthread_setspecific(key, entry);
}
