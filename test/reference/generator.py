"""Makes the operands and statements of a random program, for the rules of rules.py.

Two streams of random numbers drive it. `choose` fixes the structure: operations, types and wiring.
`vary` fixes the numbers: lengths, offsets, scalars and data. Variants of one seed are therefore
programs that should share kernels, and that go wrong if a cache key lacks a fact.
"""

import contextlib
import math
import random
from collections.abc import Callable, Iterator

import numpy as np
from program import VARIABLE, Nature, Program, Statement, UnsuitableError, require

LENGTHS = (
    1,
    2,
    3,
    4,
    5,
    7,
    8,
    9,
    12,
    15,
    16,
    17,
    31,
    32,
    33,
    63,
    64,
    65,
    129,
    256,
    257,
    1025,
    4099,
)
TYPES = [
    "float32",
    "float32",
    "float32",
    "float32",
    "float32",
    "float64",
    "float64",
    "float16",
    "complex64",
    "complex128",
    "bool",
    "int8",
    "int16",
    "int32",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]
ATTEMPTS = 12


class Generator:
    def __init__(self, seed: int, variant: int, prefix: str, lengths: list[int]):
        self.seed, self.prefix, self.lengths = seed, prefix, lengths
        self.choose = random.Random(seed)
        self.vary = random.Random(f"{seed} {variant}")
        self.data = np.random.default_rng([seed, variant])
        self.program = Program()
        self.dtype = self.choose.choice(TYPES)
        self.has_specials = self.choose.random() < 0.2
        self.variables: list[str] = []
        self.serial = 0

    def __getitem__(self, name: str) -> np.ndarray:
        return self.program.values[name]

    def pick(self, words: str) -> str:
        return self.choose.choice(words.split())

    def chance(self, probability: float) -> bool:
        return self.choose.random() < probability

    def is_complex(self, *expressions: str) -> bool:
        names = VARIABLE.findall(" ".join(expressions))
        return any(self[name].dtype.kind == "c" for name in names)

    def new_name(self) -> str:
        self.serial += 1
        return f"{self.prefix}{self.serial}"

    # ---- Operands ----

    def store(self, values: np.ndarray) -> str:
        name = self.new_name()
        self.program.add_input(name, np.asarray(values))
        return name

    def input(self, shape: tuple[int, ...], dtype=None) -> str:
        require(math.prod(shape) <= 400_000)
        dtype = np.dtype(dtype or (self.dtype if self.chance(0.7) else self.choose.choice(TYPES)))
        real, imaginary = self.data.integers(-16, 17, (2, *shape))
        if dtype.kind in "fc":
            values = (real + 1j * imaginary if dtype.kind == "c" else real) / 4
        else:
            values = real > 0 if dtype.kind == "b" else abs(real) if dtype.kind == "u" else real
        values = np.array(values, dtype)
        if self.has_specials and dtype.kind in "iuf":
            limits = () if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
            for special in limits or (np.nan, np.inf, -np.inf, -0.0):
                values[self.data.random(shape) < 0.5 / max((4, *shape))] = special
        return self.store(values)

    def indices(self, shape: tuple[int, ...], length: int, signed: bool = True) -> str:
        require(length > 0)
        dtype = self.pick("int64 int32 uint32")
        low = -length if signed and dtype != "uint32" else 0
        name = self.store(self.data.integers(low, length, shape).astype(dtype))
        return self.choose.choice([name, name, f"flip({name})"])

    def recent(self) -> str:
        return self.variables[-min(1 + int(self.choose.expovariate(1.2)), len(self.variables))]

    def scalar(self) -> str:
        if self.chance(0.5):
            return str(self.vary.choice((1, 2, 3, 5)))
        return f"({self.vary.choice((0.5, 1.5, -0.25, 2.0, -3.0))})"

    def partner(self, shape: tuple[int, ...], exactly: bool = False) -> str:
        """An expression that broadcasts to the shape: mostly a variable that is used already."""
        other, reuses = self.choose.choice(self.variables), self.chance(0.8)
        found = self[other].shape
        if reuses and found == shape:
            return other
        broadcasts = all(a in (1, b) for a, b in zip(found[::-1], shape[::-1], strict=False))
        if reuses and not exactly and len(found) <= len(shape) and broadcasts:
            return other
        if reuses and len(found) == len(shape) > 0 and all(np.greater_equal(found, shape)):
            starts = [self.vary.randint(0, a - b) for a, b in zip(found, shape, strict=True)]
            ranges = (f"{a}:{a + b}" for a, b in zip(starts, shape, strict=True))
            return f"{other}[{', '.join(ranges)}]"
        if not exactly:
            shape = tuple(1 if self.chance(0.2) else length for length in shape)
            shape = shape[self.chance(0.2) :]
        return f"{self.input(shape[::-1])}.T" if self.chance(0.2) else self.input(shape)

    def mask(self, shape: tuple[int, ...]) -> str:
        return self.input(shape, "bool") if self.chance(0.5) else f"{self.input(shape)} != 1"

    def axis(self, x: str) -> int:
        require(self[x].ndim > 0)
        return self.choose.randrange(-self[x].ndim, self[x].ndim)

    def axes(self, x: str) -> tuple[int, ...] | int | None:
        rank = self[x].ndim
        if self.chance(0.15) or rank == 0:
            return None
        if self.chance(0.7):
            return self.axis(x)
        return tuple(self.choose.sample(range(rank), self.choose.randint(1, rank)))

    def range(self, length: int) -> str:
        step = self.choose.choice((1, 1, 1, 1, -1, 2, 3, -2))
        if self.chance(0.3):
            return f"::{step}"
        low = self.vary.randint(0, min(5, length // 3))
        high = length - self.vary.randint(0, min(5, length // 3))
        if self.vary.random() < 0.01:
            high = low
        return f"{low}:{high}:{step}" if step > 0 else f"{high - 1}:{low - length - 1}:{step}"

    def index(self, x: str) -> str:
        parts = []
        for length in self[x].shape:
            takes_one = self.chance(0.12) and length > 0
            parts += [
                str(self.vary.randrange(-length, length)) if takes_one else self.range(length)
            ]
            parts += ["None"] * self.chance(0.05)
        return ", ".join(parts) or "..."

    # ---- Statements ----

    def let(self, expression: str, nature: Nature = Nature.EXACT, base=None, index=None) -> str:
        name = self.new_name()
        self.program.add(Statement(name, expression, nature, base, index))
        return name

    def step(self, number: int, rules: "list[Rule]") -> None:
        """Each attempt has a stream of its own, so a variant that skips one keeps the rest."""
        for attempt in range(ATTEMPTS):
            self.choose = random.Random(f"{self.seed} {number} {attempt}")
            with contextlib.suppress(UnsuitableError):
                name = self.choose.choice(rules)(self, self.recent())
                self.variables.append(self.let(f"eval({name})") if self.chance(0.07) else name)
                return


Rule = Callable[[Generator, str], str]


def choose_lengths(seed: int, variant: int) -> list[int]:
    """The lengths of the first input's axes. Variants have as many, of other lengths."""
    rank = random.Random(f"rank {seed}").choice((1, 1, 2, 2, 2, 2, 3, 3, 4, 5))
    vary = random.Random(f"lengths {seed} {variant}")
    most = 150_000 if vary.random() < 0.05 else 10_000
    while math.prod(lengths := vary.choices(LENGTHS, k=rank)) > most:
        pass
    return lengths


def stretched(lengths: list[int]) -> Iterator[list[int]]:
    """With the longest axis longer by whole vectors, which mostly needs the same kernels."""
    axis = lengths.index(max(lengths))
    while math.prod(lengths) <= 30_000:
        lengths = [length + 16 * (place == axis) for place, length in enumerate(lengths)]
        yield lengths
