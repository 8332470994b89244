/* Reads a key back into vertices, and finds what can be known of them from the leaves forward. */
#include "jit/planner.h"

#include "support/integers.h"

#include <string.h>

enum {
    LOAD_COST = 4,
    GREATEST_COST = 1 << 20,
    REPLAY_COST = 16,
    /* Fusing an update costs a pass over the whole array. Below this size a launch costs more. */
    IN_PLACE_SIZE = 1 << 14,
    /* So many updates on top of each other are fused. Later ones are written into that result. */
    FUSED_UPDATES = 16,
};

static const struct {
    const char *name;
    int cost;
    bool is_view;
} kinds[NODE_KIND_COUNT] = {
    [NODE_STORED] = {"array", LOAD_COST},
    [NODE_CONSTANT] = {"constant"},
    [NODE_LITERAL] = {"constant"},
    [NODE_UNSET] = {"empty"},
    [NODE_IOTA] = {"iota", 1},
    [NODE_CHECKED] = {"check", 3},
    [NODE_AFFINE] = {"view", 0, true},
    [NODE_RESHAPE] = {"reshape", 0, true},
    [NODE_EXTEND] = {"roll or pad", 2, true},
    [NODE_UPDATE] = {"update", 4},
    [NODE_GATHER] = {"gather", LOAD_COST},
    [NODE_REDUCE] = {NULL, LOAD_COST},
    [NODE_ROUTINE] = {NULL, LOAD_COST},
};

static const char *const fold_names[] = {
    [FOLD_SUM] = "sum",
    [FOLD_PRODUCT] = "prod",
    [FOLD_MINIMUM] = "min",
    [FOLD_MAXIMUM] = "max",
    [FOLD_ARGMIN] = "argmin",
    [FOLD_ARGMAX] = "argmax",
    [FOLD_EXPONENTIALS] = "sum of exponentials",
};

const char *vertex_name(const struct vertex *vertex)
{
    const struct node_head head = vertex->head;
    if (head.kind == NODE_ELEMENTWISE)
        return operations[head.operation].name;
    if (head.kind == NODE_REDUCE)
        return fold_names[head.operation];
    return head.kind == NODE_ROUTINE ? routines[head.operation].name : kinds[head.kind].name;
}

int vertex_own_cost(const struct vertex *vertex)
{
    if (vertex->head.kind == NODE_ELEMENTWISE)
        return operations[vertex->head.operation].cost *
               (dtype_is_complex(vertex->operands[0]->head.dtype) ? 3 : 1);
    return kinds[vertex->head.kind].cost;
}

int vertex_code_size(const struct vertex *vertex)
{
    const bool is_operation = vertex->head.kind == NODE_ELEMENTWISE;
    return (int)larger(vertex_own_cost(vertex),
                       is_operation ? operations[vertex->head.operation].code_size : 0);
}

int64_t vertex_bytes(const struct vertex *vertex)
{
    return vertex->size * dtypes[vertex->head.dtype].bytes;
}

bool vertex_is_view(const struct vertex *vertex)
{
    return kinds[vertex->head.kind].is_view;
}

bool vertex_is_leaf(const struct vertex *vertex)
{
    return vertex->head.operand_count == 0;
}

bool vertex_is_scan(const struct vertex *vertex)
{
    return vertex->head.kind == NODE_ROUTINE && routine_is_scan(vertex->head.operation);
}

struct vertex *vertex_under_reshapes(struct vertex *vertex)
{
    while (vertex->head.kind == NODE_RESHAPE)
        vertex = vertex->operands[0];
    return vertex;
}

void vertices_decode(struct planner *planner, const int64_t *key)
{
    memcpy(&planner->settings, key, sizeof planner->settings);
    key += sizeof planner->settings / sizeof *key;
    planner->vertices = ARENA_NEW(planner->arena, struct vertex, planner->settings.node_count);
    planner->index_bytes = 4;
    for (uint32_t number = 0; number < planner->settings.node_count; number++) {
        struct vertex *vertex = &planner->vertices[number];
        vertex->number = number;
        memcpy(&vertex->head, key++, sizeof vertex->head);
        vertex->shape = key;
        vertex->size = 1;
        for (int axis = 0; axis < vertex->head.rank; axis++)
            vertex->size *= *key++;
        vertex->parameters = key;
        key += key_parameter_count(vertex->head);
        for (int i = 0; i < vertex->head.operand_count; i++) {
            vertex->operands[i] = &planner->vertices[*key++];
            vertex->operands[i]->reader_count++;
        }
        if (vertex->size >= JOB_NARROW_LIMIT)
            planner->index_bytes = 8;
    }
}

/* What the analysis knows of a vertex, and the planner need not. */
struct notes {
    int updates;        /* the length of the chain of updates that ends here */
    bool replays;       /* computing it would again compute a state that its loop has dropped */
    bool gives_buffer;  /* an update means to write into it */
    int64_t holds_size; /* the size of such a base that it keeps alive while it is lazy */
};

static bool is_private(const struct vertex *vertex)
{
    for (; vertex->head.kind == NODE_RESHAPE; vertex = vertex->operands[0]) {
        if (vertex->head.facts & FACT_EXPOSED)
            return false;
    }
    return !(vertex->head.facts & FACT_EXPOSED);
}

static bool replaces_most(const struct vertex *update)
{
    return 2 * update->operands[1]->size > update->size;
}

static bool is_in_memory(const struct vertex *vertex)
{
    return vertex->head.kind == NODE_STORED || vertex->is_in_place;
}

/* Small updates that each read the one before would, if fused, double their work at every step. */
static bool updates_in_place(const struct vertex *update, const struct notes *base_notes)
{
    const struct vertex *base = vertex_under_reshapes(update->operands[0]);
    const int64_t region = update->operands[1]->size;
    if (update->size < IN_PLACE_SIZE || replaces_most(update) || !is_private(update->operands[0]))
        return false;
    return is_in_memory(base) || base_notes->updates >= FUSED_UPDATES ||
           (base_notes->updates > 0 && base->reader_count > 1 && 8 * region <= update->size);
}

/* In an array that is already in memory, only the border need be written. */
static void find_border_copy(struct planner *planner, struct vertex *vertex,
                             const struct notes *notes)
{
    if (vertex->head.kind != NODE_UPDATE || !planner->settings.fusion)
        return;
    struct vertex *base = vertex_under_reshapes(vertex->operands[0]);
    if (!is_in_memory(base) || !updates_in_place(vertex, &notes[base->number]))
        view_border_copy(planner, vertex);
}

static void find_in_place(struct vertex *vertex, struct notes *notes)
{
    const bool is_update = vertex->head.kind == NODE_UPDATE;
    if (!is_update && vertex->head.kind != NODE_ROUTINE)
        return;
    struct notes *base_notes = &notes[vertex_under_reshapes(vertex->operands[0])->number];
    /* One that replaces most of the array is a pass anyway, and starts a new chain. */
    if (is_update)
        notes[vertex->number].updates = 1 + (replaces_most(vertex) ? 0 : base_notes->updates);
    vertex->is_in_place = is_update ? updates_in_place(vertex, base_notes)
                                    : routines[vertex->head.operation].in_place;
    if (vertex->is_in_place) {
        vertex->reason = "it is written in place";
        base_notes->gives_buffer = true;
    }
}

/* A base can be written into only when its other readers have been stored and have let go. */
static void free_the_base(struct vertex *vertex, struct notes *notes)
{
    int64_t holds_size = 0;
    for (int i = vertex->is_in_place ? 1 : 0; i < vertex->head.operand_count; i++) {
        struct vertex *operand = vertex->operands[i];
        const struct notes *below = &notes[operand->number];
        const int64_t held = operand->reason ? 0 : below->holds_size;
        holds_size = larger(holds_size, below->gives_buffer ? operand->size : held);
        if (vertex->is_in_place && held > 0)
            operand->reason = "it reads the array that it is written into";
    }
    notes[vertex->number].holds_size = holds_size;
    if (!vertex->reason && vertex->head.facts & FACT_EXPOSED && 8 * vertex->size <= holds_size)
        vertex->reason = "it would keep an updated array's old buffer alive";
}

static void find_cost(struct vertex *vertex)
{
    const bool is_opaque = vertex->head.kind == NODE_REDUCE || vertex->head.kind == NODE_ROUTINE;
    int64_t cost = vertex_own_cost(vertex);
    for (int i = 0; i < vertex->head.operand_count && !is_opaque; i++) {
        const struct vertex *operand = vertex->operands[i];
        if (i == 0 || operand != vertex->operands[i - 1])
            cost += operand->reason ? LOAD_COST : operand->cost;
    }
    vertex->cost = (int)smaller(cost, GREATEST_COST);
}

int64_t vertex_source_size(const struct vertex *vertex)
{
    return vertex->source ? vertex->source->size : 0;
}

int vertex_source_bytes(const struct vertex *vertex)
{
    return vertex->source ? dtypes[vertex->source->head.dtype].bytes : 0;
}

static void note_source(struct vertex *vertex, struct vertex *source)
{
    if (source && source->size > vertex_source_size(vertex))
        vertex->source = source;
}

static void find_source(struct vertex *vertex)
{
    if (vertex->head.kind == NODE_STORED)
        note_source(vertex, vertex);
    for (int i = 0; i < vertex->head.operand_count; i++) {
        struct vertex *operand = vertex->operands[i];
        note_source(vertex, operand->reason ? operand : operand->source);
    }
}

static void find_fold(struct vertex *vertex)
{
    if (vertex->head.kind == NODE_REDUCE)
        vertex->fold = vertex;
    if (vertex->head.kind != NODE_ELEMENTWISE && vertex->head.kind != NODE_CHECKED &&
        !vertex_is_view(vertex))
        return;
    for (int i = 0; i < vertex->head.operand_count; i++) {
        const struct vertex *fold = vertex->operands[i]->fold;
        if (fold && fold->size == vertex->size)
            vertex->fold = fold;
    }
}

static void find_join(struct vertex *vertex)
{
    const struct vertex *base = vertex->operands[0];
    vertex->is_join =
        vertex->head.kind == NODE_UPDATE && (base->is_join || base->head.kind == NODE_UNSET);
}

static bool is_worth_keeping(const struct planner *planner, const struct vertex *vertex)
{
    return vertex->cost >= REPLAY_COST && !vertex_is_view(vertex) &&
           vertex_bytes(vertex) <= planner->target->memory_bytes / 8;
}

static const char *reason_from_facts(const struct planner *planner, const struct vertex *vertex,
                                     bool replays)
{
    const unsigned facts = vertex->head.facts;
    const bool is_free = vertex_is_leaf(vertex) || vertex->head.kind == NODE_AFFINE ||
                         vertex->head.kind == NODE_RESHAPE;
    if (facts & FACT_RESULT)
        return planner->settings.is_early ? "its history had grown too long" : "it is a result";
    if (is_free)
        return NULL;
    if (!planner->settings.fusion)
        return "fusion is off";
    if (facts & FACT_STATE)
        return "it is a loop's state";
    if (facts & FACT_HELD && replays && is_worth_keeping(planner, vertex))
        return "a loop holds it, and would replay its history";
    return NULL;
}

static void find_reason(const struct planner *planner, struct vertex *vertex, struct notes *notes)
{
    bool replays = false;
    for (int i = 0; i < vertex->head.operand_count; i++) {
        const struct vertex *operand = vertex->operands[i];
        replays |= !operand->reason &&
                   (operand->head.facts & FACT_ABANDONED || notes[operand->number].replays);
    }
    notes[vertex->number].replays = replays;
    vertex->is_wanted = vertex->head.facts & FACT_RESULT;
    if (!vertex->reason)
        vertex->reason = reason_from_facts(planner, vertex, replays);
}

void vertices_analyse(struct planner *planner)
{
    const size_t count = planner->settings.node_count;
    struct notes *notes = ARENA_NEW(planner->arena, struct notes, count);
    for (size_t i = 0; i < count; i++) {
        find_border_copy(planner, &planner->vertices[i], notes);
        find_in_place(&planner->vertices[i], notes);
        find_denominator(&planner->vertices[i]);
    }
    for (size_t i = 0; i < count; i++) {
        struct vertex *vertex = &planner->vertices[i];
        fold_exponentials_at_once(planner, vertex);
        find_cost(vertex);
        find_source(vertex);
        find_fold(vertex);
        find_summed_crop(planner, vertex);
        find_join(vertex);
        find_windows(vertex);
        find_grain(planner, vertex);
        find_row_program(vertex);
        find_reason(planner, vertex, notes);
        free_the_base(vertex, notes);
    }
}
