/* Statements, and the formula that they make up. */
#include "frontends/formula/parser/parser.h"

/* ---- Assignments ---- */

/* The operator of a sign such as += ; OPERATOR_COUNT for any other token. */
static enum operator_code in_place_operator(const struct parser *parser, const struct token *token)
{
    if (token->kind != TOKEN_SYMBOL || text_of(parser, token)[token->length - 1] != '=')
        return OPERATOR_COUNT;
    struct token shortened = *token;
    shortened.length--;
    return find_operator(parser, &shortened, OPERATOR_ADD, OPERATOR_EQUAL);
}

/* The statement's next = or +=, if it has one. */
static const struct token *find_assignment(const struct parser *parser, const struct token *token)
{
    for (; !ends_statement(token); token++)
        if (token->depth == 0 &&
            (is(parser, token, "=") || in_place_operator(parser, token) != OPERATOR_COUNT))
            return token;
    return NULL;
}

static void parse_assigned_value(struct parser *parser, const struct token *sign)
{
    if (parser->next != sign)
        refuse_token(
            parser, parser->next,
            "only a name, name[index] or several names can be assigned to; write x[i, j] for "
            "x[i][j], and '==' to compare");
    parser->next++;
    const struct token *second_sign = find_assignment(parser, parser->next);
    if (second_sign)
        refuse_token(parser, second_sign, "a statement has one assignment; split it with ';'");
    parse_expressions(parser);
}

static bool is_last_statement(const struct parser *parser)
{
    const struct token *token = parser->next;
    while (token->kind == TOKEN_BREAK)
        token++;
    return token->kind == TOKEN_END;
}

/* a, b = value */
static void parse_unpacking(struct parser *parser, const struct token *sign)
{
    LIST_OF(uint32_t) names = {0};
    const bool has_brackets = accept(parser, "(");
    do {
        const uint32_t name = parse_name(parser);
        LIST_APPEND(parser->source.arena, names, name);
    } while (accept(parser, ",") && parser->next->kind == TOKEN_NAME);
    if (has_brackets)
        expect_closing(parser, ")");
    if (!is(parser, sign, "="))
        refuse_token(parser, sign, "several names can only be assigned with '='");
    parse_assigned_value(parser, sign);

    const uint32_t count = (uint32_t)names.count;
    emit_opcode(parser, sign, OP_UNPACK, 0, (int64_t)count - 1)->count = count;
    for (uint32_t i = 0; i < count; i++)
        emit_opcode(parser, sign, i + 1 < count ? OP_STORE_ITEM : OP_STORE, names.items[i], -1);
    if (is_last_statement(parser)) {
        for (uint32_t i = 0; i < count; i++)
            emit_opcode(parser, sign, OP_LOAD, names.items[i], 1);
        emit_sequence(parser, sign, VALUE_TUPLE, count);
    }
}

/* name = value, name[index] = value, and either with a sign such as += */
static void parse_assignment(struct parser *parser, const struct token *sign)
{
    const struct token *target = parser->next;
    const uint32_t name = parse_name(parser);
    const enum operator_code code = in_place_operator(parser, sign);
    const bool is_in_place = code != OPERATOR_COUNT;
    const bool has_index = accept(parser, "[");
    if (has_index || is_in_place)
        emit_opcode(parser, target, OP_LOAD, name, 1);
    if (has_index)
        parse_subscript(parser);
    if (has_index && is_in_place)
        emit_opcode(parser, target + 1, OP_PEEK_ITEM, 0, 1);

    parse_assigned_value(parser, sign);
    if (is_in_place)
        emit_opcode(parser, sign, OP_IN_PLACE, code, -1);
    if (has_index)
        emit_opcode(parser, target + 1, OP_ASSIGN_ITEM, 0, -2);
    emit_opcode(parser, target, OP_STORE, name, -1);
    if (is_last_statement(parser))
        emit_opcode(parser, target, OP_LOAD, name, 1);
}

/* ---- The whole text ---- */

/* Indentation means nothing, so "a" and then "    + b" would quietly be two statements. */
static void check_indentation(struct parser *parser, const struct token *first)
{
    const char *text = parser->source.text;
    size_t start = first->position;
    while (start > 0 && (text[start - 1] == ' ' || text[start - 1] == '\t'))
        start--;
    if (start > 0 && text[start - 1] != '\n' && text[start - 1] != '\r')
        return;
    const size_t indentation = first->position - start;
    if (parser->code.count > 0 && indentation > parser->indentation &&
        (is(parser, first, "+") || is(parser, first, "-")))
        refuse_token(parser, first, "to continue the line above, put brackets round both lines");
    parser->indentation = indentation;
}

/* The last statement leaves its value on the stack. */
static void parse_statement(struct parser *parser)
{
    const struct token *first = parser->next;
    const struct token *sign = find_assignment(parser, first);
    parser->formula->result_position = first->position;
    check_indentation(parser, first);
    if (is_known_import(parser, first)) {
        parse_import(parser);
    } else if (sign && (is(parser, first, "(") || is(parser, first + 1, ","))) {
        parse_unpacking(parser, sign);
    } else if (sign) {
        parse_assignment(parser, sign);
    } else {
        parse_expressions(parser);
        if (!is_last_statement(parser))
            emit_opcode(parser, first, OP_DISCARD, 0, -1);
    }
    if (!ends_statement(parser->next))
        fail_expecting(parser, "an operator, or ';' before the next statement");
}

void parse_text(struct arena *arena, kiln_formula *formula)
{
    struct parser parser = {
        .source = {arena, formula->text},
        .formula = formula,
        .free_words = formula->words,
        .indices_of_names = {.arena = arena},
    };
    parser.next = split_tokens(&parser.source);
    while (parser.next->kind != TOKEN_END) {
        if (parser.next->kind == TOKEN_BREAK)
            parser.next++;
        else
            parse_statement(&parser);
    }
    if (parser.stack_height == 0)
        refuse_token(&parser, parser.next,
                     "the formula is empty: its last statement is the result");

    formula->code = parser.code.items;
    formula->code_count = parser.code.count;
    formula->constants = parser.constants.items;
    formula->constant_count = parser.constants.count;
    formula->names = parser.names.items;
    formula->name_count = parser.names.count;
}
