/* Turns tokens into code for the machine in one pass, by precedence climbing. */
#include "frontends/formula/function.h"
#include "frontends/formula/lexer.h"
#include "frontends/formula/operators.h"
#include "frontends/formula/program.h"

#include "support/integers.h"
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

static const char *text_of(const struct parser *parser, const struct token *token)
{
    return parser->source.text + token->position;
}

static bool is(const struct parser *parser, const struct token *token, const char *spelling)
{
    const char *text = text_of(parser, token);
    return *text == *spelling && token->length == strlen(spelling) &&
           memcmp(text, spelling, token->length) == 0;
}

static bool accept(struct parser *parser, const char *spelling)
{
    const bool is_next = is(parser, parser->next, spelling);
    parser->next += is_next;
    return is_next;
}

static bool ends_statement(const struct token *token)
{
    return token->kind == TOKEN_END || token->kind == TOKEN_BREAK;
}

static bool is_foreign_keyword(const struct parser *parser, const struct token *token)
{
    for (size_t i = 0; i < COUNT_OF(foreign_keywords); i++)
        if (is(parser, token, foreign_keywords[i]))
            return true;
    return false;
}

_Noreturn static void refuse(const struct parser *parser, const struct token *token,
                             const char *message)
{
    syntax_error(&parser->source, token->position, KILN_ERROR_FORMULA, "%s", message);
}

_Noreturn static void expected(const struct parser *parser, const char *what)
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

static void expect_closing(struct parser *parser, const char *bracket)
{
    if (!accept(parser, bracket))
        expected(parser, *bracket == ')' ? "an operator, ',' or ')'" : "an operator, ',' or ']'");
}

/* Among the operators from `first` up to `end`; OPERATOR_COUNT if it is none of them. */
static enum operator_code find_operator(const struct parser *parser, const struct token *token,
                                        enum operator_code first, enum operator_code end)
{
    for (enum operator_code code = first; code < end; code++)
        if (is(parser, token, operators[code].spelling))
            return code;
    return OPERATOR_COUNT;
}

static enum operator_code next_binary_operator(const struct parser *parser)
{
    return find_operator(parser, parser->next, OPERATOR_ADD, FIRST_UNARY_OPERATOR);
}

/* ---- Code ---- */

/* `growth` is what the instruction adds to the height of the stack. */
static struct instruction *emit(struct parser *parser, const struct token *token,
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

static void emit_constant(struct parser *parser, const struct token *token, struct value value)
{
    emit(parser, token, OP_CONSTANT, (uint32_t)parser->constants.count, 1);
    LIST_APPEND(parser->source.arena, parser->constants, value);
}

static void emit_sequence(struct parser *parser, const struct token *token, enum value_kind kind,
                          uint32_t count)
{
    emit(parser, token, OP_SEQUENCE, kind, 1 - (int64_t)count)->count = count;
}

static const char *keep_word(struct parser *parser, const char *text, size_t length)
{
    char *word = memcpy(parser->free_words, text, length);
    word[length] = '\0';
    parser->free_words += length + 1;
    return word;
}

static void emit_word(struct parser *parser, const struct token *token, size_t quote_length)
{
    const char *word =
        keep_word(parser, text_of(parser, token) + quote_length, token->length - 2 * quote_length);
    emit_constant(parser, token, (struct value){VALUE_WORD, .word = word});
}

static uint32_t parse_name(struct parser *parser)
{
    const struct token *token = parser->next;
    if (token->kind != TOKEN_NAME)
        expected(parser, "a name");
    void **index = table_slot(&parser->indices_of_names, text_of(parser, token), token->length);
    if (!*index) {
        for (size_t i = 0; i < COUNT_OF(literals); i++)
            if (is(parser, token, literals[i].spelling))
                expected(parser, "a name");
        if (is_foreign_keyword(parser, token))
            expected(parser, "a value");
        const uint32_t count = (uint32_t)parser->names.count;
        const char *text = keep_word(parser, text_of(parser, token), token->length);
        *index = arena_copy(parser->source.arena, &count, sizeof count);
        LIST_APPEND(parser->source.arena, parser->names,
                    (struct name){.text = text, .builtin = find_builtin(text)});
    }
    parser->next++;
    return *(const uint32_t *)*index;
}

/* ---- Expressions ---- */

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
    for (size_t i = 0; i < COUNT_OF(literals); i++) {
        if (accept(parser, literals[i].spelling)) {
            emit_constant(parser, token, literals[i].value);
            return;
        }
    }
    if (token->kind == TOKEN_NAME)
        emit(parser, token, OP_LOAD, parse_name(parser), 1);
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
        refuse(parser, token, "'*' does not unpack; join tuples with '+', as in x.shape + (1,)");
    else
        expected(parser, "a value");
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
        expected(parser, "an index");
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

static void parse_subscript(struct parser *parser)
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
            refuse(parser, parser->next, "after a keyword, each argument needs a keyword");
        } else {
            count++;
        }
        parse_expression(parser);
        if (!accept(parser, ","))
            break;
    }
    expect_closing(parser, ")");
    struct instruction *call =
        emit(parser, callee, opcode, name, -((int64_t)count + 2 * (int64_t)keyword_count));
    call->count = count;
    call->keyword_count = keyword_count;
}

static void parse_attribute(struct parser *parser)
{
    const struct token *token = parser->next;
    if (is(parser, token, "*") || is(parser, token, "/"))
        refuse(parser, token - 1, "leave the '.' out: '*' and '/' work on each element");
    const uint32_t name = parse_name(parser);
    if (accept(parser, "("))
        parse_call(parser, token, OP_CALL_METHOD, name);
    else
        emit(parser, token, OP_ATTRIBUTE, name, 0);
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
            emit(parser, token, OP_SUBSCRIPT, 0, -1);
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
    emit(parser, token, OP_UNARY, code, 0);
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
            emit(parser, token, OP_BINARY, code, -1);
            for (size_t i = 0; i < links; i++)
                emit(parser, first, OP_BINARY, OPERATOR_AND, -1);
            return;
        }
        emit(parser, token, OP_COMPARE_FIRST, code, 0);
    }
}

static void parse_choice(struct parser *parser)
{
    const struct token *token = parser->next++;
    parse_operators(parser, PRECEDENCE_OR);
    if (!accept(parser, "else"))
        expected(parser, "'else'");
    parse_expression(parser);
    emit(parser, token, OP_CHOOSE, 0, -2);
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
        emit(parser, token, OP_BINARY, code, -1);
    }
    if (lowest == PRECEDENCE_CHOICE && is(parser, parser->next, "if"))
        parse_choice(parser);
    parser->pending_operators--;
}

/* ---- Statements ---- */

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
        refuse(parser, parser->next,
               "only a name, name[index] or several names can be assigned to; write x[i, j] for "
               "x[i][j], and '==' to compare");
    parser->next++;
    const struct token *second_sign = find_assignment(parser, parser->next);
    if (second_sign)
        refuse(parser, second_sign, "a statement has one assignment; split it with ';'");
    parse_items(parser, parse_expression, VALUE_TUPLE);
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
        refuse(parser, sign, "several names can only be assigned with '='");
    parse_assigned_value(parser, sign);

    const uint32_t count = (uint32_t)names.count;
    emit(parser, sign, OP_UNPACK, 0, (int64_t)count - 1)->count = count;
    for (uint32_t i = 0; i < count; i++)
        emit(parser, sign, i + 1 < count ? OP_STORE_ITEM : OP_STORE, names.items[i], -1);
    if (is_last_statement(parser)) {
        for (uint32_t i = 0; i < count; i++)
            emit(parser, sign, OP_LOAD, names.items[i], 1);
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
        emit(parser, target, OP_LOAD, name, 1);
    if (has_index)
        parse_subscript(parser);
    if (has_index && is_in_place)
        emit(parser, target + 1, OP_PEEK_ITEM, 0, 1);

    parse_assigned_value(parser, sign);
    if (is_in_place)
        emit(parser, sign, OP_IN_PLACE, code, -1);
    if (has_index)
        emit(parser, target + 1, OP_ASSIGN_ITEM, 0, -2);
    emit(parser, target, OP_STORE, name, -1);
    if (is_last_statement(parser))
        emit(parser, target, OP_LOAD, name, 1);
}

/* ---- Imports ---- */

/* Pasted code often starts with these, and the names that they bring are built in. */
static bool is_known_import(const struct parser *parser, const struct token *first)
{
    return (is(parser, first, "import") || is(parser, first, "from")) &&
           (is(parser, first + 1, "numpy") || is(parser, first + 1, "scipy") ||
            is(parser, first + 1, "math"));
}

static struct value builtin_at(const struct parser *parser, const struct token *token)
{
    return find_builtin(
        arena_format(parser->source.arena, "%.*s", (int)token->length, text_of(parser, token)));
}

/* Whether a function of this module is the built-in one of its name. */
static bool is_same_function(const struct parser *parser, const struct token *module,
                             const struct token *name)
{
    return is(parser, module, "numpy") || is(parser, module, "scipy") ||
           is(parser, module, "special") || is(parser, module, "stride_tricks") ||
           (is(parser, module, "signal") && is(parser, name, "convolve"));
}

_Noreturn static void refuse_import(const struct parser *parser, const struct token *name)
{
    if (is(parser, name, "*"))
        refuse(parser, name,
               "some functions of this module are not a formula's own; import by name");
    syntax_error(&parser->source, name->position, KILN_ERROR_FORMULA,
                 "a formula has its own '%.*s', which is not the one imported; leave the import "
                 "out to use it",
                 (int)smaller(name->length, 40), text_of(parser, name));
}

/* name as alias */
static void parse_alias(struct parser *parser, const struct token *name)
{
    const struct token *alias = parser->next;
    const uint32_t index = parse_name(parser);
    const struct value meant = builtin_at(parser, name);
    const struct value present = parser->names.items[index].builtin;
    if (meant.kind == VALUE_MISSING && present.kind != VALUE_MISSING)
        refuse_import(parser, alias);
    /* An input that is called np stays what it is. */
    if (meant.kind == VALUE_MISSING || (meant.kind == VALUE_MODULE && present.kind == VALUE_MODULE))
        return;
    emit_constant(parser, name, meant);
    emit(parser, alias, OP_STORE, index, -1);
}

static void parse_import(struct parser *parser)
{
    const struct token *module = NULL; /* the last part of the one that names come from */
    const bool takes_names = is(parser, parser->next++, "from");
    while (!ends_statement(parser->next)) {
        const struct token *token = parser->next++;
        if (takes_names && is(parser, token, "import"))
            module = token - 1;
        else if (is(parser, token, "as"))
            parse_alias(parser, token - 1);
        else if (module && !is_same_function(parser, module, token) &&
                 (is(parser, token, "*") || builtin_at(parser, token).kind == VALUE_FUNCTION))
            refuse_import(parser, token);
    }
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
        refuse(parser, first, "to continue the line above, put brackets round both lines");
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
        parse_items(parser, parse_expression, VALUE_TUPLE);
        if (!is_last_statement(parser))
            emit(parser, first, OP_DISCARD, 0, -1);
    }
    if (!ends_statement(parser->next))
        expected(parser, "an operator, or ';' before the next statement");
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
        refuse(&parser, parser.next, "the formula is empty: its last statement is the result");

    formula->code = parser.code.items;
    formula->code_count = parser.code.count;
    formula->constants = parser.constants.items;
    formula->constant_count = parser.constants.count;
    formula->names = parser.names.items;
    formula->name_count = parser.names.count;
}
