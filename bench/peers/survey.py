"""Times the formulas of bench/survey.txt beside JAX and NumPy, to find shapes at which Kiln is slow.

All share one process and take turns in short batches, so that a machine's drift touches them alike.
A time is the lower quartile of its batches. Kiln's results are compared with NumPy's. On a GPU,
several such processes compile side by side, and are then timed one at a time.
"""

import argparse
import ctypes
import multiprocessing
import os
import re
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import report, worker
from .__main__ import run_kiln_bench
from .cases import Case, Function
from .contenders import Contender, Jax, NumPy
from .kiln import Kiln

TURNS = {"cpu": 21, "gpu": 5}
BATCH_SECONDS = {"cpu": 0.008, "gpu": 0.003}
GROWTH = {"K": 16, "S": 4}  # of the lengths that are marked so, on a GPU
KILN_SECONDS = 120
PEER_SECONDS = {"cpu": 120, "gpu": 15}  # JAX takes many minutes over a few formulas
MOST_PROCESSES = 14
# Of a large result, one value in so many is compared. A prime meets every channel and column.
COMPARED_STEP = {"cpu": 1, "gpu": 11}
LARGE_RESULT = 1 << 23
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


def read_entries(kind: str) -> Iterator[Entry]:
    def grown(length: re.Match[str]) -> str:
        return str(int(length[1]) * (GROWTH[length[2]] if kind == "gpu" else 1))

    topic = ""
    for line in (Path(__file__).parent.parent / "survey.txt").read_text().splitlines():
        if line.startswith("["):
            topic = line.strip("[]")
        elif line and not line.startswith("#"):
            yield Entry(topic, *re.sub(r"(\d+)([KS])", grown, line).split(" | ", 1))


def make_input(seed: int, dtype: str, lengths: str, limit: str = "256") -> NDArray[Any]:
    random, shape = np.random.default_rng(seed), tuple(map(int, lengths.split("x")))
    if np.dtype(dtype).kind in "biu":
        return random.integers(2 if dtype == "bool" else int(limit), size=shape).astype(dtype)
    imaginary = 1j * random.random(shape) if np.dtype(dtype).kind == "c" else 0
    return np.asarray(0.5 + random.random(shape) + imaginary, dtype)


def make_runners(entry: Entry, contenders: list[Contender]) -> list[Runner]:
    fields = [each.split(":") for each in entry.inputs.split()]
    arrays = {name: make_input(seed, *rest) for seed, (name, *rest) in enumerate(fields)}
    case = Case("survey", "formula", entry.formula, {n: a.shape for n, a in arrays.items()})
    # JAX keeps its default of 32 bits, positions included, unless an input has more.
    has_64_bits = bool(re.search("(int|float)64", entry.inputs))
    sys.modules["jax"].config.update("jax_enable_x64", has_64_bits)
    return [
        Runner(each, each.compile(case), [each.upload(array) for array in arrays.values()])
        for each in contenders
    ]


def agree(ours: NDArray[Any], theirs: NDArray[Any], kind: str) -> bool:
    """Rounding may move a rare value across a threshold, so one in a thousand may differ."""
    if ours.size != theirs.size:
        return False
    step = COMPARED_STEP[kind] if theirs.size >= LARGE_RESULT else 1
    ours, wanted = ours[::step], theirs[::step].astype(np.complex128)
    tolerance = TOLERANCES.get(theirs.dtype.name, report.TOLERANCE) * np.max(np.abs(wanted))
    return bool(np.mean(np.abs(ours - wanted) <= tolerance) >= 0.999)


def time_in_turns(runners: list[Runner], kind: str) -> list[float]:
    for runner in runners:
        runner.seconds(1)
    batches = [[runner.seconds(2)] for runner in runners]
    limit = FAR_SLOWER * min(each[0] for each in batches)
    for _ in range(TURNS[kind] - 1):
        for runner, times in zip(runners, batches, strict=True):
            if runner is runners[0] or min(times) < limit:
                times.append(runner.seconds(max(1, int(BATCH_SECONDS[kind] / min(times)))))
    return [sorted(times)[len(times) // 4] for times in batches]


def spare_page_faults() -> None:
    """Kiln reuses its buffers. This makes glibc reuse those of the peers, up to 32 MiB each."""
    trim_threshold, mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
    ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


# ---- In a process of contenders ----

_contenders: list[Contender] = []
_runners: list[Runner] = []


def prepare(entry: Entry, build: Path, kind: str) -> None:
    """Runs Kiln alone, so that its own crash or hang is never taken for a slow peer."""
    if not _contenders:
        spare_page_faults()
        _contenders.extend((Kiln(build, kind), Jax(kind), RowMajorNumPy(kind)))
        # On a GPU, JAX would otherwise multiply matrices with 11 bits of each float32.
        sys.modules["jax"].config.update("jax_default_matmul_precision", "highest")
    _runners[:] = make_runners(entry, _contenders)
    _runners[0].seconds(1)


def check_prepared(kind: str) -> bool:
    """Compiles the peers, and says whether Kiln's results are right."""
    results = _runners[0].results()

    def agrees_with(peer: Runner) -> bool:
        return all(agree(*pair, kind) for pair in zip(results, peer.results(), strict=True))

    if kind == "cpu":
        return agrees_with(_runners[-1])
    # NumPy is slow at these sizes, but JAX's sums can wrap, and its quotients are not rounded.
    numpy = _runners.pop()
    return agrees_with(_runners[-1]) or agrees_with(numpy)


def time_prepared(kind: str) -> list[float]:
    return time_in_turns(_runners, kind)


# ---- In the first process ----


def new_process() -> Pool:
    return multiprocessing.get_context("spawn").Pool(1)


def prepare_all(
    entries: list[Entry], processes: list[Pool], build: Path, kind: str
) -> Iterator[tuple[Entry, Pool]]:
    """Gives each process an entry. If a peer takes too long, that entry is left out."""
    preparing = [
        process.apply_async(prepare, (entry, build, kind))
        for entry, process in zip(entries, processes, strict=False)
    ]
    for entry, prepared in zip(entries, preparing, strict=True):
        prepared.wait(KILN_SECONDS)
        if not prepared.ready():
            sys.exit(f"{entry.formula}: Kiln did not finish")
        prepared.get()
    pending = [
        process.apply_async(check_prepared, (kind,)) for process in processes[: len(entries)]
    ]
    deadline = time.monotonic() + PEER_SECONDS[kind]
    for number, (entry, outcome) in enumerate(zip(entries, pending, strict=True)):
        outcome.wait(max(deadline - time.monotonic(), 0))
        if not outcome.ready():
            print(f"Left out, as a peer takes too long: {entry.inputs} | {entry.formula}")
            processes[number].terminate()
            processes[number] = new_process()
        elif outcome.get():
            yield entry, processes[number]
        else:
            sys.exit(f"{entry.formula}: Kiln's result differs from NumPy's")


def time_entries(
    entries: list[Entry], build: Path, kind: str
) -> Iterator[tuple[Entry, list[float]]]:
    count = min(os.cpu_count() or 1, MOST_PROCESSES) if kind == "gpu" else 1
    processes = [new_process() for _ in range(count)]
    for first in range(0, len(entries), count):
        ready = list(prepare_all(entries[first : first + count], processes, build, kind))
        for entry, process in ready:
            yield entry, process.apply(time_prepared, (kind,))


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

    build = options.build.resolve()
    device = run_kiln_bench(build, "device")
    kind = device["kind"]
    entries = [
        entry
        for entry in read_entries(kind)
        if re.search(options.only, f"{entry.topic} {entry.inputs} | {entry.formula}")
    ]
    names = "Kiln, JAX and NumPy" if kind == "cpu" else "Kiln and JAX"
    print(f"{device['device']}. Kiln's time / the faster peer's; µs of {names}.\n")
    ratios: dict[str, list[float]] = {}
    for entry, times in time_entries(entries, build, kind):
        ratio = times[0] / min(times[1:])
        ratios.setdefault(entry.topic, []).append(ratio)
        figures = "".join(f"{seconds * 1e6:8.0f}" for seconds in times)
        print(f"{ratio:5.2f}{figures}  {entry.inputs} | {entry.formula}", flush=True)
    print(f"\n{summary(ratios)}")


if __name__ == "__main__":
    main()
