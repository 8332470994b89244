"""What runs in a contender's process: first every compile, later the timings."""

import contextlib
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import cases
from .cases import Case, Function
from .contenders import Contender

# The method of bench/measure.c.
BATCHES = 7
BATCH_SECONDS = {"gpu": 0.02, "cpu": 0.1}
LONGEST_BATCH = 2000

SAMPLES = 4096

_contender = Contender()
_functions: dict[str, Function] = {}
_inputs: dict[str, list[Any]] = {}


def start(make: Callable[[str], Contender], kind: str, share: list[Case]) -> str:
    """Loads the library and compiles its share of the cases. Returns its version."""
    global _contender
    _contender = make(kind)
    for case in share:
        # A case that fails here fails again when it is measured, and is reported then.
        with contextlib.suppress(Exception):
            _contender.wait(_function(case)(*_upload(case)))
    return _contender.version


def _function(case: Case) -> Function:
    if case.name not in _functions:
        _functions[case.name] = _contender.compile(case)
    return _functions[case.name]


def _upload(case: Case) -> list[Any]:
    """Only the latest case's inputs stay on the device."""
    if case.name not in _inputs:
        _inputs.clear()
        _inputs[case.name] = [_contender.upload(array) for array in cases.inputs(case)]
    return _inputs[case.name]


def time_batch(
    contender: Contender, function: Function, inputs: Sequence[Any], count: int
) -> float:
    begin = time.perf_counter()
    for _ in range(count - 1):
        function(*inputs)
    contender.wait(function(*inputs))
    return (time.perf_counter() - begin) / count


def seconds(case: Case, kind: str) -> float:
    """The median time of an evaluation, over batches that each end with one wait."""
    function, inputs = _function(case), _upload(case)
    count = 1
    for _ in range(2):  # these batches warm up, and find how many evaluations fill one
        fitting = int(BATCH_SECONDS[kind] / time_batch(_contender, function, inputs, count))
        count = max(1, min(LONGEST_BATCH, fitting))
    return statistics.median(
        time_batch(_contender, function, inputs, count) for _ in range(BATCHES)
    )


def samples(case: Case) -> list[float]:
    """Values from all over each result, the first and last among them."""
    values: list[float] = []
    for result in _function(case)(*_upload(case)):
        flat = _contender.download(result).reshape(-1)
        values += flat[np.linspace(0, flat.size - 1, SAMPLES).astype(np.int64)].tolist()
    return values
