"""A short run of the differential tester, and proof that it notices a wrong answer."""

import binding
import differential
import numpy as np


def test_random_programs_agree_with_numpy(request, tmp_path):
    count = "24" if request.config.getoption("sample") else "100"
    options = differential.parse_options(["--programs", count, "--failures", str(tmp_path)])
    if request.config.getoption("sample"):
        options.modes = ["fused"]
    assert differential.run(options) == 0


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
