"""docs/functions.md names every function that the library exports, and no other."""

import re
import subprocess
from pathlib import Path

import binding

ROOT = Path(__file__).parents[2]


def test_the_list_of_functions_is_whole():
    command = ["nm", "--dynamic", "--defined-only", binding.BUILD / "libkiln.so"]
    exported = set(re.findall(r" T (kiln_\w+)", subprocess.check_output(command, text=True)))
    rows = [line.split("|") for line in (ROOT / "docs/functions.md").read_text().splitlines()]
    listed = {name for row in rows if len(row) > 3 for name in re.findall(r"`(kiln_\w+)`", row[2])}
    assert "kiln_add" in exported
    assert listed == exported
