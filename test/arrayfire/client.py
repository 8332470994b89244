"""What the tests share. They drive libaf through PyPI's arrayfire package, and through ctypes
where that package has no binding. AF_TEST_BACKEND names the backend; the default is OpenCL."""

import ctypes
import os
import unittest

import arrayfire as af
import numpy as np

library = af.backend.get()

OPENCL, ONEAPI = 4, 8
BACKEND = int(os.environ.get("AF_TEST_BACKEND", OPENCL))
ARG, SIZE, TYPE, DIFF_TYPE, BATCH, NOT_SUPPORTED = 202, 203, 204, 205, 207, 301

# In the order of ArrayFire's numbers for them.
DTYPES = [
    np.dtype(code)
    for code in ["f4", "c8", "f8", "c16", "?", "i4", "u4", "u1", "i8", "u8", "i2", "u2", "f2", "i1"]
]

af.util.safe_call(library.af_set_backend(BACKEND))


def as_argument(value):
    if isinstance(value, af.Array):
        return value.arr
    if isinstance(value, float):
        return ctypes.c_double(value)
    if isinstance(value, int):
        return ctypes.c_longlong(value)
    if isinstance(value, np.dtype):
        return DTYPES.index(value)
    if isinstance(value, np.ndarray):
        return value.ctypes.data_as(ctypes.c_void_p)
    if isinstance(value, tuple):
        return (ctypes.c_longlong * len(value))(*value)
    return value


def status(name, *arguments):
    return getattr(library, name)(*map(as_argument, arguments))


def call(name, *arguments):
    af.util.safe_call(status(name, *arguments))


def make(name, *arguments, outputs=1):
    """Calls a function whose first parameters are the arrays that it makes."""
    made = [af.Array() for _ in range(outputs)]
    call(name, *(ctypes.byref(array.arr) for array in made), *arguments)
    return made[0] if outputs == 1 else made


def ask(name, kind, *arguments):
    answer = kind()
    call(name, ctypes.byref(answer), *arguments)
    return answer.value


def device(values):
    values = np.asfortranarray(values)
    return make("af_create_array", values, values.ndim, values.shape, values.dtype)


def host(array):
    """With all four dimensions."""
    dims = [ctypes.c_longlong() for _ in range(4)]
    call("af_get_dims", *map(ctypes.byref, dims), array)
    dtype = DTYPES[ask("af_get_type", ctypes.c_int, array)]
    values = np.empty([dim.value for dim in dims], dtype, order="F")
    call("af_get_data_ptr", values, array)
    return values


def sample(*shape, dtype="f4", seed=0):
    """Floats lie in [0.5, 1.5), and integers in [1, 100)."""
    generator = np.random.default_rng([seed, *shape])
    if np.dtype(dtype).kind in "iu":
        return generator.integers(1, 100, shape).astype(dtype)
    values = generator.random(shape) + 0.5
    if np.dtype(dtype).kind == "c":
        values = values + 1j * (generator.random(shape) - 0.5)
    return values.astype(dtype)


class Case(unittest.TestCase):
    """Expectations are gathered and evaluated together, so that they share kernels."""

    def setUp(self):
        self.pending = []

    def tearDown(self):
        self.settle()

    def expect(self, array, expected, dtype=None, tolerance=2e-5, label=""):
        """The dimensions and the type must match too. `dtype` converts `expected`."""
        expected = np.asarray(expected).astype(dtype) if dtype else np.asarray(expected)
        expected = expected.reshape(expected.shape + (1,) * (4 - expected.ndim))
        self.pending.append((array, expected, tolerance, label or len(self.pending)))

    def settle(self):
        pending, self.pending = self.pending, []
        if pending:
            handles = (ctypes.c_void_p * len(pending))(*(each[0].arr for each in pending))
            call("af_eval_multiple", len(pending), handles)
        for array, expected, tolerance, label in pending:
            with self.subTest(label):
                actual = host(array)
                self.assertEqual((actual.shape, actual.dtype), (expected.shape, expected.dtype))
                if expected.dtype.kind in "fc":
                    np.testing.assert_allclose(actual, expected, tolerance, tolerance)
                else:
                    np.testing.assert_array_equal(actual, expected)

    def refused(self, code, name, *arguments, outputs=1):
        made = [ctypes.c_void_p() for _ in range(outputs)]
        self.assertEqual(status(name, *map(ctypes.byref, made), *arguments), code, name)
        self.assertFalse(any(made), "a failed call makes nothing")
        self.assertRaisesRegex(RuntimeError, f"^{name}: .", af.util.safe_call, code)

    def close(self, actual, expected):
        np.testing.assert_allclose(actual, expected, 2e-5)
