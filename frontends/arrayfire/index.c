/* Indexing and assignment. Each dimension has its own index, so arrays form an outer product. */
#include "frontends/arrayfire/layer.h"

#include <math.h>
#include <stdlib.h>

static const af_seq span = {1, 1, 0};

/* What one dimension's index picks: `places` if that is not NULL, or else a run of even steps. */
struct pick {
    kiln_array *places;
    dim_t start, step, count;
};

struct selection {
    kiln_array *from; /* the array, or its flattening if it is given a single index */
    struct pick picks[AF_MAX_DIMS];
    int array_count;
};

static struct pick pick_sequence(af_seq seq, dim_t length)
{
    if (seq.begin == span.begin && seq.end == span.end && seq.step == span.step)
        return (struct pick){.step = 1, .count = length};

    double size = (double)length;
    double begin = signbit(seq.begin) ? size + seq.begin : seq.begin;
    double end = signbit(seq.end) ? size + seq.end : seq.end;
    bool in_order = signbit(seq.step) ? begin >= end : begin <= end;
    if (!(begin >= 0 && end >= 0 && in_order))
        fail(AF_ERR_ARG, "{%g, %g, %g} picks nothing of %lld elements", seq.begin, seq.end,
             seq.step, length);
    else if (begin >= size || end >= size || !(fabs(seq.step) >= 1))
        fail(AF_ERR_SIZE, "{%g, %g, %g} is out of range for %lld elements", seq.begin, seq.end,
             seq.step, length);
    if (outcome())
        return (struct pick){.step = 1};

    dim_t count = (dim_t)((end - begin) / seq.step) + 1;
    return (struct pick){NULL, (dim_t)begin, count > 1 ? (dim_t)seq.step : 1, count};
}

/* ArrayFire mirrors an index that is out of range back into the array. */
static kiln_array *mirrored_places(kiln_array *indices, dim_t length)
{
    DEMAND(!is_complex(indices) && kiln_dtype_of(indices) != KILN_BOOL, AF_ERR_ARG,
           "an index array cannot be complex or b8");
    kiln_array *place =
        kiln_astype(flattened(indices), length > INT32_MAX ? KILN_INT64 : KILN_INT32);
    kiln_array *distance = kiln_where(kiln_less(place, 0), kiln_bitwise_invert(place), place);
    kiln_array *within = kiln_fmod(distance, length);
    return kiln_where(kiln_greater_equal(place, length), kiln_subtract(length - 1, within), within);
}

static struct pick pick_index(af_index_t index, dim_t length)
{
    if (index.is_seq)
        return pick_sequence(index.index.seq, length);
    kiln_array *places = mirrored_places(dense(index.index.array), length);
    outcome_of(places);
    return (struct pick){.places = places, .count = kiln_size(places)};
}

/* A dimension that is given no index gives only its first element. */
static struct selection select_from(kiln_array *x, dim_t count, const af_index_t *indices)
{
    struct selection selection = {.from = count == 1 ? as_column(x) : x};
    if (count < 1 || count > AF_MAX_DIMS || !indices) {
        fail(AF_ERR_ARG, "it takes 1 to 4 indices");
        return selection;
    }
    struct dims dims = dims_of(selection.from);
    for (int dim = 0; dim < AF_MAX_DIMS && kiln_size(x) > 0; dim++) {
        selection.picks[dim] = dim < count ? pick_index(indices[dim], dims.of[dim])
                                           : (struct pick){.step = 1, .count = 1};
        selection.array_count += selection.picks[dim].places != NULL;
    }
    return selection;
}

static kiln_index as_range(struct pick pick)
{
    dim_t stop = pick.start + pick.step * pick.count;
    return KILN_STEP(pick.start, stop < 0 ? KILN_OPEN : stop, pick.step);
}

/* ---- Reading ---- */

static kiln_array *index_array(kiln_array *x, dim_t count, const af_index_t *indices)
{
    struct selection selection = select_from(x, count, indices);
    if (outcome() || kiln_size(x) == 0)
        return x;

    kiln_index ranges[AF_MAX_DIMS];
    for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
        /* Beside an index array, and only there, ArrayFire keeps the unindexed dimensions whole. */
        bool whole = selection.picks[dim].places || (dim >= count && selection.array_count > 0);
        ranges[axis_of(dim)] = whole ? KILN_ALL : as_range(selection.picks[dim]);
    }
    kiln_array *result = (kiln_slice)(selection.from, AF_MAX_DIMS, ranges);
    for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
        if (selection.picks[dim].places)
            result = kiln_take(result, selection.picks[dim].places, KILN_AXIS(axis_of(dim)));
    }
    return result;
}

/* Returns `indices`, or NULL if `seqs` is. */
static af_index_t *from_sequences(af_index_t *indices, unsigned count, const af_seq *seqs)
{
    for (unsigned dim = 0; seqs && dim < count && dim < AF_MAX_DIMS; dim++)
        indices[dim] = (af_index_t){.index.seq = seqs[dim], .is_seq = true};
    return seqs ? indices : NULL;
}

af_err af_index(af_array *out, af_array in, unsigned ndims, const af_seq *seqs)
{
    ENTER();
    af_index_t indices[AF_MAX_DIMS] = {0};
    return give(out, index_array(dense(in), ndims, from_sequences(indices, ndims, seqs)));
}

af_err af_index_gen(af_array *out, af_array in, dim_t ndims, const af_index_t *indices)
{
    ENTER();
    return give(out, index_array(dense(in), ndims, indices));
}

af_err af_lookup(af_array *out, af_array in, af_array indices, unsigned dim)
{
    ENTER();
    kiln_array *x = dense(in), *places = dense(indices);
    if (kiln_size(places) == 0)
        return give(out, empty_array(kiln_dtype_of(x)));
    CHECK_DIM(dim);
    CHECK(is_vector_or_scalar(dims_of(places)), AF_ERR_ARG, "the indices must be a vector");
    places = mirrored_places(places, dims_of(x).of[dim]);
    return give(out, kiln_take(x, places, KILN_AXIS(axis_of(dim))));
}

/* ---- Assigning ---- */

/* Kiln broadcasts index arrays together, so for an outer product each gets an axis of its own. */
static kiln_array *spread_places(struct pick pick, int dim)
{
    if (!pick.places) {
        kiln_array *steps = coordinates(dim, pick.count, KILN_INT64);
        return kiln_add(kiln_multiply(steps, pick.step), pick.start);
    }
    struct dims dims = {{1, 1, 1, 1}};
    dims.of[dim] = pick.count;
    return with_dims(pick.places, dims);
}

/* Any vector of the right length fits a vector, and so does a single element. */
static kiln_array *fitted(kiln_array *value, struct dims target)
{
    struct dims dims = dims_of(value);
    if (is_vector_or_scalar(target) && is_vector_or_scalar(dims))
        return kiln_size(value) == 1 ? value : with_dims(value, target);
    DEMAND(same_dims(dims, target), AF_ERR_SIZE, DIMS_FORMAT " does not fit " DIMS_FORMAT,
           DIMS_ITEMS(dims), DIMS_ITEMS(target));
    return value;
}

static kiln_array *assign(kiln_array *x, dim_t count, const af_index_t *indices, kiln_array *value)
{
    struct selection selection = select_from(x, count, indices);
    if (outcome() || kiln_size(x) == 0 || kiln_size(value) == 0)
        return x;
    if (selection.array_count > 0)
        DEMAND(kiln_dtype_of(x) == kiln_dtype_of(value), AF_ERR_ARG, "the types differ");
    DEMAND(is_complex(x) == is_complex(value), AF_ERR_TYPE, "real and complex do not mix");

    struct dims target;
    kiln_index places[AF_MAX_DIMS];
    for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
        struct pick pick = selection.picks[dim];
        target.of[dim] = pick.count;
        if (selection.array_count > 1)
            places[axis_of(dim)] = KILN_AT(spread_places(pick, dim));
        else
            places[axis_of(dim)] = pick.places ? KILN_AT(pick.places) : as_range(pick);
    }
    kiln_operand source = kiln_operand_array(fitted(value, target));
    return with_dims((kiln_assign)(selection.from, source, AF_MAX_DIMS, places), dims_of(x));
}

/* A caller asks for a change in place by passing the same handle as input and output. */
static af_err give_assigned(af_array *out, af_array left, kiln_array *result)
{
    return out && *out == left ? overwrite(left, result) : give(out, result);
}

af_err af_assign_seq(af_array *out, af_array left, unsigned ndims, const af_seq *seqs,
                     af_array right)
{
    ENTER();
    af_index_t indices[AF_MAX_DIMS] = {0};
    return give_assigned(
        out, left, assign(dense(left), ndims, from_sequences(indices, ndims, seqs), dense(right)));
}

af_err af_assign_gen(af_array *out, af_array left, dim_t ndims, const af_index_t *indices,
                     af_array right)
{
    ENTER();
    return give_assigned(out, left, assign(dense(left), ndims, indices, dense(right)));
}

/* ---- Indexers, for languages that cannot lay out an af_index_t ---- */

af_seq af_make_seq(double begin, double end, double step)
{
    return (af_seq){begin, end, step};
}

af_err af_create_indexers(af_index_t **indexers)
{
    ENTER();
    CHECK_GIVEN(indexers);
    af_index_t *made = calloc(AF_MAX_DIMS, sizeof *made);
    CHECK(made, AF_ERR_NO_MEM, "the host is out of memory");
    *indexers = from_sequences(made, AF_MAX_DIMS, (af_seq[]){span, span, span, span});
    return AF_SUCCESS;
}

static af_err set_indexer(af_index_t *indexers, dim_t dim, af_index_t index)
{
    CHECK_GIVEN(indexers);
    CHECK_DIM(dim);
    indexers[dim] = index;
    return AF_SUCCESS;
}

af_err af_set_array_indexer(af_index_t *indexers, af_array places, dim_t dim)
{
    ENTER();
    CHECK_GIVEN(places);
    return set_indexer(indexers, dim, (af_index_t){.index.array = places});
}

af_err af_set_seq_indexer(af_index_t *indexers, const af_seq *seq, dim_t dim, bool is_batch)
{
    ENTER();
    CHECK_GIVEN(seq);
    return set_indexer(indexers, dim, (af_index_t){{.seq = *seq}, true, is_batch});
}

af_err af_set_seq_param_indexer(af_index_t *indexers, double begin, double end, double step,
                                dim_t dim, bool is_batch)
{
    ENTER();
    return set_indexer(indexers, dim, (af_index_t){{.seq = {begin, end, step}}, true, is_batch});
}

af_err af_release_indexers(af_index_t *indexers)
{
    free(indexers);
    return AF_SUCCESS;
}
