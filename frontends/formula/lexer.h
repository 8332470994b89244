/* Splits a formula into tokens, as Python would. */
#ifndef FRONTENDS_FORMULA_LEXER_H
#define FRONTENDS_FORMULA_LEXER_H

#include "frontends/formula/value.h"

enum token_kind {
    TOKEN_END,
    TOKEN_BREAK, /* between statements: a semicolon, or a new line outside brackets */
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_WORD, /* with its quotes */
    TOKEN_SYMBOL,
};

struct token {
    enum token_kind kind;
    uint32_t position;
    uint32_t length;
    uint32_t depth; /* of the brackets round it; a bracket itself is outside */
};

struct source {
    struct arena *arena;
    const char *text;
};

/* The last token is TOKEN_END, and all brackets match. */
const struct token *split_tokens(const struct source *source);
struct value number_of_token(const struct source *source, const struct token *token);

_Noreturn void syntax_error(const struct source *source, size_t position, kiln_status status,
                            const char *format, ...) PRINTF_LIKE(4);

#endif
