/* A team folds in rounds. In each, a few neighbouring sub-teams learn each other's totals and
 * merge: two by a warp shuffle, or up to sixteen through local memory. The order is fixed by the
 * team's size, so the bits are too. */
#include "kernels/folds/team.h"

#include "kernels/folds/exponentials.h"
#include "support/integers.h"

enum {
    USUAL_RADIX = 8,
    LAST_RADIX = 16, /* one round of 16 beats two rounds and their barriers */
};

bool can_shuffle(const struct target *target, int stride)
{
    return target->has_ptx && stride < WARP_SIZE && is_power_of_two(stride);
}

static ir_value swap_in_warp(struct ir *ir, ir_value word, int stride)
{
    const int lanes = ir_type_of(ir, word).lanes;
    ir_value scalars[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        scalars[lane] = ir_warp_shuffle(ir, IR_WARP_XOR, ir_lane(ir, word, lane),
                                        ir_integer(ir, IR_I32, stride));
    return ir_vector(ir, scalars, lanes);
}

static struct team_fold merge_in_warp(struct ir *ir, const struct folder *folder, int stride,
                                      struct partial own)
{
    const struct partial sent = fold_sent(ir, folder, own);
    struct words words = partial_to_words(ir, sent);
    for (int word = 0; word < words.count; word++)
        words.items[word] = swap_in_warp(ir, words.items[word], stride);
    const struct partial other = fold_received(ir, folder, partial_from_words(ir, sent, &words));
    if (!folder->is_scan)
        return (struct team_fold){.total = fold_combine(ir, folder, own, other)};

    const ir_value bit = ir_with(ir, IR_AND, ir_local_id(ir, IR_I32), stride);
    const ir_value is_later = ir_with(ir, IR_NOT_EQUAL, bit, 0);
    const struct partial identity = fold_identity(ir, folder, partial_lanes(ir, own));
    const struct partial before = partial_select(ir, is_later, other, identity);
    if (!folder->segmented)
        return (struct team_fold){before, fold_combine(ir, folder, own, other)};
    const struct partial earlier = partial_select(ir, is_later, other, own);
    const struct partial later = partial_select(ir, is_later, own, other);
    return (struct team_fold){before, fold_combine(ir, folder, earlier, later)};
}

static ir_value first_member(struct ir *ir, struct team team, ir_value item)
{
    if (is_power_of_two(team.stride))
        return ir_with(ir, IR_AND, item, ~((int64_t)(team.size - 1) * team.stride));
    const ir_value place = ir_with(ir, IR_DIVIDE, item, team.stride);
    const ir_value member = ir_with(ir, IR_AND, place, team.size - 1);
    return ir_subtract(ir, item, ir_with(ir, IR_MULTIPLY, member, team.stride));
}

static struct team_fold merge_in_memory(struct ir *ir, const struct folder *folder,
                                        struct team round, struct partial own)
{
    const struct partial sent = fold_sent(ir, folder, own);
    const int lanes = partial_lanes(ir, sent);
    const ir_value item = ir_local_id(ir, IR_I32);
    struct slot slot = {round.exchange, ir_with(ir, IR_MULTIPLY, item, lanes),
                        ir_integer(ir, IR_I32, (int64_t)round.group_size * lanes)};
    partial_store(ir, slot, sent);
    ir_barrier(ir);

    const ir_value first = first_member(ir, round, item);
    struct team_fold merged = {.before = fold_identity(ir, folder, partial_lanes(ir, own))};
    for (int member = 0; member < round.size; member++) {
        const ir_value other = ir_with(ir, IR_ADD, first, (int64_t)member * round.stride);
        if (member > 0)
            merged.before = partial_select(ir, ir_binary(ir, IR_EQUAL, other, item), merged.total,
                                           merged.before);
        slot.index = ir_with(ir, IR_MULTIPLY, other, lanes);
        const struct partial received = fold_received(ir, folder, partial_load(ir, sent, slot));
        merged.total = fold_combine(ir, folder, merged.total, received);
    }
    ir_barrier(ir);
    return merged;
}

static struct team_fold fold_in_rounds(struct ir *ir, const struct folder *folder, struct team team,
                                       struct partial own)
{
    struct team_fold folded = {.total = own};
    struct team round = team;
    for (int left = team.size; left > 1; left /= round.size) {
        const bool in_warp = can_shuffle(folder->job->target, round.stride);
        round.size = left <= LAST_RADIX ? left : USUAL_RADIX;
        if (in_warp)
            round.size = 2;
        const struct team_fold merged = in_warp
                                            ? merge_in_warp(ir, folder, round.stride, folded.total)
                                            : merge_in_memory(ir, folder, round, folded.total);
        if (folder->is_scan)
            folded.before = fold_combine(ir, folder, merged.before, folded.before);
        folded.total = merged.total;
        round.stride *= round.size;
    }
    return folded;
}

static ir_value team_total(struct ir *ir, struct folder folder, enum fold fold, struct team team,
                           ir_value own)
{
    folder.fold = fold;
    const struct partial partial = {{[PART_REAL] = own}};
    return fold_in_rounds(ir, &folder, team, partial).total.parts[PART_REAL];
}

/* To agree on a peak first takes one exponential, where each merge of two partials would. */
static struct partial fold_exponentials(struct ir *ir, const struct folder *folder,
                                        struct team team, struct partial own)
{
    const ir_value peak = team_total(ir, *folder, FOLD_MAXIMUM, team, own.parts[PART_TAG]);
    const ir_value sum = exponentials_about(ir, folder, own, peak);
    return (struct partial){
        {[PART_REAL] = team_total(ir, *folder, FOLD_SUM, team, sum), [PART_TAG] = peak}};
}

struct team_fold team_fold(struct ir *ir, const struct folder *folder, struct team team,
                           struct partial own)
{
    if (folder->fold == FOLD_EXPONENTIALS && team.size > 2)
        return (struct team_fold){.total = fold_exponentials(ir, folder, team, own)};
    return fold_in_rounds(ir, folder, team, own);
}
