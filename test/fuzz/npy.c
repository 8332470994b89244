/* Any bytes are a sound array or an error, and a sound array survives being written again. */
#include "test/fuzz/fuzz.h"

#include "frontends/npy/format.h"

#include <string.h>

static kiln_status read_bytes(const void *data, size_t size, struct npy_header *header,
                              void **values)
{
    FILE *file = fmemopen((void *)data, size, "rb");
    PROMISE(file);
    const kiln_status status = npy_read(file, header, values);
    fclose(file);
    return status;
}

static void check_round_trip(const struct npy_header *header, const void *values, size_t bytes)
{
    char *written;
    size_t size;
    FILE *file = open_memstream(&written, &size);
    PROMISE(file && npy_write_header(file, header->dtype, &header->shape));
    fwrite(values, 1, bytes, file);
    fclose(file);

    struct npy_header second;
    void *second_values;
    PROMISE(read_bytes(written, size, &second, &second_values) == KILN_OK);
    PROMISE(second.dtype == header->dtype);
    PROMISE(memcmp(&second.shape, &header->shape, sizeof second.shape) == 0);
    PROMISE(memcmp(second_values, values, bytes) == 0);
    free(second_values);
    free(written);
}

static void check_file(const void *data, size_t size)
{
    struct npy_header header;
    void *values;
    if (read_bytes(data, size, &header, &values) == KILN_OK) {
        size_t bytes = kiln_dtype_size(header.dtype);
        for (int axis = 0; axis < header.shape.count; axis++)
            bytes *= (size_t)header.shape.items[axis];
        PROMISE(bytes <= size);
        check_round_trip(&header, values, bytes);
    }
    free(values);
}

/* The input is a whole file, and then also the text of a header, since few mutations of that text
 * keep the length in front of it right. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum {
        VALUE_BYTES = 256
    };
    check_file(data, size);

    char *framed;
    size_t framed_size;
    FILE *file = open_memstream(&framed, &framed_size);
    PROMISE(file);
    fprintf(file, NPY_MAGIC "%c%c%c%c", 1, 0, (int)(size % 256), (int)(size / 256 % 256));
    fwrite(data, 1, size, file);
    fprintf(file, "%*d", VALUE_BYTES, 0);
    fclose(file);
    check_file(framed, framed_size);
    free(framed);
    return 0;
}
