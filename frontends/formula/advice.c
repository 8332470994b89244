/* What to write in place of the names and keywords that formulas do not have. They are those of
 * NumPy, Python and their neighbours. */
#include "frontends/formula/function.h"

#include "support/integers.h"

#include <string.h>

struct advice {
    const char *word;
    const char *replacement;
};

static const struct advice names[] = {
    {"accumulate", "cumulative_sum, cumulative_prod, cumulative_min or cumulative_max"},
    {"append", "concat((a, b))"},
    {"argpartition", "argsort(x), or top_k(x, k)"},
    {"argwhere", "stack(nonzero(x), axis=1)"},
    {"array_equal", "all(a == b)"},
    {"array_split", "slices, or unstack(reshape(x, (n, -1)))"},
    {"at", "x = scatter_add(x, indices, values)"},
    {"atleast_1d", "reshape(x, x.shape if x.ndim else (1,))"},
    {"atleast_2d", "x[None] for a vector"},
    {"average", "mean(x), or sum(x*weights)/sum(weights)"},
    {"bitwise_not", "~x"},
    {"c_", "column_stack((a, b))"},
    {"choose", "asarray(choices)[indices]"},
    {"compress", "x[mask]"},
    {"corrcoef", "d = x - mean(x, axis=1, keepdims=True); d /= std(d, axis=1, keepdims=True); d @ "
                 "d.T/x.shape[1]"},
    {"cov", "d = x - mean(x, axis=1, keepdims=True); d @ d.T/(x.shape[1] - 1)"},
    {"cp", "np"},
    {"cross", "roll(a, -1, -1)*roll(b, 1, -1) - roll(a, 1, -1)*roll(b, -1, -1)"},
    {"deg2rad", "x*(pi/180)"},
    {"degrees", "x*(180/pi)"},
    {"delete", "x[arange(len(x)) != k]"},
    {"diagflat", "diag(ravel(x))"},
    {"digitize", "searchsorted(bins, x, side='right')"},
    {"divmod", "a // b, a % b"},
    {"dstack", "stack((a, b), axis=2) for matrices"},
    {"dtype", "the type alone, as in float32"},
    {"einsum", "matmul, vecdot or tensordot"},
    {"extract", "x[mask]"},
    {"false", "False"},
    {"fill", "x[...] = value"},
    {"fix", "trunc(x)"},
    {"flat", "ravel(x)"},
    {"float_", "float64"},
    {"float_power", "astype(a, float64)**b"},
    {"gradient", "hstack((x[1] - x[0], (x[2:] - x[:-2])/2, x[-1] - x[-2]))"},
    {"heaviside", "where(a == 0, b, a > 0)"},
    {"indices", "meshgrid(arange(m), arange(n), indexing='ij')"},
    {"inner", "tensordot(a, b, axes=(-1, -1))"},
    {"insert", "hstack((x[:k], a, x[k:]))"},
    {"interp", "map_coordinates(x, (places,), boundary='edge') on an even grid"},
    {"isin", "any(a[..., None] == ravel(b), axis=-1)"},
    {"isneginf", "x == -inf"},
    {"isposinf", "x == inf"},
    {"item", "float(x) or int(x)"},
    {"ix_", "a[:, None], b[None]"},
    {"jnp", "np"},
    {"kron", "ravel(outer(a, b)) for vectors"},
    {"ldexp", "a*2.0**b"},
    {"lgamma", "gammaln"},
    {"lib", "sliding_window_view alone"},
    {"linalg", "matmul, vecdot, outer or sqrt(sum(x*x))"},
    {"ln", "log"},
    {"load", "an input's name, and give its file as NAME=FILE.npy"},
    {"logspace", "10**linspace(start, stop, n)"},
    {"logsumexp", "m = max(x); m + log(sum(exp(x - m)))"},
    {"math", "the function alone, as in sqrt(2), or 2**0.5 for a plain number"},
    {"mgrid", "meshgrid(arange(m), arange(n), indexing='ij')"},
    {"modf", "x - trunc(x), trunc(x)"},
    {"nan_to_num", "where(isnan(x), 0, x)"},
    {"nanargmax", "argmax(where(isnan(x), -inf, x))"},
    {"nanargmin", "argmin(where(isnan(x), inf, x))"},
    {"nanmax", "max(where(isnan(x), -inf, x))"},
    {"nanmean", "sum(where(isnan(x), 0, x))/sum(~isnan(x))"},
    {"nanmedian", "median(x[~isnan(x)])"},
    {"nanmin", "min(where(isnan(x), inf, x))"},
    {"nanstd", "std(x[~isnan(x)])"},
    {"nansum", "sum(where(isnan(x), 0, x))"},
    {"nanvar", "var(x[~isnan(x)])"},
    {"ndimage",
     "convolve, map_coordinates, rotate or resize alone, whose defaults are not SciPy's"},
    {"norm", "sqrt(sum(x*x))"},
    {"ogrid", "arange(m)[:, None], arange(n)[None]"},
    {"outer", "a[:, None] and b as the operands"},
    {"partition", "sort(x), or top_k(x, k)"},
    {"percentile", "map_coordinates(sort(ravel(x)), (q/100*(x.size - 1),))"},
    {"polyval", "the polynomial, as in (a*x + b)*x + c"},
    {"print", "the value alone, as the last statement"},
    {"ptp", "max(x) - min(x)"},
    {"quantile", "map_coordinates(sort(ravel(x)), (q*(x.size - 1),))"},
    {"r_", "hstack((a, b))"},
    {"rad2deg", "x*(180/pi)"},
    {"radians", "x*(pi/180)"},
    {"rand", "random_uniform(shape, seed=1)"},
    {"randn", "random_normal(shape, seed=1)"},
    {"random", "random_uniform(shape, seed=1), random_normal or random_integers"},
    {"range", "arange"},
    {"reduce", "sum, prod, min, max, any or all"},
    {"relu", "maximum(x, 0)"},
    {"rot90", "flip(x, axis=1).T for a matrix"},
    {"s_", "the index in brackets, as in x[1:]"},
    {"select", "where(first, a, where(second, b, 0))"},
    {"sigmoid", "expit"},
    {"signal", "convolve(a, b, mode) or correlate(a, b, mode) alone"},
    {"sinc", "where(x == 0, 1, sin(pi*x)/(pi*x))"},
    {"slice", "the index in brackets, as in x[1:]"},
    {"softmax", "e = exp(x - max(x, axis=-1, keepdims=True)); e/sum(e, axis=-1, keepdims=True)"},
    {"split", "slices, or unstack(reshape(x, (n, -1)))"},
    {"torch", "np"},
    {"trapezoid", "sum(x[1:] + x[:-1])/2"},
    {"trapz", "sum(x[1:] + x[:-1])/2"},
    {"tri", "tril(ones((n, n)))"},
    {"tril_indices", "nonzero(tril(ones((n, n))))"},
    {"triu_indices", "nonzero(triu(ones((n, n))))"},
    {"true", "True"},
    {"unravel_index", "k // n, k % n for a matrix of n columns"},
    {"vdot", "sum(conj(a)*b)"},
};

static const struct advice keywords[] = {
    {"density", "counts/(sum(counts)*diff(edges))"},
    {"dim", "axis="},
    {"dtype", "astype(x, dtype) as the operand"},
    {"initial", "the initial value after the call, as in sum(x) + 1"},
    {"keepdim", "keepdims="},
    {"newshape", "shape="},
    {"order", "x.T for the other order"},
    {"out", "the result into a name, since arrays are values"},
    {"where", "where(mask, a, b) round the operand or the result"},
};

static const char *look_up(const struct advice *table, size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, table[i].word) == 0)
            return table[i].replacement;
    return NULL;
}

const char *advice_for_name(const char *name)
{
    return look_up(names, COUNT_OF(names), name);
}

const char *advice_for_keyword(const char *keyword)
{
    return look_up(keywords, COUNT_OF(keywords), keyword);
}
