#include "jit/shifts.h"

#include "support/integers.h"

/* Wider than any array, and still safe to add to. */
static const struct tile_span everything = {INT64_MIN / 4, INT64_MAX / 4};

static bool wraps(const struct atom *atom, int64_t period)
{
    return (atom->kind == ATOM_WRAP || atom->kind == ATOM_REMAINDER) && atom->bound == period;
}

/* The least shift that comes to the same, in whole periods. */
static int64_t nearest_turn(int64_t shift, int64_t period)
{
    return modulo(shift + period / 2, period) - period / 2;
}

/* For a coordinate that is not padded. `anchor` may be NULL. */
static struct shifted as_moved(const struct atom *anchor, int64_t moved, int64_t length)
{
    const struct index *inner = anchor && wraps(anchor, length) ? anchor->argument : NULL;
    const struct atom *variable = inner ? index_sole_atom(inner) : anchor;
    if (!variable || variable->kind != ATOM_VARIABLE)
        return (struct shifted){0};
    const int64_t shift = inner ? nearest_turn(moved + inner->constant, length) : moved;
    return (struct shifted){variable, anchor, moved, shift, BORDER_UNUSED, everything};
}

static struct shifted as_mirrored(const struct atom *mirror, int64_t length)
{
    const bool is_symmetric = mirror->bound % 2;
    const int64_t period = mirror->bound + is_symmetric;
    const struct atom *anchor = index_sole_atom(mirror->argument);
    int64_t moved = mirror->argument->constant;
    if (anchor && wraps(anchor, period) && moved == 0) {
        moved = nearest_turn(anchor->argument->constant, period);
        anchor = index_sole_atom(anchor->argument);
    }
    struct shifted read = as_moved(anchor, moved, length);
    read.padding = is_symmetric ? BORDER_SYMMETRIC : BORDER_REFLECT;
    return read;
}

/* Any number of clamps and shifts come to one of each. */
static struct shifted as_clamped(const struct index *coordinate, int64_t length)
{
    const struct atom *atom = index_sole_atom(coordinate);
    if (!atom || atom->kind != ATOM_CLAMP)
        return as_moved(atom, coordinate->constant, length);
    struct shifted read = as_clamped(atom->argument, length);
    read.moved += coordinate->constant;
    read.shift += coordinate->constant;
    read.padding = BORDER_EDGE;
    read.kept.first = clamped(read.kept.first, 0, atom->bound) + coordinate->constant;
    read.kept.last = clamped(read.kept.last, 0, atom->bound) + coordinate->constant;
    return read;
}

struct shifted as_shifted(const struct index *coordinate, int64_t length)
{
    const struct atom *atom = coordinate->constant == 0 ? index_sole_atom(coordinate) : NULL;
    const bool is_mirrored = atom && atom->kind == ATOM_MIRROR && atom->bound / 2 == length - 1;
    struct shifted read = is_mirrored ? as_mirrored(atom, length) : as_clamped(coordinate, length);
    if (!read.variable)
        return read;
    /* Nothing outside the array is used, and an end that is never passed may as well be its own. */
    const int64_t last = length - 1;
    read.kept.first = overhang_before(&read, read.kept) ? clamped(read.kept.first, 0, last) : 0;
    read.kept.last = overhang_after(&read, read.kept) ? clamped(read.kept.last, 0, last) : last;
    return read;
}

int64_t overhang_before(const struct shifted *read, struct tile_span span)
{
    return larger(span.first - (read->anchor->low + read->moved), 0);
}

int64_t overhang_after(const struct shifted *read, struct tile_span span)
{
    return larger(read->anchor->high + read->moved - span.last, 0);
}

/* Both rise with the variable, so its two ends speak for the rest. */
bool reads_as_if_edged(const struct shifted *read, struct tile_span span)
{
    const int64_t ends[] = {read->anchor->low + read->moved, read->anchor->high + read->moved};
    bool is_alike = read->padding == BORDER_UNUSED || read->padding == BORDER_EDGE;
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        is_alike &= clamped(ends[i], read->kept.first, read->kept.last) ==
                    clamped(ends[i], span.first, span.last);
    return is_alike;
}
