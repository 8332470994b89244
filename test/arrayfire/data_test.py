import ctypes

import arrayfire as af
import numpy as np
from client import ARG, SIZE, TYPE, Case, ask, call, device, make, sample


def seqs(*triples):
    return np.array(triples, "f8")


class Data(Case):
    def test_making(self):
        self.expect(af.constant(-2.7, 4, 3, dtype=af.Dtype.s16), np.full((4, 3), -2), "i2")
        self.expect(af.constant(-1, 4, 3, dtype=af.Dtype.u8), np.full((4, 3), 255), "u1")
        self.expect(
            af.constant(2**62 + 1, 4, 3, dtype=af.Dtype.u64), np.full((4, 3), 2**62 + 1), "u8"
        )
        self.expect(af.constant(1 + 2j, 4, 3, dtype=af.Dtype.c32), np.full((4, 3), 1 + 2j), "c8")
        self.expect(af.identity(4, 3), np.eye(4, 3), "f4")
        self.expect(af.range(4, 3, dim=1), np.indices((4, 3))[1], "f4")
        self.expect(af.iota(2, 3, tile_dims=(2, 1)), [[0, 2, 4], [1, 3, 5]] * 2, "f4")
        self.expect(make("af_constant", 1.0, 0, None, np.dtype("f4")), np.empty(0, "f4"))
        self.refused(SIZE, "af_constant", 1.0, 2, (3, 0), np.dtype("f4"))
        self.refused(SIZE, "af_constant", 1.0, 2, (2**40, 2**40), np.dtype("f4"))
        self.refused(SIZE, "af_constant", 1.0, 5, (1,) * 5, np.dtype("f4"))

    def test_rearranging(self):
        x = sample(4, 3, 2)
        a = device(x)
        self.expect(af.shift(a, 1, -1), np.roll(x, (1, -1), (0, 1)))
        self.expect(af.flip(a, 1), x[:, ::-1])
        self.expect(af.moddims(af.flat(a), 2, 12), x.reshape(2, 12, order="F"))
        self.expect(af.reorder(a, 2, 0, 1), x.transpose(2, 0, 1))
        self.expect(af.tile(a, 2, 1, 1, 2), np.tile(x[..., None], (2, 1, 1, 2)))
        self.expect(af.join(1, a, a + 1, a), np.concatenate([x, x + 1, x], 1))
        rows, columns, _ = np.indices(x.shape)
        self.expect(af.lower(a), np.where(rows >= columns, x, 0))
        self.expect(af.upper(a, True), np.where(rows < columns, x, rows == columns), "f4")
        for border, mode in enumerate(["constant", "symmetric", "edge", "wrap"]):
            padded = make("af_pad", a, 2, (2, 1), 1, (3,), border)
            self.expect(padded, np.pad(x, ((2, 3), (1, 0), (0, 0)), mode), label=mode)
        self.refused(SIZE, "af_moddims", a, 2, (5, 5))
        self.refused(SIZE, "af_reorder", a, 0, 0, 1, 2)
        self.refused(SIZE, "af_join", 0, a, device(sample(4, 2)))
        self.refused(ARG, "af_join", 0, a, a.as_type(af.Dtype.s32))

    def test_diagonals(self):
        v, x = sample(3), sample(5, 5)
        for offset in (-2, 2):
            self.expect(af.diag(device(v), offset, extract=False), np.diag(v, offset))
            self.expect(af.diag(device(x), offset), np.diag(x, offset))

    def test_choosing(self):
        x, y = sample(5, 3), sample(5, 3, seed=1)
        a, b = device(x), device(y)
        self.expect(af.select(a > 1, a, b), np.where(x > 1, x, y))
        self.expect(af.select(a > 1, 7, b), np.where(x > 1, 7, y))
        self.expect(af.select(a > 1, a, 7), np.where(x > 1, x, 7))
        changed, other = af.Array(a), a.copy()
        af.replace(changed, a > 1, b)
        af.replace(other, a > 1, -1)
        self.expect(changed, np.where(x > 1, x, y))
        self.expect(other, np.where(x > 1, x, -1))
        self.expect(a, x)
        self.refused(ARG, "af_select", a, a, b)


class Indexing(Case):
    x = sample(6, 5, 2)

    def test_sequences(self):
        x, a = self.x, device(self.x)
        self.expect(a[1:5:2, ::-1], x[1:5:2, ::-1])
        self.expect(a[-1, 1:, 1], x[-1:, 1:, 1:])
        self.expect(make("af_index", a, 1, seqs((3, -2, 7))), x.ravel("F")[3:-1:7])
        self.expect(make("af_index", a, 2, seqs((1, 1, 0), (4, 1, -2))), x[:, 4:0:-2, 0])
        self.refused(SIZE, "af_index", a, 2, seqs((0, 6, 1), (0, 0, 1)))
        self.refused(ARG, "af_index", a, 2, seqs((3, 1, 1), (0, 0, 1)))
        self.refused(ARG, "af_index", a, 2, seqs((np.nan, 1, 1), (0, 0, 1)))

    def test_index_arrays_form_an_outer_product(self):
        x, a = self.x, device(self.x)
        rows, columns = np.array([4, 0, 4], "i4"), np.array([3, 1], "u4")
        self.expect(a[device(rows), device(columns)], x[np.ix_(rows, columns)])
        self.expect(a[a > 1], x.ravel("F")[x.ravel("F") > 1])
        self.expect(af.lookup(a, device(np.array([-1, 1, 5, 6], "f4")), 1), x[:, [0, 1, 4, 3]])

    def test_assignment_changes_one_handle(self):
        x, a = self.x.copy(), device(self.x)
        alias, view = af.Array(a), a[:2]
        rows, columns = np.array([4, 0, 2], "i4"), np.array([3, 1], "i4")
        patch = sample(3, 2, 2)
        a[1:3, ::2] = x[1:3, ::2] = -1
        a[device(rows), device(columns)] = device(patch)
        x[np.ix_(rows, columns)] = patch
        a[5, device(columns), 1] = device(np.array([8, 9], "f4"))
        x[5, columns, 1] = [8, 9]
        a[a < 0] = x[x < 0] = 7
        self.expect(a, x)
        self.expect(alias, self.x)
        self.expect(view, self.x[:2])

    def test_assignment_in_place(self):
        a = device(np.zeros(5, "f4"))
        handle = a.arr.value
        call(
            "af_assign_seq",
            ctypes.byref(a.arr),
            a,
            1,
            seqs((3, 1, -2)),
            device(np.array([1, 2], "i4")),
        )
        self.assertEqual(a.arr.value, handle)
        self.expect(a, [0, 2, 0, 1, 0], "f4")
        self.refused(SIZE, "af_assign_seq", a, 1, seqs((0, 2, 1)), device(sample(2)))
        self.refused(TYPE, "af_assign_seq", a, 1, seqs((0, 1, 1)), device(sample(2, dtype="c8")))

    def test_indexers(self):
        indexers, columns = ctypes.c_void_p(), device(np.array([3, 1], "u4"))
        call("af_create_indexers", ctypes.byref(indexers))
        call("af_set_seq_param_indexer", indexers, 1.0, 3.0, 1.0, 0, False)
        call("af_set_array_indexer", indexers, columns, 1)
        self.expect(make("af_index_gen", device(self.x), 4, indexers), self.x[1:4, [3, 1]])
        call("af_release_indexers", indexers)


class Arrays(Case):
    def test_questions(self):
        a = device(sample(1, 4, dtype="c16"))
        true = {"row", "vector", "complex", "double", "floating", "linear", "owner"}
        false = ["column", "scalar", "empty", "real", "single", "half", "realfloating", "integer"]
        for name in (*true, *false, "bool", "sparse"):
            self.assertEqual(ask(f"af_is_{name}", ctypes.c_bool, a), name in true, name)
        self.assertEqual((a.dims(), a.numdims(), a.elements(), a.strides()), ((1, 4), 2, 4, (1, 1)))
        alias = af.Array(a)
        self.assertEqual(ask("af_get_data_ref_count", ctypes.c_int, alias), 2)

    def test_reading_and_writing(self):
        x = sample(3, 2)
        a = af.from_ndarray(x)
        np.testing.assert_array_equal(a.to_ndarray(), x)
        self.assertEqual(a.scalar(), x[0, 0])
        call("af_write_array", a, np.array([7, 8], "f4"), 8, 1)
        x[:2, 0] = 7, 8
        self.expect(a, x)
        strided = make(
            "af_create_strided_array", np.arange(9, dtype="f4"), 1, 2, (2, 3), (1, 3), 0, 1
        )
        self.expect(strided, [[1, 4, 7], [2, 5, 8]], "f4")

    def test_printing(self):
        def text(values):
            return ask(
                "af_array_to_string", ctypes.c_char_p, b"x", device(values), 1, True
            ).decode()

        matrix = np.array([[1, 2.5], [-3, 4]], "f4")
        self.assertEqual(text(matrix), "x\n[2 2 1 1]\n    1.0     2.5 \n   -3.0     4.0 \n\n")
        self.assertEqual(text(np.array([[1, -2]], "i8")), "x\n[1 2 1 1]\n      1      -2 \n")
        self.assertEqual(text(np.array([1 - 2j], "c8")), "x\n[1 1 1 1]\n(1.0,-2.0) \n")

    def test_empty_arrays_pass_through(self):
        empty, x = make("af_create_handle", 0, None, np.dtype("f4")), sample(3)
        for result in (empty + empty, af.sin(empty), af.sort(empty), af.sum(empty, 0), empty.T.T):
            self.expect(result, [], "f4")
        self.expect(af.join(0, empty, device(x)), x)
        self.expect(af.set_union(device(x), empty), np.sort(x))
        self.expect(af.set_intersect(device(x), empty), [], "f4")
        self.assertEqual(af.sum(empty), 0)
        self.refused(ARG, "af_min_all_array", empty)

    def test_long_numbers_stay_exact(self):
        a = device(np.array([1, 2], "i8"))
        self.expect(make("af_select_scalar_r_long", a > 1, a, 2**62 + 1), [2**62 + 1, 2], "i8")
