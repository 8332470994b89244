"""Options of the tests that compare Kiln with NumPy."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="one turn of each operation, not seven")
    parser.addoption("--shard", default="0/1", metavar="I/N", help="every Nth test, from the Ith")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]):
    first, step = map(int, config.getoption("shard").split("/"))
    items[:] = items[first::step]
