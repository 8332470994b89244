"""Runs random programs fused, unfused and through SPIR-V, and compares each run with NumPy.

    python test/reference/differential.py --programs 2000 --seed 1

All run in one process, so a kernel that is wrongly taken from the cache shows. A failure is shrunk,
and printed as a `kiln eval` command whose inputs are saved as files.
"""

import argparse
import dataclasses
import faulthandler
import itertools
import random
import re
import shlex
import string
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import binding
import numpy as np
import oracle
from generator import choose_lengths, stretched
from mutation import mutated
from program import VARIABLE, Program, Statement, UnsuitableError, formula_of
from rules import THEMES, generate

MODES = {
    "fused": {"fusion": True},
    "unfused": {"fusion": False},
    "spirv": {"fusion": True, "codegen": "spirv"},
    # For long runs: most kernels are unfused ones, and SPIR-V compiles in half the time.
    "unfused-spirv": {"fusion": False, "codegen": "spirv"},
}
SHRINKING_SECONDS = 30
# Which zero is the least of several depends on the order in which they are compared.
ORDERED_ZEROS = re.compile(r"\b(cumulative_)?(min|max)(_by_key)?\(")


def find_fault(programs: list[Program], mode: str) -> str | None:
    try:
        with binding.settings(**MODES[mode]):
            results = binding.evaluate(*formula_of(programs))
    except binding.KilnError as error:
        return str(error)
    wanted = [(program, name) for program in programs for name in program.results]
    for actual, (program, name) in zip(results, wanted, strict=True):
        expected, allowed = program.values[name], program.errors[name]
        if fault := oracle.difference(actual, expected, allowed, signed=program.signed[name]):
            return f"{name}: {fault}"
    return None if mode == "fused" else compare_with_fused(programs, results)


def compare_with_fused(programs: list[Program], results: list[np.ndarray]) -> str | None:
    """Neither fusion nor the language may change a result, unless it depends on a sum's order."""
    wanted = [(program, name) for program in programs for name in program.results]
    with binding.settings(**MODES["fused"]):
        fused = binding.evaluate(*formula_of(programs))
    for actual, expected, (program, name) in zip(results, fused, wanted, strict=True):
        behind = program.statements_behind(name)
        if any(each.depends_on_order for each in behind):
            continue
        signed = not any(ORDERED_ZEROS.search(each.expression) for each in behind)
        if fault := oracle.difference(actual, expected, signed=signed):
            return f"{name}, beside the fused run: {fault}"
    return None


# ---- Shrinking ----


def without(program: Program, statement: Statement, operand: str) -> Program:
    """The program, with an operand standing in for the statement's result."""
    statements = [
        dataclasses.replace(each, expression=operand, base=None) if each is statement else each
        for each in program.statements
    ]
    return program.rebuilt(program.results, statements=statements)


def simplifications(program: Program) -> Iterator:
    results = program.results
    for statement in program.statements:
        if [statement.name] != results:
            yield lambda name=statement.name: program.rebuilt([name])
    for name in results if len(results) > 2 else ():
        yield lambda name=name: program.rebuilt([other for other in results if other != name])
    for statement in reversed(program.statements):
        if statement.name not in results:
            yield lambda name=statement.name: program.rebuilt(results, stored=[name])
        for operand in statement.operands if len(statement.operands) < 5 else ():
            if statement.expression != operand or statement.base:
                yield lambda s=statement, operand=operand: without(program, s, operand)


def shrink(program: Program, mode: str, deadline: float) -> Program:
    for simplify in simplifications(program):
        if time.monotonic() > deadline:
            break
        try:
            simpler = simplify()
        except UnsuitableError:
            continue
        if find_fault([simpler], mode):
            return shrink(simpler, mode, deadline)
    return program


def merged(programs: list[Program]) -> Program:
    whole = Program()
    for program in programs:
        for field in dataclasses.fields(Program):
            part, total = getattr(program, field.name), getattr(whole, field.name)
            total.update(part) if isinstance(part, dict) else total.extend(part)
    return whole


def command(fusion: bool, codegen: str | None = None) -> str:
    setting = f"KILN_CODEGEN={codegen} " if codegen else ""
    return f"{setting}kiln eval{'' if fusion else ' --no-fusion'}"


def report(programs: list[Program], mode: str, fault: str, folder: Path) -> None:
    culprit = next((each for each in programs if find_fault([each], mode)), None)
    program = shrink(culprit or merged(programs), mode, time.monotonic() + SHRINKING_SECONDS)
    formula, inputs = formula_of([program])
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in inputs.items():
        np.save(folder / name, values)
    files = " ".join(f"{name}={folder / name}.npy" for name in inputs)
    print(f"  {find_fault([program], mode) or fault + ' (it does not repeat)'}")
    print("  " + ", ".join(f"{name}: {x.dtype}{x.shape}" for name, x in inputs.items()))
    print(f"  {command(**MODES[mode])} {shlex.quote(formula)} {files}", flush=True)


# ---- Running ----


def make_batch(options: argparse.Namespace, seed: int, variant: int, lengths: list[int]):
    """The programs of a batch start from one shape, so that their results can share kernels."""
    return [
        generate(26 * seed + place, variant, prefix, lengths, options.theme)
        for place, prefix in enumerate(string.ascii_lowercase[: options.batch])
    ]


def batches(options: argparse.Namespace) -> Iterator[tuple[int, int, list[Program]]]:
    for seed in range(options.seed, sys.maxsize):
        for variant in range(options.variants):
            lengths = choose_lengths(seed, variant)
            programs = make_batch(options, seed, variant, lengths)
            yield seed, variant, programs
            choose = random.Random(f"{seed} {variant}")
            for _ in range(options.twins):
                yield seed, variant, [mutated(program, choose) or program for program in programs]
            for longer in itertools.islice(stretched(lengths), options.stretches):
                yield seed, variant, make_batch(options, seed, variant, longer)


def outline(program: Program) -> str:
    """The text without its numbers, to count the programs that differ in more than those."""
    text = VARIABLE.sub("x", formula_of([program])[0])
    return text.translate(str.maketrans("", "", string.digits + "-"))


def run(options: argparse.Namespace) -> int:
    """Returns the number of failures."""
    start, counts, seen, outlines = time.monotonic(), Counter(), set(), set()
    for seed, variant, programs in batches(options):
        if options.verbose:
            print(f"seed {seed}, variant {variant}: {formula_of(programs)[0]}", flush=True)
        for mode in options.modes:
            if fault := find_fault(programs, mode):
                print(f"seed {seed}, variant {variant}, {mode}:", flush=True)
                report(programs, mode, fault, options.failures / f"{seed}-{variant}")
                counts["failures"] += 1
                break
        # A program that comes up again, with the same text and shapes, counts once.
        for program in programs:
            shapes = tuple((x.dtype, x.shape) for x in program.inputs.values())
            seen.add(hash((formula_of([program])[0], shapes)))
        counts["programs"] = len(seen)
        outlines.update(map(outline, programs))
        is_late = time.monotonic() - start > options.seconds
        if is_late or counts["programs"] >= options.programs or counts["failures"] >= options.most:
            break
    print(
        f"{counts['programs']} programs ({len(outlines)} that differ in more than numbers), seeds "
        f"{options.seed} to {seed}, {' and '.join(options.modes)}: {counts['failures']} failures; "
        f"{binding.statistics().compiles} compiles in {time.monotonic() - start:.0f} s on "
        f"{binding.device().name.decode()}"
    )
    return counts["failures"]


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--programs", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop early")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--variants", type=int, default=2, help="of a seed, with other numbers")
    parser.add_argument("--stretches", type=int, default=1, help="of a variant, with a longer axis")
    parser.add_argument("--twins", type=int, default=2, help="of a variant, each one edit away")
    parser.add_argument("--batch", type=int, default=2, help="programs evaluated together")
    parser.add_argument("--theme", choices=THEMES)
    parser.add_argument(
        "--modes", nargs="+", choices=MODES, help="default: fused, unfused and, if it runs, spirv"
    )
    parser.add_argument("--most", type=int, default=5, help="failures to stop at")
    parser.add_argument("--failures", type=Path, default=binding.BUILD / "failures")
    parser.add_argument("--verbose", action="store_true", help="print each formula before it runs")
    options = parser.parse_args(arguments)
    if not options.modes:
        options.modes = ["fused", "unfused"] + ["spirv"] * binding.device().takes_spirv
    return options


if __name__ == "__main__":
    faulthandler.enable()
    sys.exit(run(parse_options(sys.argv[1:])) > 0)
