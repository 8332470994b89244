/* Maps: every position is computed and stored by itself.
 *
 * The space is walked flat, so that stores are always contiguous, whatever the shape. On a GPU each
 * work-item takes one vector. Its lanes are adjacent if every access is then aligned, or is worth
 * shifting into place. Otherwise they lie a warp apart, which keeps the accesses of neighbouring
 * work-items coalesced at any offset. On a CPU each work-item takes a long run of vectors.
 */
#include "kernels/skeletons.h"

#include "kernels/seams.h"
#include "kernels/stretch.h"
#include "kernels/walk.h"
#include "support/integers.h"

enum {
    GPU_LEAST_LANES = 4,
    GPU_UNROLLED_COST = 1600, /* each lane repeats the code, and a long body hides no memory */
    LEAST_SHIFTED_BYTES = 8,
    WORD_BYTES = 4,
    LONGEST_PIXEL = 4,
    SPLICED_ROW_BYTES = 128, /* shorter rows have too many seams */
    STENCIL_TURNS = 2,
    LONG_ROW = 2048,
    LEAST_ROWS = 32,
    CPU_LONG_LINE = 4, /* times the lookahead */
    CPU_RUNS_PER_UNIT = 16,
    CPU_SHORTEST_RUN = 1 << 14,
};

void map_store(struct job *job, struct position position, void *context)
{
    (void)context;
    job_store(job, position, (struct element){0});
}

/* With a whole vector of them, each load of a warp would touch many cache lines. */
static bool reads_long_records(const struct job *job, const struct layout *layout)
{
    return job->extent[JOB_FIELDS] == 1 && layout->scattered_bytes == 0 &&
           layout->longest_step > LONGEST_PIXEL && layout->widest_access_bytes <= NARROW_BYTES;
}

/* Stores are slow if those of neighbouring work-items lie far apart. So if fields are interleaved,
 * as many as can share one vector do. */
static int gpu_lanes(const struct job *job, const struct layout *layout)
{
    const int bytes = reads_long_records(job, layout) ? WORD_BYTES : job->target->vector_bytes;
    const int64_t lanes = clamped(bytes / larger(layout->widest_access_bytes, 1), 1, IR_MAX_LANES);
    const int64_t sharing = layout->interleaves ? power_of_two_in(job->extent[JOB_FIELDS]) : 1;
    return (int)larger(lanes / sharing, smaller(lanes, GPU_LEAST_LANES));
}

int map_cpu_lanes(const struct job *job, const struct layout *layout)
{
    return (int)clamped(2 * job->target->vector_bytes / layout->widest_bytes, 4, IR_MAX_LANES);
}

/* How a GPU's work-items cover the space. */
struct spread {
    int group_size;
    int warp_size;
    struct position position;
    bool splices;        /* a vector that crosses the end of a row is loaded in two pieces */
    int64_t band_groups; /* side by side in a band of rows; 0 if there are no bands */
};

/* The most lanes whose code is worth repeating. */
static int most_lanes(const struct job *job, const struct layout *layout)
{
    const int64_t cost = larger(layout->cost, 1) * job->extent[JOB_FIELDS];
    return (int)smaller(power_of_two_at_most(GPU_UNROLLED_COST / cost), IR_MAX_LANES);
}

/* How many lanes can lie side by side, or 0. Narrow elements, and those of a stencil, are too many
 * to load one by one. At odd offsets they are shifted, in vectors of which few cross a seam. */
static int adjacent_lanes(const struct job *job, const struct layout *layout)
{
    const int most = (int)smaller(gpu_lanes(job, layout), most_lanes(job, layout));
    if (layout->scattered_bytes > 0)
        return 0;
    if (layout->aligned_lanes >= most)
        return most;
    const int bytes = layout->widest_access_bytes;
    const int lanes = (int)smaller(most, power_of_two_at_most(layout->run / JOB_REGULAR_VECTORS));
    const bool pays = (bytes <= NARROW_BYTES || layout->rereads) && lanes >= GPU_LEAST_LANES &&
                      lanes * job->extent[JOB_FIELDS] * bytes >= LEAST_SHIFTED_BYTES;
    return layout->can_shift && pays ? lanes : 0;
}

/* How many lanes are best spliced, or 0. Splicing doubles the loads, of which a stencil has too
 * many already. */
static int spliced_lanes(const struct job *job, const struct layout *layout)
{
    const int bytes = layout->widest_access_bytes;
    const int most = (int)smaller(gpu_lanes(job, layout), most_lanes(job, layout));
    const int lanes = (int)smaller(most, power_of_two_at_most(layout->run));
    const bool can =
        layout->can_splice && layout->scattered_bytes == 0 && splice_suits(bytes, lanes);
    const bool pays = layout->run * bytes < SPLICED_ROW_BYTES &&
                      layout->run < job->extent[MAP_PLACES] && layout->aligned_lanes < lanes &&
                      !layout->rereads;
    return can && pays ? lanes : 0;
}

/* Only whole vectors of narrow elements gain by it. */
bool map_takes_fields(const struct job *job, const struct layout *layout)
{
    return layout->widest_access_bytes <= NARROW_BYTES &&
           adjacent_lanes(job, layout) == gpu_lanes(job, layout);
}

/* A stencil reads each row several times. With its warps one under another, or nearly so, a
 * work-group finds the repeats in its own cache. */
static struct spread choose_spread(const struct job *job, const struct layout *layout)
{
    struct spread spread = {.group_size = walk_group_size(job->target)};
    spread.warp_size = (int)smaller(WARP_SIZE, spread.group_size);
    struct position *position = &spread.position;
    const int spliced = spliced_lanes(job, layout);
    spread.splices = spliced > 0;
    position->lanes = spread.splices ? spliced : adjacent_lanes(job, layout);
    position->aligned = position->lanes > 0;
    if (!position->aligned) {
        position->lanes =
            (int)clamped(gpu_lanes(job, layout), GPU_LEAST_LANES, most_lanes(job, layout));
        position->lane_step = spread.warp_size;
        position->windowed = true;
    }
    if (layout->rereads && layout->run >= LONG_ROW &&
        layout->run <= job->extent[MAP_PLACES] / LEAST_ROWS)
        spread.band_groups = divide_up(layout->run, (int64_t)spread.warp_size * position->lanes);
    return spread;
}

/* The work-item's number in the order of the space, which bands make another than the launch's. */
static ir_value item_number(struct job *job, const struct spread *spread, ir_value group)
{
    struct ir *ir = job->ir;
    const ir_value item = ir_local_id(ir, job->index_kind);
    if (spread->band_groups == 0)
        return ir_add(ir, ir_with(ir, IR_MULTIPLY, group, spread->group_size), item);

    const int warps = spread->group_size / spread->warp_size;
    const struct divisor across = job_divisor(job, "band_groups", spread->band_groups);
    const struct division band = job_divide_by(job, group, across);
    const ir_value row =
        ir_add(ir, ir_with(ir, IR_MULTIPLY, band.quotient, warps),
               ir_with(ir, IR_SHIFT_RIGHT, item, __builtin_ctz((unsigned)spread->warp_size)));
    const ir_value warp =
        ir_name(ir, ir_add(ir, ir_multiply(ir, row, across.value), band.remainder), "warp");
    return ir_add(ir, ir_with(ir, IR_MULTIPLY, warp, spread->warp_size),
                  ir_with(ir, IR_AND, item, spread->warp_size - 1));
}

ir_value map_first_lane(struct ir *ir, const struct position *position, ir_value item)
{
    if (position->aligned)
        return ir_with(ir, IR_MULTIPLY, item, position->lanes);
    const int warp_size = position->lane_step;
    const ir_value window =
        ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_AND, item, -warp_size), position->lanes);
    return ir_add(ir, window, ir_with(ir, IR_AND, item, warp_size - 1));
}

static struct position position_of(struct ir *ir, const struct spread *spread, ir_value item)
{
    struct position position = spread->position;
    position.index[MAP_PLACES] = ir_name(ir, map_first_lane(ir, &position, item), "i");
    return position;
}

/* The elements that all the lanes of a work-item span, with those of its neighbours between. */
static int window_of(const struct position *position)
{
    return position->lanes > 1 ? position->lanes * (int)larger(position->lane_step, 1) : 1;
}

/* What is left after the last whole window goes to further work-items, an element each: with a loop
 * over it, a driver takes half as long again to compile. Returns the number of work-items. */
static int64_t store_with_tail(struct job *job, const struct spread *spread, ir_value item,
                               ir_value count)
{
    struct ir *ir = job->ir;
    const int lanes = spread->position.lanes;
    const int window = window_of(&spread->position);
    const ir_value tail = ir_name(ir, ir_with(ir, IR_AND, count, -window), "tail");
    const struct position position = position_of(ir, spread, item);
    ir_if(ir, ir_less(ir, position.index[MAP_PLACES], tail));
    job_store(job, position, (struct element){0});
    if (window > 1) {
        ir_else(ir);
        store_in_tail(job, item, tail, lanes, count);
    }
    ir_end(ir);
    const int64_t left = job->extent[MAP_PLACES] % window;
    return (job->extent[MAP_PLACES] - left) / lanes + left;
}

static ir_value is_whole(struct job *job, struct position position, ir_value count)
{
    struct ir *ir = job->ir;
    const ir_value last = ir_with(ir, IR_ADD, position.index[MAP_PLACES], position.lanes - 1);
    const ir_value is_regular = job_is_regular(job, JOB_RESULTS, position);
    return ir_name(ir, ir_and(ir, ir_less(ir, last, count), is_regular), "is_whole");
}

static void store_if_whole(struct job *job, struct position position, ir_value count)
{
    ir_if(job->ir, is_whole(job, position, count));
    position.regular = true;
    job_store(job, position, (struct element){0});
    ir_end(job->ir);
}

/* Returns the number of work-items, as does the next. */
static int64_t store_with_seams(struct job *job, struct position position, ir_value count)
{
    struct ir *ir = job->ir;
    const ir_value first = position.index[MAP_PLACES];
    const ir_value is_broken = ir_unary(ir, IR_NOT, is_whole(job, position, count));
    const struct seam_list seams =
        list_seams(job, first, ir_and(ir, ir_less(ir, first, count), is_broken));
    store_if_whole(job, position, count);
    store_listed_seams(job, seams, position.lanes, count);
    return divide_up(job->extent[MAP_PLACES], position.lanes);
}

/* A stencil waits for instructions, and saves some by taking several vectors for each look at the
 * seams. Any other map would only leave its sectors partly written for longer. */
static int64_t store_with_row_ends(struct job *job, const struct spread *spread,
                                   const struct layout *layout, ir_value count)
{
    struct ir *ir = job->ir;
    const int lanes = spread->position.lanes;
    const int turns = layout->rereads ? STENCIL_TURNS : 1;
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, job->index_kind), turns);
    for (int turn = 0; turn < turns; turn++) {
        const ir_value item = item_number(job, spread, ir_with(ir, IR_ADD, first, turn));
        store_if_whole(job, position_of(ir, spread, item), count);
    }
    store_row_ends(job, layout->run, turns * spread->group_size * lanes, lanes, count);
    return divide_up(job->extent[MAP_PLACES], (int64_t)turns * lanes);
}

static void map_on_gpu(struct job *job, const struct layout *layout)
{
    const struct spread spread = choose_spread(job, layout);
    struct ir *ir = job_begin(job, "map", spread.group_size);
    const ir_value count = job_size(job, "count", job->extent[MAP_PLACES]);
    const ir_value item =
        ir_name(ir, item_number(job, &spread, ir_group_id(ir, job->index_kind)), "item");
    const struct position position = position_of(ir, &spread, item);
    int64_t items;
    if (!position.aligned || spread.splices || !job_is_regular(job, JOB_RESULTS, position))
        items = store_with_tail(job, &spread, item, count);
    else if (spread.band_groups == 0 && seams_are_row_ends(job, layout))
        items = store_with_row_ends(job, &spread, layout, count);
    else
        items = store_with_seams(job, position, count);
    job_launch(job, round_up(divide_up(items, spread.group_size), larger(spread.band_groups, 1)));
}

struct lookahead map_lookahead(struct job *job)
{
    const int64_t bytes = job_layout(job, JOB_RESULTS, MAP_PLACES).widest_access_bytes;
    const int64_t places = JOB_LOOKAHEAD_BYTES / larger(1, bytes * job->extent[JOB_FIELDS]);
    if (job->extent[MAP_LINES] == 1 || job->extent[MAP_PLACES] > CPU_LONG_LINE * places)
        return (struct lookahead){MAP_PLACES, .distance = places};
    return (struct lookahead){MAP_LINES, .distance = divide_up(places, job->extent[MAP_PLACES])};
}

/* The code for vectors that a seam breaks serves the tail too. */
static void store_broken_run(struct job *job, struct position position, ir_value end)
{
    struct ir *ir = job->ir;
    position.index[0] =
        ir_for(ir, "i", position.index[0], end, ir_integer_like(ir, end, position.lanes));
    job_visit_lanes(job, JOB_RESULTS, position, end, map_store, NULL);
    ir_end(ir);
}

/* A compiler moves loads out of a loop only if it has no branch, so the tail comes after. */
static void store_straight_run(struct job *job, struct position position, ir_value end)
{
    struct ir *ir = job->ir;
    const ir_value tail = ir_name(ir, ir_with(ir, IR_AND, end, -position.lanes), "tail");
    position.index[0] =
        ir_for(ir, "i", position.index[0], tail, ir_integer_like(ir, end, position.lanes));
    map_store(job, position, NULL);
    ir_end(ir);

    position.lanes = 1;
    position.index[0] = ir_for(ir, "k", tail, end, ir_integer_like(ir, end, 1));
    map_store(job, position, NULL);
    ir_end(ir);
}

struct map_share map_take_share(struct job *job)
{
    struct ir *ir = job->ir;
    const int64_t count = job->extent[MAP_PLACES];
    const int64_t even = count / ((int64_t)job->target->compute_units * CPU_RUNS_PER_UNIT);
    const int64_t run = round_up(larger(even, CPU_SHORTEST_RUN), CPU_SHORTEST_RUN);
    const ir_value length = job_size(job, "run", run);
    const ir_value start =
        ir_name(ir, ir_multiply(ir, ir_group_id(ir, job->index_kind), length), "start");
    const ir_value past = ir_add(ir, start, length);
    const ir_value end = ir_binary(ir, IR_MINIMUM, past, job_size(job, "count", count));
    return (struct map_share){start, ir_name(ir, end, "end"), divide_up(count, run)};
}

static void map_on_cpu(struct job *job, const struct layout *layout)
{
    job_begin(job, "map", 1);
    const struct map_share share = map_take_share(job);
    const struct position position = {
        .index[MAP_PLACES] = share.start, .lanes = map_cpu_lanes(job, layout), .aligned = true};
    if (job_is_regular(job, JOB_RESULTS, position)) {
        job->lookahead = map_lookahead(job);
        store_broken_run(job, position, share.end);
    } else {
        store_straight_run(job, position, share.end);
    }
    job_launch(job, share.count);
}

void skeleton_map(struct job *job)
{
    const struct layout layout = job_layout(job, JOB_RESULTS, 0);
    if (job->target->is_gpu)
        map_on_gpu(job, &layout);
    else
        map_on_cpu(job, &layout);
}
