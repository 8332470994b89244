"""Random formulas on arrays large enough for the kernel shapes that only size selects.

The values are small whole numbers, so every result is exact in any order of summing.
"""

import argparse
import faulthandler
import math
import random
import sys
import time
from dataclasses import dataclass

import binding
import blocks
import borders
import chains
import filters
import groups
import numpy as np

DTYPES = ("bool", "uint8", "int8", "uint16", "int32", "int64", "float16", "float32", "float64")

SOFTMAX = (
    "f = x.astype(float32) * 200; e = exp(f - max(f, axis={axis}, keepdims=True)); "
    "e / sum(e, axis={axis}, keepdims=True)"
)

# Each takes the array x, and most an axis. What they multiply or subtract is exact.
FOLDS = (
    "sum(x, axis={axis})",
    "max(x, axis={axis}), argmin(x, axis={axis})",
    "argmax(x, axis={axis}), count_nonzero(x, axis={axis})",
    "sum(x), argmax(x)",
    "sum(x, axis=(0, -1)), min(x, axis=(0, -1))",
    "where(x == max(x, axis=(0, -1), keepdims=True), 0, x), sum(x)",
    (
        "f = x.astype(float32); r = sqrt(sqrt(f * f * f * f)); "
        "r - sum(r, axis={axis}, keepdims=True)"
    ),
    (
        "f = x.astype(float32) * 200; e = exp(f - max(f, axis={axis}, keepdims=True)); "
        "sum(e, axis={axis}), max(f, axis={axis})"
    ),
    (
        "f = x.astype(float32) * 200; e = exp(f - max(f, axis={axis}, keepdims=True)); "
        "e * sum(e, axis={axis}, keepdims=True)"
    ),
    SOFTMAX,
    "t = transpose(x); " + SOFTMAX.replace("x.astype", "t.astype"),
    "cumsum(transpose(x).reshape(-1), axis=0)",
    "s = x[1:, 2:] * x[:-1, 1:-1] * x[1:, :-2]; sum(s), any(s > 1, axis=(-2, -1))",
    "s = x * roll(x, 1, axis=0) * roll(x, -1, axis=-1); sum(s, axis=(0, -1))",
    "sum(x[1:] * x[:-1]), sum(x[..., 1:] * x[..., :-1]), sum(x[1:, 1:])",
    "sum(x[None] * stack((x[:1], x[-1:], x[:1] * x[-1:])), axis=-1)",
    "cumsum(x, axis={axis}) - count_nonzero(x, axis={axis}, keepdims=True)",
    "s = maximum(x[1:], x[:-1]); s, count_nonzero(s)",
    "cumsum(x, axis={axis})",
    "flip(cumsum(flip(x, axis={axis}), axis={axis}), axis={axis})",
    "where(x == max(x, axis={axis}, keepdims=True), x, roll(x, 1, axis={axis}))",
    (
        "d = max(x, axis={axis}, keepdims=True) - x.astype(int32); "
        "d.astype(int32) - sum(d > 1, axis={axis}, keepdims=True), d"
    ),
    "sum(x * transpose(y), axis={axis}), sum(x * transpose(y))",
    "cumsum(maximum(x, transpose(y)), axis={axis})",
    "cumulative_max(x, axis={axis})",
    "cumulative_max(transpose(x), axis={axis})",
    "transpose(cumulative_max(x, axis={axis}))",
    "t = transpose(x); where(t == max(t, axis={axis}, keepdims=True), 0, t)",
    (
        "d = where(x == max(x, axis={axis}, keepdims=True), x * x, x); "
        "where(d == max(d, axis={axis}, keepdims=True), d * d, d)"
    ),
)
# Folds of a scan c of x, along its own axis unless they say otherwise.
SEQUELS = (
    "max(c, axis={axis}), argmin(c, axis={axis})",
    "sum(c > 1, axis={axis}), argmax(c > 1, axis={axis})",
    "c, min(c * x, axis={axis})",
    "argmax(c * roll(x, 1, axis={axis}), axis={axis}) + count_nonzero(x, axis={axis})",
    "any(c == pad(x, 1)[{crop}], axis={axis}), x * x",
    "c == max(c, axis={axis}, keepdims=True)",
    "max(c, axis=0), max(c)",
    "max(transpose(c), axis=x.ndim - 1 - {axis})",
    "sum(take_along_axis(x, cumsum(x == x, axis={axis}) - 1, axis={axis}) > 0, axis={axis})",
    "sum(x.reshape(-1)[abs(c).astype(int64) % 7] > 0, axis={axis})",
)
SCANS = (
    *("cumsum(x, axis={axis})",) * 2,
    "cumulative_max(x, axis={axis})",
    "flip(cumsum(flip(x, axis={axis}), axis={axis}), axis={axis})",
)
MAPS = (
    "maximum(x, transpose(y))",
    "concatenate((x, flip(x, axis={axis})), axis={axis})",
    "maximum(roll(x, 1, axis={axis}), maximum(x, roll(x, -1, axis=0)))",
    "pad(x, 1, mode='edge')",
    "maximum(x[1:-1, 1:-1] * x[2:, 1:-1], x[:-2, 1:-1] * x[1:-1, :-2] * x[1:-1, 2:])",
)
VIEWS = (
    *("a",) * 4,
    "a[1:]",
    "a[..., 1:]",
    "a[::-1]",
    "a[..., ::2]",
    "roll(a, 1, axis=-1)",
    "pad(a, 1)",
    "concatenate((a[1:], a[:1]))",
    "swapaxes(a, -1, -2)",
    "maximum(a, a[..., :1])",
    "maximum(a[::3, ..., None], a.reshape(-1)[:3])",
    "maximum(a[..., 1::2], a[..., :-1:2])",
)

# Of images whose last axis is a pixel's channels. Their folds take a tuple of axes.
PIXEL_VIEWS = (
    "a",
    "a[:, 1:, 2:-1]",
    "a[:, :, ::-1]",
    "a[..., ::-1]",
    "a[..., 1:]",
    "a * a[..., :1]",
    "a * a[:, :1, :1]",
    "maximum(a[:, :, 1::2], a[:, :, :-1:2])",
    "roll(a, 1, axis=2)",
    "pad(a, ((0, 0), (1, 1), (2, 1), (0, 0)))",
    "transpose(a, (0, 3, 1, 2))",
    "repeat(a[..., 0], 3, axis=2)[:, None]",
    "stack((a[..., 0], a[:, ::-1, :, 1]), axis=-1).reshape(a.shape[0], 1, a.shape[1], -1)",
)
PIXEL_FOLDS = (
    "sum(x, axis={axes})",
    "min(x, axis={axes}), count_nonzero(x, axis={axes})",
    "argmax(x, axis={axis}), max(x, axis={axis})",
    "where(x == max(x, axis={axes}, keepdims=True), 0, x), max(x, axis={axes})",
    "count_nonzero(x == max(x, axis={axes}, keepdims=True), axis={axes})",
    (
        "f = x.astype(float32); r = sqrt(sqrt(f * f * f * f)); "
        "r - sum(r, axis={axes}, keepdims=True)"
    ),
    "cumsum(x, axis={axis})",
    "x * x",
)

# Of many small planes, and along their columns.
PLANE_VIEWS = (*("a",) * 4, "a[1:]", "a[:, 1:]", "a[::-1]", "a * a[:1, :1]", "a * a[:1, :, :1]")
PLANE_PROGRAMS = (
    "m = max(x, axis=1, keepdims=True); where(x == m, 0, x), m",
    "d = maximum(x, min(x, axis=1, keepdims=True)); d, count_nonzero(d, axis=1)",
    "x == max(x, axis=1, keepdims=True)",
    "f = x.astype(float32); f - sum(f, axis=1, keepdims=True)",
    "m = x == min(x, axis=1, keepdims=True); where(count_nonzero(m, axis=1)[:, None] > 1, x, x * x)",
    "cumsum(x, axis=1)",
    "cumulative_max(x, axis=1)",
    SOFTMAX.format(axis=1),
)


@dataclass
class Case:
    formula: str
    inputs: dict[str, np.ndarray]

    def __str__(self) -> str:
        return f"{self.formula} with a {self.inputs['a'].dtype} {self.inputs['a'].shape}"


def choose_length(choose: random.Random, most: int) -> int:
    length = round(math.exp(choose.uniform(math.log(3), math.log(max(most, 3)))))
    step = choose.choice((1, 1, 2, 4, 16, 256))
    return length // step * step if length > step else length


def choose_shape(choose: random.Random, size: int) -> list[int]:
    shape = []
    for _ in range(choose.choice((1, 1, 2))):
        shape.append(choose_length(choose, math.isqrt(size // math.prod(shape))))
    rest, step = size // math.prod(shape), choose.choice((1, 4, 256))
    shape.append(max(rest // step * step, 3))
    choose.shuffle(shape)
    return shape


def choose_dtype(choose: random.Random) -> str:
    return choose.choice(DTYPES if binding.device().has_float64 else DTYPES[:-1])


def choose_values(seed: int, shape: list[int], dtype: str) -> np.ndarray:
    """Mostly 0 and 1. The rare others put a line's extremes at unknown places."""
    draws = np.random.default_rng(seed).integers(0, 4000, shape, dtype=np.int16)
    values = np.where(draws < 3, draws + 5, draws & 1)
    if np.dtype(dtype).kind in "if":
        values = np.where(draws & 2, -values, values)
    return values.astype(dtype)


def make_case(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    shape = choose_shape(choose, round(most_elements / 2 ** choose.uniform(0, 4)))
    dtype = choose_dtype(choose)
    body = choose.choice(FOLDS * 2 + MAPS).format(axis=choose.randrange(len(shape)))
    view = choose.choice(VIEWS)
    inputs = {"a": choose_values(seed, shape, dtype)}
    if "(y)" in body:
        viewed = eval(view, vars(np).copy(), inputs)
        inputs["y"] = choose_values(seed + 1, list(viewed.shape[::-1]), dtype)
    return Case(f"x = {view}; {body}", inputs)


def make_sequel(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    shape = choose_shape(choose, round(most_elements / 2 ** choose.uniform(0, 6)) + 100)
    view = choose.choice([each for each in VIEWS if "None" not in each])
    formula = f"x = {view}; c = {choose.choice(SCANS)}; {choose.choice(SEQUELS)}"
    formula = formula.format(axis=choose.randrange(len(shape)), crop="2:, " * len(shape))
    dtype = choose_dtype(choose).replace("float16", "float32")  # whose running sums are not exact
    return Case(formula, {"a": choose_values(seed, shape, dtype)})


def make_image(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    pixel = [choose_length(choose, 600) + choose.choice((0, 16)), choose.choice((2, 3, 3, 4, 5, 7))]
    rows = round(most_elements / 2 ** choose.uniform(1, 4)) // math.prod(pixel)
    height = choose_length(choose, rows)
    shape = [max(rows // height, 1), height, max(pixel[0], 4), pixel[1]]
    axes = tuple(sorted(choose.sample(range(4), choose.randint(1, 4))))
    body = choose.choice(PIXEL_FOLDS).format(axes=axes, axis=choose.randrange(4))
    inputs = {"a": choose_values(seed, shape, choose_dtype(choose))}
    return Case(f"x = {choose.choice(PIXEL_VIEWS)}; {body}", inputs)


def make_planes(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    columns = choose_length(choose, 1100)
    rows = choose_length(choose, min(most_elements // 600, 1 << 17) // columns + 20)
    shape = [max(most_elements // (rows * columns), 2), rows, columns]
    inputs = {"a": choose_values(seed, shape, choose_dtype(choose))}
    return Case(f"x = {choose.choice(PLANE_VIEWS)}; {choose.choice(PLANE_PROGRAMS)}", inputs)


def make_stencil(seed: int, most_elements: int) -> Case:
    """Of 12 to 30 points. Each is a slice or a roll, and the sum may be padded."""
    choose = random.Random(seed)
    rank, reach = choose.choice((2, 2, 3, 3, 4)), choose.randint(1, 3)
    shape = [
        choose_length(choose, round(3 * most_elements ** (1 / rank))) + 8 for _ in range(rank - 1)
    ]
    shape.insert(choose.randrange(rank), max(most_elements // math.prod(shape), 8))
    rolls = choose.random() < 0.2

    def point() -> str:
        moves = [choose.randint(-reach, reach) * (choose.random() < 0.7) for _ in shape]
        if rolls:
            return f"roll(x, {tuple(moves)}, axis={tuple(range(rank))})"
        return "x[" + ", ".join(f"{reach + move}:{move - reach or ''}" for move in moves) + "]"

    total = " + ".join(f"{point()} * {number % 5 + 1}" for number in range(choose.randint(12, 30)))
    views = (
        "a",
        "a",
        "a[::-1]",
        "a[..., ::-1]",
        "a[1:, 1:]",
        "pad(a, 1)",
        "pad(a, 2, mode='edge')",
    )
    result = choose.choice(("s", "s", "pad(s, 1)", "s, s > 3", "flip(s, axis=0)"))
    dtype = choose.choice(("float32", "float32", "int32", "int64"))
    return Case(
        f"x = {choose.choice(views)}; s = {total}; {result}",
        {"a": choose_values(seed, shape, dtype)},
    )


def choose_naturals(seed: int, shape: tuple[int, ...], dtype: str, below: int) -> np.ndarray:
    limit = 2 if dtype == "bool" else below
    return np.random.default_rng(seed).integers(0, limit, shape).astype(dtype)


def make_chain(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    shape = chains.choose_shape(choose, round(most_elements / 2 ** choose.uniform(3, 6)))
    a = choose_naturals(seed, shape, choose_dtype(choose), below=128)
    return Case(chains.choose_formula(choose, a), {"a": a})


def make_block(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    shape, formula = blocks.choose_case(choose, round(most_elements / 2 ** choose.uniform(2, 3)))
    a = choose_naturals(seed, shape, choose_dtype(choose), below=12)
    return Case(formula, {"a": a})


def make_borders(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    shape = borders.choose_shape(choose, round(most_elements / 2 ** choose.uniform(0, 5)))
    a = choose_naturals(seed, shape, choose_dtype(choose), below=128)
    return Case(borders.choose_formula(choose, shape), {"a": a})


def make_filter(seed: int, most_elements: int) -> Case:
    choose, values = random.Random(seed), np.random.default_rng(seed)
    elements = round(most_elements / 2 ** choose.uniform(3, 9))
    shape, window, formula = filters.choose_case(choose, elements)
    dtype = choose.choice((*DTYPES, "float32", "float32", "float32"))
    a, w = (values.integers(-2, 3, each).astype(dtype) for each in (shape, window))
    return Case(formula, {"a": a, "w": w})


def make_windows(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    elements = round(most_elements / 2 ** choose.uniform(2, 5))
    shape, formula = filters.choose_window_fold(choose, elements)
    return Case(formula, {"a": choose_values(seed, shape, choose_dtype(choose))})


def make_groups(seed: int, most_elements: int) -> Case:
    choose = random.Random(seed)
    shape, formula = groups.choose_groups(choose, round(most_elements / 2 ** choose.uniform(0, 8)))
    return Case(formula, {"a": choose_values(seed, list(shape), choose_dtype(choose))})


def expected_results(case: Case) -> tuple[np.ndarray, ...]:
    """NumPy would round float16 at each step of a sum, where Kiln rounds once."""
    names = {
        name: values.astype(np.float32) if values.dtype == np.float16 else values
        for name, values in case.inputs.items()
    }
    names |= {
        "cumulative_max": np.maximum.accumulate,
        "eval": np.copy,
        "correlate": filters.correlate,
        "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
    }
    statements, _, results = case.formula.rpartition("; ")
    exec(statements, vars(np).copy(), names)  # noqa: S102
    return tuple(eval(f"[{results}]", vars(np).copy(), names))


def find_fault(case: Case) -> str | None:
    try:
        results = binding.evaluate(case.formula, case.inputs)
    except binding.KilnError as error:
        return str(error)
    for number, (result, expected) in enumerate(zip(results, expected_results(case), strict=True)):
        if result.shape != expected.shape:
            return f"result {number} has shape {result.shape}, not {expected.shape}"
        with np.errstate(over="ignore"):  # a long sum of halves is infinite
            wrong = np.count_nonzero(result != expected.astype(result.dtype))
        if wrong:
            return f"result {number} has {wrong} wrong values"
    return None


def run(options: argparse.Namespace) -> int:
    """Returns the number of failures."""
    start, count, failures = time.monotonic(), 0, 0
    while count < options.cases and time.monotonic() - start < options.seconds:
        case = options.make(options.seed + count, options.elements)
        if fault := find_fault(case):
            print(f"seed {options.seed + count}: {case}: {fault}", flush=True)
            failures += 1
        count += 1
    print(f"{count} large cases on {binding.device().name.decode()}: {failures} failures")
    return failures


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=100)
    parser.set_defaults(make=make_case)
    for name, make, meaning in (
        ("--chains", make_chain, "of views, in place of folds"),
        ("--pixels", make_image, "folds of images with a few channels"),
        ("--planes", make_planes, "programs along the middle axis of many planes"),
        ("--stencils", make_stencil, "wide ones, in place of folds"),
        ("--borders", make_borders, "steps of padded stencils, in place of folds"),
        ("--filters", make_filter, "correlations with many weights, in place of folds"),
        ("--windows", make_windows, "folds of windows that slide"),
        ("--sequels", make_sequel, "folds of what follows a scan"),
        ("--groups", make_groups, "row programs under a reshape"),
        ("--blocks", make_block, "stacks and tables, in place of folds"),
    ):
        parser.add_argument(name, dest="make", action="store_const", const=make, help=meaning)
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop early")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--elements", type=int, default=1 << 21, help="in the largest input")
    return parser.parse_args(arguments)


if __name__ == "__main__":
    faulthandler.enable()
    sys.exit(run(parse_options(sys.argv[1:])) > 0)
