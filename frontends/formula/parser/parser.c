/* What every part of the grammar needs: to refuse a token, and to emit code. */
#include "frontends/formula/parser/parser.h"

#include "frontends/formula/function.h"
#include "support/integers.h"

/* Python's keywords that start something that formulas do not have. */
static const char *const foreign_keywords[] = {
    "assert", "class", "def",    "del",    "elif", "else", "for", "from", "if",    "import",
    "in",     "is",    "lambda", "return", "try",  "with", "and", "or",   "while", "not",
};

static const struct {
    const char *spelling;
    struct value value;
} literals[] = {
    {"True", {VALUE_BOOL, .integer = 1}},
    {"False", {VALUE_BOOL, .integer = 0}},
    {"None", {.kind = VALUE_NONE}},
    {"...", {.kind = VALUE_ELLIPSIS}},
};

/* ---- Tokens ---- */

static bool is_foreign_keyword(const struct parser *parser, const struct token *token)
{
    for (size_t i = 0; i < COUNT_OF(foreign_keywords); i++)
        if (is(parser, token, foreign_keywords[i]))
            return true;
    return false;
}

_Noreturn void refuse_token(const struct parser *parser, const struct token *token,
                            const char *message)
{
    syntax_error(&parser->source, token->position, KILN_ERROR_FORMULA, "%s", message);
}

_Noreturn void fail_expecting(const struct parser *parser, const char *what)
{
    const struct token *token = parser->next;
    if (ends_statement(token))
        syntax_error(&parser->source, token->position, KILN_ERROR_FORMULA,
                     "expected %s before the end of the %s", what,
                     token->kind == TOKEN_END ? "formula" : "statement");
    syntax_error(&parser->source, token->position, KILN_ERROR_FORMULA, "expected %s, not '%.*s'%s",
                 what, (int)smaller(token->length, 40), text_of(parser, token),
                 is_foreign_keyword(parser, token)
                     ? "; a formula has only assignments and expressions on whole arrays"
                     : "");
}

void expect_closing(struct parser *parser, const char *bracket)
{
    if (!accept(parser, bracket))
        fail_expecting(parser,
                       *bracket == ')' ? "an operator, ',' or ')'" : "an operator, ',' or ']'");
}

enum operator_code find_operator(const struct parser *parser, const struct token *token,
                                 enum operator_code first, enum operator_code end)
{
    for (enum operator_code code = first; code < end; code++)
        if (is(parser, token, operators[code].spelling))
            return code;
    return OPERATOR_COUNT;
}

/* ---- Code ---- */

struct instruction *emit_opcode(struct parser *parser, const struct token *token,
                                enum opcode opcode, uint32_t index, int64_t growth)
{
    parser->stack_height += growth;
    kiln_formula *formula = parser->formula;
    formula->stack_size = (size_t)larger((int64_t)formula->stack_size, parser->stack_height);
    if (opcode == OP_LOAD || opcode == OP_STORE || opcode == OP_STORE_ITEM)
        parser->names.items[index].last_mention = parser->code.count;
    LIST_APPEND(
        parser->source.arena, parser->code,
        (struct instruction){.opcode = opcode, .position = token->position, .index = index});
    return &parser->code.items[parser->code.count - 1];
}

void emit_constant(struct parser *parser, const struct token *token, struct value value)
{
    emit_opcode(parser, token, OP_CONSTANT, (uint32_t)parser->constants.count, 1);
    LIST_APPEND(parser->source.arena, parser->constants, value);
}

void emit_sequence(struct parser *parser, const struct token *token, enum value_kind kind,
                   uint32_t count)
{
    emit_opcode(parser, token, OP_SEQUENCE, kind, 1 - (int64_t)count)->count = count;
}

static const char *keep_word(struct parser *parser, const char *text, size_t length)
{
    char *word = memcpy(parser->free_words, text, length);
    word[length] = '\0';
    parser->free_words += length + 1;
    return word;
}

void emit_word(struct parser *parser, const struct token *token, size_t quote_length)
{
    const char *word =
        keep_word(parser, text_of(parser, token) + quote_length, token->length - 2 * quote_length);
    emit_constant(parser, token, (struct value){VALUE_WORD, .word = word});
}

uint32_t parse_name(struct parser *parser)
{
    const struct token *token = parser->next;
    if (token->kind != TOKEN_NAME)
        fail_expecting(parser, "a name");
    void **index = table_slot(&parser->indices_of_names, text_of(parser, token), token->length);
    if (!*index) {
        for (size_t i = 0; i < COUNT_OF(literals); i++)
            if (is(parser, token, literals[i].spelling))
                fail_expecting(parser, "a name");
        if (is_foreign_keyword(parser, token))
            fail_expecting(parser, "a value");
        const uint32_t count = (uint32_t)parser->names.count;
        const char *text = keep_word(parser, text_of(parser, token), token->length);
        *index = arena_copy(parser->source.arena, &count, sizeof count);
        LIST_APPEND(parser->source.arena, parser->names,
                    (struct name){.text = text, .builtin = find_builtin(text)});
    }
    parser->next++;
    return *(const uint32_t *)*index;
}

bool accept_literal(struct parser *parser)
{
    const struct token *token = parser->next;
    for (size_t i = 0; i < COUNT_OF(literals); i++) {
        if (accept(parser, literals[i].spelling)) {
            emit_constant(parser, token, literals[i].value);
            return true;
        }
    }
    return false;
}
