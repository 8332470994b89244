"""Times the formulas of bench/survey.txt beside JAX and NumPy, to find shapes at which Kiln is slow.

All share one process and take turns in short batches, so that a machine's drift touches them alike.
A time is the lower quartile of its batches. Kiln's results are compared with NumPy's.
"""

import argparse
import ctypes
import re
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import report, worker
from .__main__ import run_kiln_bench
from .cases import Case, Function
from .contenders import Contender, Jax, NumPy
from .kiln import Kiln

TURNS = 21
BATCH_SECONDS = 0.008
FAR_SLOWER = 3  # a peer that takes this many times the fastest's time has no further turns
SLOW = 1.25
# Sums of halves differ most, as NumPy rounds them at each step.
TOLERANCES = {"float16": 2e-2}


@dataclass
class Entry:
    topic: str
    inputs: str
    formula: str


@dataclass
class Runner:
    contender: Contender
    function: Function
    inputs: list[Any]

    def seconds(self, count: int) -> float:
        return worker.time_batch(self.contender, self.function, self.inputs, count)

    def results(self) -> list[NDArray[Any]]:
        return [self.contender.download(each).ravel() for each in self.function(*self.inputs)]


class RowMajorNumPy(NumPy):
    """NumPy would give a permuted operand's result in the same order, and so turn nothing over."""

    def compile(self, case: Case) -> Function:
        function = super().compile(case)
        return lambda *inputs: [np.ascontiguousarray(each) for each in function(*inputs)]


def read_entries() -> Iterator[Entry]:
    topic = ""
    for line in (Path(__file__).parent.parent / "survey.txt").read_text().splitlines():
        if line.startswith("["):
            topic = line.strip("[]")
        elif line and not line.startswith("#"):
            yield Entry(topic, *line.split(" | ", 1))


def make_input(seed: int, dtype: str, lengths: str, limit: str = "256") -> NDArray[Any]:
    random, shape = np.random.default_rng(seed), tuple(map(int, lengths.split("x")))
    if np.dtype(dtype).kind in "biu":
        return random.integers(2 if dtype == "bool" else int(limit), size=shape).astype(dtype)
    imaginary = 1j * random.random(shape) if np.dtype(dtype).kind == "c" else 0
    return np.asarray(0.5 + random.random(shape) + imaginary, dtype)


def make_runners(entry: Entry, kiln: Kiln, jax: Jax, numpy: NumPy) -> list[Runner]:
    fields = [each.split(":") for each in entry.inputs.split()]
    arrays = {name: make_input(seed, *rest) for seed, (name, *rest) in enumerate(fields)}
    case = Case("survey", "formula", entry.formula, {n: a.shape for n, a in arrays.items()})
    # JAX keeps its default of 32 bits, positions included, unless an input has more.
    jax.jax.config.update("jax_enable_x64", bool(re.search("(int|float)64", entry.inputs)))
    return [
        Runner(each, each.compile(case), [each.upload(array) for array in arrays.values()])
        for each in (kiln, jax, numpy)
    ]


def agree(ours: NDArray[Any], theirs: NDArray[Any]) -> bool:
    """Rounding may move a rare value across a threshold, so one in a thousand may differ."""
    wanted = theirs.astype(np.complex128)
    tolerance = TOLERANCES.get(theirs.dtype.name, report.TOLERANCE) * np.max(np.abs(wanted))
    return bool(np.mean(np.abs(ours - wanted) <= tolerance) >= 0.999)


def time_in_turns(runners: list[Runner]) -> list[float]:
    for runner in runners:
        runner.seconds(1)
    batches = [[runner.seconds(2)] for runner in runners]
    limit = FAR_SLOWER * min(each[0] for each in batches)
    for _ in range(TURNS - 1):
        for runner, times in zip(runners, batches, strict=True):
            if runner is runners[0] or min(times) < limit:
                times.append(runner.seconds(max(1, int(BATCH_SECONDS / min(times)))))
    return [sorted(times)[len(times) // 4] for times in batches]


def spare_page_faults() -> None:
    """Kiln reuses its buffers. This makes glibc reuse those of the peers, up to 32 MiB each."""
    trim_threshold, mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
    ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def summary(ratios: dict[str, list[float]]) -> str:
    header = ["Topic", "Formulas", "Geometric mean", f"Over {SLOW}", "Worst"]
    lines = [
        [
            topic,
            str(len(each)),
            f"{statistics.geometric_mean(each):.2f}",
            str(sum(ratio > SLOW for ratio in each)),
            f"{max(each):.2f}",
        ]
        for topic, each in ratios.items()
    ]
    return report.markdown_table(header, lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.peers.survey", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="kiln-bench's folder")
    parser.add_argument("--only", default="", help="a regular expression, for topics or formulas")
    options = parser.parse_args()

    spare_page_faults()
    device = run_kiln_bench(options.build.resolve(), "device")
    kind = device["kind"]
    contenders = Kiln(options.build.resolve(), kind), Jax(kind), RowMajorNumPy(kind)
    print(f"{device['device']}. Kiln's time / the faster peer's; µs of Kiln, JAX and NumPy.\n")
    ratios: dict[str, list[float]] = {}
    for entry in read_entries():
        if not re.search(options.only, f"{entry.topic} {entry.inputs} | {entry.formula}"):
            continue
        runners = make_runners(entry, *contenders)
        if not all(map(agree, runners[0].results(), runners[-1].results())):
            sys.exit(f"{entry.formula}: Kiln's result differs from NumPy's")
        times = time_in_turns(runners)
        ratio = times[0] / min(times[1:])
        ratios.setdefault(entry.topic, []).append(ratio)
        figures = "".join(f"{seconds * 1e6:8.0f}" for seconds in times)
        print(f"{ratio:5.2f}{figures}  {entry.inputs} | {entry.formula}", flush=True)
    print(f"\n{summary(ratios)}")


if __name__ == "__main__":
    main()
