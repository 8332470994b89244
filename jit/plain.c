/* The commonest node of all, made in few steps: an elementwise one that broadcasts no axis. */
#include "jit/history.h"
#include "jit/number.h"
#include "jit/thread_nodes.h"

/* An error has no elements. */
static inline bool has_elements(const kiln_array *x)
{
    return x && x->size > 0;
}

/* Whichever of the two has the result's shape, if the other has it too or has no axes. Else NULL.
 */
static inline const kiln_array *model_of_result(const kiln_array *a, const kiln_array *b)
{
    if (!has_elements(a) || !has_elements(b) || a->device != b->device)
        return NULL;
    if (b->head.rank == 0 || node_has_shape(a, b->head.rank, b->words))
        return a;
    return a->head.rank == 0 ? b : NULL;
}

/* A node that lacks only its operands. NULL if the host is out of memory. */
static ALWAYS_INLINE kiln_array *begin(struct thread_nodes *own, enum operation operation,
                                       kiln_dtype result, int arity, const kiln_array *model)
{
    const struct node_head head = {NODE_ELEMENTWISE, (uint8_t)result, model->head.rank,
                                   (uint8_t)arity, .operation = operation};
    kiln_array *node = node_allocate(own, head);
    if (node)
        node_place(node, model->device, model->size, model->words);
    return node;
}

static ALWAYS_INLINE kiln_array *make(enum operation operation, kiln_dtype result,
                                      const kiln_array *model, kiln_array *const *operands,
                                      int arity)
{
    struct thread_nodes *own = own_nodes();
    kiln_array *node = begin(own, operation, result, arity, model);
    if (!node)
        return NULL;
    UNROLL_OPERANDS
    for (int i = 0; i < arity; i++)
        node->operands[i] = operands[i];
    history_extend(node, operands, arity);
    return scope_adopt(own, node);
}

kiln_array *node_plain(enum operation operation, kiln_dtype result, kiln_array *const *operands)
{
    const int arity = operations[operation].arity;
    const kiln_array *model = operands[0];
    for (int i = 0; i < arity; i++)
        model = model_of_result(model, operands[i]);
    if (!model || !dtype_is_valid(result) || dtype_on_device(model->device, result) != result)
        return NULL;
    return make(operation, result, model, operands, arity);
}

static inline kiln_dtype result_for(const struct plain_operation *plain, const kiln_array *x)
{
    return has_elements(x) ? plain->results[x->head.dtype] : KILN_DEFAULT_DTYPE;
}

kiln_array *node_plain_unary(const struct plain_operation *plain, kiln_array *x)
{
    const kiln_dtype result = result_for(plain, x);
    return result ? make(plain->operation, result, x, &x, 1) : NULL;
}

kiln_array *node_plain_binary(const struct plain_operation *plain, kiln_array *a, kiln_array *b)
{
    const kiln_dtype result = result_for(plain, a);
    const kiln_array *model = model_of_result(a, b);
    if (!result || !model || a->head.dtype != b->head.dtype)
        return NULL;
    return make(plain->operation, result, model, (kiln_array *[]){a, b}, 2);
}

/* Nobody else ever sees it, so its reader's reference is its only one from the start. */
static inline kiln_array *constant_beside(struct thread_nodes *own, const kiln_array *x,
                                          const kiln_operand *number)
{
    const struct node_head head = {NODE_CONSTANT, x->head.dtype, .parameter_count = 2};
    kiln_array *constant = node_allocate(own, head);
    if (!constant)
        return NULL;
    atomic_init(&constant->counts, NODE_REFERENCE);
    constant->device = x->device;
    constant->size = 1;
    number_to_bits(*number, head.dtype, constant->words);
    return constant;
}

kiln_array *node_plain_with_number(const struct plain_operation *plain, const kiln_operand *a,
                                   const kiln_operand *b)
{
    const int place = a->kind == KILN_OPERAND_ARRAY ? 0 : 1;
    const kiln_operand *array = place == 0 ? a : b;
    const kiln_operand *number = place == 0 ? b : a;
    if (array->kind != KILN_OPERAND_ARRAY ||
        (number->kind != KILN_OPERAND_FLOAT && number->kind != KILN_OPERAND_INT))
        return NULL;
    kiln_array *x = array->as.array;
    const kiln_dtype result = result_for(plain, x);
    if (!result || dtypes[x->head.dtype].kind != KIND_FLOAT)
        return NULL;

    struct thread_nodes *own = own_nodes();
    kiln_array *constant = constant_beside(own, x, number);
    if (!constant)
        return NULL;
    kiln_array *node = begin(own, plain->operation, result, 2, x);
    if (!node) {
        node_release(constant, NODE_REFERENCE);
        return NULL;
    }
    node->operands[place] = x;
    node->operands[1 - place] = constant;
    history_extend(node, &x, 1);
    return scope_adopt(own, node);
}
