/* The constructors of nodes. */
#include "jit/history.h"
#include "jit/number.h"
#include "jit/thread_nodes.h"

#include <string.h>

/* A node that is yet to be checked and made. */
struct draft {
    struct node_head head;
    kiln_device *device; /* of a leaf */
    const kiln_list *shape;
    kiln_array *const *operands;
    const int64_t *parameters;
};

kiln_dtype dtype_on_device(const kiln_device *device, kiln_dtype dtype)
{
    if (dtypes[dtype].part != KILN_FLOAT64)
        return dtype;
    /* With no device at all, the constructor that comes next reports it. */
    device = device ? device : kiln_current_device();
    if (!device || device_target(device)->has_float64)
        return dtype;
    return dtype == KILN_FLOAT64 ? KILN_FLOAT32 : KILN_COMPLEX64;
}

kiln_status dtype_check(const kiln_device *device, kiln_dtype dtype)
{
    if (!dtype_is_valid(dtype))
        return error_set(KILN_ERROR_TYPE, "%d is not a type", (int)dtype);
    if (dtype_on_device(device, dtype) != dtype)
        return error_set(KILN_ERROR_UNSUPPORTED,
                         "the device has no float64, which %s needs: use %s", dtypes[dtype].name,
                         dtypes[dtype_on_device(device, dtype)].name);
    return KILN_OK;
}

static kiln_status find_device(const struct draft *draft, kiln_device **device)
{
    *device = draft->head.operand_count > 0 ? draft->operands[0]->device : draft->device;
    for (int i = 1; i < draft->head.operand_count; i++) {
        if (draft->operands[i]->device != *device)
            return error_set(KILN_ERROR_DEVICE,
                             "the arrays are on different devices: move one with kiln_to_device");
    }
    return *device ? KILN_OK : device_current(device);
}

static kiln_array *make(const struct draft *draft, kiln_dtype dtype)
{
    kiln_device *device;
    int64_t size;
    REQUIRE_OK(find_device(draft, &device));
    REQUIRE_OK(dtype_check(device, dtype));
    REQUIRE_OK(shape_check(draft->shape, &size));

    /* An empty array is stored from the start, so that no plan ever meets one. */
    struct node_head head = size > 0 ? draft->head : (struct node_head){.kind = NODE_STORED};
    head.dtype = (uint8_t)dtype;
    head.rank = (uint8_t)draft->shape->count;
    kiln_array *node = node_allocate(own_nodes(), head);
    if (!node)
        return node_out_of_memory();
    node_place(node, device, size, draft->shape->items);
    for (int i = 0; i < head.parameter_count; i++)
        node->words[head.rank + i] = draft->parameters[i];
    for (int i = 0; i < head.operand_count; i++)
        node->operands[i] = draft->operands[i];
    if (head.operand_count > 0)
        history_extend(node, draft->operands, head.operand_count);
    return scope_adopt(own_nodes(), node);
}

/* ---- Leaves ---- */

kiln_array *node_stored(kiln_device *device, struct buffer *buffer, kiln_dtype dtype,
                        const kiln_list *shape)
{
    kiln_array *node = make(&(struct draft){{.kind = NODE_STORED}, device, .shape = shape}, dtype);
    if (!array_failed(node) && node->size > 0)
        node_commit(node, buffer);
    else if (buffer)
        buffer_release(buffer);
    return node;
}

static kiln_array *make_number(enum node_kind kind, kiln_device *device, kiln_operand number,
                               kiln_dtype dtype, const kiln_list *shape)
{
    if (number.kind < KILN_OPERAND_BOOL || number.kind > KILN_OPERAND_COMPLEX)
        return array_fail(KILN_ERROR_ARGUMENT, "a number is needed");
    int64_t bits[2] = {0};
    if (dtype_is_valid(dtype))
        number_to_bits(number, dtype, bits);
    const struct node_head head = {.kind = kind, .parameter_count = 2};
    return make(&(struct draft){head, device, shape, .parameters = bits}, dtype);
}

kiln_array *node_constant(kiln_device *device, kiln_operand number, kiln_dtype dtype,
                          const kiln_list *shape)
{
    return make_number(NODE_CONSTANT, device, number, dtype, shape);
}

kiln_array *node_literal(kiln_device *device, kiln_operand number, kiln_dtype dtype,
                         const kiln_list *shape)
{
    return make_number(NODE_LITERAL, device, number, dtype, shape);
}

kiln_array *node_unset(kiln_device *device, kiln_dtype dtype, const kiln_list *shape)
{
    return make(&(struct draft){{.kind = NODE_UNSET}, device, .shape = shape}, dtype);
}

kiln_array *node_iota(kiln_device *device, kiln_dtype dtype, int64_t length)
{
    const kiln_list shape = KILN_SHAPE(length);
    return make(&(struct draft){{.kind = NODE_IOTA}, device, .shape = &shape}, dtype);
}

/* ---- Elementwise ---- */

static kiln_array *make_broadcast(struct node_head head, kiln_dtype dtype,
                                  kiln_array *const *operands)
{
    for (int i = 0; i < head.operand_count; i++)
        REQUIRE_ARRAY(operands[i]);
    kiln_list shape = kiln_shape(operands[0]);
    for (int i = 1; i < head.operand_count; i++) {
        const kiln_list other = kiln_shape(operands[i]);
        REQUIRE_OK(shape_broadcast(&shape, &other));
    }
    return make(&(struct draft){head, .shape = &shape, .operands = operands}, dtype);
}

kiln_array *node_elementwise(enum operation operation, kiln_dtype result,
                             kiln_array *const *operands)
{
    const struct node_head head = {NODE_ELEMENTWISE,
                                   .operand_count = (uint8_t)operations[operation].arity,
                                   .operation = operation};
    kiln_array *node = node_plain(operation, result, operands);
    return node ? node : make_broadcast(head, result, operands);
}

kiln_array *node_checked(kiln_array *value, kiln_array *holds, enum check check)
{
    const struct node_head head = {.kind = NODE_CHECKED, .operation = check, .operand_count = 2};
    return make_broadcast(head, kiln_dtype_of(value), (kiln_array *[]){value, holds});
}

/* ---- Views ---- */

static kiln_array *make_view(struct node_head head, kiln_array *x, const kiln_list *shape,
                             const int64_t *parameters)
{
    head.operand_count = 1;
    return make(&(struct draft){head, .shape = shape, &x, parameters}, x->head.dtype);
}

kiln_array *node_affine(kiln_array *x, const kiln_list *shape, const struct affine_map *map)
{
    REQUIRE_ARRAY(x);
    REQUIRE_OK(shape_check(shape, NULL));
    int64_t parameters[3 * KILN_MAX_RANK];
    uint8_t count = 0;
    bool is_identity = node_has_shape(x, shape->count, shape->items);
    for (int i = 0; i < shape->count; i++) {
        const bool moves = shape->items[i] > 1 && map->step[i] != 0;
        parameters[count++] = moves ? map->step[i] : 0;
        parameters[count++] = moves ? map->axis[i] : 0;
        is_identity &= shape->items[i] == 1 || (map->step[i] == 1 && map->axis[i] == i);
    }
    if (is_identity)
        return array_again(x);
    for (int axis = 0; axis < x->head.rank; axis++)
        parameters[count++] = map->start[axis];
    return make_view((struct node_head){NODE_AFFINE, .parameter_count = count}, x, shape,
                     parameters);
}

kiln_array *node_reshape(kiln_array *x, const kiln_list *shape)
{
    REQUIRE_ARRAY(x);
    if (node_has_shape(x, shape->count, shape->items))
        return array_again(x);
    return make_view((struct node_head){.kind = NODE_RESHAPE}, x, shape, NULL);
}

kiln_array *node_extend(kiln_array *x, int axis, int64_t start, int64_t length,
                        enum extension extension)
{
    REQUIRE_ARRAY(x);
    if (start == 0 && length == x->words[axis])
        return array_again(x);
    kiln_list shape = kiln_shape(x);
    shape.items[axis] = length;
    const struct node_head head = {NODE_EXTEND, .parameter_count = 2, .operation = extension};
    return make_view(head, x, &shape, (int64_t[]){axis, start});
}

kiln_array *node_update(kiln_array *base, kiln_array *value, const int64_t *start,
                        const int64_t *step)
{
    REQUIRE_ARRAY(base);
    REQUIRE_ARRAY(value);
    if (base->device == value->device && (value->size == 0 || value->size == base->size))
        return array_again(value->size == 0 ? base : value);
    int64_t parameters[2 * KILN_MAX_RANK];
    uint8_t count = 0;
    for (int axis = 0; axis < base->head.rank; axis++) {
        parameters[count++] = start[axis];
        parameters[count++] = value->words[axis] > 1 ? step[axis] : 1;
    }
    const kiln_list shape = kiln_shape(base);
    const struct node_head head = {NODE_UPDATE, .operand_count = 2, .parameter_count = count};
    return make(&(struct draft){head, .shape = &shape, (kiln_array *[]){base, value}, parameters},
                base->head.dtype);
}

kiln_array *node_gather(kiln_array *x, kiln_array *indices, int axis)
{
    REQUIRE_ARRAY(x);
    REQUIRE_ARRAY(indices);
    kiln_list shape = kiln_shape(x);
    const kiln_list picks = kiln_shape(indices);
    shape.items[axis] = 1;
    REQUIRE_OK(shape_broadcast(&shape, &picks));
    int64_t size;
    REQUIRE_OK(shape_check(&shape, &size));
    if (x->words[axis] == 0 && size > 0)
        return array_fail(KILN_ERROR_INDEX, "an index is out of range for an axis of length 0");
    const struct node_head head = {NODE_GATHER, .operand_count = 2, .parameter_count = 1};
    return make(
        &(struct draft){head, .shape = &shape, (kiln_array *[]){x, indices}, (int64_t[]){axis}},
        x->head.dtype);
}

/* ---- Folds and routines ---- */

kiln_array *node_reduce(enum fold fold, kiln_array *x, unsigned axes)
{
    REQUIRE_ARRAY(x);
    kiln_list shape = kiln_shape(x);
    for (int axis = 0; axis < shape.count; axis++) {
        if (shape.items[axis] == 1)
            axes &= ~(1U << axis);
        if (axes & 1U << axis)
            shape.items[axis] = 1;
    }
    const bool gives_position = fold_gives_position(fold);
    if (axes == 0)
        return gives_position ? node_literal(x->device, kiln_operand_int(0), KILN_INT64, &shape)
                              : array_again(x);
    const struct node_head head = {NODE_REDUCE, .operand_count = 1, .parameter_count = 1,
                                   .operation = fold};
    return make(&(struct draft){head, .shape = &shape, &x, (int64_t[]){axes}},
                gives_position ? KILN_INT64 : x->head.dtype);
}

/* The length of the first operand axis that has this letter. */
static int64_t length_of_letter(const struct routine_info *routine, kiln_array *const *operands,
                                char letter)
{
    for (int i = 0; i < NODE_MAX_OPERANDS && routine->operands[i]; i++) {
        const char *axis = strchr(routine->operands[i], letter);
        if (axis)
            return operands[i]->words[axis - routine->operands[i]];
    }
    return 1;
}

kiln_array *node_routine(enum routine routine, int variant, kiln_dtype result,
                         kiln_array *const *operands)
{
    const struct routine_info *info = &routines[routine];
    struct node_head head = {NODE_ROUTINE, .parameter_count = 1, .operation = routine};
    for (; head.operand_count < NODE_MAX_OPERANDS && info->operands[head.operand_count];
         head.operand_count++)
        REQUIRE_ARRAY(operands[head.operand_count]);
    kiln_list shape = {.given = true};
    for (const char *letter = info->result; *letter; letter++)
        shape.items[shape.count++] = length_of_letter(info, operands, *letter);
    return make(&(struct draft){head, .shape = &shape, operands, (int64_t[]){variant}}, result);
}

kiln_array *node_choice(kiln_array *lazy, kiln_array *shared, bool is_inflated)
{
    REQUIRE_ARRAY(lazy);
    REQUIRE_ARRAY(shared);
    const struct node_head head = {NODE_CHOICE, .operand_count = 2, .parameter_count = 1};
    const kiln_list shape = kiln_shape(lazy);
    return make(&(struct draft){head, .shape = &shape, (kiln_array *[]){lazy, shared},
                                (int64_t[]){is_inflated}},
                kiln_dtype_of(lazy));
}
