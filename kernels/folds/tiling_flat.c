/* The tiling of flat planes: see flat.h. The figures were found on an H100. */
#include "kernels/folds/flat.h"
#include "kernels/folds/tiling_gpu.h"

enum {
    USUAL_WORDS = 40,     /* that a member holds, if a larger team is to be had */
    ROOMY_GROUP = 640,    /* a larger one spends too many of its unit's registers on addresses */
    SPARE_REGISTERS = 14, /* that a work-item needs beside its elements and its lanes' partials */
    MOST_REGISTERS = 128,
    MOST_DEAR_HALVES = 64, /* that a member has time to unpack */
    FEWEST_STEPS = 5,      /* of a member */
    FEWEST_CHUNKS = 2,     /* that are whole for every member */
    SMALLEST_TEAM = 16,    /* fewer members would use only parts of their sectors */
    STEPS_PER_WORD = 4,    /* of a member, that repay each word of each lane that it exchanges */
};

/* The registers that so many elements take between phases. */
static int64_t held_words(const struct lines *lines, int64_t steps, bool packs_halves)
{
    const int sharing = lines->job->carries_bytes ? 4 : packs_halves ? 2 : 1;
    return divide_up(steps * larger(1, lines->job->carried_words), sharing);
}

/* Whole rows of members. Dear halves have no time to be packed, so their team grows first. */
static int team_on_plane(const struct lines *lines)
{
    const struct job *job = lines->job;
    const int64_t rows = lines->length / lines->columns;
    const int64_t words = held_words(lines, rows, job->carries_halves && job->dear_words == 0);
    const int64_t wanted =
        larger(divide_up(words, USUAL_WORDS), divide_up(SMALLEST_TEAM, lines->columns));
    const int64_t fitting = smaller(ROOMY_GROUP, job->target->max_group_size) / lines->columns;
    return lines->columns * power_of_two_within(power_of_two_at_least(wanted), 1, fitting);
}

static int lanes_in_plane(const struct lines *lines, int64_t steps, int group_size)
{
    const struct target *target = lines->job->target;
    const int64_t widest = target->vector_bytes / lines->along.widest_access_bytes;
    const int64_t repaid =
        larger(steps / STEPS_PER_WORD / lines->total_words, 4 / lines->along.narrowest_bytes);
    const int64_t fitting = target->local_bytes / (4L * group_size * lines->widest_words);
    return power_of_two_within(smaller(repaid, fitting), 1, smaller(widest, IR_MAX_LANES));
}

/* Rows of whole sectors do as well across, unless they are bytes. */
static bool gains_from_flat(const struct lines *lines)
{
    const struct layout *layout = &lines->along;
    const int bytes = layout->widest_access_bytes;
    const bool is_dense = layout->scattered_bytes == 0 && layout->can_skew && layout->can_shift &&
                          layout->reach == lines->length;
    return is_dense && bytes <= 4 && (bytes == 1 || lines->columns * bytes % GPU_SECTOR_BYTES != 0);
}

/* To read a plane again, even from the cache, is no quicker than going across. */
static bool holds_plane(const struct lines *lines, const struct tiling *tiling, int64_t steps)
{
    const struct job *job = lines->job;
    /* What is the same in each row or each column is gathered, with registers of its own. */
    const bool is_roomy = job->target->has_ptx && lines->along.run == lines->length;
    const int64_t room = is_roomy ? smaller(registers_for_groups(tiling, 1), MOST_REGISTERS) -
                                        tiling->lanes - SPARE_REGISTERS
                                  : USUAL_WORDS;
    if (tiling->packs && job->dear_words > 0 && steps > MOST_DEAR_HALVES)
        return false;
    return held_words(lines, steps, tiling->packs) <= room &&
           tiling->chunks <=
               smaller(MAX_CHUNKS, 2L * affordable_chunks(&lines->along, tiling->lanes));
}

bool try_flat(const struct lines *lines, struct tiling *tiling)
{
    if (!gains_from_flat(lines))
        return false;
    const int team = team_on_plane(lines);
    const int64_t steps = divide_up(lines->length, team);
    const int64_t usual = smaller(GPU_GROUP_SIZE, lines->job->target->max_group_size);
    struct tiling flat = {.group_size = team * (int)larger(1, usual / team),
                          .team_size = team,
                          .wave = team,
                          .width = 1};
    flat.lanes = lanes_in_plane(lines, steps, flat.group_size);
    flat.skews = lines->along.aligned_lanes < flat.lanes || lines->length % flat.lanes != 0;
    flat.packs = can_pack(lines, flat.lanes) && steps > USUAL_WORDS;
    const int64_t vectors = lines->length / flat.lanes;
    flat.chunks = (int)smaller(divide_up(vectors, team), MAX_CHUNKS + 1);
    flat.certain_chunks = (int)smaller((vectors - flat.skews) / team, flat.chunks);
    if (steps < FEWEST_STEPS || flat.certain_chunks < FEWEST_CHUNKS || team < flat.lanes ||
        !holds_plane(lines, &flat, steps))
        return false;
    split_lines(lines, &flat, 1);
    *tiling = flat;
    return true;
}
