"""Runs every row of operations.py with each operand in every form, against NumPy and SciPy.

A row takes one turn for each form. In a turn its operands have successive forms, so each meets all
of them, and the type and the sizes change from turn to turn.
"""

import re
import zlib

import binding
import numpy as np
import oracle
import pytest
from operands import FORMS, NEVER_BROADCAST, OPERANDS, Maker
from operations import ROWS, Row

TOLERANCES = {"float16": 8e-3, "float32": 2e-5, "float64": 1e-12}
# Interleaved, so that any few in a row differ in kind and width.
TYPES = [
    "float32",
    "int32",
    "complex64",
    "uint8",
    "float64",
    "bool",
    "float16",
    "int64",
    "float32",
    "uint32",
    "complex128",
    "int8",
    "float64",
    "uint64",
    "int16",
    "uint16",
]


def kind_of(name: str) -> str:
    return "h" if name == "float16" else np.dtype(name).kind


def pytest_generate_tests(metafunc):
    if "turn" not in metafunc.fixturenames:
        return
    cases = [
        pytest.param(row, turn, id=f"{row.name}-{form}")
        for place, row in enumerate(ROWS)
        for turn, form in enumerate(FORMS)
        if not metafunc.config.getoption("sample") or turn == place % len(FORMS)
    ]
    metafunc.parametrize(("row", "turn"), cases)


def make_case(row: Row, turn: int, size: tuple[int, int, int]) -> tuple[str, dict]:
    seed = zlib.crc32(row.name.encode())
    types = [name for name in TYPES if kind_of(name) in row.kinds]
    dtype = np.dtype(types[(seed + turn) % len(types)])
    names = [name for name in OPERANDS if re.search(rf"\b{name}\b(?!=)", row.formula)]
    inputs, statements = dict(zip("mnk", size, strict=True)), []
    for place, name in enumerate(names):
        form = list(FORMS)[(turn + place) % len(FORMS)]
        if form == "broadcast" and name in NEVER_BROADCAST:
            form = "stored"
        maker = Maker(np.random.default_rng([seed, turn, place]), dtype, *size)
        inputs[name], expression = FORMS[form](OPERANDS[name](maker))
        statements.append(f"{name} = {expression.format(name)}")
    return "; ".join([*statements, row.formula]), inputs


def allowance(expected: np.ndarray) -> np.ndarray | float:
    """Relative to each value, or where values cancel, to a typical one."""
    if expected.dtype.kind not in "fc":
        return 0.0
    sizes = abs(oracle.widen(expected))
    typical = np.median(sizes[np.isfinite(sizes)]) if np.isfinite(sizes).any() else 0
    return TOLERANCES[expected.real.dtype.name] * (sizes + max(typical, 1))


def check(formula: str, inputs: dict, exact: bool) -> None:
    expected = oracle.evaluate(formula, inputs)
    if not exact:
        precise = oracle.evaluate(formula, {name: oracle.widen(x) for name, x in inputs.items()})
        with np.errstate(over="ignore"):
            expected = [x.astype(like.dtype) for x, like in zip(precise, expected, strict=True)]
    actual = binding.evaluate(formula, inputs)
    described = {name: f"{x.dtype}{x.shape}" for name, x in inputs.items() if np.ndim(x)}
    for place, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        signed = exact and wanted.dtype.kind == "f" and not oracle.OPEN_ZEROS.search(formula)
        fault = oracle.difference(got, wanted, 0.0 if exact else allowance(wanted), signed=signed)
        assert not fault, f"result {place}: {fault}\n{formula}\n{described}"


def test_operation(row, turn, request):
    sizes = row.sizes[turn % 2 :: 2]
    for size in sizes[-1:] if request.config.getoption("sample") else sizes:
        check(*make_case(row, turn, size), row.exact)
