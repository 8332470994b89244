"""Filters and interpolation against the SciPy calls that include/kiln/sample.h names."""

import itertools

import binding
import numpy as np
import oracle
import pytest
from scipy import interpolate, ndimage, signal

NDIMAGE_MODES = {
    "constant": "grid-constant",
    "edge": "nearest",
    "wrap": "grid-wrap",
    "reflect": "mirror",
    "symmetric": "reflect",
}
ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}

RANDOM = np.random.default_rng(5)
IMAGE = RANDOM.random((17, 22), np.float32)
VOLUME = RANDOM.random((6, 7, 9), np.float32)


def check(cases, tolerance=2e-5, **inputs):
    """Evaluates the formulas together. Each is paired with its expected value."""
    results = binding.evaluate(", ".join(cases), inputs)
    for (formula, expected), actual in zip(cases.items(), results, strict=True):
        difference = oracle.difference(actual, expected, tolerance)
        assert difference is None, f"{formula}: {difference}"


def scattered(shape, count=101):
    """Coordinates inside the array, and more than its own length outside."""
    return np.array([RANDOM.uniform(-1.5 * n - 2, 2.5 * n + 2, count) for n in shape], np.float32)


@pytest.mark.parametrize("method", ORDERS)
@pytest.mark.parametrize("boundary", NDIMAGE_MODES)
def test_map_coordinates(method, boundary):
    at = scattered(IMAGE.shape)
    settings = {"order": ORDERS[method], "mode": NDIMAGE_MODES[boundary], "cval": 0.25}
    options = f"method='{method}', boundary='{boundary}', fill_value=0.25"
    formula = f"map_coordinates(x, (i, j), {options})"
    check({formula: ndimage.map_coordinates(IMAGE, at, **settings)}, x=IMAGE, i=at[0], j=at[1])


@pytest.mark.parametrize("length", [1, 2, 3])
def test_axes_shorter_than_the_taps_reach(length):
    x, at = IMAGE[0, :length], scattered([length])
    cases = {
        f"map_coordinates(x, (i,), boundary='{boundary}')": ndimage.map_coordinates(
            x, at, order=1, mode=mode
        )
        for boundary, mode in NDIMAGE_MODES.items()
    }
    check(cases, x=x, i=at[0])


def test_filling_outside_is_scipys_default():
    x, at = IMAGE[0], np.linspace(-1, 22, 47, dtype=np.float32)
    formula = "map_coordinates(x, (i,), method='cubic', boundary='reflect', fill_outside=True)"
    check({formula: ndimage.map_coordinates(x, [at])}, x=x, i=at)


def test_the_spline_has_the_precision_of_its_type():
    if not binding.device().has_float64:
        pytest.skip("the device has no float64")
    x, at = RANDOM.random(80), RANDOM.uniform(-9, 90, 50)
    expected = ndimage.map_coordinates(x, [at], mode="grid-wrap")
    check({"map_coordinates(x, (i,), method='cubic', boundary='wrap')": expected}, 1e-14, x=x, i=at)


def test_catmull_rom_is_a_hermite_spline_on_each_axis():
    def along_first_axis(x, at):
        slopes = np.gradient(x, axis=0)
        return interpolate.CubicHermiteSpline(np.arange(len(x)), x, slopes)(at)

    rows, columns = (RANDOM.uniform(1, n - 2, 9).astype(np.float32) for n in IMAGE.shape)
    expected = along_first_axis(along_first_axis(IMAGE, rows).T, columns).T.astype(np.float32)
    formula = "map_coordinates(x, (i[:, None], j), method='catmull_rom')"
    check({formula: expected}, x=IMAGE, i=rows, j=columns)


def test_three_axes_and_complex_values():
    x, at = (VOLUME + 1j * VOLUME[::-1]).astype(np.complex64), scattered(VOLUME.shape)
    expected = ndimage.map_coordinates(x, at, order=1, mode="mirror")
    check({"map_coordinates(x, (i[0], i[1], i[2]), boundary='reflect')": expected}, x=x, i=at)


@pytest.mark.parametrize("method", ORDERS)
def test_resize_leaves_other_axes_alone(method):
    planes = [VOLUME[:, i] for i in range(7)]
    settings = {"order": ORDERS[method], "mode": "nearest", "grid_mode": True}
    expected = np.stack([ndimage.zoom(x, (16 / 6, 5 / 9), **settings) for x in planes], axis=1)
    check({f"resize(x, (5, 16), axes=(2, 0), method='{method}')": expected}, x=VOLUME)


@pytest.mark.parametrize("degrees", [33, -100.5, 270, 765])
def test_rotate(degrees):
    expected = ndimage.rotate(IMAGE, degrees, reshape=False, order=1, mode="grid-constant")
    check(
        {f"rotate(x, {degrees})": expected, f"rotate(x, {degrees}, axes=(1, 0))": expected}, x=IMAGE
    )


def test_affine_transform_of_bytes():
    x = (IMAGE * 255).astype(np.uint8)
    matrix = np.array([[0.875, 0.25, -1.5], [-0.375, 1.125, 4]], np.float32)
    expected = ndimage.affine_transform(
        x, matrix, output_shape=(20, 13), output=np.float32, order=1, mode="grid-wrap"
    )
    formula = "affine_transform(x, m, output_shape=(20, 13), boundary='wrap')"
    check({formula: expected}, 1e-4, x=x, m=matrix)


def integers(shape, dtype):
    parts = RANDOM.integers(-9, 9, (2, *shape))
    return (parts[0] + 1j * parts[1] if dtype == np.complex64 else parts[0]).astype(dtype)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((4,), np.complex64), ((3, 2), np.int16), ((2, 3, 4), np.float32), ((6, 7, 5), np.float32)],
)
def test_convolve_and_correlate(mode, shape, dtype):
    x, weights = integers((8, 9, 37)[-len(shape) :], dtype), integers(shape, dtype)
    cases = {
        f"{name}(x, w, '{mode}')": getattr(signal, name)(x, weights, mode, method="direct")
        for name in ("convolve", "correlate")
    }
    check(cases, 0, x=x, w=weights)


@pytest.mark.parametrize(
    ("shape", "window", "dtype"),
    [
        ((5000,), (37,), np.complex64),
        ((150, 301), (9, 6), np.float32),
        ((70, 130), (12, 1), np.int8),
        ((6, 40, 70), (3, 5, 6), np.float64),
    ],
)
def test_many_weights_in_several_tiles(shape, window, dtype):
    x, weights = integers(shape, dtype), integers(window, dtype)
    cases = {
        f"convolve(x, w, '{mode}')": signal.convolve(x, weights, mode, method="direct")
        for mode in ("full", "valid")
    }
    check(cases, 0, x=x, w=weights)


def test_convolution_boundaries():
    weights = IMAGE[:3, :5]
    cases = {
        f"convolve(x, w, 'same', boundary='{boundary}')": ndimage.convolve(
            IMAGE, weights, mode=mode
        )
        for boundary, mode in NDIMAGE_MODES.items()
    }
    check(cases, x=IMAGE, w=weights)


def test_a_bank_of_filters_broadcasts():
    x, weights = IMAGE[:, :, None], VOLUME[:3, :2]
    expected = signal.fftconvolve(oracle.widen(x), weights, axes=(0, 1)).astype(np.float32)
    check({"convolve(x, w, axes=(0, 1))": expected}, x=x, w=weights)


def test_bilateral():
    offsets = np.array(list(itertools.product(range(-2, 3), repeat=2)))

    def weighted_mean(window):
        change = window - window[len(window) // 2]
        weights = np.exp(-(offsets**2).sum(axis=1) / (2 * 0.6**2) - change**2 / (2 * 0.2**2))
        return np.average(window, weights=weights)

    cases = {
        "bilateral(x, 0.6, 0.2)": ndimage.generic_filter(IMAGE, weighted_mean, 5, mode="nearest"),
        "bilateral(x, 1.5, inf, radius=4, boundary='wrap')": ndimage.gaussian_filter(
            IMAGE, 1.5, radius=4, mode="wrap"
        ),
    }
    check(cases, x=IMAGE)
