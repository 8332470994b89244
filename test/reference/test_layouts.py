"""Maps whose kernels depend on how narrow elements lie in memory, mostly when shaped for a GPU."""

import numpy as np
import pytest
from test_operations import check

STENCIL = "a[1:-1, 1:-1] + a[:-2, 1:-1] - a[2:, 1:-1] + a[1:-1, :-2] - 3*a[1:-1, 2:]"

LAYOUTS = {
    # Vectors that are shifted into place, and others that cross a seam.
    "stencil": (STENCIL, "uint8", (45, 203)),
    "stencil_of_halves": (STENCIL, "float16", (45, 103)),
    "short_rows": ("a[:, 1:] - a[::-1, :-1]", "int8", (333, 27)),
    "flipped_rows": ("a[:, :0:-1] + roll(a, 5, axis=1)[:, 1:]", "int16", (37, 131)),
    "joined_rows": ("concat((a[:, 3:], ~a), axis=1)", "bool", (41, 150)),
    "wide_padding": ("pad(a, ((1, 2), (90, 70)), mode='reflect')", "uint8", (19, 101)),
    "stencil_of_planes": (
        "a[2:, 1:-1, 1:-1] - (a[:-2, 1:-1, 1:-1] - a[1:-1, 2:, 1:-1]) - a[1:-1, 1:-1, :-2]",
        "int8",
        (9, 23, 77),
    ),
    "last_row_cut_short": ("a[:, 1:].reshape(-1)[:9001]", "uint8", (70, 132)),
    # Vectors that are spliced from two rows.
    "spliced_rows": ("permute_dims(a, (2, 0, 1, 3))[1:] + 1", "uint8", (5, 7, 9, 50)),
    "spliced_bools": ("a[::-1, :-2]", "bool", (301, 11)),
    "spliced_with_halves": ("a[:, 1:] - astype(a, uint8)[::-1, :-1]", "float16", (301, 14)),
    # Short records.
    "interleaved_planes": ("stack((a[0], a[1], a[0] + a[2]), axis=-1)", "uint8", (3, 5003)),
    "four_planes": ("stack((a[0], a[1], a[0] + a[2], a[2]), axis=-1)", "uint8", (3, 1003)),
    "six_planes": ("stack((a[0], a[1], a[2], a[2], a[1], a[0]), axis=-1)", "int8", (3, 1003)),
    "channels_last": ("permute_dims(a[:, :, 1:], (1, 2, 0))", "float16", (2, 23, 101)),
    "swapped_channels": ("a[1:, ::-1] - a[:-1, :1]", "uint8", (1003, 3)),
    "channel_range": ("a - min(a, axis=1, keepdims=True)", "uint8", (5003, 3)),
    "brightest_channel": ("a[1:] == max(a[:-1], axis=1, keepdims=True)", "int8", (5003, 4)),
    "last_channel_for_all": ("minimum(a, a[:, 3:])", "uint8", (5003, 4)),
    "stride_of_a_record": ("a[:15000].reshape(-1, 3) - a[3::3, None]", "uint8", (15001,)),
    "rolled_pixels": ("roll(a, (2, -5), axis=(0, 1)) - a[:, ::-1]", "uint8", (33, 401, 3)),
    "rolled_pixels_summed": ("sum(roll(a[::-1, ::-1], 7, axis=1), axis=0)", "int16", (33, 263, 5)),
    "split_channels": ("permute_dims(a, (0, 2, 1))", "int16", (3, 400, 5)),
    "turned_image": ("permute_dims(a, (1, 0, 2))[::-1]", "uint8", (70, 131, 3)),
    "turned_pairs": ("a[..., ::-1] + permute_dims(a, (1, 0, 2))", "float32", (67, 67, 2)),
    "pooled_pixels": ("max(a.reshape(40, 3, 41, 3, 3), axis=(1, 3))", "uint8", (120, 123, 3)),
    "palette": ("a[:256][a[:, 0]]", "uint8", (1003, 3)),
    # Tiles whose rows run through several axes, and narrow ones.
    "reversed_axes": ("permute_dims(a, (3, 2, 1, 0))", "int16", (37, 5, 7, 10)),
    "few_columns": ("a[:, 1:].T", "uint8", (7, 1503)),
    "small_matrices": ("permute_dims(a, (0, 2, 1))", "uint8", (51, 18, 11)),
    "channels_first": ("permute_dims(a, (0, 2, 1))", "uint8", (2, 2111, 3)),
    "planes_in_a_tile": ("permute_dims(a, (0, 2, 1))", "uint8", (5, 140, 37)),
    "long_records": ("permute_dims(a, (1, 0, 2))", "uint8", (331, 293, 11)),
    "gathered_channels": ("permute_dims(a[:, :, 2 - arange(3)], (1, 0, 2))", "uint8", (70, 45, 3)),
    "small_images": ("permute_dims(a, (0, 2, 3, 1))", "float32", (3, 70, 7, 7)),
    "two_turned_results": ("a.T, astype(a.T, int16) - 1", "uint8", (203, 70)),
}


@pytest.mark.parametrize(("formula", "dtype", "shape"), LAYOUTS.values(), ids=LAYOUTS)
def test_layout(formula, dtype, shape):
    values = np.random.default_rng(3).integers(0, 2 if dtype == "bool" else 256, shape)
    check(formula, {"a": values.astype(dtype)}, exact=True)


def test_every_offset_and_tail():
    a = np.random.default_rng(4).integers(0, 256, 600).astype(np.uint8)
    for offset in range(17):
        for length in (15, 96 + offset, 600 - offset):
            check(f"a[{offset}:{offset + length}] - a[::-1][:{length}]", {"a": a}, exact=True)


@pytest.mark.parametrize(
    ("dtype", "depth"), [("uint8", 1), ("uint8", 3), ("int16", 1), ("float16", 1), ("float32", 1)]
)
def test_turned_rows_start_anywhere_in_a_sector(dtype, depth):
    """The lengths also move the end of each row through the overlap of the last two tiles."""
    values = np.random.default_rng(6).integers(0, 256, (420, 131, depth)).astype(dtype)
    for columns in range(257, 420, 2):
        check("permute_dims(a, (1, 0, 2))", {"a": values[:columns]}, exact=True)


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_no_carry_passes_between_bytes(dtype):
    """Every pair of values, each beside random neighbours."""
    pairs = np.random.default_rng(5).permutation(1 << 16)
    inputs = {"a": (pairs >> 8).astype(dtype), "b": (pairs & 255).astype(dtype)}
    check("a + b, a - b, -a, 7 - b, a*113, b[5]*a", inputs, exact=True)
    check("a - (b - (a + 9)) - b + b[5], a" + " - b" * 40 + ", b" + " + a" * 40, inputs, exact=True)
