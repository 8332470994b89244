/* Pasted code often starts with imports. The names that they bring are built in. */
#include "frontends/formula/parser/parser.h"

#include "frontends/formula/function.h"
#include "support/integers.h"

bool is_known_import(const struct parser *parser, const struct token *first)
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
        refuse_token(parser, name,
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
    emit_opcode(parser, alias, OP_STORE, index, -1);
}

void parse_import(struct parser *parser)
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
