import itertools
import math
import operator

import arrayfire as af
import numpy as np
from client import ARG, DIFF_TYPE, NOT_SUPPORTED, SIZE, TYPE, Case, device, make, sample
from scipy import special


class Arithmetic(Case):
    def test_real_functions(self):
        x = sample(19) / 2
        same_name = "sin cos tan sinh cosh tanh exp expm1 log log1p log2 log10 sqrt cbrt"
        references = {name: getattr(np, name) for name in same_name.split()}
        references |= {f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")}
        references |= {
            "asinh": np.arcsinh,
            "atanh": np.arctanh,
            "erf": special.erf,
            "erfc": special.erfc,
            "tgamma": special.gamma,
            "lgamma": special.gammaln,
            "sigmoid": special.expit,
            "pow2": np.exp2,
            "rsqrt": lambda v: v**-0.5,
            "factorial": lambda v: special.gamma(v + 1),
        }
        a = device(x)
        for name, reference in references.items():
            self.expect(getattr(af, name)(a), reference(x), "f4", label=name)
        self.expect(af.acosh(a + 1), np.arccosh(x + 1))
        self.expect(af.hypot(a, 2), np.hypot(x, 2))
        self.expect(af.atan2(a, -1), np.arctan2(x, -1))
        self.expect(af.root(3, a), np.cbrt(x))
        self.expect(af.pow(a, 2.5), x**2.5)

    def test_rounding_signs_and_remainders(self):
        x = np.array([-2.5, -0.5, -0.0, 0.49999997, 0.5, 1.5, 2.5, 3, 5, 7.25, 8388609], "f4")
        a = device(x)
        self.expect(af.round(a), [-3, -1, 0, 0, 1, 2, 3, 3, 5, 7, 8388609], "f4", 0)
        self.expect(af.sign(a), np.signbit(x), "f4")
        for name in ("floor", "ceil", "trunc", "abs"):
            self.expect(getattr(af, name)(a), getattr(np, name)(x), tolerance=0)
        self.expect(af.rem(a, -2), [math.remainder(v, -2) for v in x], "f4", 0)
        self.expect(af.mod(a, -2), np.fmod(x, -2), tolerance=0)
        self.expect(af.clamp(a, -1, 2), np.clip(x, -1, 2))

    def test_special_values(self):
        x = np.array([0, np.nan, np.inf, -1], "f4")
        a = device(x)
        self.expect(af.isnan(a), np.isnan(x))
        self.expect(af.isinf(a), np.isinf(x))
        self.expect(af.iszero(a), x == 0)
        self.expect(af.minof(a, 1), np.fmin(x, 1))
        self.expect(af.maxof(a, 1), np.fmax(x, 1))
        self.expect(af.round(a), x)

    def test_integers_behave_as_in_c(self):
        x, y = np.array([7, -7, 7, -7, -1, 1], "i4"), np.array([2, 2, -2, -2, -3, -4], "i4")
        a, b = device(x), device(y)
        self.expect(a / b, [3, -3, -3, 3, 0, 0], "i4")
        self.expect(af.mod(a, b), [1, -1, 1, -1, -1, 1], "i4")
        self.expect(af.rem(a, b), [1, -1, 1, -1, -1, 1], "i4")
        self.expect(af.pow(a, b), [49, 49, 0, 0, -1, 1], "i4")
        self.expect(af.abs(a), np.abs(x), "f4")
        self.expect(af.pow2(b), [4, 4, 0, 0, 0, 0], "i4")
        self.expect(make("af_bitnot", a), ~x)
        for function in (operator.and_, operator.or_, operator.xor):
            self.expect(function(a, b), function(x, y))
        self.expect(a << 2, x << 2, "i8")  # the binding makes a Python integer s64
        self.expect(a >> 1, x >> 1, "i8")
        for name in ("lt", "le", "gt", "ge", "eq", "ne"):
            self.expect(getattr(operator, name)(a, b), getattr(operator, name)(x, y))
        self.expect(make("af_and", a - 7, b, False), (x != 7) & (y != 0))
        self.expect(make("af_or", a - 7, b - 2, False), (x != 7) | (y != 2))
        self.expect(make("af_not", a - 7), x == 7)
        self.expect((a > 0) & (b > 0), (x > 0) & (y > 0))

    def test_the_higher_rank_wins(self):
        ranks = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c16"]
        for low, high in [*itertools.pairwise(ranks), ("i8", "f4"), ("f4", "c8")]:
            total = make("af_add", device(np.ones(3, low)), device(np.full(3, 2, high)), False)
            self.expect(total, [3, 3, 3], high, label=f"{low} + {high}")
        self.expect(device(np.ones(3, "c8")) * device(np.ones(3, "f8")), [1, 1, 1], "c16")

    def test_complex_numbers(self):
        z, w = sample(9, dtype="c8"), sample(9, dtype="c8", seed=1)
        a, b = device(z), device(w)
        self.expect(a * b / (a - 3), z * w / (z - 3))
        self.expect(af.exp(a) + af.sqrt(b), np.exp(z) + np.sqrt(w))
        self.expect(af.abs(a), np.abs(z))
        self.expect(af.arg(a), np.angle(z))
        self.expect(af.conjg(a), z.conj())
        self.expect(af.cplx(af.imag(a), af.real(a)), z.imag + 1j * z.real)
        self.expect(af.cplx(af.real(a)), z.real, "c8")
        self.expect(a < b, np.abs(z) < np.abs(w))
        self.expect(af.minof(a, b), np.where(np.abs(z) < np.abs(w), z, w))
        self.expect(af.maxof(a, b), np.where(np.abs(z) > np.abs(w), z, w))

    def test_the_batch_flag(self):
        column, row = sample(4, 1), sample(1, 3)
        a, b = device(column), device(row)
        self.expect(a + b, column + row)
        self.expect(make("af_lt", a, b, True), column < row)
        self.refused(SIZE, "af_lt", a, b, False)
        self.refused(SIZE, "af_pow", a, b, False)
        self.refused(SIZE, "af_add", a, device(sample(3, 1)), True)

    def test_wrong_types(self):
        real, whole, z = (device(sample(3, dtype=dtype)) for dtype in ("f4", "i4", "c8"))
        self.refused(TYPE, "af_bitand", real, whole, False)
        self.refused(TYPE, "af_bitnot", real)
        self.refused(TYPE, "af_mod", z, z, False)
        self.refused(TYPE, "af_cast", z, np.dtype("f4"))
        self.refused(TYPE, "af_cast", real, 99)
        self.refused(ARG, "af_floor", z)
        self.refused(ARG, "af_cplx2", z, real, False)
        self.refused(NOT_SUPPORTED, "af_hypot", whole, whole, False)
        self.refused(DIFF_TYPE, "af_clamp", real, real, whole, False)
