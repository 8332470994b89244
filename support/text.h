/* Text that grows in an arena. Start one as `struct text text = {.arena = arena}`. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "support/arena.h"

struct text {
    struct arena *arena;
    char *characters;
    size_t length;
    size_t capacity;
};

void text_append(struct text *text, const char *format, ...) PRINTF_LIKE(2);
const char *text_string(const struct text *text);

#endif
