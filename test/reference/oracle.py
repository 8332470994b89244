"""What a formula means: Python itself runs the text, with NumPy's and SciPy's names in scope.

The functions here are those that NumPy lacks or leaves open, each built from NumPy and SciPy.
"""

import ast
import functools
import re
import warnings
from collections import namedtuple
from collections.abc import Mapping
from types import CodeType
from typing import Any

import interpolation
import numpy as np
import streams
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from scipy import signal, sparse, special

NAMES: dict[str, Any] = {name: getattr(np, name) for name in np.__all__}
NAMES |= {name: getattr(special, name) for name in ("erf", "erfc", "gamma", "gammaln", "expit")}
NAMES |= {"np": np, "sliding_window_view": np.lib.stride_tricks.sliding_window_view}


def define(function):
    NAMES[function.__name__.rstrip("_")] = function
    return function


# ---- Elements ----


@define
def eval_(x):
    return x


@define
def rsqrt(x):
    return np.reciprocal(np.sqrt(x))


@define
def bitcast(x, dtype):
    return np.asarray(x).view(dtype)


@define
def complex_(real, imag=0):
    if not isinstance(real, np.ndarray) and not isinstance(imag, np.ndarray):
        return complex(real, imag)
    result = np.empty(np.broadcast(real, imag).shape, np.result_type(real, imag, 1j))
    result.real, result.imag = real, imag
    return result


@define
def iota(shape, axis=None, dtype=np.int64):
    axes = range(len(shape)) if axis is None else normalize_axis_tuple(axis, len(shape))
    lengths = [length if i in axes else 1 for i, length in enumerate(shape)]
    return np.broadcast_to(np.arange(np.prod(lengths)).reshape(lengths), shape).astype(dtype)


# ---- Scans, and folds by key ----


def _run_starts(keys):
    return np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))


def _extreme(dtype, sign):
    if dtype.kind == "b":
        return sign > 0
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if sign > 0 else np.iinfo(dtype).min
    return complex(sign * np.inf, sign * np.inf) if dtype.kind == "c" else sign * np.inf


def _scan(ufunc, x, axis=None, dtype=None, *, include_initial=False, exclusive=False, keys=None):
    x = np.atleast_1d(x)
    if axis is None and x.ndim > 1:
        raise ValueError("the axis is needed")
    axis = axis or 0
    if keys is not None:
        if keys.shape != (x.shape[axis],):
            raise ValueError("one key is needed for each element")
        runs = np.split(x, _run_starts(keys)[1:], axis)
        return np.concat(
            [_scan(ufunc, run, axis, dtype, exclusive=exclusive) for run in runs], axis
        )
    result = np.moveaxis(ufunc.accumulate(x, axis, dtype), axis, 0)
    if include_initial or exclusive:
        sign = 1 if ufunc is np.minimum else -1
        initial = _extreme(result.dtype, sign) if ufunc.identity is None else ufunc.identity
        result = np.concat((np.full((1, *result.shape[1:]), initial, result.dtype), result))
    return np.moveaxis(result[:-1] if exclusive else result, 0, axis)


def _by_key(fold, keys, x, axis=0, **options):
    if keys.shape != (x.shape[axis],):
        raise ValueError("one key is needed for each element")
    starts = _run_starts(keys)
    runs = [fold(run, axis=axis, **options) for run in np.split(x, starts[1:], axis)]
    return namedtuple("Keyed", "keys values")(keys[starts], np.stack(runs, axis))


SCANS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
for _name, _ufunc in SCANS.items():
    NAMES[f"cumulative_{_name}"] = functools.partial(_scan, _ufunc)
for _name in (*SCANS, "any", "all", "count_nonzero"):
    NAMES[f"{_name}_by_key"] = functools.partial(_by_key, getattr(np, _name))


@define
def scatter_add(x, indices, values, axis=0):
    result = np.array(x)
    where = (slice(None),) * normalize_axis_index(axis, result.ndim) + (indices,)
    np.add.at(result, where, np.broadcast_to(values, result[where].shape).astype(result.dtype))
    return result


# ---- Sorting: always stable, and the unique functions always sort ----


@define
def argsort(x, axis=-1, kind=None, *, descending=False, stable=True):
    if axis is None:
        x, axis = np.ravel(x), 0
    if not descending:
        return np.argsort(x, axis, stable=True)
    return np.shape(x)[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


@define
def sort(x, axis=-1, kind=None, **options):
    return np.take_along_axis(np.asarray(x), argsort(x, axis, **options), axis)


@define
def top_k(x, k, axis=-1, *, smallest=False):
    indices = np.take(argsort(x, axis, descending=not smallest), np.arange(k), axis)
    return namedtuple("Top", "values indices")(np.take_along_axis(x, indices, axis), indices)


@define
def unique_values(x):
    return np.unique_all(x).values


# ---- Products ----


def _of_finite_operands(product, a, b, *axes, **options):
    """Some of the BLAS routines that these call skip a factor of 0, even beside an infinity."""
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise ValueError("NumPy's result is not that of IEEE arithmetic")
    return product(a, b, *axes, **options)


for _name in ("dot", "tensordot"):
    NAMES[_name] = functools.partial(_of_finite_operands, getattr(np, _name))

# ---- Sparse matrices. SciPy has no float16. ----


def _widened(values):
    return values.astype(np.float32) if values.dtype == np.float16 else np.array(values)


def _compressed(kind, values, indices, starts, shape):
    return kind((_widened(values), indices.astype(np.int64), starts.astype(np.int64)), shape)


@define
def coo(values, rows, columns, shape):
    return sparse.coo_array((_widened(values), (np.array(rows), np.array(columns))), shape)


def _dense(make, values, *rest):
    return make(values, *rest).toarray().astype(values.dtype)


NAMES["csr"] = functools.partial(_compressed, sparse.csr_array)
NAMES["csc"] = functools.partial(_compressed, sparse.csc_array)
for _name in ("csr", "csc", "coo"):
    NAMES[f"{_name}_to_dense"] = functools.partial(_dense, NAMES[_name])
NAMES["sparse_from_dense"] = lambda x, format="csr": sparse.coo_array(x).asformat(format)
NAMES["sparse_convert"] = lambda matrix, format: matrix.asformat(format)
NAMES["sparse_to_dense"] = lambda matrix: matrix.toarray()
NAMES["sparse_transpose"] = lambda matrix: matrix.T
# In coordinate form, SciPy gives a scalar for one row times a vector.
NAMES["sparse_matmul"] = lambda matrix, x: matrix.tocsr() @ x

# ---- Filters, sampling and random numbers ----


def _filter(name, default, x, weights, mode=None):
    if np.ndim(x) == 1:
        return getattr(np, name)(x, weights, mode or default)
    if (mode or default) == "valid" and np.less(np.shape(x), np.shape(weights)).any():
        raise ValueError("SciPy would swap the operands, and Kiln does not")
    return getattr(signal, name)(x, weights, mode or default, method="direct")


NAMES["convolve"] = functools.partial(_filter, "convolve", "full")
NAMES["correlate"] = functools.partial(_filter, "correlate", "valid")


for _name in ("map_coordinates", "resize", "rotate", "affine_transform", "bilateral"):
    NAMES[_name] = getattr(interpolation, _name)
for _name in ("philox", "random_uniform", "random_normal", "random_integers"):
    NAMES[_name] = getattr(streams, _name)

# ---- Running a formula ----


def _own(x):
    return np.array(x) if isinstance(x, np.ndarray) or np.ndim(x) == 0 else x


NAMES["_own"] = _own


def _copy_before_update(statement):
    """Arrays are values, so an update first gives its name a copy that nothing else sees."""
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    target = statement.target if isinstance(statement, ast.AugAssign) else target
    if isinstance(target, ast.Subscript):
        return ast.parse(f"{target.value.id} = _own({target.value.id})").body
    if isinstance(statement, ast.AugAssign):
        name = target.id
        return ast.parse(f"{name} = _own({name}) if np.ndim({name}) else {name}").body
    return []


@functools.lru_cache(maxsize=4096)
def _compile(text: str) -> tuple[CodeType, CodeType]:
    *statements, last = ast.parse(text).body
    body = [part for each in statements for part in (*_copy_before_update(each), each)]
    return (
        compile(ast.Module(body, []), "<formula>", "exec"),
        compile(ast.Expression(last.value), "<formula>", "eval"),
    )


def _flatten(result):
    if isinstance(result, tuple):
        return [array for item in result for array in _flatten(item)]
    return [np.asarray(result)]


def evaluate(text: str, inputs: Mapping[str, Any] | None = None) -> list[np.ndarray]:
    statements, result = _compile(text)
    variables = dict(inputs or {})
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(statements, NAMES, variables)  # noqa: S102 - Python is the definition
        return _flatten(eval(result, NAMES, variables))


def widen(value: Any) -> Any:
    """Floats in double precision, so that a reference's own rounding does not count."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fc":
        return value.astype(np.result_type(value, np.float64))
    return value


# NumPy does not say which zero these give: it varies with its version and the processor.
OPEN_ZEROS = re.compile(
    r"\b(f?min|f?max|minimum|maximum|clip|median|unique\w*|cumulative_m..|m.._by_key|sparse_\w+)\("
    r"|_to_dense|toarray|scatter_add"
)


def difference(
    actual: np.ndarray, expected: np.ndarray, allowed: Any = 0.0, *, signed: bool = False
) -> str | None:
    """In words, how the arrays differ by more than the allowed distance.

    NaNs match each other. So do the two zeros, unless the comparison is `signed`.
    """
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return f"{actual.dtype}{actual.shape} in place of {expected.dtype}{expected.shape}"
    matches = actual == expected
    if expected.dtype.kind in "fc" and not matches.all():
        with np.errstate(all="ignore"):
            matches |= np.isnan(actual) & np.isnan(expected)
            matches |= np.isfinite(expected) & (abs(widen(actual) - widen(expected)) <= allowed)
    if expected.dtype.kind in "fc" and signed:
        for got, wanted in ((actual.real, expected.real), (actual.imag, expected.imag)):
            matches &= (got != 0) | (wanted != 0) | (np.signbit(got) == np.signbit(wanted))
    if matches.all():
        return None
    first = np.unravel_index(np.argmin(matches), actual.shape)
    return (
        f"{actual.size - np.count_nonzero(matches)} of {actual.dtype}{actual.shape} differ, first "
        f"at {tuple(map(int, first))}: {actual[first]} in place of {expected[first]}"
    )
