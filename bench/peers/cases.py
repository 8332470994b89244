"""The workloads, their inputs, and their formulas as Python functions."""

import ast
import functools
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SUITES = ("workloads", "ordinary")

Function = Callable[..., Sequence[Any]]


@dataclass(frozen=True)
class Case:
    suite: str
    name: str
    formula: str
    shapes: dict[str, tuple[int, ...]]
    dtype: str = "float32"


def load(kind: str) -> list[Case]:
    """Every case, at the sizes for a "gpu" or a "cpu"."""
    cases = []
    for suite in SUITES:
        table = json.loads((Path(__file__).parent.parent / f"{suite}.json").read_text())
        sizes = table["sizes"][kind]
        for row in table["workloads"]:
            shapes = {
                name: tuple(sizes.get(length, length) for length in shape)
                for name, shape in row["inputs"].items()
            }
            dtype = row.get("dtype", Case.dtype)
            cases.append(Case(suite, row["name"], row["formula"], shapes, dtype))
    return cases


@functools.cache
def _uniform(seed: int, count: int, dtype: str) -> NDArray[Any]:
    if dtype == "uint8":
        return np.random.default_rng(seed).integers(256, size=count, dtype=np.uint8)
    values = np.random.default_rng(seed).random(count, dtype=np.float32)
    values += np.float32(0.5)
    return values


def inputs(case: Case) -> list[NDArray[Any]]:
    """The same values in every process. Cases of about one size share their memory."""
    arrays = []
    for seed, shape in enumerate(case.shapes.values()):
        count = math.prod(shape)
        values = _uniform(seed, 1 << (count - 1).bit_length(), case.dtype)
        arrays.append(values[:count].reshape(shape))
    return arrays


def as_function(case: Case, names: dict[str, Any], rewrite: ast.NodeTransformer | None) -> Function:
    """The formula as a function of its inputs that returns a tuple, with `names` in scope."""
    *steps, last = ast.parse(case.formula).body
    assert isinstance(last, ast.Expr)
    results = last.value.elts if isinstance(last.value, ast.Tuple) else [last.value]
    body = ast.Module([*steps, ast.Return(ast.Tuple(results, ast.Load()))], [])
    if rewrite:
        body = rewrite.visit(body)
    lines = "".join(f"    {ast.unparse(step)}\n" for step in body.body)
    scope = dict(names)
    exec(f"def {case.name}({', '.join(case.shapes)}):\n{lines}", scope)  # noqa: S102
    function: Function = scope[case.name]
    return function
