/* Maps: every position is computed and stored by itself.
 *
 * The space is walked flat, so that stores are always contiguous, whatever the shape. On a GPU each
 * work-item takes one vector. Its lanes are adjacent if every access is then aligned; otherwise
 * they lie a warp apart, which keeps the accesses of neighbouring work-items coalesced at any
 * offset. On a CPU each work-item takes a long run of vectors.
 */
#include "kernels/skeletons.h"

#include "support/integers.h"

enum {
    GPU_GROUP_SIZE = 256,
    GPU_LEAST_LANES = 4,
    GPU_UNROLLED_COST = 1600, /* each lane repeats the code, and a long body hides no memory */
    WARP_SIZE = 32,
    LONG_ROW = 2048,
    LEAST_ROWS = 32,
    BAND_WIDTH = 256,
    CPU_RUNS_PER_UNIT = 16,
    CPU_SHORTEST_RUN = 1 << 14,
};

void map_store(struct job *job, struct position position, void *context)
{
    (void)context;
    job_store(job, position, (struct element){0});
}

static int gpu_lanes(const struct job *job, const struct layout *layout)
{
    return (int)clamped(job->target->vector_bytes / larger(layout->widest_access_bytes, 1), 1,
                        IR_MAX_LANES);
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
    int64_t band_groups; /* side by side in a band of rows; 0 if there are no bands */
};

/* A stencil reads each row several times. With its warps one under another, a work-group finds the
 * repeats in its own cache. That pays only if rows are whole warps: otherwise every load straddles
 * cache lines, and those are the limit.
 */
static struct spread choose_spread(const struct job *job, const struct layout *layout)
{
    struct spread spread = {.group_size =
                                (int)smaller(GPU_GROUP_SIZE, job->target->max_group_size)};
    spread.warp_size = (int)smaller(WARP_SIZE, spread.group_size);
    const bool has_long_rows = layout->run >= LONG_ROW;
    const bool has_bands = layout->rereads && has_long_rows && layout->run % BAND_WIDTH == 0 &&
                           layout->run <= job->extent[0] / LEAST_ROWS;

    struct position *position = &spread.position;
    const int most_lanes = (int)smaller(
        power_of_two_at_most(GPU_UNROLLED_COST / larger(layout->cost, 1)), IR_MAX_LANES);
    position->lanes = (int)smaller(gpu_lanes(job, layout), most_lanes);
    /* Bytes are too many to load one by one, so at odd offsets they are shifted into place. */
    const bool shifts_bytes = layout->widest_access_bytes == 1 && has_long_rows;
    position->aligned =
        layout->scattered_bytes == 0 && (layout->aligned_lanes >= position->lanes || shifts_bytes);
    if (!position->aligned) {
        position->lanes = (int)clamped((int64_t)position->lanes * (has_bands ? 2 : 1),
                                       GPU_LEAST_LANES, most_lanes);
        position->lane_step = spread.warp_size;
        position->windowed = true;
    }
    spread.band_groups =
        has_bands ? layout->run / ((int64_t)spread.warp_size * position->lanes) : 0;
    return spread;
}

static ir_value first_lane(struct job *job, const struct spread *spread)
{
    struct ir *ir = job->ir;
    const int lanes = spread->position.lanes;
    const ir_value item = ir_local_id(ir, job->index_kind);
    const ir_value group = ir_group_id(ir, job->index_kind);
    if (spread->position.aligned && spread->band_groups == 0)
        return ir_with(ir, IR_MULTIPLY,
                       ir_add(ir, ir_with(ir, IR_MULTIPLY, group, spread->group_size), item),
                       lanes);

    const int warps = spread->group_size / spread->warp_size;
    ir_value warp = ir_with(ir, IR_SHIFT_RIGHT, item, __builtin_ctz((unsigned)spread->warp_size));
    if (spread->band_groups > 0) {
        const struct divisor across = job_divisor(job, "band_groups", spread->band_groups);
        const struct division band = job_divide_by(job, group, across);
        const ir_value row = ir_add(ir, ir_with(ir, IR_MULTIPLY, band.quotient, warps), warp);
        warp = ir_add(ir, ir_multiply(ir, row, across.value), band.remainder);
    } else {
        warp = ir_add(ir, ir_with(ir, IR_MULTIPLY, group, warps), warp);
    }
    const ir_value place = ir_with(ir, IR_AND, item, spread->warp_size - 1);
    return ir_add(
        ir, ir_with(ir, IR_MULTIPLY, ir_name(ir, warp, "warp"), (int64_t)spread->warp_size * lanes),
        ir_with(ir, IR_MULTIPLY, place, spread->position.aligned ? lanes : 1));
}

static void map_on_gpu(struct job *job, const struct layout *layout)
{
    struct spread spread = choose_spread(job, layout);
    struct ir *ir = job_begin(job, "map", spread.group_size);
    const ir_value count = job_size(job, "count", job->extent[0]);
    spread.position.index[0] = ir_name(ir, first_lane(job, &spread), "i");
    job_visit_lanes(job, JOB_RESULTS, spread.position, count, map_store, NULL);
    const int64_t groups =
        divide_up(job->extent[0], (int64_t)spread.group_size * spread.position.lanes);
    job_launch(job, round_up(groups, larger(spread.band_groups, 1)));
}

static void map_on_cpu(struct job *job, const struct layout *layout)
{
    const int64_t count = job->extent[0];
    const int64_t share = count / ((int64_t)job->target->compute_units * CPU_RUNS_PER_UNIT);
    const int64_t run = round_up(larger(share, CPU_SHORTEST_RUN), CPU_SHORTEST_RUN);
    struct position position = {.lanes = map_cpu_lanes(job, layout), .aligned = true};

    struct ir *ir = job_begin(job, "map", 1);
    const ir_value length = job_size(job, "run", run);
    const ir_value start =
        ir_name(ir, ir_multiply(ir, ir_group_id(ir, job->index_kind), length), "start");
    const ir_value past = ir_add(ir, start, length);
    const ir_value end =
        ir_name(ir, ir_binary(ir, IR_MINIMUM, past, job_size(job, "count", count)), "end");
    position.index[0] = ir_for(ir, "i", start, end, ir_integer_like(ir, start, position.lanes));
    job_visit_lanes(job, JOB_RESULTS, position, end, map_store, NULL);
    ir_end(ir);
    job_launch(job, divide_up(count, run));
}

void skeleton_map(struct job *job)
{
    const struct layout layout = job_layout(job, JOB_RESULTS, 0);
    if (job->target->is_gpu)
        map_on_gpu(job, &layout);
    else
        map_on_cpu(job, &layout);
}
