/* Finds the maps in which a GPU's work-item had best take a block of positions that share work:
 * all the fields of a short axis, or several lines of a table. */
#include "jit/lower.h"

#include "support/integers.h"

enum {
    /* Fewer elements are not worth a kernel for each number of fields. */
    FEWEST_IN_FIELDS = 2048,
    LARGE_MAP = 1 << 18, /* or for records of wide elements, and tables */
    INTERLEAVED_BYTES = 4,
    MOST_WIDE_PLANES = 7,
    SHORTEST_PLANE = 16,
    RELAYED_COST = 4, /* about what a record pays for its way through local memory */
    SHARING_LANES = 4,
    REPEATED_COST = 24,
    LIGHT_JOIN = 12,
    DEAREST_RECORD = 1200,
    SHORTEST_TABLE_LINE = 16,
};

/* An update in place may have an unaligned buffer, and must not be stored twice. */
static bool takes_blocks(const struct lowering *lowering, int64_t fewest)
{
    return lowering->job.target->is_gpu && !lowering->stage->is_in_place &&
           lowering->job.extent[MAP_PLACES] >= fewest;
}

/* ---- Fields ---- */

/* Neighbouring work-items then store many bytes apart, which is slow for all but short records. It
 * is still better than a flat walk that computes every part of a stack for every element. */
static bool interleaving_pays(const struct job *job, const struct layout *flat,
                              const struct layout *in_fields)
{
    return job->extent[JOB_FIELDS] * in_fields->widest_access_bytes <= INTERLEAVED_BYTES ||
           flat->cost >= 2 * in_fields->cost;
}

static bool is_broken(const struct layout *flat)
{
    return flat->scattered_bytes > 0 || flat->run <= MAP_MAX_FIELDS;
}

/* Records of an odd width leave no vector to one work-item. */
static bool wants_relay(struct job *job, const struct layout *in_fields)
{
    const int64_t count = job->extent[JOB_FIELDS];
    return job->extent[MAP_PLACES] * count >= LARGE_MAP && power_of_two_in(count) != count &&
           map_records_are_whole(job, in_fields) && map_records_can_interleave(job);
}

/* Narrow elements gain whole vectors by it. */
static bool lower_narrow_fields(struct lowering lowering, const struct layout *flat, int slot,
                                bool is_last)
{
    struct job *job = &lowering.job;
    const int64_t count = lowering.stage->extent[slot];
    if (!is_broken(flat) || count > MAP_MAX_FIELDS)
        return false;
    const struct layout layout =
        try_split(&lowering, lowering.variables & ~(1U << slot), 1U << slot);
    if (!map_takes_fields(job, &layout))
        return false;
    if (is_last && wants_relay(job, &layout))
        skeleton_map_records(job, layout.cost * (int)count, true);
    else if (!is_last || interleaving_pays(job, flat, &layout))
        skeleton_map(job);
    else
        return false;
    return true;
}

/* At how many of its first 64 places a join or a pad changes course along the variable. */
static int count_seams(struct lowering *lowering, int slot)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    uint64_t seams = 0;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct term *load = survey->accesses.items[i].load;
        for (const struct guard *guard = load ? load->context.guard : NULL; guard;
             guard = guard->outer) {
            const int64_t constant = guard->test->constant;
            if (guard->test->variables >> slot & 1)
                seams |= UINT64_C(1) << (constant < 0 ? -constant : constant + 1) % 64;
        }
    }
    return __builtin_popcountll(seams);
}

/* Whether whole records of wide elements are picked from anywhere. Neighbouring work-items of a
 * flat walk share the sectors of each. */
static bool gathers_records(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (access->index->has_data && access->bytes > NARROW_BYTES)
            return true;
    }
    return false;
}

/* Whether it takes short records apart into long planes. A permute does better with more fields of
 * wide elements. */
static bool makes_planes(const struct job *job, const struct layout *flat,
                         const struct layout *in_fields)
{
    const bool is_short =
        job->extent[JOB_FIELDS] <= MOST_WIDE_PLANES || in_fields->narrowest_bytes <= NARROW_BYTES;
    return is_short && flat->scattered_bytes > 0 && in_fields->scattered_bytes == 0 &&
           in_fields->run >= SHORTEST_PLANE;
}

/* A flat walk shares work too, among the lanes of a vector that lies within a record. But it
 * computes again in each lane what a fold of the record has computed. Narrow elements leave it no
 * time to find the record of each. */
static bool shares_more(struct lowering *lowering, const struct layout *flat, int spared)
{
    const bool has_vectors = flat->scattered_bytes == 0 && flat->aligned_lanes >= SHARING_LANES;
    const bool splits_vectors =
        flat->scattered_bytes > 0 ||
        flat->aligned_lanes * flat->narrowest_bytes < lowering->job.target->vector_bytes;
    if (gathers_records(lowering))
        return false;
    if (flat->narrowest_bytes <= NARROW_BYTES && splits_vectors)
        return spared > 0;
    return spared > (has_vectors ? REPEATED_COST : RELAYED_COST);
}

static int count_loads(struct lowering *lowering, int slot)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    int loads = 0;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct term *load = survey->accesses.items[i].load;
        loads += load && load->address->variables >> slot & 1;
    }
    return loads;
}

/* With a long record for each work-item, a load takes a sector for every element. A stencil, which
 * has more loads than parts, cannot afford that. Nor can a light join, once they are longer still.
 */
static bool strides_too_far(struct lowering *lowering, const struct layout *flat, int slot,
                            int seams, int spared)
{
    if (flat->narrowest_bytes <= NARROW_BYTES)
        return false;
    const int64_t sectors =
        lowering->stage->extent[slot] * flat->narrowest_bytes / GPU_SECTOR_BYTES;
    if (flat->rereads && count_loads(lowering, slot) > larger(2, seams + 1))
        return sectors >= 1;
    return sectors >= 2 && seams > 0 && spared <= LIGHT_JOIN;
}

/* Any elements gain where a flat walk would repeat work for each field. */
static bool lower_records(struct lowering lowering, const struct layout *flat, int slot,
                          bool is_last)
{
    struct job *job = &lowering.job;
    const uint32_t fields = 1U << slot;
    const int64_t count = lowering.stage->extent[slot];
    if (!takes_blocks(&lowering, LARGE_MAP) || count > MAP_LONGEST_RECORD)
        return false;
    const int spared = cost_spared_by_fields(&lowering, fields, fields);
    const struct layout layout = try_split(&lowering, lowering.variables & ~fields, fields);
    const int64_t cost = spared + count * larger(layout.cost - spared, 1);
    /* Along a slower axis, a flat walk does better with a few parts that are each several fields.
     */
    const int seams = count_seams(&lowering, slot);
    const bool pays =
        seams >= (is_last ? 1 : count - 1) ||
        (is_last ? shares_more(&lowering, flat, spared) : makes_planes(job, flat, &layout));
    if (!pays || cost > DEAREST_RECORD ||
        (is_last && (!map_records_can_interleave(job) ||
                     strides_too_far(&lowering, flat, slot, seams, spared))))
        return false;
    skeleton_map_records(job, (int)cost, is_last);
    return true;
}

bool lower_in_fields(struct lowering lowering)
{
    if (!takes_blocks(&lowering, FEWEST_IN_FIELDS))
        return false;
    const struct layout flat = job_layout(&lowering.job, JOB_RESULTS, MAP_PLACES);
    const struct dimension all = dimension_of(lowering.variables);
    lowering.has_fields = true;
    for (int i = all.count - 1; i >= 0; i--) {
        if (lower_narrow_fields(lowering, &flat, all.slots[i], i == all.count - 1))
            return true;
    }
    for (int i = all.count - 1; i >= 0; i--) {
        if (lower_records(lowering, &flat, all.slots[i], i == all.count - 1))
            return true;
    }
    return false;
}

/* ---- Tables ---- */

/* Whether most of the loads that move along a line are the same for every line. */
static bool shares_columns(struct lowering *lowering, uint32_t along, uint32_t lines)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    int shared = 0;
    int others = 0;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct term *load = survey->accesses.items[i].load;
        if (!load || !(load->address->variables & along))
            continue;
        const bool differs =
            load->address->variables & lines || guard_follows(load->context.guard, lines);
        ++*(differs ? &others : &shared);
    }
    return shared >= 2 && shared > 2 * others;
}

bool lower_as_table(struct lowering lowering)
{
    if (!takes_blocks(&lowering, LARGE_MAP))
        return false;
    const uint32_t along = last_variables(lowering.stage, lowering.variables, SHORTEST_TABLE_LINE);
    const uint32_t lines = last_variables(lowering.stage, lowering.variables & ~along, 2);
    if (!lines || !shares_columns(&lowering, along, lines))
        return false;
    const struct dimension dimensions[JOB_MAX_DIMENSIONS] = {
        [MAP_PLACES] = dimension_of(along),
        [MAP_LINES] = dimension_of(lines),
        [MAP_PLANES] = dimension_of(lowering.variables & ~along & ~lines)};
    prepare_job(&lowering, dimensions);
    skeleton_map_table(&lowering.job);
    return true;
}
