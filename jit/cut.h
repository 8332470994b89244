/* Cutting a history: evaluating a node that nobody has asked for, with few new kernels. */
#ifndef JIT_CUT_H
#define JIT_CUT_H

#include "jit/trace.h"

/* A view may be far larger than what it shows, and a fold belongs with what follows it. */
static inline bool is_worth_storing(const kiln_array *node)
{
    return node->head.kind == NODE_ELEMENTWISE || node->head.kind == NODE_UPDATE ||
           node->head.kind == NODE_ROUTINE || node->head.kind == NODE_CHOICE;
}

/* ---- cut.c ---- */

/* Takes the graph lock, and traces the node. NULL if it is stored, or if memory runs out. */
const struct trace *history_lock(kiln_array *node);
void history_unlock(const kiln_array *node);

/* Stores the node, and says whether that worked. */
bool cut_at(kiln_array *node);
/* The same for one of its ancestors. In a loop, that is always at one point of the body. */
bool cut_behind(kiln_array *node);

/* ---- rhythm.c ---- */

/* As `series[step] = value` does. Each piece takes a launch anyway, and fused with the steps before
 * it, a kernel of its own. Needs the graph lock. */
bool fills_piece_by_piece(const kiln_array *node);
/* That of the cuts before this one. */
struct rhythm rhythm_before(const struct trace *trace);
/* Adds a cut to the rhythm, and says whether it deserves kernels of its own. */
bool rhythm_admits(struct rhythm *rhythm, const struct trace *trace);

#endif
