"""Random row programs under a reshape, as in a group norm, for large.py."""

import itertools
import math
import random

# Each makes z of y, and m with the folded axes kept.
PROGRAMS = (
    "m = max(y, axis={axes}, keepdims=True); z = where(y == m, 0, y)",
    "m = sum(y, axis={axes}, keepdims=True); z = y - m",
    "m = argmax(y, axis={axis}, keepdims=True); z = y + m",
    "m = min(y, axis={axes}, keepdims=True); z = y - sum(y > m, axis={axes}, keepdims=True)",
)
# What follows the reshape.
ENDINGS = (
    "r * b",
    "r + x",
    "maximum(r, b), m",
    "r - roll(x, 1, axis=0)",
    "r - max(r, axis=-1, keepdims=True)",
    "r * b, z",
    "max(r * b), min(z, axis=(0, -1) if z.ndim > 1 else 0)",
    "count_nonzero(r * b, axis=0)",
)


def merged(choose: random.Random, lengths: list[int]) -> tuple[int, ...]:
    cuts = [0, *(i for i in range(1, len(lengths)) if choose.random() < 0.6), len(lengths)]
    return tuple(math.prod(lengths[start:end]) for start, end in itertools.pairwise(cuts))


def choose_groups(choose: random.Random, elements: int) -> tuple[tuple[int, ...], str]:
    lengths = [choose.choice((2, 3, 4, 7, 8, 16, 20, 32, 49)) for _ in range(choose.randint(2, 3))]
    lengths.insert(choose.choice((0, 0, 1, 2)), max(elements // math.prod(lengths), 2))
    shape = merged(choose, lengths)
    # Now and then the two shapes share no finer one.
    grouped = merged(choose, lengths[::-1] if choose.random() < 0.1 else lengths)
    axis = choose.choice((len(grouped) - 1, choose.randrange(len(grouped))))
    axes = tuple(sorted({axis, choose.choice((axis, choose.randrange(len(grouped))))}))
    program = choose.choice(PROGRAMS).format(axis=axis, axes=axes)
    broadcast = ", ".join(choose.choice((":", ":1")) for _ in shape)
    return shape, (
        f"x = a.astype(float32); y = x.reshape({grouped}); {program}; "
        f"r = z.reshape({shape}); b = x[{broadcast}]; {choose.choice(ENDINGS)}"
    )
