"""Random chains of views, joins and pads, on arrays large enough for a CPU to cut their lines."""

import math
import random

import numpy as np

LENGTHS = (2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 30, 32, 49, 64, 65, 100, 256, 1030)
PAD_MODES = ("constant", "constant", "edge", "reflect", "symmetric", "wrap")


def along(axis: int, subscript: str) -> str:
    return f"x[{':, ' * axis}{subscript}]"


def choose_part(choose: random.Random, length: int) -> str:
    start = choose.choice((0, 1, choose.randrange(length))) % length
    stop = choose.choice((length, length - 1, choose.randint(1, length)))
    return f"{start}:{max(stop, start + 1)}"


# Each step gives a statement that changes x, whose shape it is told, along about that axis.


def pad(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    widths = [(choose.choice((0, 0, 1)),) * 2 for _ in shape]
    widths[axis] = (choose.choice((0, 1, 1, 2, 5, 16)), choose.choice((0, 1, 1, 3, 20)))
    return f"x = pad(x, {tuple(widths)}, mode='{choose.choice(PAD_MODES)}')"


def roll(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    shift = choose.choice((1, -1, 2, choose.randrange(shape[axis])))
    return f"x = maximum(roll(x, {shift}, axis={axis}), roll(x, -1, axis={axis}))"


def join(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    pieces = [along(axis, choose_part(choose, shape[axis])) for _ in range(choose.randint(1, 3))]
    pieces.insert(choose.randint(0, len(pieces)), "minimum(x, x[::-1])")
    return f"x = concatenate(({', '.join(pieces)}), axis={axis})"


def assign(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    region = along(axis, choose_part(choose, shape[axis]) + choose.choice(("", "", ":2")))
    return f"{region} = flip({region}, axis={choose.randrange(len(shape))})"


def crop(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    return f"x = {along(axis, choose.choice(('1:', '::-1', '::2', '::-3')[shape[axis] == 1 :]))}"


def neighbours(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    reach = min(choose.randint(1, 4), shape[axis] - 1)
    return f"x = minimum({along(axis, f'{reach}:')}, {along(axis, f':{shape[axis] - reach}')})"


def gather(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    return (
        f"x = take(x, arange({shape[axis]}) * {choose.randint(2, 9)} % {shape[axis]}, axis={axis})"
    )


def permute(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    return f"x = transpose(x, {tuple(choose.sample(range(len(shape)), len(shape)))})"


def merge(choose: random.Random, shape: tuple[int, ...], axis: int) -> str:
    order = choose.sample(range(len(shape)), len(shape))
    lengths = [shape[each] for each in order]
    first = max(axis - 1, 0)
    lengths[first : first + 2] = [math.prod(lengths[first : first + 2])]
    return f"x = transpose(x, {tuple(order)}).reshape({tuple(lengths)})"


STEPS = (pad, pad, roll, roll, join, join, assign, crop, neighbours, gather, permute, merge)
ENDS = ("maximum(x, x)",) * 5 + ("x, minimum(x, x[::-1])", "max(x, axis={axis})", "argmax(x, -1)")


def choose_shape(choose: random.Random, size: int) -> list[int]:
    shape = [choose.choice(LENGTHS)]
    while len(shape) < 3 and choose.random() < 0.7:
        shape.insert(0, choose.choice([n for n in LENGTHS if n * math.prod(shape) <= size] or [1]))
    return [max(size // math.prod(shape), 2), *shape]


def choose_formula(choose: random.Random, a: np.ndarray) -> str:
    statements = ["x = copy(a)"]
    names = vars(np) | {"x": a.copy()}
    for _ in range(choose.randint(1, 3)):
        shape = names["x"].shape
        axis = choose.choice((len(shape) - 1, choose.randrange(len(shape))))
        statements.append(choose.choice(STEPS)(choose, shape, axis))
        exec(statements[-1], names)  # noqa: S102
    end = choose.choice(ENDS).format(axis=max(names["x"].ndim - 2, 0))
    return "; ".join([*statements, end])
