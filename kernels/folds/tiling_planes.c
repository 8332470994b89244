/* Tilings for a scan or a row program along a middle axis, as in a softmax of (batch, class, x).
 * The figures were found on an H100.
 *
 * The lines then come in planes. Where a plane's rows are not whole sectors, a sector that two
 * groups write at different times costs far more than a whole one. So a group is made exactly as
 * wide as a plane, and writes all of it. Where it cannot be, it overlaps its neighbours. */
#include "kernels/folds/tiling_gpu.h"

enum {
    LEAST_ELEMENTS = 1 << 20, /* fewer do not repay a kernel for each width */
    PLANES_PER_UNIT = 4,
    /* Half a warp takes a small plane, whatever its width, so that its members can shuffle. */
    SMALL_PLANE_ITEMS = WARP_SIZE / 2,
    SMALL_PLANE_LENGTH = 32,
    SHORTEST_SCANNED_ROW = 16, /* in bytes: the members of a scan each take rows of their own */
    SCAN_ITEMS = 96,           /* on one plane; more have too much to exchange */
    DEEP_TEAM = 8,
    ROOMY_GROUP = 640, /* the largest whose work-items can hold twice the usual elements */
};

static int64_t row_bytes(const struct lines *lines)
{
    return lines->across.reach * lines->across.widest_access_bytes;
}

static bool has_odd_rows(const struct lines *lines)
{
    return keeps_elements(lines) && lines->across.scattered_bytes == 0 && lines->across.reach > 1 &&
           row_bytes(lines) % GPU_SECTOR_BYTES != 0 && !has_fewer_elements(lines, LEAST_ELEMENTS);
}

bool has_many_planes(const struct lines *lines)
{
    const int64_t planes = line_count(lines) / larger(1, lines->across.reach);
    return planes >= (int64_t)PLANES_PER_UNIT * lines->job->target->compute_units;
}

static bool is_small_plane(const struct lines *lines, int64_t width)
{
    if (lines->purpose == PURPOSE_SCAN && row_bytes(lines) < SHORTEST_SCANNED_ROW)
        return true;
    return 2 * width <= SMALL_PLANE_ITEMS && lines->length <= SMALL_PLANE_LENGTH;
}

static void deepen_team(const struct lines *lines, struct tiling *tiling)
{
    const int64_t members =
        power_of_two_within(SMALL_PLANE_ITEMS / tiling->width, 1,
                            smaller(lines->length / 2, tiling->group_size / tiling->width));
    tiling->team_size = (int)larger(tiling->team_size, members);
}

/* A row program's team holds its line, and takes up to a warp's worth of a narrow plane at once. */
static int64_t members_on_plane(const struct lines *lines, const struct tiling *tiling,
                                int64_t width)
{
    if (lines->purpose == PURPOSE_PROGRAM)
        return larger(power_of_two_at_least(divide_up(lines->length, tiling->chunks)),
                      power_of_two_within(WARP_SIZE / lines->across.reach, 1, lines->length / 2));
    const int64_t members = power_of_two_at_least(larger(2, divide_up(SCAN_ITEMS, width)));
    return power_of_two_within(members, 1, lines->length / 2);
}

/* Whether half of a row program's members could hold the plane, with the others' registers. */
static bool fits_with_half(const struct lines *lines, const struct tiling *tiling, int64_t members,
                           int64_t width)
{
    return lines->purpose == PURPOSE_PROGRAM && members > 1 && tiling->lanes == 1 &&
           members / 2 * width <= ROOMY_GROUP && largest_group(lines, 1) > ROOMY_GROUP &&
           tiling->chunks <= affordable_chunks(&lines->along, 1);
}

bool fit_to_planes(const struct lines *lines, struct tiling *tiling)
{
    if (!has_odd_rows(lines) || !has_many_planes(lines))
        return false;
    const int64_t width = divide_up(lines->across.reach, tiling->lanes);
    if (is_small_plane(lines, width)) {
        deepen_team(lines, tiling);
        return false;
    }
    const int largest = largest_group(lines, tiling->lanes);
    int64_t members = members_on_plane(lines, tiling, width);
    if (members * width > largest && fits_with_half(lines, tiling, members, width)) {
        tiling->chunks *= 2;
        members /= 2;
    }
    const int64_t items = members * width;
    if (items > largest)
        return false;
    tiling->width = (int)width;
    tiling->team_size = (int)members;
    tiling->group_size = (int)(items * larger(1, smaller(GPU_GROUP_SIZE, largest) / items));
    return true;
}

/* Whether a row program's group holds lines so long that it has room for few of them. */
static bool holds_few_columns(const struct lines *lines, const struct tiling *tiling)
{
    return lines->purpose == PURPOSE_PROGRAM && batch_length(tiling) >= lines->length &&
           tiling->team_size >= DEEP_TEAM && tiling->lanes == 1 && tiling->width == WARP_SIZE &&
           tiling->width * tiling->team_size == tiling->group_size;
}

/* A margin costs about a quarter more work, which a group can afford only if another shares its
 * compute unit. That of narrow elements would take most of the group, and wide ones gain nothing.
 */
void overlap_groups(const struct lines *lines, struct tiling *tiling)
{
    const struct layout *across = &lines->across;
    const bool affords = tiling->group_size <= 2 * GPU_GROUP_SIZE && across->narrowest_bytes == 4 &&
                         across->widest_access_bytes == 4;
    if (affords && holds_few_columns(lines, tiling) && has_odd_rows(lines) &&
        across->has_one_address && across->reach >= 2L * WARP_SIZE)
        tiling->margin = GPU_SECTOR_BYTES / across->narrowest_bytes - 1;
}
