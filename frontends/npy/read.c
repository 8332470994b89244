/* Reads a .npy stream into host memory, trusting nothing in it. */
#include "frontends/npy/format.h"

#include "support/dtype.h"
#include "support/error.h"
#include "support/integers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_READ_BYTES = 1 << 20,
    SNIFF_BYTES = 64,
};

/* What people mistake for a .npy file. */
static const struct {
    const char *magic;
    const char *advice;
} other_formats[] = {
    {"PK\3\4", "it is an .npz (zip) archive, not a .npy file; unzip it, or save one array with "
               "numpy.save"},
    {"PK\5\6", "it is an empty .npz (zip) archive, not a .npy file"},
    {"\x1f\x8b", "it is compressed with gzip, not a .npy file; unpack it first"},
    {"\x89HDF", "it is an HDF5 file, not a .npy file; save the array with numpy.save"},
    {"\x89PNG", "it is a PNG image, not a .npy file; save its pixels with numpy.save"},
    {"\xff\xd8\xff", "it is a JPEG image, not a .npy file; save its pixels with numpy.save"},
    {"\x80", "it is a Python pickle, not a .npy file; save the array with numpy.save"},
};

static kiln_status cut_short(FILE *file, const char *part)
{
    if (ferror(file))
        return error_set(KILN_ERROR_FILE, "%s", strerror(errno));
    return error_set(KILN_ERROR_FILE, "it is truncated: it ends inside its %s", part);
}

static bool looks_like_text(const unsigned char *bytes, size_t count)
{
    const bool is_utf16 = count >= 2 && bytes[0] >= 0xfe && bytes[1] >= 0xfe;
    for (size_t i = 0; i < count && !is_utf16; i++)
        if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' '))
            return false;
    return true;
}

static kiln_status name_other_format(FILE *file, unsigned char start[SNIFF_BYTES], size_t count)
{
    if (count == 0)
        return error_set(KILN_ERROR_FILE, "it is empty, not a .npy file");
    count += fread(start + count, 1, SNIFF_BYTES - count, file);
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (memcmp(start, other_formats[i].magic, strlen(other_formats[i].magic)) == 0)
            return error_set(KILN_ERROR_FILE, "%s", other_formats[i].advice);
    if (looks_like_text(start, count))
        return error_set(KILN_ERROR_FILE, "it is a text file, not a .npy file; convert it with "
                                          "numpy.save(path, numpy.loadtxt(text_path))");
    return error_set(KILN_ERROR_FILE, "it is not a .npy file: it lacks the magic bytes");
}

static kiln_status read_header_length(FILE *file, size_t *length)
{
    unsigned char start[SNIFF_BYTES] = {0};
    const size_t count = fread(start, 1, NPY_MAGIC_BYTES + 2, file);
    const size_t compared = count < NPY_MAGIC_BYTES ? count : NPY_MAGIC_BYTES;
    if (!ferror(file) && (count == 0 || memcmp(start, NPY_MAGIC, compared) != 0))
        return name_other_format(file, start, count);
    if (count < NPY_MAGIC_BYTES + 2)
        return cut_short(file, "header");

    const int major = start[NPY_MAGIC_BYTES];
    const int minor = start[NPY_MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return error_set(KILN_ERROR_FILE, "its format version is %d.%d, and Kiln reads 1.0 to 3.0",
                         major, minor);

    unsigned char digits[4] = {0};
    if (fread(digits, major == 1 ? 2 : 4, 1, file) != 1)
        return cut_short(file, "header");
    *length =
        digits[0] | (size_t)digits[1] << 8 | (size_t)digits[2] << 16 | (size_t)digits[3] << 24;
    if (*length > NPY_MAX_HEADER_BYTES)
        return error_set(KILN_ERROR_LIMIT, "its header claims %zu bytes, and the limit is %d",
                         *length, NPY_MAX_HEADER_BYTES);
    return KILN_OK;
}

static kiln_status read_header(FILE *file, struct npy_header *header)
{
    size_t length = 0;
    TRY(read_header_length(file, &length));
    char *text = calloc(length + 1, 1);
    if (!text)
        return error_out_of_memory();
    const kiln_status status = fread(text, 1, length, file) == length
                                   ? npy_parse_header(text, header)
                                   : cut_short(file, "header");
    free(text);
    return status;
}

static kiln_status count_bytes(const struct npy_header *header, size_t *bytes)
{
    int64_t product = dtypes[header->dtype].bytes;
    bool is_empty = false;
    for (int axis = 0; axis < header->shape.count; axis++) {
        const int64_t length = header->shape.items[axis];
        is_empty |= length == 0;
        if (length == INT64_MAX || __builtin_mul_overflow(product, larger(length, 1), &product))
            return error_set(KILN_ERROR_LIMIT, "its shape is too large for any array");
    }
    *bytes = is_empty ? 0 : (size_t)product;
    return KILN_OK;
}

/* Memory grows with what arrives, so a header that promises too much costs nothing. */
static kiln_status read_values(FILE *file, size_t bytes, void **values)
{
    size_t filled = 0;
    do {
        const size_t step = filled > FIRST_READ_BYTES ? filled : FIRST_READ_BYTES;
        const size_t wanted = step < bytes - filled ? filled + step : bytes;
        char *grown = realloc(*values, wanted + 1);
        if (!grown)
            return error_out_of_memory();
        *values = grown;
        filled += fread(grown + filled, 1, wanted - filled, file);
        if (ferror(file))
            return cut_short(file, "values");
        if (filled < wanted)
            return error_set(KILN_ERROR_FILE,
                             "it is truncated: its shape needs %zu bytes of values, and it has %zu",
                             bytes, filled);
    } while (filled < bytes);
    return KILN_OK;
}

static void swap_bytes(unsigned char *values, size_t bytes, size_t width)
{
    for (unsigned char *value = values; value < values + bytes; value += width) {
        for (size_t i = 0; i < width / 2; i++) {
            const unsigned char byte = value[i];
            value[i] = value[width - 1 - i];
            value[width - 1 - i] = byte;
        }
    }
}

/* NumPy takes any byte but 0 as true. */
static void normalize_bools(unsigned char *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] != 0;
}

kiln_status npy_read(FILE *file, struct npy_header *header, void **values)
{
    size_t bytes = 0;
    *values = NULL;
    *header = (struct npy_header){0};
    TRY(read_header(file, header));
    TRY(count_bytes(header, &bytes));
    TRY(read_values(file, bytes, values));
    if (header->is_swapped)
        swap_bytes(*values, bytes, kiln_dtype_size(dtypes[header->dtype].part));
    if (header->dtype == KILN_BOOL)
        normalize_bools(*values, bytes);
    return KILN_OK;
}
