"""Random lists of indices, read and assigned, against NumPy.

KILN_INDEX_ROUNDS=N runs more rounds than the usual few.
"""

import os

import binding
import numpy as np
import oracle
import pytest

ROUNDS = int(os.environ.get("KILN_INDEX_ROUNDS", "12"))
INDEX_TYPES = (np.int8, np.uint8, np.int32, np.uint32, np.int64)


def random_range(random, length):
    ends = [random.integers(-length - 2, length + 3) if random.random() < 0.4 else "" for _ in "ab"]
    return f"{ends[0]}:{ends[1]}:{random.choice([1, 1, 1, 2, -1, -2, 9])}"


def random_integers(random, length):
    dtype = np.dtype(INDEX_TYPES[random.integers(len(INDEX_TYPES))])
    shape = [(), (1,), (3,), (3,), (2, 1), (2, 3)][random.integers(6)]
    return random.integers(-length if dtype.kind == "i" else 0, length, shape, dtype)


def random_index(random, shape, inputs):
    """The text between the brackets. Its arrays join the inputs."""
    items, axis = [], 0
    while axis < len(shape) and not (items and random.random() < 0.15):
        kind = random.choice(["range", "range", "integer", "array", "array", "mask", "None", "..."])
        name, used = f"i{len(items)}", 1
        if kind == "range":
            items.append(random_range(random, shape[axis]))
        elif kind == "integer":
            items.append(str(random.integers(-shape[axis], shape[axis])))
        elif kind == "array":
            inputs[name] = random_integers(random, shape[axis])
            items.append(name)
        elif kind == "mask":
            used = random.integers(min(3, len(shape) - axis + 1))
            inputs[name] = np.asarray(random.random(shape[axis : axis + used]) < 0.6)
            items.append(name)
        else:
            used = random.integers(len(shape) - axis) if kind == "..." else 0
            items.append(kind)
        axis += used
    return ", ".join(items)


def random_case(random):
    """Inputs, an index that NumPy takes, and what it selects."""
    while True:
        shape = tuple(random.integers(1, 6, random.integers(1, 5)))
        inputs = {"x": np.arange(np.prod(shape), dtype=np.int32).reshape(shape)}
        index = random_index(random, shape, inputs)
        try:
            (selected,) = oracle.evaluate(f"x[{index}]", inputs)
        except IndexError:
            continue
        if selected.ndim <= 6:
            return inputs, index, selected


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_index(seed):
    random = np.random.default_rng(seed)
    inputs, index, selected = random_case(random)
    value_shape = selected.shape[random.choice([0, 0, 1, 9]) :]
    inputs["v"] = random.integers(-999, 0, value_shape, np.int16)
    formula = f"y = x; y[{index}] = v; x[{index}], y"

    results = zip(binding.evaluate(formula, inputs), oracle.evaluate(formula, inputs), strict=True)
    for actual, expected in results:
        difference = oracle.difference(actual, expected)
        assert difference is None, f"{formula} with {inputs}: {difference}"
