#include "frontends/formula/lexer.h"

#include "frontends/formula/program.h"
#include "support/integers.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The longer before those that they begin with. */
static const char *const symbols[] = {
    "**=", "//=", "<<=", ">>=", "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=",
    "-=",  "*=",  "/=",  "%=",  "@=",  "&=", "|=", "^=", "+",  "-",  "*",  "/",  "%",  "@",
    "&",   "|",   "^",   "~",   "<",   ">",  "=",  "(",  ")",  "[",  "]",  ",",  ":",  ".",
};

/* What other languages and word processors put in formulas. */
static const struct {
    const char *found;
    const char *replacement;
} foreign_spellings[] = {
    {"&&", "&"},       {"||", "|"},       {"~=", "!="},         {"<>", "!="},      {".^", "**"},
    {"\u2212", "-"},   {"\u2013", "-"},   {"\u2014", "-"},      {"\u00d7", "*"},   {"\u00b7", "*"},
    {"\u22c5", "*"},   {"\u00f7", "/"},   {"\u2264", "<="},     {"\u2265", ">="},  {"\u2260", "!="},
    {"\u00b2", "**2"}, {"\u00b3", "**3"}, {"\u2018", "'"},      {"\u2019", "'"},   {"\u201c", "\""},
    {"\u201d", "\""},  {"\u2026", "..."}, {"\u221a", "sqrt()"}, {"\u221e", "inf"}, {"{", "("},
    {"}", ")"},
};

/* What comes along when code is copied from a terminal or a page. */
static const char *const decorations[] = {">>>", "```", "\"\"\"", "'''"};

/* Beside those of ASCII: no-break, thin and zero-width spaces, and the byte order mark. */
static const char *const wide_spaces[] = {"\u00a0", "\u2009", "\u202f", "\u200b", "\ufeff"};

struct lexer {
    const struct source *source;
    const char *next;
    LIST_OF(struct token) tokens;
    LIST_OF(const char *) open_brackets;
};

void syntax_error(const struct source *source, size_t position, kiln_status status,
                  const char *format, ...)
{
    char message[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    arena_abandon(source->arena, formula_error(source->text, position, status, message));
}

#define REFUSE(lexer, place, ...)                                                                  \
    syntax_error((lexer)->source, (size_t)((place) - (lexer)->source->text), KILN_ERROR_FORMULA,   \
                 __VA_ARGS__)

/* The length of `prefix`, if the text starts with it. */
static size_t match(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

static size_t match_any(const char *text, const char *const *prefixes, size_t count)
{
    size_t length = 0;
    for (size_t i = 0; i < count && length == 0; i++)
        length = match(text, prefixes[i]);
    return length;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The bytes of a letter, or 0. Beyond ASCII these are the alphabets from U+00C0 to U+07FF, Greek
 * among them, and the scripts from U+4000 to U+CFFF. */
static size_t letter_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if ((*text >= 'a' && *text <= 'z') || (*text >= 'A' && *text <= 'Z') || *text == '_')
        return 1;
    if (bytes[0] < 0xc3 || (bytes[1] & 0xc0) != 0x80 || match(text, "\u00d7") ||
        match(text, "\u00f7"))
        return 0;
    if (bytes[0] <= 0xdf)
        return 2;
    return bytes[0] >= 0xe4 && bytes[0] <= 0xec && (bytes[2] & 0xc0) == 0x80 ? 3 : 0;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_digit(text[length]) || letter_length(text + length) > 0)
        length += is_digit(text[length]) ? 1 : letter_length(text + length);
    return length;
}

/* ---- Numbers ---- */

static int base_of(const char *number)
{
    if (number[0] != '0' || number[1] == '\0' || !strchr("xXoObB", number[1]))
        return 10;
    if (strchr("xX", number[1]))
        return 16;
    return strchr("oO", number[1]) ? 8 : 2;
}

static int digit_value(char c)
{
    if (is_digit(c))
        return c - '0';
    const int lower = c | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : INT32_MAX;
}

static const char *skip_digits(const char *next, int base)
{
    while (digit_value(*next) < base)
        next += next[1] == '_' && digit_value(next[2]) < base ? 2 : 1;
    return next;
}

static const char *skip_decimal(const char *next)
{
    next = skip_digits(next, 10);
    if (*next == '.')
        next = skip_digits(next + 1, 10);
    if (*next == 'e' || *next == 'E') {
        const char *exponent = next + 1 + (next[1] == '+' || next[1] == '-');
        if (is_digit(*exponent))
            next = skip_digits(exponent, 10);
    }
    return next + (*next == 'j' || *next == 'J');
}

static size_t number_length(const struct lexer *lexer)
{
    const char *start = lexer->next;
    const int base = base_of(start);
    const bool has_prefix = base != 10 && digit_value(start[2]) < base;
    const char *end = has_prefix ? skip_digits(start + 2, base) : skip_decimal(start);
    if (name_length(end) > 0)
        REFUSE(lexer, end, "a number cannot run into '%.*s'; for a product write '*'",
               (int)smaller((int64_t)name_length(end), 40), end);
    return (size_t)(end - start);
}

static struct value parse_integer(const struct source *source, const struct token *token,
                                  const char *digits, int base)
{
    wide_integer integer = 0;
    for (const char *digit = digits + (base == 10 ? 0 : 2); *digit; digit++)
        if (__builtin_mul_overflow(integer, base, &integer) ||
            __builtin_add_overflow(integer, digit_value(*digit), &integer))
            syntax_error(source, token->position, KILN_ERROR_LIMIT,
                         "this integer needs more than 127 bits; write it as a float");
    if (base == 10 && digits[0] == '0' && integer != 0)
        syntax_error(source, token->position, KILN_ERROR_FORMULA,
                     "an integer cannot start with 0; leave the zero out");
    return integer_value(integer);
}

struct value number_of_token(const struct source *source, const struct token *token)
{
    char *digits = arena_allocate(source->arena, token->length + 1);
    size_t length = 0;
    for (size_t i = token->position; i < token->position + token->length; i++)
        if (source->text[i] != '_')
            digits[length++] = source->text[i];
    if (base_of(digits) != 10 || !strpbrk(digits, ".eEjJ"))
        return parse_integer(source, token, digits, base_of(digits));

    /* The program's own locale may have a decimal comma. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        arena_abandon(source->arena, error_out_of_memory());
    const double real = strtod_l(digits, NULL, plain);
    freelocale(plain);
    return strpbrk(digits, "jJ") ? (struct value){VALUE_COMPLEX, .imaginary = real}
                                 : real_value(real);
}

/* ---- Other tokens ---- */

static void add_token(struct lexer *lexer, enum token_kind kind, size_t length)
{
    const struct token token = {
        .kind = kind,
        .position = (uint32_t)(lexer->next - lexer->source->text),
        .length = (uint32_t)length,
        .depth = (uint32_t)lexer->open_brackets.count,
    };
    LIST_APPEND(lexer->source->arena, lexer->tokens, token);
    lexer->next += length;
}

static size_t word_length(const struct lexer *lexer)
{
    const char ends[] = {*lexer->next, '\r', '\n', '\0'};
    const size_t inside = strcspn(lexer->next + 1, ends);
    if (lexer->next[1 + inside] != *lexer->next)
        REFUSE(lexer, lexer->next, "this quote is never closed%s",
               *lexer->next == '\'' ? "; for a transpose write .T" : "");
    return inside + 2;
}

static void close_bracket(struct lexer *lexer)
{
    if (lexer->open_brackets.count == 0)
        REFUSE(lexer, lexer->next, "this '%c' closes nothing", *lexer->next);
    const char open = *lexer->open_brackets.items[--lexer->open_brackets.count];
    if (*lexer->next != (open == '(' ? ')' : ']'))
        REFUSE(lexer, lexer->next, "this '%c' does not match the '%c' that is open", *lexer->next,
               open);
}

static void add_symbol(struct lexer *lexer)
{
    const char *start = lexer->next;
    for (size_t i = 0; i < COUNT_OF(foreign_spellings); i++)
        if (match(start, foreign_spellings[i].found))
            REFUSE(lexer, start, "write '%s' in place of '%s'", foreign_spellings[i].replacement,
                   foreign_spellings[i].found);
    const size_t length = match_any(start, symbols, COUNT_OF(symbols));
    if (length == 0 && *start == '!')
        REFUSE(lexer, start, "write '~' in place of '!'");
    if (length == 0 && *start > ' ' && *start <= '~')
        REFUSE(lexer, start, "unexpected character '%c'", *start);
    if (length == 0)
        REFUSE(lexer, start, "unexpected character (byte 0x%02x)", (unsigned char)*start);

    if (*start == ')' || *start == ']')
        close_bracket(lexer);
    add_token(lexer, TOKEN_SYMBOL, length);
    if (*start == '(' || *start == '[')
        LIST_APPEND(lexer->source->arena, lexer->open_brackets, start);
    if (lexer->open_brackets.count > MAX_NESTING)
        syntax_error(lexer->source, (size_t)(start - lexer->source->text), KILN_ERROR_LIMIT,
                     "brackets nest deeper than the limit of %d levels; name the parts with '='",
                     MAX_NESTING);
}

static size_t blank_length(const struct lexer *lexer)
{
    static const char *const continuations[] = {"\\\r\n", "\\\n", "\\\r"};
    const char *next = lexer->next;
    if (*next == '#')
        return strcspn(next, "\r\n");
    if (*next == '\\')
        return match_any(next, continuations, COUNT_OF(continuations));
    if (strchr(lexer->open_brackets.count > 0 ? " \t\f\r\n" : " \t\f", *next))
        return 1;
    return match_any(next, wide_spaces, COUNT_OF(wide_spaces));
}

static void read_token(struct lexer *lexer)
{
    const char *next = lexer->next;
    if (match_any(next, decorations, COUNT_OF(decorations)) > 0)
        REFUSE(lexer, next, "leave out %.3s, or put '#' in front of a line that is not code", next);
    if (blank_length(lexer) > 0)
        lexer->next += blank_length(lexer);
    else if (strchr(";\r\n", *next))
        add_token(lexer, TOKEN_BREAK, 1);
    else if (is_digit(*next) || (*next == '.' && is_digit(next[1])))
        add_token(lexer, TOKEN_NUMBER, number_length(lexer));
    else if (letter_length(next) > 0)
        add_token(lexer, TOKEN_NAME, name_length(next));
    else if (*next == '\'' || *next == '"')
        add_token(lexer, TOKEN_WORD, word_length(lexer));
    else
        add_symbol(lexer);
}

const struct token *split_tokens(const struct source *source)
{
    struct lexer lexer = {.source = source, .next = source->text};
    while (*lexer.next != '\0')
        read_token(&lexer);
    if (lexer.open_brackets.count > 0) {
        const char *open = lexer.open_brackets.items[lexer.open_brackets.count - 1];
        REFUSE(&lexer, open, "this '%c' is never closed", *open);
    }
    add_token(&lexer, TOKEN_END, 0);
    return lexer.tokens.items;
}
