/* A GPU's map by records: a work-item computes all the fields of its places.
 *
 * Stored straight from there, fields that lie side by side would each fill a part of many sectors.
 * So they pass through a relay in local memory, which the group empties by whole vectors.
 */
#include "kernels/skeletons.h"

#include "kernels/seams.h"
#include "kernels/walk.h"
#include "support/integers.h"

enum {
    LEAST_LANES = 4,
    ITEM_COST = 1600,
    ITEM_BYTES = 64,    /* of a relay. More would leave room for fewer groups */
    LOADED_BYTES = 128, /* likewise, in registers */
};

static int64_t record_bytes(struct job *job)
{
    return job->extent[JOB_FIELDS] * job_relay_bytes(job, MAP_PLACES, JOB_FIELDS);
}

static int64_t room_for_item(const struct target *target)
{
    return target->local_bytes * 3 / 4 / walk_group_size(target);
}

bool map_records_can_interleave(struct job *job)
{
    return record_bytes(job) > 0 && record_bytes(job) <= room_for_item(job->target);
}

bool map_records_are_whole(const struct job *job, const struct layout *layout)
{
    return layout->scattered_bytes == 0 && layout->aligned_lanes == IR_MAX_LANES &&
           layout->run == job->extent[MAP_PLACES];
}

static int vector_lanes(const struct job *job, int bytes)
{
    return (int)clamped(job->target->vector_bytes / larger(bytes, 1), 1, IR_MAX_LANES);
}

/* Lanes are adjacent if all their accesses are then whole vectors, and otherwise a warp apart. */
static struct position choose_lanes(struct job *job, const struct layout *layout, int cost,
                                    bool interleaves)
{
    int64_t most =
        smaller(ITEM_COST / larger(cost, 1), LOADED_BYTES / larger(layout->loaded_bytes, 1));
    if (interleaves)
        most = smaller(most, smaller(ITEM_BYTES, room_for_item(job->target)) / record_bytes(job));
    const int64_t wanted = larger(vector_lanes(job, layout->widest_access_bytes), LEAST_LANES);
    const int lanes = (int)power_of_two_at_most(clamped(most, 1, wanted));
    if (lanes == 1 || map_records_are_whole(job, layout))
        return (struct position){.lanes = lanes, .aligned = true};
    const int warp_size = (int)smaller(WARP_SIZE, walk_group_size(job->target));
    return (struct position){.lanes = lanes, .lane_step = warp_size, .windowed = true};
}

static void empty_relay(struct job *job, const struct layout *layout, int capacity, ir_value start)
{
    struct ir *ir = job->ir;
    const int group_size = walk_group_size(job->target);
    const int lanes =
        (int)smaller(vector_lanes(job, layout->widest_access_bytes), power_of_two_in(capacity));
    const ir_value own = ir_with(ir, IR_MULTIPLY, ir_local_id(ir, job->index_kind), lanes);
    const ir_value first = ir_with(ir, IR_MULTIPLY, start, job->extent[JOB_FIELDS]);
    for (int done = 0; done < capacity; done += group_size * lanes) {
        const ir_value cell = ir_with(ir, IR_ADD, own, done);
        const bool is_partial = done + group_size * lanes > capacity;
        if (is_partial)
            ir_if(ir, ir_with(ir, IR_LESS, cell, capacity));
        job_store_relayed(job, 0, (struct relay){cell, capacity}, ir_add(ir, first, cell), lanes);
        if (is_partial)
            ir_end(ir);
    }
}

/* The places after the last whole group's go to further groups, one to each work-item. */
static void store_tail(struct job *job, ir_value tail, ir_value count, int lanes)
{
    struct ir *ir = job->ir;
    const int group_size = walk_group_size(job->target);
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, job->index_kind), group_size);
    const ir_value item = ir_add(ir, first, ir_local_id(ir, job->index_kind));
    store_in_tail(job, item, tail, lanes, count);
}

void skeleton_map_records(struct job *job, int cost, bool interleaves)
{
    const struct layout layout = job_layout(job, JOB_RESULTS, MAP_PLACES);
    struct position position = choose_lanes(job, &layout, cost, interleaves);
    const int group_size = walk_group_size(job->target);
    const int span = group_size * position.lanes;
    const int fields = (int)job->extent[JOB_FIELDS];

    struct ir *ir = job_begin(job, "map_records", group_size);
    const ir_value count = job_size(job, "count", job->extent[MAP_PLACES]);
    const ir_value tail = ir_name(ir, ir_with(ir, IR_AND, count, -span), "tail");
    const ir_value start =
        ir_name(ir, ir_with(ir, IR_MULTIPLY, ir_group_id(ir, job->index_kind), span), "start");
    const ir_value is_whole = ir_name(ir, ir_less(ir, start, tail), "is_whole");
    const ir_value place = map_first_lane(ir, &position, ir_local_id(ir, job->index_kind));
    position.index[MAP_PLACES] = ir_name(ir, ir_add(ir, start, place), "i");
    if (interleaves)
        position.relay = (struct relay){ir_with(ir, IR_MULTIPLY, place, fields), span * fields};

    ir_if(ir, is_whole);
    job_store(job, position, (struct element){0});
    ir_else(ir);
    store_tail(job, tail, count, position.lanes);
    ir_end(ir);
    if (interleaves) {
        ir_barrier(ir);
        ir_if(ir, is_whole);
        empty_relay(job, &layout, span * fields, start);
        ir_end(ir);
    }
    const int64_t places = job->extent[MAP_PLACES];
    job_launch(job, places / span + divide_up(places % span, group_size));
}
