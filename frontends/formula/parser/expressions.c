/* Expressions, by precedence climbing. */
#include "frontends/formula/parser/parser.h"

static enum operator_code next_binary_operator(const struct parser *parser)
{
    return find_operator(parser, parser->next, OPERATOR_ADD, FIRST_UNARY_OPERATOR);
}

static void parse_operators(struct parser *parser, enum precedence lowest);

static void parse_expression(struct parser *parser)
{
    parse_operators(parser, PRECEDENCE_CHOICE);
}

static bool ends_items(const struct parser *parser)
{
    return ends_statement(parser->next) || is(parser, parser->next, ")") ||
           is(parser, parser->next, "]");
}

/* Items between commas. One item with no comma is itself, unless a list is wanted. */
static void parse_items(struct parser *parser, void (*parse_item)(struct parser *),
                        enum value_kind kind)
{
    const struct token *first = parser->next;
    uint32_t count = 0;
    bool has_comma;
    do {
        parse_item(parser);
        count++;
        has_comma = accept(parser, ",");
    } while (has_comma && !ends_items(parser));
    if (count > 1 || has_comma || kind == VALUE_LIST)
        emit_sequence(parser, first, kind, count);
}

void parse_expressions(struct parser *parser)
{
    parse_items(parser, parse_expression, VALUE_TUPLE);
}

static void parse_brackets(struct parser *parser, enum value_kind kind, const char *closing)
{
    if (is(parser, parser->next, closing))
        emit_sequence(parser, parser->next, kind, 0);
    else
        parse_items(parser, parse_expression, kind);
    expect_closing(parser, closing);
}

static void parse_atom(struct parser *parser)
{
    const struct token *token = parser->next;
    if (accept_literal(parser))
        return;
    if (token->kind == TOKEN_NAME)
        emit_opcode(parser, token, OP_LOAD, parse_name(parser), 1);
    else if (token->kind == TOKEN_NUMBER)
        emit_constant(parser, token, number_of_token(&parser->source, parser->next++));
    else if (token->kind == TOKEN_WORD)
        emit_word(parser, parser->next++, 1);
    else if (accept(parser, "("))
        parse_brackets(parser, VALUE_TUPLE, ")");
    else if (accept(parser, "["))
        parse_brackets(parser, VALUE_LIST, "]");
    else if (is(parser, token, "*") && token->depth > 0 && token[-1].kind == TOKEN_SYMBOL &&
             strchr("([,", *text_of(parser, token - 1)))
        refuse_token(parser, token,
                     "'*' does not unpack; join tuples with '+', as in x.shape + (1,)");
    else
        fail_expecting(parser, "a value");
}

static void parse_slice_part(struct parser *parser)
{
    if (is(parser, parser->next, ":") || is(parser, parser->next, ",") || ends_items(parser))
        emit_constant(parser, parser->next, (struct value){.kind = VALUE_NONE});
    else
        parse_expression(parser);
}

static void parse_index(struct parser *parser)
{
    const struct token *first = parser->next;
    if (is(parser, first, ",") || ends_items(parser))
        fail_expecting(parser, "an index");
    parse_slice_part(parser);
    if (!accept(parser, ":"))
        return;
    parse_slice_part(parser);
    if (accept(parser, ":"))
        parse_slice_part(parser);
    else
        emit_constant(parser, first, (struct value){.kind = VALUE_NONE});
    emit_sequence(parser, first, VALUE_SLICE, 3);
}

void parse_subscript(struct parser *parser)
{
    parse_items(parser, parse_index, VALUE_TUPLE);
    expect_closing(parser, "]");
}

static void parse_call(struct parser *parser, const struct token *callee, enum opcode opcode,
                       uint32_t name)
{
    uint32_t count = 0;
    uint32_t keyword_count = 0;
    while (!is(parser, parser->next, ")")) {
        if (parser->next->kind == TOKEN_NAME && is(parser, parser->next + 1, "=")) {
            emit_word(parser, parser->next, 0);
            parser->next += 2;
            keyword_count++;
        } else if (keyword_count > 0) {
            refuse_token(parser, parser->next, "after a keyword, each argument needs a keyword");
        } else {
            count++;
        }
        parse_expression(parser);
        if (!accept(parser, ","))
            break;
    }
    expect_closing(parser, ")");
    struct instruction *call =
        emit_opcode(parser, callee, opcode, name, -((int64_t)count + 2 * (int64_t)keyword_count));
    call->count = count;
    call->keyword_count = keyword_count;
}

static void parse_attribute(struct parser *parser)
{
    const struct token *token = parser->next;
    if (is(parser, token, "*") || is(parser, token, "/"))
        refuse_token(parser, token - 1, "leave the '.' out: '*' and '/' work on each element");
    const uint32_t name = parse_name(parser);
    if (accept(parser, "("))
        parse_call(parser, token, OP_CALL_METHOD, name);
    else
        emit_opcode(parser, token, OP_ATTRIBUTE, name, 0);
}

static void parse_postfix(struct parser *parser)
{
    const struct token *first = parser->next;
    parse_atom(parser);
    for (;;) {
        const struct token *token = parser->next;
        if (accept(parser, "(")) {
            parse_call(parser, first, OP_CALL, 0);
        } else if (accept(parser, "[")) {
            parse_subscript(parser);
            emit_opcode(parser, token, OP_SUBSCRIPT, 0, -1);
        } else if (accept(parser, ".")) {
            parse_attribute(parser);
        } else {
            return;
        }
    }
}

static void parse_prefix(struct parser *parser, enum precedence lowest)
{
    const struct token *token = parser->next;
    const enum operator_code code =
        find_operator(parser, token, FIRST_UNARY_OPERATOR, OPERATOR_COUNT);
    if (code == OPERATOR_COUNT || operators[code].precedence < lowest) {
        parse_postfix(parser);
        return;
    }
    parser->next++;
    parse_operators(parser, operators[code].precedence);
    emit_opcode(parser, token, OP_UNARY, code, 0);
}

/* a < b < c is (a < b) and (b < c), with b computed once. */
static void parse_comparisons(struct parser *parser)
{
    const struct token *first = parser->next;
    for (size_t links = 0;; links++) {
        const enum operator_code code = next_binary_operator(parser);
        const struct token *token = parser->next++;
        parse_operators(parser, PRECEDENCE_COMPARISON + 1);
        const enum operator_code next = next_binary_operator(parser);
        if (next == OPERATOR_COUNT || operators[next].precedence != PRECEDENCE_COMPARISON) {
            emit_opcode(parser, token, OP_BINARY, code, -1);
            for (size_t i = 0; i < links; i++)
                emit_opcode(parser, first, OP_BINARY, OPERATOR_AND, -1);
            return;
        }
        emit_opcode(parser, token, OP_COMPARE_FIRST, code, 0);
    }
}

static void parse_choice(struct parser *parser)
{
    const struct token *token = parser->next++;
    parse_operators(parser, PRECEDENCE_OR);
    if (!accept(parser, "else"))
        fail_expecting(parser, "'else'");
    parse_expression(parser);
    emit_opcode(parser, token, OP_CHOOSE, 0, -2);
}

/* An expression whose operators bind at least as tightly as `lowest`. */
static void parse_operators(struct parser *parser, enum precedence lowest)
{
    if (++parser->pending_operators > MAX_PENDING_OPERATORS)
        syntax_error(&parser->source, parser->next->position, KILN_ERROR_LIMIT,
                     "operators nest deeper than the limit of %d; name the parts with '='",
                     MAX_PENDING_OPERATORS);
    parse_prefix(parser, lowest);
    for (;;) {
        const enum operator_code code = next_binary_operator(parser);
        if (code == OPERATOR_COUNT || operators[code].precedence < lowest)
            break;
        if (operators[code].precedence == PRECEDENCE_COMPARISON) {
            parse_comparisons(parser);
            continue;
        }
        /* A power groups to the right, and its exponent may have a sign. */
        const struct token *token = parser->next++;
        parse_operators(parser,
                        code == OPERATOR_POWER ? PRECEDENCE_SIGN : operators[code].precedence + 1);
        emit_opcode(parser, token, OP_BINARY, code, -1);
    }
    if (lowest == PRECEDENCE_CHOICE && is(parser, parser->next, "if"))
        parse_choice(parser);
    parser->pending_operators--;
}
