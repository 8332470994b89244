"""A straight-line program, with NumPy's value for each variable and how far Kiln's may lie from it.

Floats make a random program chaotic: floor(exp(x)) may rightly differ by 1. So a statement joins
only if its result is well conditioned. Each variable carries a bound on its error, found by
perturbing the statement's operands by their own bounds, and most bounds are 0.
"""

import enum
import re
from dataclasses import dataclass, field

import numpy as np
import oracle

VARIABLE = re.compile(r"\b[a-z]\d+\b")
MOST_ELEMENTS = 400_000
# An error bound above this share of a typical value would let wrong answers through.
LOOSEST = 0.02


class Nature(enum.Enum):
    EXACT = "moves values, or rounds correctly"
    SMOOTH = "is right to a few units in the last place"
    SUMMING = "adds terms in an order of its own choice"
    BLENDING = "weighs neighbouring elements of its first operand"
    JUMPING = "is exact, and magnifies any error in its operands"


@dataclass(frozen=True)
class Statement:
    """`name = expression`, or with an index, `name = base; name[index] = expression`."""

    name: str
    expression: str
    nature: Nature = Nature.EXACT
    base: str | None = None
    index: str | None = None

    @property
    def text(self) -> str:
        if self.base is None:
            return f"{self.name} = {self.expression}"
        return f"{self.name} = {self.base}; {self.name}[{self.index}] = {self.expression}"

    @property
    def operands(self) -> list[str]:
        return [name for name in dict.fromkeys(VARIABLE.findall(self.text)) if name != self.name]

    @property
    def depends_on_order(self) -> bool:
        return self.nature is Nature.SUMMING or self.expression.startswith("bilateral")

    def run(self, operands: dict[str, np.ndarray]) -> np.ndarray:
        (result,) = oracle.evaluate(f"{self.text}; {self.name}", operands)
        return result


class UnsuitableError(Exception):
    """NumPy refuses the statement, or leaves its result too open to compare."""


def require(condition: object) -> None:
    if not condition:
        raise UnsuitableError


def is_float(x: np.ndarray) -> bool:
    return x.dtype.kind in "fc"


def finite_sizes(x: np.ndarray) -> np.ndarray:
    return np.abs(oracle.widen(x[np.isfinite(x)]))


def is_dyadic(x: np.ndarray) -> bool:
    scaled = 16 * oracle.widen(x[np.isfinite(x)]) if is_float(x) else 0
    return bool(np.all(scaled == np.round(scaled)))


def with_other_signs(x: np.ndarray, of_zeros: bool) -> np.ndarray:
    """Flips NaNs, whose signs the standard leaves open after most operations, and maybe zeros."""
    if x.dtype.kind == "c":
        return oracle.complex_(*(with_other_signs(part, of_zeros) for part in (x.real, x.imag)))
    return np.where((x == 0) & of_zeros | np.isnan(x), -x, x)


@dataclass
class Program:
    inputs: dict[str, np.ndarray] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    values: dict[str, np.ndarray] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    # Whether the signs of a variable's zeros must be NumPy's.
    signed: dict[str, bool] = field(default_factory=dict)

    def add_input(self, name: str, value: np.ndarray) -> None:
        self.inputs[name] = self.values[name] = value
        self.errors[name], self.signed[name] = 0.0, True

    def add(self, statement: Statement) -> None:
        operands = {name: self.values[name] for name in statement.operands}
        try:
            value = statement.run(operands)
        except (ArithmeticError, LookupError, TypeError, ValueError) as refusal:
            raise UnsuitableError from refusal
        require(value.ndim <= 8 and value.size <= MOST_ELEMENTS and value.dtype.kind in "biufc")
        with np.errstate(all="ignore"):
            self._check_signs(statement, operands, value)
            value, error = self._bound(statement, operands, value)
        self.statements.append(statement)
        self.values[statement.name], self.errors[statement.name] = value, error
        self.signed[statement.name] = not is_float(value) or self._fixes_zeros(statement)

    def _fixes_zeros(self, statement: Statement) -> bool:
        if statement.nature in (Nature.SUMMING, Nature.BLENDING):
            return False
        if statement.nature is Nature.SMOOTH and self.values[statement.name].dtype.kind == "c":
            return False
        are_fixed = all(self.signed[name] and not self.errors[name] for name in statement.operands)
        return are_fixed and not oracle.OPEN_ZEROS.search(statement.expression)

    def _check_signs(self, statement: Statement, operands: dict, value: np.ndarray) -> None:
        for name, x in operands.items():
            if is_float(x) and (name not in self.inputs or x.dtype.kind == "c"):
                of_zeros = x.dtype.kind == "c" or not self.signed[name] or self.errors[name] > 0
                flipped = statement.run(operands | {name: with_other_signs(x, of_zeros)})
                require(not oracle.difference(flipped, value))

    def _bound(self, statement: Statement, operands: dict, value: np.ndarray):
        nature = statement.nature
        are_exact = not any(self.errors[name] for name in operands)
        if value.dtype.kind == "c":
            require(np.isfinite(value).all())
        casts = statement.base or statement.expression.startswith("astype")
        if value.dtype.kind in "iu" and casts:
            # NumPy leaves open what happens to a float that does not fit.
            least = -1 if value.dtype.kind == "u" else -128
            sources = [operands[name] for name in VARIABLE.findall(statement.expression)]
            reals = [x.real for x in sources if is_float(x)]
            require(len(sources) == 1 or not reals)
            require(all(np.all((x > least) & (x < 128)) for x in reals))
        if not is_float(value) or nature is Nature.JUMPING:
            require(are_exact)
            return value, 0.0
        limits = np.finfo(value.dtype)
        sizes = finite_sizes(value)
        # A device may flush subnormal numbers to zero.
        require(limits.bits == 16 or not np.any((sizes > 0) & (sizes < 1e-30)))
        if are_exact and nature is Nature.EXACT:
            return value, 0.0

        wide = {name: oracle.widen(x) for name, x in operands.items()}
        precise = statement.run(wide)
        require(np.array_equal(np.isfinite(precise), np.isfinite(value)))
        scale = finite_sizes(precise).max(initial=0)
        if nature is Nature.SUMMING:
            scale = max(scale, self._scale_of_terms(statement, wide))
            is_small = scale * 256 < 2**limits.nmant
            only_adds = not re.match(r"mean|var|std|\w*prod", statement.expression)
            terms = (precise, *wide.values())
            if are_exact and is_small and only_adds and all(map(is_dyadic, terms)):
                return precise.astype(value.dtype), 0.0
        if nature is Nature.BLENDING:
            source = wide[statement.operands[0]]
            require(np.isfinite(source).all())
            # A point's coordinates are rounded to float64, and their error grows with the array.
            misplacement = max(source.shape) * np.finfo(float).eps / float(limits.eps)
            scale = max(scale, finite_sizes(source * 1.0).max(initial=0)) * (2 + misplacement)
        require(scale < float(limits.max) / 16)

        ulps = 2 if nature is Nature.EXACT or limits.bits == 16 else 16
        error = ulps * float(limits.eps) * scale + float(limits.smallest_normal)
        if nature is Nature.SMOOTH:
            # Near a zero of a function such as gammaln, errors are absolute.
            error += float(limits.eps)
        if not are_exact:
            error += 2 * self._sensitivity(statement, wide, precise)
        require(error <= LOOSEST * max(np.median(sizes) if sizes.size else 0, 0.25))
        return precise.astype(value.dtype), error

    @staticmethod
    def _scale_of_terms(statement: Statement, wide: dict) -> float:
        sizes = {
            name: np.where(np.isfinite(x), abs(x), 0) if is_float(x) else x
            for name, x in wide.items()
        }
        scale = max(finite_sizes(x).max(initial=0) for x in sizes.values())
        return float(max(scale, finite_sizes(statement.run(sizes)).max(initial=0)))

    def _sensitivity(self, statement: Statement, wide: dict, precise: np.ndarray) -> float:
        """The most that the result moves when each operand in turn moves by its own bound."""
        random, total = np.random.default_rng(0), 0.0
        finite = np.isfinite(precise)
        for name, x in wide.items():
            if not self.errors[name]:
                continue
            directions = [1, -1, random.choice([-1, 1], x.shape)]
            moves = [0.0]
            for direction in directions + [1j, -1j] * (x.dtype.kind == "c"):
                moved = statement.run(wide | {name: x + direction * self.errors[name]})
                require(np.array_equal(moved[~finite], precise[~finite], equal_nan=True))
                require(np.isfinite(moved[finite]).all())
                moves.append(abs(moved[finite] - precise[finite]).max(initial=0))
            total += max(moves)
        return total

    def needed_by(self, names: list[str]) -> set[str]:
        needed = set(names)
        for statement in reversed(self.statements):
            if statement.name in needed:
                needed.update(statement.operands)
        return needed

    def statements_behind(self, name: str) -> list[Statement]:
        needed = self.needed_by([name])
        return [each for each in self.statements if each.name in needed]

    def rebuilt(self, results: list[str], stored=(), statements=None) -> "Program":
        """Only what the results need, with the variables in `stored` as inputs."""
        kept = [each for each in statements or self.statements if each.name not in stored]
        needed = Program(statements=kept).needed_by(results)
        program = Program(results=results)
        for name in (*self.inputs, *stored):
            if name in needed:
                program.add_input(name, np.array(self.values[name]))
        for statement in kept:
            if statement.name in needed:
                program.add(statement)
        return program


def formula_of(programs: list[Program]) -> tuple[str, dict[str, np.ndarray]]:
    """One formula that holds all the programs, whose names differ, and its inputs."""
    statements = [statement.text for program in programs for statement in program.statements]
    results = ", ".join(name for program in programs for name in program.results)
    inputs = {name: x for program in programs for name, x in program.inputs.items()}
    return "; ".join([*statements, results]), inputs
