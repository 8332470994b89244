#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void reserve(struct text *text, size_t more)
{
    if (text->length + more <= text->capacity)
        return;
    text->capacity = 2 * (text->length + more);
    char *larger = arena_allocate(text->arena, text->capacity);
    text->characters = memcpy(larger, text_string(text), text->length);
}

void text_append(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    reserve(text, length + 1);
    va_start(arguments, format);
    vsnprintf(text->characters + text->length, length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}

const char *text_string(const struct text *text)
{
    return text->characters ? text->characters : "";
}
