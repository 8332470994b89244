"""The operands that rows name, and the forms that each can be given in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass
class Maker:
    """Values are small multiples of a quarter, so that sums of them are exact in any order."""

    random: np.random.Generator
    dtype: np.dtype
    m: int
    n: int
    k: int

    def values(self, *shape: int, low: float = -4, high: float = 4) -> np.ndarray:
        kind = self.dtype.kind
        if kind == "b":
            return self.random.random(shape) < (1 if low > 0 else 0.6)
        if kind in "iu":
            least = np.ceil(max(low, 0) if kind == "u" else low)
            return self.random.integers(least, high + 1, shape).astype(self.dtype)
        real, imaginary = self.random.integers(4 * low, 4 * high + 1, (2, *shape)) / 4
        return np.asarray(real + 1j * imaginary if kind == "c" else real).astype(self.dtype)

    def with_specials(self, values: np.ndarray) -> np.ndarray:
        if self.dtype.kind in "iu":
            specials = [np.iinfo(self.dtype).min, np.iinfo(self.dtype).max]
        else:
            specials = [np.nan, np.inf, -np.inf] if self.dtype.kind == "f" else []
        for special in specials:
            values[self.random.random(values.shape) < 0.7 / max(values.shape)] = special
        return values

    def factors(self) -> np.ndarray:
        """Mostly ones, so that a long product neither overflows nor vanishes."""
        ones = np.ones((self.m, self.n), self.dtype)
        ones.flat[self.random.integers(0, ones.size, 6)] = self.values(6, low=1, high=2)
        return ones

    def indices(self, low: int, high: int, *shape: int) -> np.ndarray:
        dtype = self.random.choice(["int64", "int32", "int16"])
        return self.random.integers(low, high, shape).astype(dtype)

    def starts(self) -> np.ndarray:
        return np.concat(([0], np.sort(self.random.integers(0, self.k + 1, self.m - 1)), [self.k]))


OPERANDS: dict[str, Callable[[Maker], np.ndarray]] = {
    **dict.fromkeys("abc", lambda x: x.values(x.m, x.n)),
    **dict.fromkeys("vw", lambda x: x.values(x.n)),
    "u": lambda x: x.values(x.m),
    "p": lambda x: x.values(x.n, x.k),
    "s": lambda x: x.values(x.n, x.n),
    "t": lambda x: x.values(3, x.m, x.n),
    "odd": lambda x: x.with_specials(x.values(x.m, x.n)),
    "positive": lambda x: x.values(x.m, x.n, low=1),
    "unit": lambda x: x.values(x.m, x.n, low=-0.75, high=0.75),
    "count": lambda x: x.values(x.m, x.n, low=0, high=9),
    "place": lambda x: x.values(x.k, low=-1, high=5) / 4,
    "factor": Maker.factors,
    "mask": lambda x: x.random.random((x.m, x.n)) < 0.4,
    "word": lambda x: x.random.integers(0, 2**32, (x.m, x.n), np.uint32),
    "ordered": lambda x: np.sort(x.values(x.n)),
    "keys": lambda x: np.cumsum(x.random.random(x.n) < 0.2).astype(np.int32) % 3,
    "repeats": lambda x: x.indices(0, 4, x.n),
    "i": lambda x: x.indices(-x.n, x.n, x.k),
    "j": lambda x: x.indices(-x.n, x.n, x.m, x.k),
    # The parts of a sparse matrix with k entries.
    "entries": lambda x: x.values(x.k),
    "rows": lambda x: x.indices(0, x.m, x.k),
    "natural": lambda x: x.indices(0, x.n, x.k),
    "starts": Maker.starts,
}

# Operands that would lose their meaning if they were broadcast.
NEVER_BROADCAST = {"starts", "factor"}

# A form turns the wanted values into an array to store, and an expression of "{}" that shows them.
Form = Callable[[np.ndarray], tuple[np.ndarray, str]]


def _embedded(values: np.ndarray, starts: list[int], steps: list[int]) -> tuple[np.ndarray, str]:
    """Among other values, so that a wrong address gives a wrong answer."""
    stops = [
        a + length * step for a, length, step in zip(starts, values.shape, steps, strict=False)
    ]
    parent = np.full([stop + 2 for stop in stops], 101).astype(values.dtype)
    if values.dtype == bool:
        parent.flat[::2] = False
    index = tuple(map(slice, starts, stops, steps))
    parent[index] = values
    return parent, "{}[" + ", ".join(f"{x.start}:{x.stop}:{x.step}" for x in index) + "]"


def _lazy(values: np.ndarray) -> tuple[np.ndarray, str]:
    return (~values, "~{}") if values.dtype.kind in "biu" else (-values, "-{}")


def _permuted(values: np.ndarray) -> tuple[np.ndarray, str]:
    if values.ndim == 1:
        return np.stack((values[::-1], values), axis=1), "{}.T[1]"
    return values.T.copy(), "{}.T"


def _broadcast(values: np.ndarray) -> tuple[np.ndarray, str]:
    """The only form that changes the values: it repeats those of one slice."""
    first = values[:1] if values.size % 2 else values[..., :1]
    return first.copy(), f"broadcast_to({{}}, {values.shape})"


FORMS: dict[str, Form] = {
    "stored": lambda values: (values, "{}"),
    "lazy": _lazy,
    "offset": lambda values: _embedded(values, [3, 1, 5], [1, 1, 1]),
    "strided": lambda values: _embedded(values, [0, 1, 0], [2, 3, 2]),
    "reversed": lambda values: (np.flip(values).copy(), "flip({})"),
    "permuted": _permuted,
    "broadcast": _broadcast,
}
