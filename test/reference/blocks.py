"""Random stacks, joins and tables, on arrays large enough for a GPU to take them in blocks."""

import math
import random

# Each has the array x, whose last axis is short, and stays exact in every type.
PARTS = (
    "x[..., {i}]",
    "maximum(x[..., {i}], x[..., {j}])",
    "max(x, axis=-1)",
    "where(x[..., {i}] == min(x, axis=-1), x[..., {j}], x[..., 0])",
    "roll(x[..., {i}], 1, axis=-1)",
    "x[::-1, ..., {i}]",
    "(x[..., {i}].astype(int64) // 3 % 5).astype(x.dtype)",
)
RECORDS = (
    "where(x == max(x, axis=-1, keepdims=True), x, min(x, axis=-1, keepdims=True))",
    "x.astype(int32) - sum(x.astype(int32), axis=-1, keepdims=True), max(x, axis=-1)",
    "x.astype(float32) @ x.reshape(-1, {k})[:{k}].astype(float32)",
    "x.astype(float32) @ x.reshape(-1)[:{k} * {n}].reshape({k}, {n}).astype(float32)",
    "maximum(moveaxis(x, -1, 0), x[..., 0])",
    "maximum(x[..., ::-1], x), x[..., ::-1].astype(float32)",
    "pad(x, ((0, 1), ({i}, {n}), (0, 0)))",
    "concatenate((x, x[..., {i}:], x[..., :1]), axis=-1)",
    "concatenate((sqrt((x * x).astype(float32))[:, 1:], x.astype(int64) // 2 % 3, x), axis=1)",
)
TABLES = (
    "sum(maximum(p[:, :, None], q[:, None]), axis=-1)",
    "max(minimum(p[:, :, None], q[:, None]), axis=-1), p[:, :, None, 0] < q[:, None, :, -1]",
    "p.astype(float32) @ moveaxis(q, 1, 2).astype(float32)",
    "pad(maximum(p[:, :, None, 0], minimum(q[:, None, :, 0], q[:, None, :, -1])), 1)",
)
VIEWS = ("a", "a", "a", "a[1:]", "a[:, 1:]", "a[:, ::-1]")
WIDTHS = (2, 3, 3, 3, 4, 4, 5, 6, 7, 8, 12, 16)


def filled_in(choose: random.Random, template: str, width: int) -> str:
    i, j = choose.randrange(width), choose.randrange(width)
    return template.format(i=i, j=j, k=width, n=choose.choice((2, 3, 5, 8, 11, 16, 20, 64)))


def choose_table(choose: random.Random, size: int, width: int) -> tuple[list[int], str]:
    length = choose.choice((17, 20, 32, 101, 128, 130, 515, 516))
    height = choose.choice((2, 3, 9, length))
    sets = size // (length * height) + 1
    return [sets, length, width], f"p = a[:, -{height}:]; q = a[::-1]; {choose.choice(TABLES)}"


def choose_case(choose: random.Random, size: int) -> tuple[list[int], str]:
    """The shape of an array a, and a formula of it."""
    width = choose.choice(WIDTHS)
    if choose.random() < 0.25:
        return choose_table(choose, size, width)
    length = choose.choice((19, 64, 301, 512, math.isqrt(size)))
    if choose.random() < 0.5:
        body = filled_in(choose, choose.choice(RECORDS), width)
    else:
        count = choose.choice(WIDTHS)
        parts = [filled_in(choose, choose.choice(PARTS), width) for _ in range(count)]
        body = f"stack(({', '.join(parts)}), axis={choose.choice((0, 1, 2, 2, 2))})"
    return [size // length + 2, length, width], f"x = {choose.choice(VIEWS)}; {body}"
