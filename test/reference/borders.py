"""Random steps of stencils with borders: padded before or after, or written into an interior.

The array is x. A step only picks among its values, so it is exact in every type.
"""

import math
import random
from collections.abc import Callable

Shape = list[int]
Widths = list[tuple[int, int]]

ROWS = (3, 5, 8, 12, 16, 17, 20, 32, 33, 40, 48, 64, 100, 130, 256, 300)
RESULTS = (
    *["x"] * 5,
    "x, x > a",
    "sum(x.astype(int32)), count_nonzero(x > a)",
    "sum(x.astype(int32), axis={axis}), argmax(x, axis={axis})",
    "x == max(x, axis={axis}, keepdims=True)",
    "cumulative_max(x, axis={axis})",
)


def choose_shape(choose: random.Random, elements: int) -> Shape:
    shape = [choose.choice(ROWS) for _ in range(choose.choice((0, 1, 1, 2, 2, 2, 3)))]
    while math.prod(shape) > elements // 6:
        shape.pop(0)
    return [elements // math.prod(shape), *shape]


def choose_widths(choose: random.Random, shape: Shape) -> Widths:
    usual = choose.choice(((1, 1), (1, 1), (1, 1), (2, 2), (0, 1), (3, 0)))
    widths = [usual if choose.random() < 0.8 else (0, choose.randint(0, 2)) for _ in shape]
    return [
        each if sum(each) < length else (0, 0) for each, length in zip(widths, shape, strict=True)
    ]


def window(starts: list[int], lengths: Shape) -> str:
    slices = (f"{start}:{start + length}" for start, length in zip(starts, lengths, strict=True))
    return f"[{', '.join(slices)}]"


def stencil(choose: random.Random, name: str, widths: Widths, lengths: Shape) -> str:
    def point() -> str:
        return name + window([choose.randint(0, sum(each)) for each in widths], lengths)

    total = point()
    for _ in range(choose.randint(0, 3)):
        total = f"where({point()} > {point()}, {point()}, {total})"
    return total


def interior(shape: Shape, widths: Widths) -> Shape:
    return [length - sum(each) for length, each in zip(shape, widths, strict=True)]


def padded_before(choose: random.Random, shape: Shape, widths: Widths) -> str:
    padding = f"p = pad(x, {tuple(widths)}, constant_values=1)"
    return f"{padding}; x = {stencil(choose, 'p', widths, shape)}"


def padded_after(choose: random.Random, shape: Shape, widths: Widths) -> str:
    inner = stencil(choose, "x", widths, interior(shape, widths))
    return f"x = minimum(x, pad({inner}, {tuple(widths)}, constant_values=1))"


def updated(choose: random.Random, shape: Shape, widths: Widths) -> str:
    lengths = interior(shape, widths)
    region = window([before for before, _ in widths], lengths)
    return f"y = maximum(x, x); y{region} = {stencil(choose, 'x', widths, lengths)}; x = y"


def patched(choose: random.Random, shape: Shape, widths: Widths) -> str:
    """A small array, or one that is read backwards or at a stride, is written in after a step."""
    step = choose.choice((1, 1, -1, 2))
    lengths = [choose.randint(1, min(length, choose.choice((2, 40)))) for length in shape]
    lengths[-1] = min(lengths[-1], shape[-1] // abs(step))
    source = "a" + window([0] * len(shape), [*lengths[:-1], lengths[-1] * abs(step)])
    starts = [choose.randint(0, whole - part) for whole, part in zip(shape, lengths, strict=True)]
    patch = f"x{window(starts, lengths)} = eval({source})[..., ::{step}]"
    return f"{updated(choose, shape, widths)}; {patch}"


STEPS: tuple[Callable[[random.Random, Shape, Widths], str], ...] = (
    padded_before,
    padded_after,
    updated,
    patched,
)


def choose_formula(choose: random.Random, shape: Shape) -> str:
    count = choose.choice((1, 1, 1, 2, 3, 4))
    steps = [
        choose.choice(STEPS)(choose, shape, choose_widths(choose, shape)) for _ in range(count)
    ]
    return "; ".join(
        ["x = a", *steps, choose.choice(RESULTS).format(axis=choose.randrange(len(shape)))]
    )
