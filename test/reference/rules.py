"""What random programs are made of. A rule adds statements that use `x`, and names their result."""

import math
import random

import numpy as np
from generator import TYPES, Generator, Rule
from program import Nature, Program, Statement, require
from routine_rules import ROUTINES, SAMPLING, reducing, scanning

EXACT, SMOOTH, SUMMING, BLENDING, JUMPING = Nature

# ---- Elementwise rules ----


def arithmetic(g: Generator, x: str) -> str:
    y = g.scalar() if g.chance(0.3) else g.partner(g[x].shape)
    x, y = (x, y) if g.chance(0.6) else (y, x)
    sign = g.pick("+ - * + - *")
    return g.let(f"{x} {sign} {y}", SMOOTH if sign == "*" and g.is_complex(x, y) else EXACT)


def exact_function(g: Generator, x: str) -> str:
    y = g.partner(g[x].shape)
    forms = [f"{g.pick('real imag conj negative positive copy asarray')}({x})"]
    forms += [f"{g.pick('add subtract')}({x}, {y})"]
    if not g.is_complex(x, y):
        forms += [f"{g.pick('abs square fabs')}({x})", f"clip({x}, {y}, 3)"]
        forms += [f"{g.pick('minimum maximum fmin fmax multiply')}({x}, {y})"] * 3
    if g[x].dtype in ("float32", "float64") and not g.is_complex(y):
        forms += [f"complex({x}, {y})"]
    return g.let(g.choose.choice(forms))


def smooth_function(g: Generator, x: str) -> str:
    y = g.partner(g[x].shape)
    forms = [f"{x}/{y}", f"{x}/3", f"abs({x})", f"{x}**{g.pick('2 3 0.5')}"]
    anything = "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh atan asinh"
    forms += [f"{g.pick(anything)}({x})"] * 6 + [f"{g.pick('asin acos acosh atanh')}({x})"]
    if not g.is_complex(x, y):
        forms += [f"{g.pick('hypot atan2 logaddexp pow divide')}({x}, {y})", f"cbrt({x})"]
    if g[x].dtype.kind in "fc":
        forms += [f"{g.pick('reciprocal angle')}({x})"]
    if g[x].dtype in ("float32", "float64"):
        forms += [f"{g.pick('erf erfc expit gammaln gamma rsqrt')}({x})"]
    return g.let(g.choose.choice(forms), SMOOTH)


def jumping_function(g: Generator, x: str) -> str:
    y = g.scalar() if g.chance(0.3) else g.partner(g[x].shape)
    require(not g.is_complex(x, y))
    unary = "floor ceil trunc round rint sign isnan isinf isfinite signbit logical_not"
    bits = "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift"
    forms = [
        f"{g.pick(unary + ' bitwise_invert bitwise_count')}({x})",
        f"{g.pick('equal not_equal less less_equal greater greater_equal')}({x}, {y})",
        f"{g.pick('logical_and logical_or logical_xor copysign isclose allclose')}({x}, {y})",
        f"{g.pick('floor_divide remainder fmod nextafter ' + bits)}({x}, {y})",
        f"{x} {g.pick('// % & | ^ << >>')} {y}",
    ]
    return g.let(g.choose.choice(forms), JUMPING)


def selection(g: Generator, x: str) -> str:
    shape = g[x].shape
    condition = g.let(f"{x} > {g.partner(shape)}" if g.chance(0.5) else g.mask(shape), JUMPING)
    return g.let(f"where({condition}, {x}, {g.scalar() if g.chance(0.3) else g.partner(shape)})")


def cast(g: Generator, x: str) -> str:
    if g.chance(0.85):
        return g.let(f"astype({x}, {g.choose.choice(TYPES)})")
    require(g[x].dtype.kind in "iuf" and g[x].ndim > 0)
    return g.let(f"bitcast({x}, {g.pick('int uint')}{8 * g[x].itemsize})", JUMPING)


def creation(g: Generator, x: str) -> str:
    shape, dtype = g[x].shape, g.pick("int32 int64 float32")
    forms = [f"iota({shape}, dtype={dtype})", f"full({shape}, {g.scalar()})"]
    forms += [f"{g.pick('zeros ones')}({shape}, dtype={dtype})"]
    forms += [g.choose.choice((f"{g.pick('zeros_like ones_like')}({x})", f"full_like({x}, 3)"))]
    if shape:
        forms += [f"linspace(0, {shape[-1] / 4}, {shape[-1]}, endpoint=False, dtype=float32)"]
        forms += [f"arange({shape[-1]}, dtype={dtype})", f"iota({shape}, axis={g.axis(x)})"]
    if len(shape) > 1:
        forms += [f"eye({shape[-2]}, {shape[-1]}, {g.vary.randint(-2, 2)}, dtype={dtype})"]
        forms += [f"meshgrid(arange({shape[-1]}), arange({shape[-2]}))[{g.pick('0 1')}]"]
        forms += [f"identity({shape[-1]}, dtype={dtype})"] * (shape[-1] == shape[-2])
    return g.let(f"{x} + {g.choose.choice(forms)}")


def drawing(g: Generator, x: str) -> str:
    """Streams start at any place in a block, and cross the ends of 32 and 64 bits."""
    seed = g.vary.choice((0, 7, 2**32 + 1, 2**64 - 1))
    offset = g.vary.choice((0, 0, 1, 2, 3, 8, 2**32 - 5, 2**34 - 6, 2**64 - 7))
    stream = f"{g[x].shape}, seed={seed}, offset={offset}"
    floats = f"{stream}, dtype={g.pick('float32 float32 float16 float64 complex64 complex128')}"
    dtype = g.pick("int8 uint8 int16 int32 uint32 int64 uint64")
    low, high = max(np.iinfo(dtype).min, -9), g.vary.choice((2, 17, np.iinfo(dtype).max // 2))
    counter = f"astype(iota({g[x].shape}), uint32), {g.input(g[x].shape, 'uint32')}"
    key = g.input((), "uint32")
    forms = [
        (f"random_uniform({floats})", EXACT),
        (f"random_normal({floats})", SMOOTH),
        (f"random_integers({low}, {high}, {stream}, dtype={dtype})", EXACT),
        (f"philox(({counter}, {key}, ~{key}), ({key}, ~{key}))[{g.pick('0 1 2 3')}]", EXACT),
    ]
    drawn = g.let(*g.choose.choice(forms))
    return drawn if g.chance(0.2) else g.let(f"{x} + {drawn}")


# ---- Views ----


def slicing(g: Generator, x: str) -> str:
    return g.let(f"{x}[{g.index(x)}]")


def reordering(g: Generator, x: str) -> str:
    order = tuple(g.choose.sample(range(g[x].ndim), g[x].ndim))
    forms = [f"permute_dims({x}, {order})", f"{x}.T", f"flip({x}, axis={g.axes(x)})"]
    forms += [f"roll({x}, {g.vary.randint(-9, 9)}, axis={g.axes(x)})"] * 2
    if g[x].ndim > 1:
        k = g.vary.randint(-2, 2)
        forms += [f"{g.pick('tril triu')}({x}, k={k})", f"diagonal({x}, offset={k})"]
        one, other = g.axis(x), g.axis(x)
        forms += [f"{g.pick('moveaxis swapaxes')}({x}, {one}, {other})"]
        forms += [f"{g.pick('matrix_transpose flipud fliplr')}({x})"]
    return g.let(g.choose.choice(forms))


def reshaping(g: Generator, x: str) -> str:
    shape, axis = list(g[x].shape), g.axis(x) % g[x].ndim
    divisor = next((d for d in (4, 3, 5, 2) if shape[axis] % d == 0), 1)
    shapes = [
        shape[::-1],
        [-1],
        [*shape[:axis], math.prod(shape[axis : axis + 2]), *shape[axis + 2 :]],
        [*shape[:axis], shape[axis] // divisor, divisor, *shape[axis + 1 :]],
    ]
    forms = [f"reshape({x}, {tuple(each)})" for each in shapes]
    rarer = [f"expand_dims({x}, axis={axis})", f"squeeze({x})"]
    rarer += [f"unstack({x}, axis={axis})[-1]"] * (shape[axis] < 100)
    return g.let(g.choose.choice([*forms, g.choose.choice(rarer)]))


def growing(g: Generator, x: str) -> str:
    shape, axis = g[x].shape, g.axis(x)
    widths = tuple((g.vary.randint(0, 3), g.vary.randint(0, 3)) for _ in shape)
    forms = [
        f"pad({x}, {widths}, constant_values={g.vary.randint(0, 1)})",
        f"pad({x}, {widths}, mode='{g.pick('edge wrap reflect symmetric')}')",
        f"tile({x}, {tuple(g.choose.randint(1, 2) for _ in shape)})",
        f"broadcast_to({x}, {(g.vary.randint(2, 5), *shape)})",
        f"repeat({x}, {g.vary.randint(2, 3)}, axis={axis})",
        f"sliding_window_view({x}, {g.vary.randint(2, 3)}, axis={axis})",
        f"diff({x}, axis={axis})",
    ]
    if g.chance(0.15):
        require(0 < g[x].size <= 10_000 and (len(shape) > 1 or shape[0] < 100))
        forms = [
            f"broadcast_arrays({x}, {g.input((2, *(1 for _ in shape)))})[{g.pick('0 1')}]",
            f"repeat({x}, {g.store(g.data.integers(0, 4, shape[axis]))}, axis={axis})",
            f"diag({x}, {g.vary.randint(-2, 2)})",
        ]
    return g.let(g.choose.choice(forms))


def joining(g: Generator, x: str) -> str:
    shape, axis, function = list(g[x].shape), g.axis(x), g.pick("concat concat stack")
    if function == "concat" and g.chance(0.5):
        shape[axis] = g.vary.randint(1, 9)
    parts = [x, *(g.partner(tuple(shape), exactly=True) for _ in range(g.choose.randint(1, 2)))]
    g.choose.shuffle(parts)
    if g.chance(0.15):
        return g.let(f"{g.pick('vstack hstack column_stack')}(({', '.join(parts)}))")
    return g.let(f"{function}(({', '.join(parts)}), axis={axis})")


# ---- Gathers and updates ----


def array_index(g: Generator, x: str) -> str:
    shape, axis = g[x].shape, g.axis(x) % g[x].ndim
    count = (g.choose.choice(g.lengths),)
    parts = [g.range(length) for length in shape]
    parts[axis] = g.indices(count, shape[axis])
    if g.chance(0.3):
        other = g.axis(x)
        parts[other] = g.indices(count, shape[other])
    return ", ".join(parts)


def gathering(g: Generator, x: str) -> str:
    shape, axis, form = list(g[x].shape), g.axis(x), g.choose.random()
    if form < 0.1:
        return g.let(f"take({x}, {g.indices((3, 2), shape[axis])}, axis={axis})")
    if form < 0.5:
        return g.let(f"{x}[{array_index(g, x)}]")
    if form < 0.65:
        return g.let(f"{x}[{g.mask(g[x].shape[: g.choose.randint(1, len(shape))])}]")
    length, shape[axis] = shape[axis], g.choose.choice(g.lengths)
    require(math.prod(shape) <= 400_000)
    return g.let(f"take_along_axis({x}, {g.indices(tuple(shape), length)}, axis={axis})")


def assigned_value(g: Generator, x: str, shape: tuple[int, ...]) -> str:
    if g.chance(0.25):
        return str(g.vary.randint(0, 9))
    value = g.partner(shape)
    require(
        all(np.can_cast(g[y].dtype, g[x].dtype, "same_kind") for y in Statement("", value).operands)
    )
    return value


def updating(g: Generator, x: str) -> str:
    form = g.choose.random()
    if form < 0.15:
        return g.let(str(g.vary.randint(0, 9)), base=x, index=g.mask(g[x].shape))
    index = g.index(x) if form < 0.75 else array_index(g, x)
    region = g.let(f"{x}[{index}]")
    # Often the only use of a stored array, so that it may be overwritten in place.
    base = g.let(f"eval({x}[...] + {x})") if g.chance(0.4) else x
    if g.chance(0.25):
        return g.let(f"flip({base})[{index}]", base=base, index=index)
    return g.let(assigned_value(g, x, g[region].shape), base=base, index=index)


def scattering(g: Generator, x: str) -> str:
    shape, axis, count = list(g[x].shape), g.axis(x), g.choose.choice(g.lengths)
    length, shape[axis] = shape[axis], count
    values = g.input(tuple(shape), g[x].dtype)
    return g.let(f"scatter_add({x}, {g.indices((count,), length)}, {values}, axis={axis})", SUMMING)


# ---- The patterns that the planner has rules for ----


def shifted_read(g: Generator, x: str, style: str) -> str:
    axis, shift = g.axis(x) % g[x].ndim, g.choose.choice((-2, -1, -1, 1, 1, 2))
    if style == "roll":
        return f"roll({x}, {shift}, axis={axis})"
    widths = tuple((2, 2) if a == axis else (0, 0) for a in range(g[x].ndim))
    window = f"{':, ' * axis}{2 + shift}:{shift - 2 or ''}"
    return f"pad({x}, {widths}, mode='{style}')[{window}]"


def stencil_step(g: Generator, x: str) -> str:
    style = random.Random(g.seed + g.chance(0.2)).choice(
        ("roll", "roll", "constant", "edge", "inner", "reflect", "symmetric")
    )
    fields = [x, x, g.recent()]
    require(g[fields[2]].shape == g[x].shape and g[x].ndim > 0)
    if style != "inner":
        reads = [
            shifted_read(g, g.choose.choice(fields), style) for _ in range(g.choose.randint(1, 4))
        ]
        return chain(g, x, reads)
    windows = [
        ", ".join(g.pick("1:-1 1:-1 2: :-2") for _ in g[x].shape)
        for _ in range(g.choose.randint(2, 4))
    ]
    reads = [f"{g.choose.choice(fields)}[{window}]" for window in windows]
    total = chain(g, reads[0], reads[1:])
    return total if g.chance(0.3) else g.let(total, base=x, index=", ".join(["1:-1"] * g[x].ndim))


def chain(g: Generator, first: str, others: list[str]) -> str:
    signs = "| & ^" if g[g.variables[-1]].dtype.kind == "b" else "+ -"
    return g.let(first + "".join(f" {g.pick(signs)} {other}" for other in others))


def feeding_back(g: Generator, x: str) -> str:
    require(g[x].size > 0 and g[x].ndim > 0 and not g.is_complex(x))
    axis = random.Random(g.seed + g.chance(0.1)).choice((-1, -1, -1, 0))
    function = g.pick("sum mean max min")
    nature = SUMMING if function in ("sum", "mean") else EXACT
    folded = g.let(f"{function}({x}, axis={axis}, keepdims=True)", nature)
    if g.chance(0.3):
        g.variables.insert(0, folded)
    return g.let(f"{x} {g.pick('- + *')} {folded}")


def many_inputs(g: Generator, x: str) -> str:
    require(g[x].size <= 5000)
    return chain(g, x, [g.input(g[x].shape, g[x].dtype) for _ in range(g.choose.randint(10, 70))])


ELEMENTWISE = [arithmetic] * 4 + [
    exact_function,
    smooth_function,
    jumping_function,
    selection,
    cast,
    drawing,
]
VIEWS = [slicing] * 3 + [reordering] * 2 + [reshaping, growing, growing, joining, creation]
INDEXING = [gathering, updating, updating]

# Each theme is its rules, the most statements that it takes, and how often it comes up.
THEMES: dict[str, tuple[list[Rule], int, int]] = {
    "anything": (ELEMENTWISE + VIEWS + ROUTINES + INDEXING + [scattering], 8, 9),
    "views": (VIEWS + [arithmetic] * 5 + INDEXING, 9, 5),
    "elements": (ELEMENTWISE + [smooth_function, slicing], 10, 2),
    "updates": (INDEXING * 2 + [arithmetic, slicing, reordering], 7, 3),
    "stencils": ([stencil_step] * 8 + [arithmetic], 9, 3),
    "rows": ([feeding_back] * 6 + [reducing, scanning, slicing, *ELEMENTWISE], 7, 3),
    "sampling": (SAMPLING + [arithmetic, slicing, reordering, drawing, reducing], 4, 2),
    "inputs": ([many_inputs] * 3 + [slicing, reducing], 3, 1),
}


def generate(seed: int, variant: int, prefix: str, lengths: list[int], theme=None) -> Program:
    g = Generator(seed, variant, prefix, lengths)
    chosen = g.choose.choices(list(THEMES), [weight for *_, weight in THEMES.values()])[0]
    rules, most_steps, _ = THEMES[theme or chosen]
    g.variables.append(g.input(tuple(lengths), g.dtype))
    for number in range(g.choose.randint(2, most_steps)):
        g.step(number, rules)
    choose = random.Random(f"results {seed}")
    extras = [name for name in g.variables[1:-1] if choose.random() < 0.15]
    program = g.program
    program.results = [*extras, g.variables[-1]]
    needed = program.needed_by(program.results)
    program.statements = [each for each in program.statements if each.name in needed]
    program.inputs = {name: x for name, x in program.inputs.items() if name in needed}
    return program
