"""The language of formulas: the same text must mean the same in Python."""

import random
import re
import time
from pathlib import Path

import binding
import numpy as np
import oracle
import pytest
from test_operations import check

INPUTS = {
    "x": np.arange(12, dtype=np.float32).reshape(3, 4) - 5,
    "i": np.array([[3, -1, 0, 2]] * 3, np.int8),
    "k": 2,
}


def refusal(formula: str) -> str:
    with pytest.raises(binding.KilnError) as caught:
        binding.evaluate(formula, INPUTS)
    return str(caught.value)


# ---- Meaning ----

NUMBERS = """
    1 + 2*3; (1 + 2)*3; 2**3**2; -2**2; 2**-1; (-2)**3; 7//2; -7//2; 7 % -3; 7/2; 1//0.1; -7.5 % 2
    1 << 4 + 1; -9 >> 1; 6 & 3 | 8 ^ 1; ~5; - - 3; +True; True + True; True & False; True ^ 1
    1 < 2 < 3; 3 > 2 > 2; 1 == 1.0; 2**53 + 1 > 2.0**53; nan != nan; not 0; 0 or 5; 2 and 0.5
    1 if 0 else 2 if 1 else 3; 0x1F + 0b11 + 0o17 + 1_000; 1e3; .5; 5.; 1_0.2_5e-1; 00
    (1 + 2j)*(3 - 1j); 1j**2; 1/(1 + 1j); (2 + 1j).imag; complex(1, 2); -inf; pi; e
    2**64 - 1; -2**63; 2**100 // 2**98; int(-2.7); float(3); float('-inf'); len((1, 2, 3))
    ((1, 2) + (3,))[-1]; ([0]*3 + [7])[::-1][0]; x.shape[1]; x.size; x.ndim; len(x); k*1.5
    iinfo(int8).min; finfo(float16).bits; can_cast(int8, float16); isdtype(int8, 'integral')
    x.dtype == float32; result_type(i, 1.0) == float64
"""


@pytest.mark.parametrize("text", re.split(r"\s*[;\n]\s*", NUMBERS.strip()))
def test_plain_numbers(text):
    check(text, INPUTS, exact=True)


def test_random_arithmetic_has_pythons_precedence():
    choose = random.Random(1)
    signs = [
        "+",
        "-",
        "*",
        "//",
        "%",
        "**",
        "<<",
        ">>",
        "&",
        "|",
        "^",
        "<",
        "==",
        ">=",
        "and",
        "or",
    ]
    checked = 0
    while checked < 300:
        parts = [choose.choice(["", "", "-", "~"]) + str(choose.randint(1, 4)) for _ in range(4)]
        text = parts[0] + "".join(f" {choose.choice(signs)} {part}" for part in parts[1:])
        # Every part is computed, so leave out those that Python skips or cannot finish.
        if text.count("**") > 1 or re.search(
            r"(<<|>>|\*\*) [-~]|(<<|>>).*[-~%]|(//|%).*\*\*", text
        ):
            continue
        if text.count("<<") + text.count("**") <= 1:
            check(text, {}, exact=True)
            checked += 1


@pytest.mark.parametrize(
    "text",
    [
        # Plain numbers are weak, and what functions make of them is not.
        "x*(1/3 + 2**0.5), x*pi, x*k, x*10**20, x*float(sum(x)), i + 1, i*1.5, x*sqrt(4), x*1j",
        "x + float32(2), x + [1, 2, 3, 4], x*array([0.5], float32), astype(i, 'float16')",
        "(x > 0)**2, x.astype(int), x.astype(float), x.astype(bool), x.view(int32), x.real",
        "y = x; y[0] = 1; y[1:, ::2] += 2; y *= k; y[2] = [1, 2, 3, 4]; x, y",
        "a, b = x, -x; a, b = b, a; (c, d) = a, b; c - d",
        "both = (x + 1, [x - 1]); x = 0; both[0]*both[1][0]",
        "e = 2; sum = x; pi = np.pi; sum*e + pi*np.e + np.sum(x)",
        "x[[0, 2]], x[(0, 2),], x[[True, False, True]], x[-10**30:10**30:2], x[[]]",
        "x[:argmax(x[0]), newaxis, ...], x[()], x[True]",
        "x.sum(0, keepdims=True), x.max(axis=(0,)), x.reshape(2, 6), x.transpose(1, 0), x.ravel()",
        "cumsum(x), concatenate([x, x], 1), hstack((x[0], 1)), vstack((x, x[0])), trace(x)",
        "column_stack((x[0], x[1])), fliplr(x), identity(2), pad(x[0], 1, 'edge'), where(x > 5)",
        "zeros(3), ones(x.shape[:1] + (2,), int8), full(2, 7), arange(1, 7, 2), asarray([[], []])",
        "array([2**63, 1], uint64), array([1, 2.5, 1j]), array([True]), array([x[0, 0], 1.0])",
        "\u03b1 = 2; \u03c3_1 = x*\u03b1; \u03c3_1",
    ],
)
def test_arrays(text):
    check(text, INPUTS, exact=True)


@pytest.mark.parametrize(
    "text",
    [
        "y = x*2\r\ny + 1\r\n",
        "y = x*2\ry + 1",
        "\ufeff# doubled\ny = x*2  # twice; not thrice\n\n\ny + 1;;\n# done",
        "import numpy as np\nfrom scipy.special import erf\nnp.add(numpy.multiply(x, 2), 1)",
        "    y = (x\n      *2)\n\ty \\\r\n + 1",
        "x\u00a0*\u00a02 + 1",
        "y = x*2 + 1",
        "add(x*2, 1,),",
        "import math, numpy as N\nfrom scipy import special as sp\nN.add(x*2, 1)",
        "from numpy import (add as subtract,\n    multiply as times)\nsubtract(times(x, 2), 1)",
        "from scipy.signal import convolve\nfrom math import pi\nx*2 + 1",
    ],
)
def test_formulas_as_people_paste_them(text):
    (result,) = binding.evaluate(text, INPUTS)
    assert not oracle.difference(result, INPUTS["x"] * 2 + 1)


def test_every_array_function_of_the_library_has_a_name():
    headers = "create view index sample elementwise random reduce scan sort linalg sparse scatter"
    folder = Path(__file__).parents[2] / "include" / "kiln"
    text = "".join((folder / f"{name}.h").read_text() for name in headers.split())
    names = set(re.findall(r"KILN_API [\w *]+?kiln_(\w+)\(", text))
    # Brackets and variables do the work of these.
    names -= {"slice", "assign", "transpose_in_place", "sparse_keep", "sparse_release"}
    assert len(names) > 150
    for name in names - {name for name in names if name.startswith("index_")}:
        assert "not a function" in refusal(name)


# ---- Errors ----


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("", 1, "empty"),
        ("x +", 4, "expected a value"),
        ("x y", 3, "expected an operator"),
        ("(x + 1", 1, "never closed"),
        ("x[0)", 4, "does not match"),
        ("x + 1)", 6, "closes nothing"),
        ("x $ 2", 3, "'$'"),
        ("2x", 2, "write '*'"),
        ("x \u2212 1", 3, "write '-'"),
        ("\u03b1 = 1; \u03b1 + y", 12, "unknown name 'y'"),
        ("(x > 0) && (x < 2)", 9, "write '&'"),
        ("x.*x", 2, "leave the '.' out"),
        ("x'", 2, ".T"),
        ("x^2", 2, "'**'"),
        ("010", 1, "start with 0"),
        ("0 < x < 1", 3, "(a < b) & (b < c)"),
        ("x if x > 0 else 0", 3, "where("),
        ("for j in x: j", 1, "whole arrays"),
        ("x[0][1] = 2", 5, "x[i, j]"),
        ("a = b = x", 7, "one assignment"),
        ("a, b = x", 6, "2 names cannot take 3"),
        ("sqtr(x)", 1, "did you mean sqrt"),
        ("np.nansum(x)", 4, "isnan"),
        ("np.random.rand(3)", 4, "random_uniform"),
        ("x.sort(); x", 3, "x = sort(x)"),
        ("np.add.at(x, i, 1); x", 8, "scatter_add"),
        ("max(x, x)", 1, "maximum(a, b)"),
        ("resize(x, (2, 2))", 1, "NumPy's resize"),
        ("sum(x, axes=0)", 1, "no keyword 'axes'"),
        ("sum(x, 0, axis=0)", 1, "twice"),
        ("sum(x, out=x)", 1, "no 'out'"),
        ("sum(axis=0, x)", 13, "needs a keyword"),
        ("1 + roll(x)", 5, "'shift' is missing"),
        ("exp(x, x)", 1, "at most 1 argument"),
        ("pad(x, 1, mode='mean')", 1, "'reflect'"),
        ("sum(x, axis=2)", 1, "axis 2"),
        ("1 + x[:2] + x", 11, "(2, 4) and (3, 4)"),
        ("x[3]", 2, "3"),
        ("x[1.0]", 2, "not a float"),
        ("x[::0]", 2, "step"),
        ("i + 300", 3, "300"),
        ("i += 0.5", 3, "float64"),
        ("x[0] += x", 6, "shape"),
        ("1/0", 2, "division by zero"),
        ("10.0**400", 5, "too large"),
        ("asarray([[1], [2, 3]])", 1, "differ in length"),
        ("asarray([300], uint8)", 1, "uint8"),
        ("from scipy.ndimage import convolve; convolve(x, x)", 27, "not the one imported"),
        ("from scipy.signal import correlate; x", 26, "not the one imported"),
        ("from scipy.stats import *; gamma(x)", 25, "import by name"),
        ("from math import sqrt; x*sqrt(2)", 18, "not the one imported"),
        ("import numpy.ma as np; np.log(x)", 20, "not the one imported"),
        (">>> x + 1", 1, "leave out >>>"),
        ("reshape(x, (*x.shape, 1))", 13, "x.shape + (1,)"),
        ("x > 0 & x < 1", 7, "(a < b) & (b < c)"),
        ("max(1, 2)", 1, "maximum(a, b)"),
        ("x.sum(dim=0)", 3, "write axis="),
        ("sum(x, where=x > 0)", 1, "write where("),
        ("x(0)", 1, "cannot be called"),
        ("y = x; None", 8, "not None"),
        # Limits.
        ("9**9**9", 2, "127 bits"),
        ("zeros((1,)*9)", 1, "8 axes"),
        ("zeros((2**40, 2**40))", 1, ""),
        ("zeros(2**70)", 1, "64 bits"),
        ("[0]*10**12", 4, "items"),
        ("unstack(zeros(10**12))", 1, "items"),
        pytest.param("(" * 501 + "x" + ")" * 501, 501, "500 levels", id="brackets"),
        pytest.param("-" * 100_000 + "x", 3001, "limit", id="signs"),
    ],
)
def test_errors_name_the_place_and_the_cause(text, column, words):
    message = refusal(text)
    assert message.startswith(f"formula, column {column}: ")
    assert words in message


NUMPY_CALLS = """
    array_equal(a, b); argwhere(x); append(a, b); corrcoef(x); cov(x); cross(a, b); deg2rad(x)
    delete(x, k); diagflat(x); digitize(x, bins); divmod(a, b); fix(x); float_power(a, b)
    gradient(x); heaviside(a, b); inner(a, b); insert(x, k, a); isin(a, b); isneginf(x); modf(x)
    nanargmax(x); nanmean(x); nanmedian(x); nanstd(x); percentile(x, q); ptp(x); quantile(x, q)
    sinc(x); trapezoid(x); tri(n); tril_indices(n); vdot(a, b)
"""


@pytest.mark.thorough
@pytest.mark.parametrize("call", re.split(r"\s*[;\n]\s*", NUMPY_CALLS.strip()))
def test_what_a_refusal_says_to_write_is_right(call):
    a, b, x = np.array([2.0, 0, 3]), np.array([3.0, 1, 2]), np.array([0.5, -1.25, 0, 4, 2])
    inputs = {"a": a, "b": b, "x": x, "bins": np.sort(b), "k": 2, "n": 3, "q": 0.4}
    if call.startswith(("corrcoef", "cov")):
        inputs["x"] = np.array([a, b])
    advice = refusal(call).split("; write ")[1]
    expected = oracle.evaluate(call, inputs)
    for got, wanted in zip(binding.evaluate(advice, inputs), expected, strict=True):
        assert not oracle.difference(got, wanted, 1e-12)


def test_errors_count_lines():
    assert refusal("y = x\r\n\r\ny + zz").startswith("formula, line 3, column 5: ")


def test_a_line_that_looks_like_a_continuation_is_refused():
    assert "line 2, column 5: to continue" in refusal("y = x\n    + 1\ny")
    check("y = x\n-y", INPUTS, exact=True)


def test_a_failed_formula_leaves_no_memory_in_use():
    before = binding.statistics().bytes_in_use
    refusal("a = asarray([1, 2]); b = (a, [asarray([3])]); c, d = b; a + x")
    assert binding.statistics().bytes_in_use == before


# ---- Size ----


def test_tuples_cannot_grow_without_bound():
    assert "items" in refusal("t = (x,); " + "t = (t, t); " * 100 + "t")
    assert "levels" in refusal("t = (x,); " + "t = (t,); " * 1000 + "t")


def test_a_formula_past_the_limit_is_refused_at_once():
    start = time.process_time()
    assert "limit" in refusal("x" + " + x" * (2 << 20))
    assert time.process_time() - start < 5


def test_deep_nesting():
    (result,) = binding.evaluate("-abs(1 + " * 250 + "i" + ")" * 250, INPUTS)
    expected = INPUTS["i"]
    for _ in range(250):
        expected = -abs(1 + expected)
    assert not oracle.difference(result, expected)


def test_a_formula_of_a_megabyte():
    steps = 100_000
    (result,) = binding.evaluate("x = x + k; " * steps + "x", INPUTS)
    assert not oracle.difference(result, INPUTS["x"] + 2 * steps)


def test_one_long_expression_runs_in_flat_memory():
    x = np.ones(1 << 14, np.int32)
    before = binding.statistics().bytes_in_use
    binding.library.kiln_reset_peak_bytes()
    (result,) = binding.evaluate("x" + " + x" * 20_000, {"x": x})
    assert binding.statistics().peak_bytes - before <= 4 * x.nbytes
    assert not oracle.difference(result, x * 20_001)


def test_a_thousand_inputs():
    inputs = {f"x{n}": np.full(5, n, np.int32) for n in range(1000)}
    with binding.settings(codegen="spirv" if binding.device().takes_spirv else None):
        (result,) = binding.evaluate(" + ".join(inputs), inputs)
    assert not oracle.difference(result, np.full(5, 499_500, np.int32))


def test_row_updates_copy_the_array_at_most_once():
    x = np.zeros((256, 4096), np.float32)
    before = binding.statistics().bytes_in_use
    binding.library.kiln_reset_peak_bytes()
    updates = "".join(f"x[{row}] = x[{row - 1}] + 1; " for row in range(1, 256))
    (result,) = binding.evaluate(updates + "x", {"x": x})
    assert binding.statistics().peak_bytes - before < 2.5 * x.nbytes
    assert not oracle.difference(result, x + np.arange(256, dtype=np.float32)[:, None])
