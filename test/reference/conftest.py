"""Options and fixtures of the tests that compare Kiln with NumPy."""

import os
import subprocess

import binding
import pytest


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="each operation once")
    parser.addoption("--shard", default="0/1", metavar="I/N", help="every Nth test, from the Ith")


def pytest_configure(config: pytest.Config):
    config.addinivalue_line("markers", "thorough: left out of --sample")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]):
    if config.getoption("sample"):
        items[:] = [item for item in items if not item.get_closest_marker("thorough")]
    first, step = map(int, config.getoption("shard").split("/"))
    items[:] = items[first::step]


@pytest.fixture
def kiln(tmp_path, monkeypatch):
    """Runs the command in an empty folder, which is also the test's own working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, environment=None, **options) -> subprocess.CompletedProcess:
        return subprocess.run(
            [binding.BUILD / "kiln", *arguments],
            env=os.environ | (environment or {}),
            **{"capture_output": True, "text": True, "timeout": 300} | options,
            check=False,
        )

    return run
