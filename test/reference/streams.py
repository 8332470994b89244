"""The random streams as docs/maths.md defines them, in NumPy."""

import math

import numpy as np

WORD = 0xFFFFFFFF
MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
KEY_STEPS = (0x9E3779B9, 0xBB67AE85)


def philox(counter, key):
    words = np.broadcast_arrays(*counter, *key)
    if any(word.dtype != np.uint32 for word in words):
        raise TypeError("the words are uint32")
    a, b, c, d, *keys = (word.astype(np.uint64) for word in words)
    for _ in range(10):
        first, second = a * MULTIPLIERS[0], c * MULTIPLIERS[1]
        a, c = second >> 32 ^ b ^ keys[0], first >> 32 ^ d ^ keys[1]
        b, d = second & WORD, first & WORD
        keys = [key + step & WORD for key, step in zip(keys, KEY_STEPS, strict=True)]
    return tuple(word.astype(np.uint32) for word in (a, b, c, d))


def _halves(x):
    return (x & WORD).astype(np.uint32), (x >> 32).astype(np.uint32)


def _draws(positions, seed, bits):
    per_block, zero = 128 // bits, np.uint32(0)
    block = philox((*_halves(positions // per_block), zero, zero), _halves(np.uint64(seed)))
    words = np.array(block, np.uint64)
    draws = words if bits == 32 else words[::2] | words[1::2] << 32
    return np.choose((positions % per_block).astype(np.intp), draws)


def _positions(shape, offset):
    shape = (shape,) if isinstance(shape, int) else shape
    return np.arange(math.prod(shape), dtype=np.uint64).reshape(shape) + np.uint64(offset)


def _uniform(positions, seed, dtype):
    bits, kept = max(32, 8 * dtype.itemsize), np.finfo(dtype).nmant + 1
    return (_draws(positions, seed, bits) >> bits - kept) / 2**kept


def _normal(positions, seed, dtype):
    """Both draws are rounded to the working type, since the functions magnify that rounding."""
    working = np.result_type(dtype, np.float32)
    bits, is_odd = 8 * working.itemsize, positions & 1
    even, odd = (_draws(positions - is_odd + place, seed, bits) for place in (0, 1))
    radius = np.sqrt(-2 * np.log((even.astype(working) + 0.5).astype(float) / 2**bits))
    turns = (odd + (1 - is_odd) * 2 ** (bits - 2)).astype(f"int{bits}")
    angle = turns.astype(working) * (2 * math.pi / 2**bits)
    return radius * np.sin(angle.astype(float))


def _floats(distribution, shape, seed, offset, dtype):
    positions, dtype = _positions(shape, offset), np.dtype(dtype)
    if dtype.kind != "c":
        return distribution(positions, seed, dtype).astype(dtype)
    part = np.finfo(dtype).dtype
    real, imaginary = (distribution(2 * positions + place, seed, part) for place in (0, 1))
    return (real + 1j * imaginary).astype(dtype)


def random_uniform(shape, seed=0, offset=0, dtype=np.float32):
    return _floats(_uniform, shape, seed, offset, dtype)


def random_normal(shape, seed=0, offset=0, dtype=np.float32):
    return _floats(_normal, shape, seed, offset, dtype)


def random_integers(low, high, shape, seed=0, offset=0, dtype=np.int64):
    if not np.iinfo(dtype).min <= low < high <= min(np.iinfo(dtype).max + 1, 2**63 - 1):
        raise ValueError("the range is empty, or the type does not hold it")
    draws = np.asarray(_draws(_positions(shape, offset), seed, 64)).astype(object)
    return np.array(low + (draws * (high - low) >> 64), dtype)
