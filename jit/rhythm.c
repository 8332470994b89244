/* Tells the cuts of a loop that repeat from those that do not.
 *
 * A loop that branches on its step number, or at random, would compile a long kernel at every cut
 * and run it once. So only a few outlines of cut run fused. The verdict rests on the loop's own
 * history, never on what is in a cache, so that a program's results repeat.
 */
#include "jit/cut.h"

#include "support/hash.h"

#include <string.h>

enum {
    MANY_PIECES = 16,
    FEW_NODES = 24, /* cuts of fewer cannot differ in many ways */
    LOOK_ALIKE_SLOTS = 64,
};

static int fused_count(const struct rhythm *rhythm)
{
    int count = 0;
    while (count < MOST_FUSED_CUTS && rhythm->fused[count])
        count++;
    return count;
}

struct rhythm rhythm_before(const struct trace *trace)
{
    struct rhythm richest = {0};
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const kiln_array *node = trace->nodes.items[i].node;
        /* An array that is still held is mostly no state, but an input. */
        if (node->head.kind == NODE_STORED && node_handles(node) == 0 &&
            fused_count(&node->rhythm) > fused_count(&richest))
            richest = node->rhythm;
    }
    return richest;
}

/* Nodes look alike if they have one head, and begin with the same stored array or with none. */
static size_t look_alike_slot(const kiln_array *node)
{
    int64_t looks[2] = {0, -1};
    memcpy(looks, &node->head, sizeof node->head);
    if (node->head.operand_count > 0 && node->operands[0]->head.kind == NODE_STORED)
        looks[1] = node->operands[0]->number;
    return hash_bytes(looks, sizeof looks) % LOOK_ALIKE_SLOTS;
}

/* Sizes and offsets count only by how they differ from those of the last node that looked alike.
 * Cuts that read on through a table then have one outline, as they have one kernel. */
static uint32_t outline_of(const struct trace *trace)
{
    const kiln_array *latest[LOOK_ALIKE_SLOTS] = {NULL};
    uint64_t outline = 0;
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const kiln_array *node = trace->nodes.items[i].node;
        uint64_t words[2 + NODE_MAX_OPERANDS + NODE_MAX_WORDS] = {outline};
        memcpy(&words[1], &node->head, sizeof node->head);
        size_t count = 2;
        for (int operand = 0; operand < node->head.operand_count; operand++)
            words[count++] = node->operands[operand]->number;

        const kiln_array **alike = &latest[look_alike_slot(node)];
        if (node->head.kind != NODE_STORED && *alike &&
            memcmp(&(*alike)->head, &node->head, sizeof node->head) == 0) {
            for (int word = 0; word < node->head.rank + key_parameter_count(node->head); word++)
                words[count++] = (uint64_t)node->words[word] - (uint64_t)(*alike)->words[word];
        }
        *alike = node;
        outline = hash_bytes(words, count * sizeof *words);
    }
    return (uint32_t)outline | 1;
}

static bool writes_a_piece(const kiln_array *node)
{
    return node->head.kind == NODE_UPDATE && node->operands[1]->size < node->size / 4;
}

bool fills_piece_by_piece(const kiln_array *node)
{
    int pieces = 0;
    for (; pieces < MANY_PIECES && writes_a_piece(node); node = node->operands[0])
        pieces++;
    return pieces == MANY_PIECES ||
           (pieces > 0 && node->head.kind == NODE_STORED && node->rhythm.is_filling);
}

/* How often an outline is refused before it runs fused. A loop's first cut is often its own, so two
 * are taken on trust. With no room left, the loop must have settled into something new. */
static const uint32_t refusals_by_count[MOST_FUSED_CUTS + 1] = {0, 0, 1, 3};

bool rhythm_admits(struct rhythm *rhythm, const struct trace *trace)
{
    /* The last node is the one that is cut, so it has the last word on the rhythm. */
    bool fills = false;
    for (size_t i = 0; i < trace->nodes.count; i++) {
        rhythm->is_filling = fills_piece_by_piece(trace->nodes.items[i].node);
        fills |= rhythm->is_filling;
    }
    if (fills || trace->nodes.count < FEW_NODES)
        return !fills;

    const uint32_t outline = outline_of(trace);
    for (int i = 0; i < MOST_FUSED_CUTS; i++) {
        if (rhythm->fused[i] == outline)
            return true;
    }
    rhythm->refusals = outline == rhythm->refused ? rhythm->refusals + 1 : 0;
    rhythm->refused = outline;
    if (rhythm->refusals < refusals_by_count[fused_count(rhythm)])
        return false;
    memmove(&rhythm->fused[1], &rhythm->fused[0], sizeof rhythm->fused - sizeof *rhythm->fused);
    rhythm->fused[0] = outline;
    return true;
}
