"""A short run of the differential tester, and proof that it covers and notices enough."""

import contextlib
import re
from pathlib import Path

import binding
import differential
import large
import numpy as np
import pytest
import rules
from generator import Generator
from program import UnsuitableError

FUNCTION_TABLES = Path(__file__).parents[2] / "frontends/formula/functions"
# They describe types and shapes, or give no values that could be compared.
NOT_GENERATED = {"result_type", "can_cast", "isdtype", "finfo", "iinfo", "shape", "ndim", "size"}
NOT_GENERATED |= {"len", "int", "float", "to_device", "empty", "empty_like"}


@pytest.mark.thorough
def test_the_rules_use_every_function():
    tables = "".join(path.read_text() for path in FUNCTION_TABLES.glob("*.c"))
    rows = re.findall(r'^    (?:UNARY\(|BINARY\(|\{")(\w+)"?,\s+(?:NULL|")', tables, re.MULTILINE)
    unused = set(rows) - NOT_GENERATED
    assert {"add", "bilateral", "philox"} <= unused
    every_rule = dict.fromkeys(rule for theme, *_ in rules.THEMES.values() for rule in theme)
    for seed in range(2000):
        for place, rule in enumerate(every_rule):
            g = Generator(100 * seed + place, 0, "a", [3, 3])
            g.variables.append(g.input((3, 3), g.dtype))
            with contextlib.suppress(UnsuitableError):
                rule(g, g.variables[0])
            used = " ".join(each.text for each in g.program.statements)
            unused -= set(re.findall(r"(\w+)\(", used))
        if not unused:
            break
    assert not unused


def test_random_programs_agree_with_numpy(request, tmp_path):
    count = "24" if request.config.getoption("sample") else "100"
    options = differential.parse_options(["--programs", count, "--failures", str(tmp_path)])
    if request.config.getoption("sample"):
        options.modes = ["fused"]
    assert differential.run(options) == 0


def test_large_cases_agree_with_numpy(request):
    count = "4" if request.config.getoption("sample") else "24"
    assert large.run(large.parse_options(["--cases", count, "--elements", "1000000"])) == 0


def test_large_cases_of_pixels_agree_with_numpy(request):
    count = "2" if request.config.getoption("sample") else "12"
    assert large.run(large.parse_options(["--pixels", "--cases", count])) == 0


@pytest.mark.parametrize("kind", ["--planes", "--groups", "--sequels", "--stencils", "--windows"])
def test_large_cases_of_other_kinds_agree_with_numpy(request, kind):
    count = "1" if request.config.getoption("sample") else "8"
    assert large.run(large.parse_options([kind, "--cases", count])) == 0


@pytest.mark.parametrize("kind", ["--chains", "--borders", "--filters"])
def test_views_borders_and_filters_agree_with_numpy(request, kind):
    count = "4" if request.config.getoption("sample") else "24"
    assert large.run(large.parse_options([kind, "--cases", count])) == 0


def test_one_wrong_value_in_a_large_case_is_found(monkeypatch):
    case = large.make_case(0, 1 << 16)
    results = [np.array(result) for result in large.expected_results(case)]
    results[-1].flat[-1] = not results[-1].flat[-1]
    monkeypatch.setattr(binding, "evaluate", lambda *_: results)
    assert large.find_fault(case).endswith("has 1 wrong values")


def test_a_wrong_answer_is_found_and_shrunk(monkeypatch, capsys, tmp_path):
    def evaluate_with_a_faulty_roll(formula, inputs):
        formula = formula.replace("roll(", "faulty_roll(")
        faulty = {"faulty_roll": lambda x, shift, axis: np.roll(x, shift + 1, axis)}
        return differential.oracle.evaluate(formula, inputs | faulty)

    monkeypatch.setattr(binding, "evaluate", evaluate_with_a_faulty_roll)
    arguments = ["--most", "1", "--modes", "fused", "--failures", str(tmp_path)]
    assert differential.run(differential.parse_options(arguments)) == 1
    (command,) = (line for line in capsys.readouterr().out.splitlines() if "kiln eval" in line)
    assert "roll(" in command
    assert command.count(";") == 1


def test_a_wrong_sign_of_zero_is_found(monkeypatch, capsys, tmp_path):
    def evaluate_without_negative_zeros(formula, inputs):
        results = differential.oracle.evaluate(formula, inputs)
        return [x + 0.0 if x.dtype.kind == "f" else x for x in results]

    monkeypatch.setattr(binding, "evaluate", evaluate_without_negative_zeros)
    arguments = ["--most", "1", "--modes", "fused", "--failures", str(tmp_path)]
    assert differential.run(differential.parse_options(arguments)) == 1
    assert "0.0 in place of -0.0" in capsys.readouterr().out
