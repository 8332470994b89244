"""Kiln as a contender: formulas, through ctypes."""

import ctypes
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cases import Case, Function
from .contenders import Contender

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]
DTYPE_NAMES = dict(enumerate(["bool", *INTEGERS, *INEXACT], start=1))
DTYPE_NUMBERS = {name: number for number, name in DTYPE_NAMES.items()}
OPERAND_ARRAY = 1
MOST_RESULTS = 3

Pointer = ctypes.c_void_p
Size = ctypes.c_size_t
Int = ctypes.c_int


class List(ctypes.Structure):
    _fields_ = (("given", Int), ("count", Int), ("items", ctypes.c_int64 * 8))


class Items(ctypes.Structure):
    """kiln_arrays and kiln_bindings."""

    _fields_ = (("count", Size), ("items", Pointer))


class Binding(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("kind", Int),
        ("array", Pointer),
        ("imaginary", ctypes.c_double),
    )


SIGNATURES: dict[str, tuple[Any, ...]] = {
    "kiln_version": (ctypes.c_char_p,),
    "kiln_last_error": (ctypes.c_char_p,),
    "kiln_from_host": (Pointer, Pointer, Int, List),
    "kiln_to_host": (Int, Pointer, Pointer, Int, Size),
    "kiln_dtype_of": (Int, Pointer),
    "kiln_size": (ctypes.c_int64, Pointer),
    "kiln_release": (None, Pointer),
    "kiln_eval_arrays": (Int, Items),
    "kiln_wait": (Int, Pointer),
    "kiln_synchronize": (Int, Pointer),
    "kiln_formula_parse": (Int, ctypes.c_char_p, Pointer),
    "kiln_formula_apply": (Int, Pointer, Items, Pointer, Pointer),
}


class Array:
    def __init__(self, library: ctypes.CDLL, pointer: int | None) -> None:
        self.library = library
        self.pointer = pointer

    def __del__(self) -> None:
        self.library.kiln_release(self.pointer)


class Kiln(Contender):
    def __init__(self, build: Path, kind: str) -> None:
        self.library = ctypes.CDLL(str(build / "libkiln.so"))
        for name, (result, *arguments) in SIGNATURES.items():
            getattr(self.library, name).restype = result
            getattr(self.library, name).argtypes = arguments
        self.version = self.library.kiln_version().decode()

    def require(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.library.kiln_last_error().decode())

    def compile(self, case: Case) -> Function:
        library, formula = self.library, Pointer()
        self.require(library.kiln_formula_parse(case.formula.encode(), ctypes.byref(formula)))
        named = [Binding(name.encode(), OPERAND_ARRAY) for name in case.shapes]
        bindings = (Binding * len(named))(*named)
        results = (Pointer * MOST_RESULTS)()

        def evaluate(*inputs: Array) -> list[Array]:
            for binding, array in zip(bindings, inputs, strict=True):
                binding.array = array.pointer
            count = Size(MOST_RESULTS)
            given = Items(len(bindings), ctypes.addressof(bindings))
            self.require(library.kiln_formula_apply(formula, given, results, ctypes.byref(count)))
            self.require(library.kiln_eval_arrays(Items(count, ctypes.addressof(results))))
            return [Array(library, pointer) for pointer in results[: count.value]]

        return evaluate

    def upload(self, array: NDArray[Any]) -> Array:
        shape = List(1, array.ndim, array.shape)
        dtype = DTYPE_NUMBERS[array.dtype.name]
        pointer = self.library.kiln_from_host(array.ctypes.data, dtype, shape)
        self.require(self.library.kiln_wait(pointer))
        return Array(self.library, pointer)

    def download(self, array: Array) -> NDArray[Any]:
        dtype = self.library.kiln_dtype_of(array.pointer)
        host = np.empty(self.library.kiln_size(array.pointer), DTYPE_NAMES[dtype])
        self.require(self.library.kiln_to_host(array.pointer, host.ctypes.data, dtype, host.size))
        return host

    def wait(self, results: Sequence[Array]) -> None:
        self.require(self.library.kiln_synchronize(None))
