/* The header of a .npy file: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
#include "frontends/npy/format.h"

#include "support/dtype.h"
#include "support/error.h"
#include "support/integers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_BYTES = 32,
    HEADER_ALIGNMENT = 64,
    PREFIX_BYTES = NPY_MAGIC_BYTES + 4, /* the magic, version 1.0 and a 16-bit length */
};

static const char host_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

static const char kind_letters[] = {
    [KIND_BOOL] = 'b',  [KIND_UNSIGNED] = 'u', [KIND_SIGNED] = 'i',
    [KIND_FLOAT] = 'f', [KIND_COMPLEX] = 'c',
};

static const struct {
    char letter;
    const char *contents;
} foreign_kinds[] = {
    {'O', "Python objects"}, {'U', "strings"},   {'S', "strings"},      {'M', "dates"},
    {'m', "time spans"},     {'V', "raw bytes"}, {'f', "long doubles"}, {'c', "long doubles"},
};

static kiln_status damaged(const char *expected)
{
    return error_set(KILN_ERROR_FILE, "its header is damaged: expected %s", expected);
}

static bool accept(const char **cursor, const char *text)
{
    *cursor += strspn(*cursor, " \t\r\n");
    if (strncmp(*cursor, text, strlen(text)) != 0)
        return false;
    *cursor += strlen(text);
    return true;
}

static kiln_status read_word(const char **cursor, char word[WORD_BYTES])
{
    if (!accept(cursor, "'") && !accept(cursor, "\""))
        return damaged("a quoted word");
    const char quote = (*cursor)[-1];
    size_t length = 0;
    for (; **cursor != quote; ++*cursor) {
        if (**cursor < ' ' || **cursor > '~' || length == WORD_BYTES - 1)
            return damaged("a closing quote");
        word[length++] = **cursor;
    }
    word[length] = '\0';
    ++*cursor;
    return KILN_OK;
}

static kiln_status refuse_type(const char *description, char letter)
{
    const char *contents = "values of an unknown type";
    for (size_t i = 0; i < COUNT_OF(foreign_kinds); i++)
        if (foreign_kinds[i].letter == letter)
            contents = foreign_kinds[i].contents;
    return error_set(KILN_ERROR_FILE,
                     "it holds %s (dtype '%s'), which Kiln has no type for; convert it with "
                     "astype before saving",
                     contents, description);
}

static kiln_status read_type(const char **cursor, struct npy_header *header)
{
    if (accept(cursor, "["))
        return error_set(KILN_ERROR_FILE, "it holds records (a structured dtype); save each "
                                          "field as an array of its own");
    char word[WORD_BYTES] = "";
    TRY(read_word(cursor, word));
    const char *code = word + (word[0] && strchr("<>|=", word[0]));
    header->is_swapped = (word[0] == '<' || word[0] == '>') && word[0] != host_order;

    for (kiln_dtype dtype = KILN_BOOL; dtype_is_valid(dtype); dtype++) {
        char known[WORD_BYTES];
        snprintf(known, sizeof known, "%c%d", kind_letters[dtypes[dtype].kind],
                 dtypes[dtype].bytes);
        if (strcmp(code, known) == 0 || strcmp(word, dtypes[dtype].name) == 0) {
            header->dtype = dtype;
            return KILN_OK;
        }
    }
    return refuse_type(word, code[0]);
}

static kiln_status read_order(const char **cursor, struct npy_header *header)
{
    header->is_column_major = accept(cursor, "True");
    return header->is_column_major || accept(cursor, "False") ? KILN_OK : damaged("True or False");
}

static kiln_status read_shape(const char **cursor, struct npy_header *header)
{
    if (!accept(cursor, "("))
        return damaged("a shape");
    kiln_list *shape = &header->shape;
    *shape = (kiln_list){.given = true};
    while (!accept(cursor, ")")) {
        if (**cursor < '0' || **cursor > '9')
            return damaged("a length of 0 or more in the shape");
        if (shape->count == KILN_MAX_RANK)
            return error_set(KILN_ERROR_LIMIT,
                             "its array has more than %d axes, which is the limit", KILN_MAX_RANK);
        /* A length that overflows saturates, and is refused as too large. */
        char *end;
        shape->items[shape->count++] = strtoll(*cursor, &end, 10);
        *cursor = end;
        accept(cursor, "L"); /* as Python 2 wrote integers */
        if (!accept(cursor, ",") && **cursor != ')')
            return damaged("a comma in the shape");
    }
    return KILN_OK;
}

static const struct {
    const char *key;
    kiln_status (*read)(const char **cursor, struct npy_header *header);
} fields[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};

static kiln_status read_field(const char **cursor, struct npy_header *header, bool *seen)
{
    char key[WORD_BYTES] = "";
    TRY(read_word(cursor, key));
    if (!accept(cursor, ":"))
        return damaged("a colon");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(key, fields[i].key) == 0) {
            seen[i] = true;
            return fields[i].read(cursor, header);
        }
    }
    return damaged("the key 'descr', 'fortran_order' or 'shape'");
}

kiln_status npy_parse_header(const char *text, struct npy_header *header)
{
    bool seen[COUNT_OF(fields)] = {false};
    if (!accept(&text, "{"))
        return damaged("a dictionary");
    while (!accept(&text, "}")) {
        TRY(read_field(&text, header, seen));
        if (!accept(&text, ",") && *text != '}')
            return damaged("a comma");
    }
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!seen[i])
            return error_set(KILN_ERROR_FILE, "its header has no '%s'", fields[i].key);
    /* The newline that follows would be taken for the first byte of the values. */
    if (*text != '\0' && text[strlen(text) - 1] == '\r')
        return error_set(
            KILN_ERROR_FILE,
            "its line ends were converted, as if it were text; copy it again as a binary file");
    accept(&text, "");
    return *text == '\0' ? KILN_OK : damaged("nothing after the dictionary");
}

bool npy_write_header(FILE *file, kiln_dtype dtype, const kiln_list *shape)
{
    char text[128 + KILN_MAX_RANK * 24];
    const struct dtype_info *type = &dtypes[dtype];
    int length =
        sprintf(text, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                type->bytes == 1 ? '|' : host_order, kind_letters[type->kind], type->bytes);
    for (int axis = 0; axis < shape->count; axis++)
        length += sprintf(text + length, "%s%" PRId64, axis > 0 ? ", " : "", shape->items[axis]);
    length += sprintf(text + length, "%s), }", shape->count == 1 ? "," : "");

    const int padded = (int)round_up(PREFIX_BYTES + length + 1, HEADER_ALIGNMENT) - PREFIX_BYTES;
    return fprintf(file, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, padded % 256, padded / 256, padded - 1,
                   text) > 0;
}
