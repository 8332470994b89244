/* Lines on stderr about the topics that KILN_LOG or kiln_set_log() names. */
#ifndef SUPPORT_LOG_H
#define SUPPORT_LOG_H

#include "support/error.h"

enum log_topic {
    LOG_DEVICE,
    LOG_CACHE,
    LOG_MEMORY,
    LOG_LAUNCH,
};

bool log_enabled(enum log_topic topic);
/* Prints "kiln TOPIC: text" and a new line, if the topic is enabled. */
void log_print(enum log_topic topic, const char *format, ...) PRINTF_LIKE(2);
/* Enables exactly the topics in a comma-separated list. An unknown one changes nothing. */
kiln_status log_select(const char *topics);

#endif
