"""Every operation, as a row. test_operations.py runs each with its operands in every form.

A row is a formula over the operands that operands.py names, and the lengths m, n and k. The
results of one row are evaluated together, so those of one shape share a kernel.
"""

from dataclasses import dataclass

# Kinds of type, by NumPy's letters. "h" is float16, and "f" the wider floats.
ALL, NUMBERS, REAL, BITS = "biuhfc", "iuhfc", "biuhf", "biu"
INTEGERS, FLOATS, INEXACT, WIDE = "iu", "hf", "hfc", "f"

# Lengths (m, n, k), either side of the widths of vectors (4 to 16), tiles (16 to 64) and groups.
SMALL = ((3, 7, 2), (17, 33, 9), (64, 16, 15), (31, 257, 65))
LONG = ((2, 15, 3), (33, 255, 17), (3, 4099, 1025), (1025, 5, 4))


@dataclass(frozen=True)
class Row:
    name: str
    formula: str
    kinds: str = ALL
    exact: bool = True
    sizes: tuple[tuple[int, int, int], ...] = SMALL


def each(template: str, words: str) -> str:
    return ", ".join(template.replace("{}", word) for word in words.split())


def rounded(name: str, formula: str, kinds: str = ALL, sizes=SMALL) -> Row:
    return Row(name, formula, kinds, False, sizes)


ELEMENTWISE = [
    Row("arithmetic", "a + b, a*b, square(a), abs(real(a)), conj(a), imag(a), copy(a)"),
    Row("signs", "a - b, -a, +a, sign(real(a)), a*3 - 1, round(a), rint(a)", NUMBERS),
    Row("flooring", "a // b, a % b, fmod(a, b), floor(a), ceil(a), trunc(a)", REAL),
    Row("comparisons", each("a {} b", "== != < <= > >=") + ", a > 1"),
    Row("choices", "where(mask, a, b), minimum(a, b), maximum(a, b), clip(a, b, c)"),
    Row("real choices", "fmin(a, b), fmax(a, b), copysign(a, b), nextafter(a, b), fabs(a)", REAL),
    Row("types from bools", "fabs(a), diag(u, 1)", "b"),
    Row("classes", each("{}(odd)", "isnan isinf isfinite") + ", signbit(real(a))"),
    Row("logic", each("logical_{}(a, b)", "and or xor") + ", logical_not(a)"),
    Row("bits", "a & b, a | b, a ^ b, ~a, a << count, a >> count, bitwise_count(a)", BITS),
    Row("integer powers", "a**count, a**2, reciprocal(a | 1)", INTEGERS),
    Row("casts", each("astype(abs(real(a)), {})", "bool int8 uint16 int64 float16 complex64")),
    Row("broadcasting", "a + v, a*u[:, None], t + a[0, 0] + a"),
    Row("parts", "complex(a, b), bitcast(astype(a, float32), uint32)", WIDE),
    rounded("division", "a / positive, reciprocal(positive*1.0), abs(a), angle(a*1)"),
    rounded("powers", "positive**b, a**2, a**3, sqrt(positive), 2**a", INEXACT),
    rounded("exponentials", each("{}(a)", "exp exp2 expm1 sinh cosh tanh")),
    rounded("logarithms", each("{}(positive)", "log log2 log10 log1p asinh acosh")),
    rounded("circular", each("{}(a)", "sin cos tan") + ", atan(positive)"),
    rounded("inverses", each("{}(unit)", "asin acos atanh"), INEXACT),
    rounded("real maths", each("{}(a, b)", "hypot atan2 logaddexp") + ", cbrt(a), rsqrt(a)", REAL),
    rounded("special", each("{}(positive)", "erf erfc gamma gammaln expit"), WIDE),
    rounded("closeness", "isclose(odd, b, atol=1), round(a/3, 1)", WIDE),
]

CREATION = [
    Row("likes", "zeros_like(a) + a, ones_like(a), full_like(a, 1), full((m, n), v)"),
    Row("ranges", "a + arange(n), a + iota((m, n)), a + iota((m, n), axis=0), a*eye(m, n, 1)"),
    rounded("linspace", "v + linspace(-1, 2, n), v + linspace(0, 1, n, endpoint=False)"),
    Row("meshgrid", "meshgrid(v, u), meshgrid(v, u, indexing='ij')"),
    Row("uniform", "a + random_uniform((m, n), 5, 3), random_uniform((n, m), dtype=float64).T + a"),
    rounded("normal", "astype(a, float32) + random_normal((m, n), 2**40, 1)", REAL),
    rounded("wide normal", "a*random_normal(n, offset=3, dtype=complex128)"),
    Row(
        "integers",
        "a + random_integers(-5, 9, (m, n), 1, 2**32 - 9, int8)[:, ::-1], random_integers(0, 99, ())",
    ),
    Row("philox", "philox((word, word[0], ~word, word[::-1]), (word[:, :1], word[-1, -1]))"),
    Row("triangles", "tril(a), triu(a, k=1), tril(t, k=-2)"),
]

VIEWS = [
    Row("slices", "a[1:, :-1], a[:-1, 1:], a[::-1, ::-1][1:, 1:]"),
    Row("steps", "a[::2, 1::3], a[::2, -2::-3]"),
    Row("integer indices", "t[1, -1], t[..., 0, :][2], a[None, 0, None][0, 0]"),
    Row("flip", "flip(a), flip(a, axis=0), flip(a, axis=-1)"),
    Row("transpose", "a.T, a.mT, swapaxes(t, 1, 2)[0]"),
    Row("transpose beside a straight read", "s + s.T"),
    Row("permute_dims", "permute_dims(t, (2, 0, 1)), moveaxis(t, -1, 0)"),
    Row("reshape", "reshape(a, (n, m)), reshape(t, (n, -1))[:, :m]"),
    Row("axes of length 1", "expand_dims(a, axis=1), squeeze(a[None, :, None], axis=0)"),
    Row("broadcast_to", "broadcast_to(v, (m, n)), broadcast_arrays(u[:, None], v)"),
    Row("roll", "roll(a, 1, axis=0), roll(a, -3, axis=1), roll(a, (2, n + 1), axis=(0, 1))"),
    Row("flat roll", "roll(a, 5)"),
    Row("tile", "tile(a, (2, 3))"),
    Row("pad", "pad(a, ((1, 2), (3, 0))), pad(a, ((2, 1), (1, 2)), constant_values=(1, 0))"),
    Row("pad modes", each("pad(a, ((4, 1), (2, 9)), mode='{}')", "edge wrap reflect symmetric")),
    Row("concat", "concat((a, b[:, :2], c), axis=1), concat((a, b))"),
    Row("flat concat", "concat((a, v), axis=None)"),
    Row("stack", "stack((a, b, c), axis=-1), stack((a, b))"),
    Row("unstack", "unstack(t)"),
    Row("diagonal", "diagonal(a, offset=1), diag(u, 1)"),
    Row("diff", "diff(a, axis=0, prepend=b[:1]), diff(a, n=2, append=b[:, :2])"),
    Row("windows", "sliding_window_view(a, (2, 3))"),
]

GATHERS = [
    Row("take", "take(a, i, axis=1), a[:, i]"),
    Row("flat take", "take(a, j)"),
    Row("rows by index", "a.T[i]"),
    Row("take_along_axis", "take_along_axis(a, j, axis=1)"),
    Row("two index arrays", "a[rows, i], t[:, rows, i], t[1, rows, 1:]"),
    Row("mask", "a[mask], t[:, mask]"),
    Row("repeat", "repeat(a, 3, axis=1), repeat(a, 2, axis=0)"),
    Row("repeat by an array", "repeat(a, repeats, axis=1)"),
    Row("searchsorted", "searchsorted(ordered, a), searchsorted(ordered, a, side='right')"),
]

UPDATES = [
    Row("assign to a slice", "a[1:, 1::2] = b[1:, 1::2]; a[0] = v; a[:, -1] = 1; a"),
    Row("assign to itself", "old = a; a[:, 1:] = a[::-1, :-1]; a, old"),
    Row("assign in place", "a = eval(a + b); a[1:] = a[:-1]; a[:, ::-2] = b[:, ::-2]; a"),
    Row("assign by mask", "a[mask] = 1; b[mask] = c[mask]; a, b"),
    Row("assign by index", "a[:, i] = b[:, :k]; a"),
    Row("assign by two indices", "a[rows, i] = entries; a"),
    Row("in-place operators", "a += b; a[1:] *= c[:-1]; a"),
    Row("scatter_add", "scatter_add(v, i, entries), scatter_add(a, i, b[:, :k], axis=1)"),
    rounded("bincount", "bincount(natural), bincount(natural, entries, n + 2)", REAL),
    rounded("histogram", "histogram(a, 8, (-4, 4)), histogram(a, [-3, 0, 1, 2.5])", "iuf"),
]

FOLDS = [
    *(
        row
        for axis in (None, 0, 1)
        for row in (
            rounded(f"sum {axis}", f"sum(a, {axis}), prod(factor, {axis})", sizes=LONG),
            Row(f"extremes {axis}", f"min(a, {axis}), max(odd, {axis})", sizes=LONG),
            Row(f"positions {axis}", f"argmin(odd, {axis}), argmax(a, {axis})", sizes=LONG),
            Row(f"truths {axis}", each(f"{{}}(a, {axis})", "any all count_nonzero"), sizes=LONG),
            rounded(f"moments {axis}", each(f"{{}}(a, {axis})", "mean var std"), sizes=LONG),
        )
    ),
    rounded("outer axes", "sum(t, axis=(0, 2), keepdims=True), var(t, axis=1, correction=1)"),
    rounded("softmax", "x = exp(a - max(a, 1)[:, None]); x/sum(x, 1, keepdims=True)", FLOATS, LONG),
    rounded("standard columns", "(a - mean(a, 0))/sqrt(var(a, 0) + 1)", FLOATS, LONG),
    *(
        row
        for axis in (0, 1)
        for row in (
            rounded(f"running sum {axis}", f"cumulative_sum(a, axis={axis})", sizes=LONG),
            rounded(f"running product {axis}", f"cumulative_prod(factor, axis={axis})"),
            Row(f"running extremes {axis}", each(f"cumulative_{{}}(odd, {axis})", "min max")),
        )
    ),
    rounded("initial", "cumulative_sum(v, include_initial=True)", sizes=LONG),
    Row("exclusive", "cumulative_max(a, axis=1, exclusive=True)", REAL, sizes=LONG),
    rounded("scan by key", "cumulative_sum(a, axis=1, keys=keys)", sizes=LONG),
    rounded("sums by key", "sum_by_key(keys, a, axis=1), prod_by_key(keys, factor[0])"),
    Row("extremes by key", each("{}_by_key(keys, v)", "min max"), sizes=LONG),
    Row("truths by key", each("{}_by_key(keys, v).values", "any all count_nonzero")),
]

SORTING = [
    Row("sort", "sort(odd), sort(a, axis=0, descending=True)", sizes=LONG),
    Row("argsort", "argsort(odd, descending=True), argsort(a, axis=0)", sizes=LONG),
    Row("top_k", "top_k(a, 2), top_k(v, k, smallest=True)"),
    rounded("median", "median(a, axis=1), median(odd, axis=0)", REAL),
    Row("nonzero", "nonzero(a), flatnonzero(v)", sizes=LONG),
    Row("unique", "unique_all(a), unique_values(v), unique_counts(v), unique_inverse(v)"),
    Row("NumPy's unique", "unique(odd, return_counts=True)", REAL),
]

PRODUCTS = [
    rounded("matmul", "a @ p"),
    rounded("batched matmul", "maximum(real(matmul(t, p)), 0) + 1"),
    rounded("matrix and vector", "a @ v, u @ a, dot(v, w)"),
    rounded("vecdot", "vecdot(a, b), vecdot(a, b, axis=0), outer(u, v)"),
    rounded("tensordot", "tensordot(t, a), tensordot(t, p, axes=([2], [0]))"),
    Row("csr_to_dense", "csr_to_dense(entries, natural, starts, (m, n))", NUMBERS),
    Row("csc_to_dense", "csc_to_dense(entries, natural, starts, (n, m))", NUMBERS),
    Row("coo_to_dense", "coo_to_dense(entries, rows, natural, (m, n))", NUMBERS),
    rounded("sparse times vector", "csr(entries, natural, starts, (m, n)) @ v", "ifc"),
    rounded("sparse times matrix", "sparse_matmul(coo(entries, rows, natural, (m, n)), p)", "ifc"),
    Row(
        "sparse conversions",
        "x = sparse_convert(sparse_from_dense(a), 'csc'); sparse_to_dense(sparse_transpose(x))",
        "iufc",
    ),
    Row("csc", "csc(entries, natural, starts, (n, m)).T.toarray()", "iufc"),
]

SAMPLING = [
    rounded("convolve", "convolve(v, w[:4], 'same'), correlate(w[:3], v, 'same')", "fc"),
    rounded("convolve in 2-D", "convolve(a, b[:2, :3]), correlate(a, b[:3, :2], 'same')", "fc"),
    rounded("convolve in 3-D", "convolve(t, t[:2, :2, :2], 'valid')", WIDE),
    rounded("nearest", "map_coordinates(v, [place*n], method='nearest', boundary='wrap')", WIDE),
    rounded("linear", "map_coordinates(a, (place*m, place[::-1]*n), fill_value=2)", WIDE),
    rounded("cubic", "map_coordinates(v, [place*n], method='cubic', boundary='reflect')", WIDE),
    rounded("resize", "resize(a, (2*m, n - 2), method='linear')", WIDE),
    rounded("rotate", "rotate(a, 30, boundary='edge')", WIDE),
    rounded("affine", "affine_transform(a, [[1, 0.25, -1], [0.5, 0.75, 2]])", WIDE),
    rounded("bilateral", "bilateral(a, 1.5, 2, radius=1)", WIDE),
]

ROWS = ELEMENTWISE + CREATION + VIEWS + GATHERS + UPDATES + FOLDS + SORTING + PRODUCTS + SAMPLING
