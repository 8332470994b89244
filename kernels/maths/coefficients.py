"""Derives the polynomials of coefficients.c. It needs mpmath, and takes under a minute.

    python3 kernels/maths/coefficients.py | clang-format > kernels/maths/coefficients.c

Each is the weighted minimax polynomial of the lowest degree that meets TOLERANCE, found by Remez's
exchange on a grid.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

Real = Any
mp.mp.dps = 60

GRID_POINTS = 400
TOLERANCE = 0.3  # of the largest relative error that one rounding makes


@dataclass(frozen=True)
class Format:
    digits: int
    largest_logarithm: float
    erf_saturates: float
    erfc_vanishes: float


FORMATS = (Format(24, 104, 4, 10.1), Format(53, 746, 6, 27.3))


@dataclass(frozen=True)
class Problem:
    """The weight turns an error of the polynomial into a relative error of the function."""

    low: Real
    high: Real
    function: Callable[[Real], Real]
    weight: Callable[[Real], Real]


def odd(function: Callable[[Real], Real], limit: Real) -> Problem:
    """f(x) = x + x^3 p(x^2), for x up to the limit."""
    return Problem(
        0,
        mp.mpf(limit) ** 2,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )


def problems(form: Format) -> dict[str, Problem]:
    octant = 1.02 * mp.pi / 4  # the reduction can overshoot a little
    atanh = odd(mp.atanh, 0.1716)

    def scaled_erfc(t: Real) -> Real:
        x = 3 * (1 + t) / (1 - t)
        return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)

    def stirling_series(w: Real) -> Real:
        x = 1 / mp.sqrt(w)
        return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)

    return {
        "exp": Problem(
            -0.347, 0.347, lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / abs(mp.expm1(r))
        ),
        "sinh": odd(mp.sinh, 1),
        "log": Problem(0, atanh.high, lambda z: 2 * atanh.function(z), lambda z: z / 2),
        "long_log": Problem(
            0,
            atanh.high,
            lambda z: (atanh.function(z) - mp.mpf(1) / 3) / z,
            lambda z: z * z * form.largest_logarithm,
        ),
        "sin": odd(mp.sin, octant),
        "cos": Problem(
            0, octant**2, lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z / mp.cos(mp.sqrt(z))
        ),
        "asin": odd(mp.asin, 0.5),
        "atan": odd(mp.atan, 1),
        "erf_near": Problem(0, 1, lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, lambda _: 1),
        "erf_far": Problem(
            0,
            form.erf_saturates - 1,
            lambda v: mp.erfc(1 + v) ** 0.25,
            lambda v: 4 * (mp.erfc(1 + v) + mp.ldexp(1, -form.digits)) ** 0.75,
        ),
        "erfc": Problem(
            -1,
            (form.erfc_vanishes - 3) / (form.erfc_vanishes + 3),
            lambda t: scaled_erfc(t) - 1,
            lambda t: 1 / scaled_erfc(t),
        ),
        "gamma": Problem(-0.5, 0.5, lambda f: (mp.rgamma(1 + f) - 1) / f, lambda _: 2),
        "stirling": Problem(0, 1 / 64, stirling_series, lambda _: 1),
    }


@dataclass(frozen=True)
class Sample:
    x: Real
    value: Real
    weight: Real

    def error(self, coefficients: list[Real]) -> Real:
        return self.weight * (mp.polyval(coefficients[::-1], self.x) - self.value)


def samples_of(problem: Problem) -> list[Sample]:
    """Chebyshev points, which crowd at the ends as the error's extremes do."""
    angles = (mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
    points = (problem.low + (problem.high - problem.low) * (1 - mp.cos(a)) / 2 for a in angles)
    return [Sample(x, problem.function(x), problem.weight(x)) for x in points]


def level(reference: list[Sample]) -> list[Real]:
    """The polynomial whose error at these samples has one size and alternating signs."""
    powers = range(len(reference) - 1)
    rows = [[s.x**p for p in powers] + [(-1) ** i / s.weight] for i, s in enumerate(reference)]
    solution = mp.lu_solve(mp.matrix(rows), mp.matrix([s.value for s in reference]))
    return [solution[p] for p in powers]


def extremes(samples: list[Sample], coefficients: list[Real], wanted: int) -> list[Sample]:
    errors = [(sample.error(coefficients), sample) for sample in samples]
    runs = groupby(errors, key=lambda pair: pair[0] > 0)
    peaks = [max(run, key=lambda pair: abs(pair[0])) for _, run in runs]
    while len(peaks) > wanted:
        peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
    return [sample for _, sample in peaks]


def minimax(samples: list[Sample], terms: int) -> list[Real]:
    reference = [samples[(2 * i + 1) * GRID_POINTS // (2 * terms + 2)] for i in range(terms + 1)]
    for _ in range(20):
        coefficients = level(reference)
        previous, reference = reference, extremes(samples, coefficients, terms + 1)
        if reference == previous:
            break
    return coefficients


def derive(problem: Problem, digits: int) -> list[Real]:
    samples = samples_of(problem)
    limit = mp.ldexp(TOLERANCE, -digits)
    fits = (minimax(samples, terms) for terms in count(2))
    best = next(fit for fit in fits if all(abs(s.error(fit)) < limit for s in samples))
    with mp.workprec(digits):
        return [+coefficient for coefficient in best]


def initializer(problem: Problem, digits: int) -> str:
    coefficients = derive(problem, digits)
    texts = (f"{float(c):.9g}" if digits == 24 else repr(float(c)) for c in coefficients)
    return f"{{{len(coefficients)}, {{{', '.join(texts)}}}}},"


def main() -> None:
    print("/* Written by coefficients.py: float32, then float64. */")
    print('#include "kernels/maths/coefficients.h"')
    for name in problems(FORMATS[0]):
        print(f"\nconst struct polynomial {name}_polynomials[2] = {{")
        for form in FORMATS:
            print(initializer(problems(form)[name], form.digits))
        print("};")


if __name__ == "__main__":
    main()
