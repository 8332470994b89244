"""The cases that similar libraries have got wrong, and the benchmark's workloads at a small size."""

import json
from pathlib import Path

import binding
import numpy as np
import oracle
import pytest
from test_operations import allowance, check

HERE = Path(__file__).parent
CASES = json.loads((HERE / "cases.json").read_text())["cases"]
WORKLOADS = json.loads((HERE.parents[1] / "bench" / "workloads.json").read_text())["workloads"]


def name_of(case: dict) -> str:
    return case["name"]


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_case(case):
    inputs = {name: oracle.evaluate(text)[0] for name, text in case["inputs"].items()}
    check(case["formula"], inputs, exact="sin(" not in case["formula"])


def test_wiring_is_part_of_the_key():
    inputs = {"a": np.full((3, 3), 3, np.float32), "b": np.full((3, 3), 5, np.float32)}
    for last in ("d*f - f", "d*f - d", "d*d - f", "f*d - f"):
        check(f"d = a + b; f = a + 2; {last}", inputs, exact=True)


# What the harness and the differential tester have found, each with the types and shapes it needs.
FOUND = [
    # With kernels shaped for a GPU, Intel's CPU runtime skipped the only line.
    ("cumulative_sum(a, axis=1)", {"a": ("float32", 1, 2)}),
    # Intel's CPU runtime vectorised the edge of a tile wrongly.
    (
        "a = a[:34:2, 1:100:3] + flip(b); a[1:] *= c.T[:-1]; a",
        {"a": ("float64", 36, 102), "b": ("float64", 17, 33), "c": ("float64", 33, 17)},
    ),
    # The same runtime's compiler crashed on this, in a GPU's shapes.
    (
        "a[::-1] + random_integers(-9, 17, a.shape, seed=1, offset=2, dtype=int8)",
        {"a": ("float16", 600)},
    ),
    # The same runtime, when it made vectors of a GPU's work-items.
    ("searchsorted(a, b)", {"a": ("uint16", 1), "b": ("uint16", 1, 98)}),
    (
        "a/b, fmax(mean(c, axis=(1, 0), keepdims=True), d)",
        {
            "a": ("complex128",),
            "b": ("complex128",),
            "c": ("uint32", 15, 26),
            "d": ("uint32", 1, 1),
        },
    ),
]


@pytest.mark.parametrize(("formula", "operands"), FOUND)
def test_found(formula, operands):
    random = np.random.default_rng(2)
    inputs = {
        name: random.integers(0, 9, shape).astype(dtype)
        for name, (dtype, *shape) in operands.items()
    }
    check(formula, inputs, exact=True)


@pytest.mark.parametrize("workload", WORKLOADS, ids=name_of)
def test_workload(workload):
    lengths, random = {"N": 1 << 18, "R": 512}, np.random.default_rng(1)
    inputs = {
        name: 0.5 + random.random([lengths.get(length, length) for length in shape], np.float32)
        for name, shape in workload["inputs"].items()
    }
    launches = binding.statistics().launches
    results = binding.evaluate(workload["formula"], inputs)
    assert 1 <= binding.statistics().launches - launches <= workload["launches"]

    wide = {name: oracle.widen(x) for name, x in inputs.items()}
    for actual, precise in zip(results, oracle.evaluate(workload["formula"], wide), strict=True):
        expected = precise.astype(np.float32)
        np.testing.assert_allclose(actual, expected, 1e-4, np.min(allowance(expected)), strict=True)
