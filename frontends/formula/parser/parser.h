/* The parser turns tokens into code for the machine, in one pass. An error jumps out of it. */
#ifndef FRONTENDS_FORMULA_PARSER_PARSER_H
#define FRONTENDS_FORMULA_PARSER_PARSER_H

#include "frontends/formula/lexer.h"
#include "frontends/formula/operators.h"
#include "frontends/formula/program.h"
#include "support/table.h"

#include <string.h>

struct parser {
    struct source source;
    kiln_formula *formula;
    const struct token *next;
    char *free_words;
    LIST_OF(struct instruction) code;
    LIST_OF(struct value) constants;
    LIST_OF(struct name) names;
    struct table indices_of_names;
    int64_t stack_height;
    int pending_operators;
    size_t indentation; /* of the latest statement that began a line */
};

static inline const char *text_of(const struct parser *parser, const struct token *token)
{
    return parser->source.text + token->position;
}

static inline bool is(const struct parser *parser, const struct token *token, const char *spelling)
{
    const char *text = text_of(parser, token);
    return *text == *spelling && token->length == strlen(spelling) &&
           memcmp(text, spelling, token->length) == 0;
}

static inline bool accept(struct parser *parser, const char *spelling)
{
    const bool is_next = is(parser, parser->next, spelling);
    parser->next += is_next;
    return is_next;
}

static inline bool ends_statement(const struct token *token)
{
    return token->kind == TOKEN_END || token->kind == TOKEN_BREAK;
}

/* ---- parser.c ---- */

_Noreturn void refuse_token(const struct parser *parser, const struct token *token,
                            const char *message);
_Noreturn void fail_expecting(const struct parser *parser, const char *what);
void expect_closing(struct parser *parser, const char *bracket);
/* Among the operators from `first` up to `end`; OPERATOR_COUNT if it is none of them. */
enum operator_code find_operator(const struct parser *parser, const struct token *token,
                                 enum operator_code first, enum operator_code end);

/* `growth` is what the instruction adds to the height of the stack. */
struct instruction *emit_opcode(struct parser *parser, const struct token *token,
                                enum opcode opcode, uint32_t index, int64_t growth);
void emit_constant(struct parser *parser, const struct token *token, struct value value);
void emit_sequence(struct parser *parser, const struct token *token, enum value_kind kind,
                   uint32_t count);
void emit_word(struct parser *parser, const struct token *token, size_t quote_length);
/* Returns its index among the names. */
uint32_t parse_name(struct parser *parser);
/* Emits the next token, if it is one such as True. */
bool accept_literal(struct parser *parser);

/* ---- expressions.c ---- */

/* One expression, or a tuple of them with no brackets. */
void parse_expressions(struct parser *parser);
/* What follows an opening square bracket. */
void parse_subscript(struct parser *parser);

/* ---- imports.c ---- */

bool is_known_import(const struct parser *parser, const struct token *first);
void parse_import(struct parser *parser);

#endif
