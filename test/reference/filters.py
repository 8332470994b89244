"""Random correlations with many weights, along any axes, and NumPy's way to the same results."""

import math
import random

import numpy as np
from numpy.typing import NDArray

LENGTHS = (1, 2, 3, 4, 15, 16, 17, 28, 33, 64, 65, 100, 257, 300)
WINDOWS = {1: (10, 11, 17, 33, 64, 130, 300), 2: (1, 2, 3, 4, 5, 7, 9, 12, 18), 3: (1, 2, 4, 5, 6)}
BOUNDARIES = ("constant", "constant", "edge", "wrap", "reflect", "symmetric")
INPUTS = ("a", "a", "a", "flip(a)", "maximum(a, roll(a, 1, axis=-1))")
RESULTS = ("y", "y", "y", "flip(y)", "transpose(y)", "y, y > 3", "max(y, axis=0)", "y[..., ::2]")


def choose_case(choose: random.Random, elements: int) -> tuple[list[int], list[int], str]:
    """The shapes of the array a and the weights w, and a formula."""
    shape = [choose.choice(LENGTHS) for _ in range(choose.choice((0, 1, 1, 2, 2, 3)))]
    while math.prod(shape) > elements // 4:
        shape.pop()
    shape.insert(choose.randint(0, len(shape)), elements // math.prod(shape))
    axes = choose.sample(range(len(shape)), choose.randint(1, min(len(shape), 3)))
    window = [
        min(length, choose.choice(WINDOWS[len(axes)])) if axis in axes else 1
        for axis, length in enumerate(shape)
    ]
    for axis in set(range(len(shape))) - set(axes):
        if shape[axis] <= 33 and choose.random() < 0.3:
            window[axis] = shape[axis]
            shape[axis] = choose.choice((1, shape[axis]))
    mode, boundary = choose.choice(("full", "same", "valid")), choose.choice(BOUNDARIES)
    options = f"'{mode}', axes={tuple(axes)}, boundary='{boundary}'"
    formula = f"y = correlate({choose.choice(INPUTS)}, w, {options}); {choose.choice(RESULTS)}"
    return shape, window, formula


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
