/* Lines on stderr about the topics that KILN_LOG or kiln_set_log() names. */
#ifndef SUPPORT_LOG_H
#define SUPPORT_LOG_H

#include "support/error.h"

#include <stdatomic.h>
#include <stdbool.h>

enum log_topic {
    LOG_DEVICE,
    LOG_CACHE,
    LOG_MEMORY,
    LOG_LAUNCH,
};

/* One bit for each topic. All are set until the environment has been read. */
extern atomic_int log_topics;
/* Reads the environment, if that has not been done. */
int log_known_topics(void);

static inline bool log_enabled(enum log_topic topic)
{
    return atomic_load_explicit(&log_topics, memory_order_relaxed) & 1 << topic &&
           log_known_topics() & 1 << topic;
}

/* Prints "kiln TOPIC: text" and a new line, if the topic is enabled. */
void log_print(enum log_topic topic, const char *format, ...) PRINTF_LIKE(2);
/* Enables exactly the topics in a comma-separated list. An unknown one changes nothing. */
kiln_status log_select(const char *topics);

#endif
