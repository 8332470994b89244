"""Just enough of libkiln, through ctypes, to apply formulas to NumPy arrays."""

import ctypes
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import (
    POINTER,
    Structure,
    Union,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

import numpy as np

BUILD = Path(os.environ.get("KILN_BUILD", Path(__file__).parents[2] / "build")).resolve()

# In the order of kiln_dtype, which starts at 1.
DTYPES = [
    np.dtype(name)
    for name in [
        "bool",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "float16",
        "float32",
        "float64",
        "complex64",
        "complex128",
    ]
]
CODEGENS = {"default": 0, "opencl-c": 1, "spirv": 2}
MOST_RESULTS = 2048


class KilnError(Exception):
    pass


class List(Structure):
    _fields_ = (("given", c_int32), ("count", c_int32), ("items", c_int64 * 8))


class Items(Structure):
    """kiln_arrays, and kiln_bindings."""

    _fields_ = (("count", c_size_t), ("items", c_void_p))


class Payload(Union):
    _fields_ = (
        ("array", c_void_p),
        ("integer", c_int64),
        ("natural", c_uint64),
        ("real", c_double),
    )


class Operand(Structure):
    _fields_ = (("kind", c_int), ("payload", Payload), ("imaginary", c_double))


class Binding(Structure):
    _fields_ = (("name", c_char_p), ("value", Operand))


class Scope(Structure):
    _fields_ = (("depth", c_size_t), ("first_array", c_size_t))


class Statistics(Structure):
    _fields_ = (
        *((name, c_int64) for name in ("launches", "compiles", "disk_hits", "allocations")),
        *((name, c_int64) for name in ("bytes_in_use", "peak_bytes", "host_waits")),
        ("compile_seconds", c_double),
        ("reserved", c_int64 * 16),
    )


class DeviceInfo(Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("name", "spec", "platform", "driver_version")),
        *((name, c_int) for name in ("runtime", "kind")),
        *((name, c_int64) for name in ("memory_bytes", "max_buffer_bytes")),
        *((name, c_int32) for name in ("compute_units", "max_group_size", "local_bytes")),
        *((name, c_bool) for name in ("has_float64", "takes_opencl_c", "takes_spirv")),
    )


SIGNATURES: dict[str, tuple[Any, ...]] = {
    "last_error": (c_char_p,),
    "scope_open": (Scope,),
    "scope_close": (None, Scope),
    "from_host": (c_void_p, c_void_p, c_int, List),
    "to_host": (c_int, c_void_p, c_void_p, c_int, c_size_t),
    "dtype_of": (c_int, c_void_p),
    "shape": (List, c_void_p),
    "eval_arrays": (c_int, Items),
    "formula_parse": (c_int, c_char_p, POINTER(c_void_p)),
    "formula_apply": (c_int, c_void_p, Items, c_void_p, POINTER(c_size_t)),
    "formula_free": (None, c_void_p),
    "set_fusion": (None, c_bool),
    "get_fusion": (c_bool,),
    "set_codegen": (c_int, c_int),
    "get_codegen": (c_int,),
    "get_statistics": (Statistics,),
    "reset_peak_bytes": (None,),
    "get_device_info": (POINTER(DeviceInfo), c_void_p),
}

library = ctypes.CDLL(str(BUILD / "libkiln.so"))
for _name, (_result, *_arguments) in SIGNATURES.items():
    _function = getattr(library, "kiln_" + _name)
    _function.restype, _function.argtypes = _result, _arguments


def _require(status: int) -> None:
    if status != 0:
        raise KilnError(library.kiln_last_error().decode(errors="replace"))


def device() -> DeviceInfo:
    info = library.kiln_get_device_info(None)
    _require(not info)
    contents: DeviceInfo = info.contents
    return contents


def statistics() -> Statistics:
    counts: Statistics = library.kiln_get_statistics()
    return counts


@contextmanager
def settings(fusion: bool = True, codegen: str | None = None) -> Iterator[None]:
    old_fusion, old_codegen = library.kiln_get_fusion(), library.kiln_get_codegen()
    library.kiln_set_fusion(fusion)
    _require(library.kiln_set_codegen(CODEGENS[codegen] if codegen else old_codegen))
    try:
        yield
    finally:
        library.kiln_set_fusion(old_fusion)
        library.kiln_set_codegen(old_codegen)


def _operand(value: Any) -> Operand:
    if isinstance(value, np.ndarray | np.generic):
        dense = np.array(value, order="C", copy=None)
        shape = List(1, dense.ndim, (c_int64 * 8)(*dense.shape))
        array = library.kiln_from_host(dense.ctypes.data, DTYPES.index(dense.dtype) + 1, shape)
        return Operand(1, Payload(array=array))
    if isinstance(value, int):
        return Operand(2 if isinstance(value, bool) else 3, Payload(integer=value))
    return Operand(6 if isinstance(value, complex) else 5, Payload(real=value.real), value.imag)


def _read(array: int) -> np.ndarray:
    shape, dtype = library.kiln_shape(array), library.kiln_dtype_of(array)
    values = np.empty(shape.items[: shape.count], DTYPES[dtype - 1])
    _require(library.kiln_to_host(array, values.ctypes.data, dtype, values.size))
    return values


def evaluate(text: str, inputs: Mapping[str, Any] | None = None) -> list[np.ndarray]:
    """The formula's results, evaluated together."""
    scope, formula = library.kiln_scope_open(), c_void_p()
    try:
        _require(library.kiln_formula_parse(text.encode(), byref(formula)))
        pairs = [Binding(name.encode(), _operand(x)) for name, x in (inputs or {}).items()]
        bindings = (Binding * len(pairs))(*pairs)
        results, count = (c_void_p * MOST_RESULTS)(), c_size_t(MOST_RESULTS)
        given = Items(len(pairs), ctypes.addressof(bindings))
        _require(library.kiln_formula_apply(formula, given, results, byref(count)))
        _require(library.kiln_eval_arrays(Items(count.value, ctypes.addressof(results))))
        return [_read(array) for array in results[: count.value]]
    finally:
        library.kiln_formula_free(formula)
        library.kiln_scope_close(scope)
