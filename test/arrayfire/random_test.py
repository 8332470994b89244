"""The streams, against a model that fills blocks thread by thread as ArrayFire's kernels do."""

import ctypes

import arrayfire as af
import numpy as np
from client import TYPE, Case, ask, make

MASK = 0xFFFFFFFF
SEED = 0x123456789ABCDEF


def philox(counter, seed, _block):
    c, k = [counter & MASK, counter >> 32, 0, 0], [seed & MASK, seed >> 32]
    for _ in range(10):
        p, q = 0xD2511F53 * c[0], 0xCD9E8D57 * c[2]
        c = [q >> 32 ^ c[1] ^ k[0], q & MASK, p >> 32 ^ c[3] ^ k[1], p & MASK]
        k = [k[0] + 0x9E3779B9 & MASK, k[1] + 0xBB67AE85 & MASK]
    return c


def threefry(counter, seed, block):
    keys = [seed & MASK, seed >> 32, (seed ^ seed >> 32 ^ 0x1BD11BDA) & MASK]
    words = []
    for start in (counter, counter + block // 2):
        x, y = start + keys[0] & MASK, (start >> 32) + keys[1] & MASK
        for i, rotations in enumerate([(13, 15, 26, 6), (17, 29, 16, 24)] * 2, 1):
            for by in rotations:
                x = x + y & MASK
                y = (y << by | y >> 32 - by) & MASK ^ x
            x, y = x + keys[i % 3] & MASK, y + keys[(i + 1) % 3] + i & MASK
        words += [x, y]
    return words


def lanes(words, dtype, normal):
    raw = np.array(words, "<u4")
    if dtype.kind in "iub":
        return raw.view("u1") & 1 if dtype.kind == "b" else raw.view(dtype)
    if dtype.itemsize == 8:
        raw = raw[[1, 0, 3, 2]]
    fractions = (raw.view(f"u{dtype.itemsize}") + 0.5) / 2.0 ** (8 * dtype.itemsize)
    if not normal:
        return 1 - fractions
    angles, radii = 2 * np.pi * fractions[::2], np.sqrt(-2 * np.log(fractions[1::2]))
    return np.stack([radii * np.sin(angles), radii * np.cos(angles)], 1).ravel()


def stream(generator, start, count, dtype, normal=False):
    block = 256 * 16 // dtype.itemsize
    values = np.zeros(count + block, dtype)
    for first in range(0, count, block):
        for thread in range(first, first + 256):
            words = generator(start + thread, SEED, block)
            values[thread : first + block : 256] = lanes(words, dtype, normal)
    return values[:count]


class Random(Case):
    def test_the_first_numbers_are_those_in_arrayfires_manual(self):
        af.set_seed(0)
        self.expect(af.randu(5), [0.6010, 0.0278, 0.9806, 0.2126, 0.0655], "f4", 1e-4)

    def test_every_type_continues_one_stream(self):
        af.set_seed(SEED)
        self.assertEqual(af.get_seed(), SEED)
        count, start = 4500, 0
        draws = [(code, False) for code in ("f4", "f8", "f2", "i4", "u8", "i2", "u1", "?")]
        for code, normal in [*draws, ("f4", True), ("f8", True)]:
            dtype = np.dtype(code)
            drawn = make("af_randn" if normal else "af_randu", 1, (count,), dtype)
            tolerance = 1e-3 if code == "f2" else 1e-4 if normal else 1e-7
            expected = stream(philox, start, count, dtype, normal)
            self.expect(drawn, expected, tolerance=tolerance, label=f"{code}, {normal=}")
            start += count
        pairs = stream(philox, start, 2 * count, np.dtype("f4")).view("c8")
        self.expect(af.randu(count, dtype=af.Dtype.c32), pairs, tolerance=2e-7)
        self.refused(TYPE, "af_randn", 1, (3,), np.dtype("i4"))

    def test_numbers_are_stored_only_when_read_again(self):
        def bytes_in_use():
            af.sync()
            return af.device_mem_info()["lock"]["bytes"]

        before, x = bytes_in_use(), af.randu(100_000)
        total = af.sum(x * x)
        self.assertLess(bytes_in_use(), before + 400_000)
        self.close(af.sum(x * x), total)
        self.assertGreaterEqual(bytes_in_use(), before + 400_000)

    def test_an_engine_has_its_own_stream(self):
        engine = af.Random_Engine(af.RANDOM_ENGINE.THREEFRY, SEED)
        self.assertEqual(engine.get_seed(), SEED)
        self.assertEqual(ask("af_random_engine_get_type", ctypes.c_int, engine.engine), 200)
        for start in (0, 1500):
            expected = stream(threefry, start, 1500, np.dtype("u4")).reshape(30, 50, order="F")
            self.expect(af.randu(30, 50, dtype=af.Dtype.u32, engine=engine), expected)
            af.randu(9)
