"""Times Kiln beside the array libraries that are installed, all in one run and by one method.

Each library runs in its own process. They compile side by side, and are then timed one at a time.
Kiln's times on the benchmark's workloads are those of kiln-bench, which uses C calls; ordinary
workloads reach Kiln as formulas. Every library gets the same inputs, and results are compared.
"""

import argparse
import functools
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import cases, report, worker
from .cases import Case
from .contenders import DEFAULT_PEERS, PEERS
from .kiln import Kiln
from .report import Row, Run


@dataclass
class Process:
    contender: str
    share: list[Case]
    executor: Executor
    version: Future[str]


def run_kiln_bench(build: Path, *arguments: str) -> Run:
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        command = [str(build / "kiln-bench"), "--json", file.name, *arguments]
        # A wrong result is in the JSON, which is whole only if the program reached its end.
        subprocess.run(command, check=False, stdout=sys.stderr)
        try:
            run: Run = json.loads(Path(file.name).read_text())
        except json.JSONDecodeError:
            sys.exit("kiln-bench failed")
        return run


def start_processes(name: str, build: Path, kind: str, chosen: list[Case]) -> list[Process]:
    make = functools.partial(Kiln, build) if name == "Kiln" else PEERS[name]
    # torch.compile takes seconds a case, so its cases are shared out.
    count = max(1, (os.cpu_count() or 1) // 3) if name == "torch.compile" else 1
    processes = []
    for first in range(min(count, len(chosen), 6)):
        share = chosen[first :: min(count, 6)]
        executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        version = executor.submit(worker.start, make, kind, share)
        processes.append(Process(name, share, executor, version))
    return processes


def is_installed(process: Process) -> bool:
    """Waits for the process to finish compiling."""
    if isinstance(problem := process.version.exception(), ImportError):
        print(f"{process.contender} is left out: {problem}", file=sys.stderr)
        return False
    process.version.result()
    return True


def gather_samples(case: Case, executors: dict[str, Executor]) -> dict[str, NDArray[np.float64]]:
    """Leaves out the libraries that fail, so that one failure does not cost the whole run."""
    pending = {name: executor.submit(worker.samples, case) for name, executor in executors.items()}
    samples = {}
    for name, future in pending.items():
        if problem := future.exception():
            print(f"{case.name}: {name} failed: {problem}", file=sys.stderr)
        else:
            samples[name] = np.array(future.result())
    return samples


def measure(case: Case, kind: str, processes: list[Process], c_seconds: dict[str, float]) -> Row:
    """A row has no times unless Kiln and some peer both ran."""
    executors = {each.contender: each.executor for each in processes if case in each.share}
    samples = gather_samples(case, executors)
    row: Row = {"suite": case.suite, "name": case.name, "seconds": {}, "difference": {}}
    if "Kiln" not in samples or len(samples) < 2:
        return row
    for name, values in samples.items():
        if name == "Kiln" and case.name in c_seconds:
            row["seconds"][name] = c_seconds[case.name]
        else:
            row["seconds"][name] = executors[name].submit(worker.seconds, case, kind).result()
        if name != "Kiln":
            error = np.max(np.abs(values - samples["Kiln"]))
            row["difference"][name] = float(error / np.max(np.abs(values)))
    times = ", ".join(f"{name} {seconds * 1e6:.1f}" for name, seconds in row["seconds"].items())
    print(f"{case.name}, in µs: {times}", file=sys.stderr)
    return row


def compare(build: Path, peers: list[str] | None, only: list[str] | None) -> Run:
    device = run_kiln_bench(build, "device")
    kind = device["kind"]
    chosen = [case for case in cases.load(kind) if not only or case.name in only]
    if not chosen:
        sys.exit("no workload has such a name")

    names = ["Kiln", *(peers or DEFAULT_PEERS[kind])]
    started = [each for name in names for each in start_processes(name, build, kind, chosen)]
    processes = [each for each in started if is_installed(each)]
    versions = {each.contender: each.version.result() for each in processes}
    if len(versions) < 2:
        sys.exit(f"none of {', '.join(names[1:])} is installed")

    c_seconds, wrong = {}, []
    if listed := [case.name for case in chosen if case.suite == "workloads"]:
        benchmark = run_kiln_bench(build, "--fused-only", "--only", ",".join(listed))
        timed = [row for row in benchmark["tables"]["workloads"] if row["fused us"]]
        c_seconds = {row["name"]: row["fused us"] / 1e6 for row in timed}
        chosen = [case for case in chosen if case.name in c_seconds or case.name not in listed]
        wrong = [name for name in listed if name not in c_seconds]
    rows = [measure(case, kind, processes, c_seconds) for case in chosen]
    rows += [{"suite": "workloads", "name": n, "seconds": {}, "difference": {}} for n in wrong]
    return {"device": device["device"], "kind": kind, "versions": versions, "rows": rows}


def parse_arguments() -> argparse.Namespace:
    def words(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(prog="python3 -m bench.peers", description=__doc__)
    add = parser.add_argument
    add("runs", nargs="*", type=Path, help="time nothing: report on these JSON files")
    add("--build", type=Path, default=Path("build"), help="the folder of kiln-bench and libkiln")
    add("--peers", nargs="+", choices=PEERS, help="default: those that suit the device")
    add("--only", type=words, help="names of workloads, with commas between")
    add("--json", type=Path, help="where to write the figures")
    add("--chart", type=Path, help="where to draw them: a .svg or .png file")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    runs = [json.loads(path.read_text()) for path in options.runs]
    if not runs:
        runs = [compare(options.build.resolve(), options.peers, options.only)]
        if options.json:
            options.json.write_text(json.dumps(runs[0], indent=1) + "\n")
    print("\n".join(map(report.markdown, runs)))

    comparisons = [run for run in runs if "rows" in run]
    if options.chart and comparisons:
        try:
            report.draw_chart(comparisons, options.chart)
        except ImportError as problem:
            print(f"no chart: {problem}", file=sys.stderr)
    for row in (row for run in comparisons for row in run["rows"]):
        if not any(difference <= report.TOLERANCE for difference in row["difference"].values()):
            sys.exit(f"{row['name']}: Kiln failed, or its result agrees with no peer's")


if __name__ == "__main__":
    main()
