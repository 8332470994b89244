"""Makes a program's near twins: the same graph, but for one number or one wire.

A cache whose key lacks that fact gives the twin its sibling's answer.
"""

import contextlib
import dataclasses
import random
import re

from program import VARIABLE, Program, UnsuitableError

WHOLE_NUMBER = re.compile(r"(?<![\w.])\d+(?![\w.])")
RANGE = re.compile(r"(?<![\w.-])(\d+):(\d+)")
# SciPy trusts the parts of a sparse matrix, and the generator has conditions of its own for these.
FIXED = re.compile(
    r"_to_dense|sparse_|\(-1,\)|convolve|correlate|prod|top_k|searchsorted|keys=|_by_key|bitcast"
    r"|bincount|histogram|nextafter"
)
ATTEMPTS = 20


def edits(program: Program, text: str, earlier: list[str], choose: random.Random):
    """Pairs of a place in the text and what could stand there."""
    step = choose.choice((-1, 1, 2))
    for number in WHOLE_NUMBER.finditer(text):
        yield number, str(abs(int(number[0]) + step))
    for ends in RANGE.finditer(text):
        yield ends, f"{int(ends[1]) + step}:{int(ends[2]) + step}"
    for name in VARIABLE.finditer(text):
        x = program.values[name[0]]
        alike = (y for y in earlier if program.values[y].shape == x.shape and y != name[0])
        others = [y for y in alike if program.values[y].dtype == x.dtype]
        if others:
            yield name, choose.choice(others)


def mutated(program: Program, choose: random.Random) -> Program | None:
    for _ in range(ATTEMPTS if program.statements else 0):
        statements = list(program.statements)
        place = choose.randrange(len(statements))
        statement = statements[place]
        part = "index" if statement.index and choose.random() < 0.5 else "expression"
        text = getattr(statement, part)
        earlier = [*program.inputs, *(each.name for each in statements[:place])]
        options = list(edits(program, text, earlier, choose))
        if not options or FIXED.search(text):
            continue
        old, new = choose.choice(options)
        changed = text[: old.start()] + new + text[old.end() :]
        statements[place] = dataclasses.replace(statement, **{part: changed})
        with contextlib.suppress(UnsuitableError):
            if changed != text:
                return program.rebuilt(program.results, statements=statements)
    return None
