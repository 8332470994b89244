"""More rules, like those of rules.py: folds, sorting, products, sparse matrices and sampling."""

import math

import numpy as np
from generator import Generator
from program import Nature, require

EXACT, SMOOTH, SUMMING, BLENDING, JUMPING = Nature
BOUNDARIES = "constant edge wrap reflect symmetric"

# ---- Folds ----


def require_short_product(g: Generator, x: str, length: int) -> None:
    """Whether a long product of floats overflows on its way depends on the order."""
    require(g[x].dtype.kind not in "fc" or (length <= 6 and np.isfinite(g[x]).all()))


def run_keys(g: Generator, length: int) -> str:
    require(length > 0)
    return g.store(np.cumsum(g.data.random(length) < 0.2))


def reducing(g: Generator, x: str) -> str:
    function = g.pick(
        "sum sum sum mean min max max argmin argmax any all count_nonzero var std prod"
    )
    axes = g.axis(x) if function.startswith("arg") else g.axes(x)
    nature = EXACT if function in ("min", "max") else SUMMING
    require(g[x].size > 0 or function not in ("mean", "var", "std"))
    require(not g.is_complex(x) or function not in ("min", "max") or not g.program.errors[x])
    if function == "prod":
        require_short_product(g, x, g[x].size // max(np.any(g[x], axes).size, 1))
    return g.let(f"{function}({x}, axis={axes}, keepdims={g.chance(0.5)})", nature)


def scanning(g: Generator, x: str) -> str:
    fold, axis = g.pick("sum sum sum min max prod"), g.axis(x)
    require(fold in ("sum", "prod") or not g.is_complex(x))
    if fold == "prod":
        require_short_product(g, x, g[x].shape[axis])
    nature = SUMMING if fold in ("sum", "prod") else EXACT
    option = g.choose.choice(("", "", ", include_initial=True", ", exclusive=True", ", keys="))
    if option == ", keys=":
        require(g[x].size > 0)
        option += run_keys(g, g[x].shape[axis])
    prefix = g.pick("cumulative_ cum") if nature is SUMMING and not option else "cumulative_"
    return g.let(f"{prefix}{fold}({x}, axis={axis}{option})", nature)


def folding_by_key(g: Generator, x: str) -> str:
    fold, axis = g.pick("sum sum prod min max any all count_nonzero"), g.axis(x)
    require(g[x].size > 0 and (fold not in ("min", "max") or not g.is_complex(x)))
    if fold == "prod":
        require_short_product(g, x, g[x].shape[axis])
    keys, nature = run_keys(g, g[x].shape[axis]), EXACT if fold in ("min", "max") else SUMMING
    return g.let(f"{fold}_by_key({keys}, {x}, axis={axis}).values", nature)


def counting(g: Generator, x: str) -> str:
    require(g[x].size > 0 and g[x].dtype.kind in "iuf")
    if g.chance(0.5):
        require(g[x].dtype != np.float16)
        bins = g.choose.choice(("8, (-4, 4)", "[-3, 0, 1, 2.5]"))
        return g.let(f"histogram({x}, {bins})[0]", JUMPING)
    places = g.store(g.data.integers(0, g.choose.choice(g.lengths), g[x].size))
    return g.let(f"bincount({places}, ravel({x}), {g.vary.randint(0, 9)})", SUMMING)


# ---- Sorting ----


def sorting(g: Generator, x: str) -> str:
    axis = g.axis(x)
    forms = [
        f"{g.pick('sort argsort')}({x}, axis={axis}, descending={g.chance(0.3)})",
        f"top_k({x}, {min(3, g[x].shape[axis])}, axis={axis}).{g.pick('values indices')}",
        f"unique_all({x}).{g.pick('values indices inverse_indices counts')}",
        f"{g.pick('unique_counts unique_inverse')}({x})[1]",
        f"{g.pick('unique unique_values flatnonzero')}({x})",
        f"nonzero({x})[{axis}]",
        f"searchsorted(sort({g.input((g.choose.choice(g.lengths),), g[x].dtype)}), {x})",
    ]
    if g.chance(0.12):
        require(g[x].size > 0 and not g.is_complex(x))
        return g.let(f"median({x}, axis={axis})", SMOOTH)
    return g.let(g.choose.choice(forms), JUMPING)


# ---- Products and sparse matrices ----


def multiplying(g: Generator, x: str) -> str:
    shape, columns = g[x].shape, g.choose.choice(g.lengths)
    require(shape and g[x].size * columns < 10_000_000)
    form = g.choose.random()
    if form < 0.25:
        return g.let(f"vecdot({x}, {g.partner(shape, exactly=True)}, axis={g.axis(x)})", SUMMING)
    if form < 0.32:
        return g.let(f"trace({x}, {g.vary.randint(-2, 2)})", SUMMING)
    if form < 0.4:
        require(g[x].size * columns <= 400_000)
        return g.let(f"outer({x}, {g.input((columns,))})", SUMMING)
    other = g.partner((shape[-1],) if form < 0.55 else (shape[-1], columns), exactly=True)
    forms = [f"{x} @ {other}", f"{g.pick('matmul dot')}({x}, {other})"]
    return g.let(g.choose.choice([*forms, f"tensordot({x}, {other}, 1)"]), SUMMING)


def densifying(g: Generator, x: str) -> str:
    values, shape = g.let(f"ravel({x})"), (g.vary.randint(1, 40), g.vary.randint(1, 40))
    require(g[x].dtype.kind != "b")
    rows, columns = (g.indices(g[values].shape, length, signed=False) for length in shape)
    if g.chance(0.2):
        return g.let(f"coo_to_dense({values}, {rows}, {columns}, {shape})", SUMMING)
    if g.chance(0.2):
        return using_sparse(g, x, f"coo({values}, {rows}, {columns}, {shape})", shape)
    inner = np.sort(g.data.integers(0, g[x].size + 1, shape[0] - 1))
    starts = g.store(np.concat(([0], inner, [g[x].size])))
    kind, shape = g.choose.choice((("csr", shape), ("csc", shape[::-1])))
    parts = f"({values}, {columns}, {starts}, {shape})"
    if g.chance(0.5):
        return g.let(f"{kind}_to_dense{parts}", SUMMING)
    return using_sparse(g, x, f"{kind}{parts}", shape)


def sparsifying(g: Generator, x: str) -> str:
    require(g[x].ndim == 2 and g[x].size > 0 and not g.program.errors[x])
    return using_sparse(g, x, f"sparse_from_dense({x}, '{g.pick('csr csc coo')}')", g[x].shape)


def using_sparse(g: Generator, x: str, matrix: str, shape: tuple[int, ...]) -> str:
    require(g[x].dtype not in (np.bool, np.float16))
    if g.chance(0.3):
        matrix = f"sparse_convert({matrix}, '{g.pick('csr csc coo')}')"
    if g.chance(0.3):
        matrix, shape = f"sparse_transpose({matrix})", shape[::-1]
    if g.chance(0.3):
        return g.let(f"sparse_to_dense({matrix})", SUMMING)
    dense = g.input((shape[1], g.vary.randint(1, 9))[: g.choose.randint(1, 2)], g[x].dtype)
    require(np.isfinite(g[dense]).all())
    return g.let(f"sparse_matmul({matrix}, {dense})", SUMMING)


# ---- Filters and interpolation ----


def filtering(g: Generator, x: str) -> str:
    shape = g[x].shape
    require(1 <= len(shape) <= 3 and min(shape) >= 3 and g[x].dtype.kind != "b")
    weights = g.input(tuple(g.choose.randint(1, 3) for _ in shape), g[x].dtype)
    require(np.isfinite(g[x]).all() and np.isfinite(g[weights]).all())
    function, mode = g.pick("convolve correlate"), g.pick("full same valid")
    return g.let(f"{function}({x}, {weights}, '{mode}')", SUMMING)


def smoothing(g: Generator, x: str) -> str:
    require(2 <= g[x].ndim <= 6 and g[x].size > 0 and g[x].dtype in ("float32", "float64"))
    return g.let(f"bilateral({x}, 1.5, 2.0, radius=1, boundary='{g.pick(BOUNDARIES)}')", BLENDING)


def coordinates(g: Generator, shape: tuple[int, ...], length: int) -> str:
    """Whole numbers, halves and quarters, inside the axis and well beyond its ends."""
    points = g.data.integers(-4 * length - 12, 8 * length + 12, shape) / 4
    if g.has_specials:
        points = np.where(g.data.random(shape) < 0.1, g.vary.choice((np.nan, np.inf)), points)
    return g.store(np.array(points, g.pick("float32 float32 float64")))


def interpolating(g: Generator, x: str) -> str:
    require(g[x].ndim > 0 and 0 < g[x].size <= 20_000)
    method = g.pick("nearest nearest linear linear linear catmull_rom cubic")
    most_axes = {"cubic": 1, "catmull_rom": 2}.get(method, 3)
    lengths = g[x].shape[-g.choose.randint(1, most_axes) :]
    require(method != "cubic" or g[x].size < 1000 * math.prod(lengths))
    new = tuple(g.vary.randint(1, 20) for _ in lengths)
    require(g[x].size * math.prod(new) <= 100_000 * math.prod(lengths))
    options = f"method='{method}', boundary='{g.pick(BOUNDARIES)}', fill_value={g.pick('0.0 1.0')}"

    # These two place their points exactly, so they can be asked to jump.
    exact = f"{options}, fill_outside={g.chance(0.2)}"
    points = "".join(f"{coordinates(g, new[:2], length)}, " for length in lengths)
    matrix = g.store(g.data.integers(-6, 7, (len(lengths), len(lengths) + 1)) / np.float32(4))
    forms = [f"map_coordinates({x}, ({points}), {exact})"]
    forms += [f"affine_transform({x}, {matrix}, output_shape={new}, {exact})"]
    if method == "nearest":
        return g.let(g.choose.choice(forms), JUMPING)
    forms += [f"resize({x}, {new}, {options})"]
    forms += [f"rotate({x}, {g.vary.randint(-400, 400)}, {options})"] * (len(lengths) == 2)
    return g.let(g.choose.choice(forms), BLENDING)


ROUTINES = [reducing] * 4 + [scanning, scanning, folding_by_key, counting, sorting, sorting]
ROUTINES += [multiplying, filtering, densifying, sparsifying]
SAMPLING = [interpolating] * 4 + [filtering, smoothing]
