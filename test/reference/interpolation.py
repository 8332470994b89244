"""Interpolation as include/kiln/sample.h defines it, on the last axes of any type of array.

SciPy has no batches, float16 or Catmull-Rom splines, and its cubic boundaries are approximate.
test_sampling.py holds Kiln to SciPy where SciPy has an answer.
"""

import itertools
import math

import numpy as np
from scipy import ndimage

# How far the cubic spline's coefficients feel an element, in double precision.
REACH = 30


def _spline(distance):
    return (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6


def _catmull_rom(d):
    return np.where(d <= 1, (3 * d - 5) * d * d / 2 + 1, (2 - d) ** 2 * (1 - d) / 2)


# Each method's taps, counted from the element before the point, and their weight at a distance.
METHODS = {
    "nearest": ((0,), None),
    "linear": ((0, 1), lambda distance: 1 - distance),
    "cubic": ((-1, 0, 1, 2), _spline),
    "catmull_rom": ((-1, 0, 1, 2), _catmull_rom),
}


def _padded(x, count, width, boundary, fill_value):
    widths = [(0, 0)] * (x.ndim - count) + [(width, width)] * count
    options = {"constant_values": fill_value} if boundary == "constant" else {}
    return np.pad(x, widths, boundary, **options)


def _inside(index, length, margin, boundary):
    """An index of the endless axis, as one of the axis that is padded by the margin."""
    if boundary in ("constant", "edge"):
        return np.clip(index + margin, 0, length + 2 * margin - 1)
    reach = int(abs(index).max(initial=0)) + 1
    return np.pad(np.arange(length), reach, boundary)[index + reach] + margin


def _blend(x, points, method, boundary, fill_value):
    count, margin = len(points), 2 * REACH if method == "cubic" else 1
    source = _padded(x, count, margin, boundary, fill_value)
    for axis in range(-count, 0) if method == "cubic" else ():
        source = ndimage.spline_filter1d(source, axis=axis, output=source.dtype)
    offsets, weight = METHODS[method]
    starts = np.floor(points + (0 if weight else 0.5)).astype(np.int64)
    terms = []
    for choice in itertools.product(offsets, repeat=count):
        taps = [start + offset for start, offset in zip(starts, choice, strict=True)]
        axes = zip(taps, x.shape[-count:], strict=True)
        values = source[..., *(_inside(tap, length, margin, boundary) for tap, length in axes)]
        terms.append(values * math.prod(weight(abs(points - taps))) if weight else values)
    return sum(terms) if weight else terms[0]


def map_coordinates(
    x, coordinates, *, method="linear", boundary="constant", fill_outside=False, fill_value=0.0
):
    points = np.array(np.broadcast_arrays(*coordinates), np.float64)
    lengths = x.shape[-len(points) :]
    usable = np.isfinite(points).all(axis=0)
    if 0 in lengths or abs(points[:, usable]).max(initial=0) > 1e6:
        raise ValueError("an axis is empty, or a point is too far away to pad up to it")
    for point, length in zip(points, lengths, strict=True):
        usable &= ((point >= 0) & (point <= length - 1)) | (not fill_outside)
    dtype = x.dtype
    if method != "nearest":
        dtype = dtype if dtype.kind in "fc" else np.result_type(dtype, np.float32)
        x = x.astype(np.result_type(x, np.float64))
    values = _blend(x, np.where(usable, points, 0), method, boundary, fill_value)
    return np.where(usable, values, np.array(fill_value).astype(x.dtype)).astype(dtype)


def resize(x, lengths, *, method, boundary="edge", **options):
    pairs = zip(x.shape[-len(lengths) :], lengths, strict=True)
    points = np.ix_(*((np.arange(new) + 0.5) * old / new - 0.5 for old, new in pairs))
    return map_coordinates(x, points, method=method, boundary=boundary, **options)


def affine_transform(x, matrix, *, output_shape=None, **options):
    matrix = np.array(matrix, np.float64)
    grid = np.indices(output_shape or x.shape[-len(matrix) :])
    points = np.tensordot(matrix, [*grid, np.ones(grid.shape[1:])], 1)
    return map_coordinates(x, points, **options)


def rotate(x, degrees, **options):
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    turn, centre = np.array([[cosine, sine], [-sine, cosine]]), np.subtract(x.shape[-2:], 1) / 2
    return affine_transform(x, np.column_stack((turn, centre - turn @ centre)), **options)


def bilateral(x, sigma_space, sigma_value, *, radius, boundary="edge"):
    if radius < 1 or min(sigma_space, sigma_value) <= 0:
        raise ValueError("the window is empty")
    padded, (rows, columns) = _padded(x, 2, radius, boundary, 0), x.shape[-2:]
    total, weights = np.zeros_like(x), np.zeros_like(x)
    for i, j in itertools.product(range(2 * radius + 1), repeat=2):
        other = padded[..., i : i + rows, j : j + columns]
        distance = (i - radius) ** 2 + (j - radius) ** 2
        weight = np.exp(-distance / (2 * sigma_space**2) - (other - x) ** 2 / (2 * sigma_value**2))
        total, weights = total + weight * other, weights + weight
    return total / weights
