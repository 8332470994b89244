"""Random correlations and folds over large windows, and NumPy's way to those correlations."""

import math
import random

import numpy as np
from numpy.typing import NDArray

Lengths = tuple[int, ...]

LENGTHS = (1, 2, 3, 4, 15, 16, 17, 28, 33, 64, 65, 100, 257, 300)
WINDOWS = {1: (10, 11, 17, 33, 64, 130, 300), 2: (1, 2, 3, 4, 5, 7, 9, 12, 18), 3: (1, 2, 4, 5, 6)}
BOUNDARIES = ("constant", "constant", "edge", "wrap", "reflect", "symmetric")
INPUTS = ("a", "a", "a", "flip(a)", "maximum(a, roll(a, 1, axis=-1))")
RESULTS = (
    "y",
    "y",
    "y",
    "flip(y)",
    "transpose(y)",
    "y, y > 3",
    "max(y, axis=0)",
    "y[..., ::2]",
    "y[1:]",
    "y[..., ::5]",
)
FOLDS = (
    "sum(v, axis={axes})",
    "sum(v, axis={axes}, keepdims=True), any(v, axis={axes})",
    "max(v, axis={axes}), min(v, axis={axes})",
    "max(v[::2], axis={axes}), count_nonzero(v, axis={axes})",
    "sum(v * v, axis={axes})",
    "count_nonzero(v == max(v, axis={axes}, keepdims=True), axis={axes})",
)


def choose_windows(choose: random.Random, elements: int) -> tuple[list[int], Lengths, Lengths]:
    """An array's shape, some of its axes, and the window's length along each."""
    shape = [choose.choice(LENGTHS) for _ in range(choose.choice((0, 1, 1, 2, 2, 3)))]
    while math.prod(shape) > elements // 4:
        shape.pop()
    shape.insert(choose.randint(0, len(shape)), elements // math.prod(shape))
    axes = choose.sample(range(len(shape)), choose.randint(1, min(len(shape), 3)))
    lengths = [min(shape[axis], choose.choice(WINDOWS[len(axes)])) for axis in axes]
    return shape, tuple(axes), tuple(lengths)


def choose_case(choose: random.Random, elements: int) -> tuple[list[int], list[int], str]:
    """The shapes of the array a and the weights w, and a formula."""
    shape, axes, lengths = choose_windows(choose, elements)
    window = [lengths[axes.index(axis)] if axis in axes else 1 for axis in range(len(shape))]
    for axis in set(range(len(shape))) - set(axes):
        if shape[axis] <= 33 and choose.random() < 0.3:
            window[axis] = shape[axis]
            shape[axis] = choose.choice((1, shape[axis]))
    mode, boundary = choose.choice(("full", "same", "valid")), choose.choice(BOUNDARIES)
    options = f"'{mode}', axes={axes}, boundary='{boundary}'"
    formula = f"y = correlate({choose.choice(INPUTS)}, w, {options}); {choose.choice(RESULTS)}"
    return shape, window, formula


def choose_window_fold(choose: random.Random, elements: int) -> tuple[list[int], str]:
    """The shape of the array a, and a formula that folds its sliding windows."""
    shape, axes, lengths = choose_windows(choose, elements)
    windows = f"sliding_window_view({choose.choice(INPUTS)}, {lengths}, axis={axes})"
    inner = list(range(-len(axes), 0))
    folded = tuple(choose.choice((inner, inner, inner, inner[1:] or inner)))
    return shape, f"v = {windows}; " + choose.choice(FOLDS).format(axes=folded)


def correlate(x: NDArray, weights: NDArray, mode: str, axes: tuple, boundary: str) -> NDArray:
    widths = [(0, 0)] * x.ndim
    for axis in axes:
        reach = weights.shape[axis] - 1
        by_mode = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2)}
        widths[axis] = by_mode.get(mode, (0, 0))
    padded = np.pad(x, widths, mode=boundary)
    total = None
    for tap in np.ndindex(*(weights.shape[axis] for axis in axes)):
        cells, weight = [slice(None)] * x.ndim, [slice(None)] * x.ndim
        for axis, shift in zip(axes, tap, strict=True):
            cells[axis] = slice(shift, shift + padded.shape[axis] - weights.shape[axis] + 1)
            weight[axis] = slice(shift, shift + 1)
        term = padded[tuple(cells)] * weights[tuple(weight)]
        total = term if total is None else total + term
    return total
