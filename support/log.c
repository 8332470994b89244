#include "support/log.h"

#include "support/integers.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const topic_names[] = {
    [LOG_DEVICE] = "device",
    [LOG_CACHE] = "cache",
    [LOG_MEMORY] = "memory",
    [LOG_LAUNCH] = "launch",
};

enum {
    NOT_READ_YET = -1
};

atomic_int log_topics = NOT_READ_YET;

static int topic_bit(const char *word, size_t length)
{
    for (size_t topic = 0; topic < COUNT_OF(topic_names); topic++)
        if (strlen(topic_names[topic]) == length && memcmp(topic_names[topic], word, length) == 0)
            return 1 << topic;
    return 0;
}

/* Gathers the known topics, and returns the first unknown one or NULL. */
static const char *parse_topics(const char *list, int *topics)
{
    const char *unknown = NULL;
    *topics = 0;
    while (list && *(list += strspn(list, ", "))) {
        const size_t length = strcspn(list, ", ");
        const int bit = topic_bit(list, length);
        if (!bit && !unknown)
            unknown = list;
        *topics |= bit;
        list += length;
    }
    return unknown;
}

int log_known_topics(void)
{
    int topics = atomic_load_explicit(&log_topics, memory_order_relaxed);
    if (topics == NOT_READ_YET) {
        int expected = NOT_READ_YET;
        parse_topics(getenv("KILN_LOG"), &topics);
        atomic_compare_exchange_strong(&log_topics, &expected, topics);
    }
    return topics;
}

void log_print(enum log_topic topic, const char *format, ...)
{
    if (!log_enabled(topic))
        return;
    /* One write for the whole line, so that threads and MPI ranks do not interleave. */
    char text[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "kiln %s: %s\n", topic_names[topic], text);
}

kiln_status log_select(const char *topics)
{
    int selected;
    const char *unknown = parse_topics(topics, &selected);
    if (unknown)
        return error_set(KILN_ERROR_ARGUMENT,
                         "\"%.*s\" is no log topic; there are device, cache, memory and launch",
                         (int)strcspn(unknown, ", "), unknown);
    atomic_store(&log_topics, selected);
    return KILN_OK;
}
