from ctypes import c_float

import arrayfire as af
import numpy as np
from client import ARG, SIZE, Case, device, make, sample
from scipy import interpolate, ndimage, signal


def bilinear(image, x, y):
    return ndimage.map_coordinates(image, np.broadcast_arrays(x, y), order=1, mode="nearest")


def warped(image, x, y):
    inside = (x > -1e-4) & (y > -1e-4) & (x < image.shape[0]) & (y < image.shape[1])
    return np.where(inside, bilinear(image, x, y), 0)


class Approximation(Case):
    def test_one_dimension(self):
        y, grid = sample(8, 2), np.arange(8)
        x = np.array([-0.1, 0, 1.3, 2.5, 4.75, 7, 7.2], "f4")
        inside = ((x >= 0) & (x <= 7))[:, None]
        below = np.clip(x, 0, 7).astype(int)
        eased = below + (1 - np.cos(np.pi * (x - below))) / 2
        padded = np.pad(y, ((1, 1), (0, 0)), "edge")
        slopes = padded[2:] - padded[:-2]
        line = interpolate.make_interp_spline(grid, y, 1)
        references = {
            "NEAREST": y[np.clip(x + 0.5, 0, 7).astype(int)],
            "LOWER": y[below],
            "LINEAR": line(x),
            "LINEAR_COSINE": line(eased),
            "CUBIC": interpolate.CubicHermiteSpline(grid, y, slopes)(x),
            "CUBIC_SPLINE": interpolate.CubicHermiteSpline(grid, y, slopes / 2)(x),
        }
        a, positions = device(y), device(x)
        for name, values in references.items():
            result = af.approx1(a, positions, af.INTERP[name], -9)
            self.expect(result, np.where(inside, values, -9), "f4", label=name)
        shifted = af.approx1_uniform(a.T, positions.T * 2 + 10, 1, 10, 2, off_grid=-9)
        self.expect(shifted, np.where(inside, line(x), -9).T, "f4")
        off_grid = c_float(0)
        self.refused(ARG, "af_approx1", a, device(x.astype("f8")), 1, off_grid)
        self.refused(SIZE, "af_approx1", a, device(sample(4, 3)), 1, off_grid)

    def test_two_dimensions_into_an_existing_array(self):
        image, x, y = sample(6, 5), sample(4, 3) * 3, sample(4, 3, seed=1) * 2
        output = af.constant(0, 4, 3)
        af.approx2(device(image), device(x), device(y), output=output)
        self.expect(output, bilinear(image, x, y))


class Images(Case):
    image = sample(7, 5)
    x, y = np.indices((7, 5))

    def test_resize(self):
        x, y = np.indices((12, 4)) * np.array([7 / 12, 5 / 4])[:, None, None]
        resized = af.resize(device(self.image), odim0=12, odim1=4, method=af.INTERP.BILINEAR)
        self.expect(resized, bilinear(self.image, x, y))
        whole = sample(4, 4, dtype="u1")
        self.expect(
            af.resize(device(whole), 2, method=af.INTERP.LOWER), whole.repeat(2, 0).repeat(2, 1)
        )

    def test_rotate(self):
        square = sample(5, 5)
        self.expect(af.rotate(device(square), np.pi / 2), np.rot90(square))
        # The sine is 0.6, so that rounding the matrix changes nothing.
        turned = af.rotate(device(self.image), np.arcsin(0.6), method=af.INTERP.BILINEAR)
        x, y = self.x - 3, self.y - 2
        self.expect(turned, warped(self.image, 0.8 * x + 0.6 * y + 3, 0.8 * y - 0.6 * x + 2))

    def test_transforms(self):
        a, method = device(self.image), af.INTERP.BILINEAR
        points = np.stack([self.x, self.y, np.ones((7, 5))], -1)
        matrix = np.array([[0.9, 0.2, 0.13], [-0.1, 1.1, 0.27], [0.01, 0.02, 1]], "f4")
        x, y, w = np.moveaxis(points @ np.linalg.inv(matrix).T, -1, 0)
        forward = make("af_transform", a, device(matrix.T), 0, 0, method.value, False)
        self.expect(forward, warped(self.image, x / w, y / w))
        x, y = np.moveaxis(points @ matrix[:2].T, -1, 0)
        self.expect(
            make("af_transform", a, device(matrix[:2].T), 0, 0, method.value, True),
            warped(self.image, x, y),
        )
        moved = make("af_translate", a, c_float(1.5), c_float(-1), 0, 0, method.value)
        self.expect(moved, warped(self.image, self.x + 1.5, self.y - 1))
        scaled = make("af_scale", a, c_float(2), c_float(2), 7, 5, method.value)
        self.expect(scaled, warped(self.image, self.x / 2, self.y / 2))
        skewed = make("af_skew", a, c_float(0.3), c_float(0), 0, 0, method.value, False)
        self.expect(skewed, warped(self.image, self.x, self.y + np.tan(0.3) * self.x))

    def test_bilateral(self):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(self.image, 1, "edge"), (3, 3))
        distances = (np.indices((3, 3)) - 1) ** 2
        differences = windows - self.image[..., None, None]
        weights = np.exp(-distances.sum(0) / 2 - differences**2 / (2 * 0.3**2))
        expected = np.average(windows, (2, 3), weights)
        self.expect(af.bilateral(device(self.image), 1, 0.3), expected, "f4")


class Convolution(Case):
    def test_modes_and_batches(self):
        x, filters = sample(9, 6), sample(4, 3)
        a, full = device(x), signal.convolve(x, filters)
        self.expect(af.convolve2(a, device(filters), af.CONV_MODE.EXPAND), full)
        self.expect(af.convolve2(a, device(filters)), full[2:11, 1:7])
        each = np.stack([np.convolve(x[:, 0], taps)[2:11] for taps in filters.T], 1)
        self.expect(af.convolve1(a[:, 0], device(filters)), each)
        down, across = sample(3), sample(2)
        separable = make("af_convolve2_sep", device(down), device(across), a, 1)
        self.expect(separable, signal.convolve(x, np.outer(down, across)))
        volume, cube = sample(4, 4, 4), sample(2, 2, 2)
        self.expect(
            af.convolve3(device(volume), device(cube)), signal.convolve(volume, cube)[1:, 1:, 1:]
        )
        self.refused(ARG, "af_convolve1", a, device(filters), 0, 0)

    def test_as_in_neural_networks(self):
        x, filters = sample(8, 7, 2, 2), sample(3, 2, 2, 4)
        result = af.convolve2NN(device(x), device(filters), (2, 1), (1, 0), (1, 2))
        dilated = np.zeros((3, 3, 2, 4), "f4")
        dilated[:, ::2] = filters
        padded = np.pad(x, ((1, 1), (0, 0), (0, 0), (0, 0)))
        expected = np.zeros((4, 5, 4, 2), "f4")
        for channel, count, batch in np.ndindex(2, 4, 2):
            plane = signal.convolve(
                padded[..., channel, batch], dilated[..., channel, count], "valid"
            )
            expected[..., count, batch] += plane[::2]
        self.expect(result, expected)
