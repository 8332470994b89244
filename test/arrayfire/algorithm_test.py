import arrayfire as af
import numpy as np
from client import ARG, TYPE, Case, device, make, sample


class Reductions(Case):
    def test_along_a_dimension(self):
        x = sample(5, 4, 3)
        a = device(x)
        for name, reference in [
            ("sum", np.sum),
            ("product", np.prod),
            ("min", np.min),
            ("max", np.max),
        ]:
            self.expect(getattr(af, name)(a, 1), reference(x, 1, keepdims=True), label=name)
        self.expect(af.all_true(a > 0.6, 1), np.all(x > 0.6, 1, keepdims=True))
        self.expect(af.any_true(a > 1.4, 1), np.any(x > 1.4, 1, keepdims=True))
        self.expect(af.count(a > 1, 1), np.sum(x > 1, 1, keepdims=True), "u4")
        self.expect(af.sum(a, 3), x)
        self.refused(ARG, "af_sum", a, 4)

    def test_result_types(self):
        for given, result in [("u1", "u4"), ("i2", "i4"), ("i4", "i4"), ("f2", "f4")]:
            x = sample(40, dtype=given)
            self.expect(af.sum(device(x), 0), [x.astype(result).sum()], result, label=given)

    def test_nan_is_skipped_or_replaced(self):
        a = device(np.array([np.nan, 2, 5, 2, 5, np.nan], "f4"))
        self.assertEqual(af.imin(a), (2, 3))
        self.assertEqual(af.imax(a), (5, 2))
        self.assertEqual(af.sum(a, nan_val=1), 16)
        self.expect(af.product(a, 0, nan_val=1), [100], "f4")
        self.expect(make("af_max_all_array", a), [5], "f4")

    def test_complex_numbers_go_by_magnitude(self):
        z = np.array([1j, -3, 2, 0.5], "c8")
        a = device(z)
        self.assertEqual(af.max(a), -3)
        self.assertEqual(af.sum(a), z.sum())
        self.expect(af.scan(a, 0, af.BINARYOP.MAX, False), [0, 1j, -3, -3], "c8")
        self.expect(af.minByKey(device(np.array([1, 1, 2, 2], "i4")), a, 0)[1], [1j, 0.5], "c8")

    def test_places_of_extremes(self):
        x = sample(6, 3)
        values, places = af.imax(device(x), 0)
        self.expect(values, x.max(0, keepdims=True))
        self.expect(places, x.argmax(0, keepdims=True), "u4")
        lengths = np.array([[2, 6, 1]], "u4")
        cut = np.where(np.arange(6)[:, None] < lengths, x, 0)
        values, places = make("af_max_ragged", device(x), device(lengths), 0, outputs=2)
        self.expect(values, cut.max(0, keepdims=True))
        self.expect(places, cut.argmax(0, keepdims=True), "u4")

    def test_by_key(self):
        keys, x = device(np.array([3, 3, 1, 3, 3], "i4")), sample(5, 2)
        for name, ufunc in [("sum", np.add), ("product", np.multiply), ("max", np.maximum)]:
            run_keys, values = getattr(af, f"{name}ByKey")(keys, device(x), 0)
            self.expect(run_keys, [3, 1, 3], "i4")
            self.expect(values, ufunc.reduceat(x, [0, 2, 3]), label=name)
        counts = np.add.reduceat((x > 1).astype("u4"), [0, 2, 3])
        self.expect(af.countByKey(keys, device(x > 1), 0)[1], counts, "u4")
        self.refused(ARG, "af_sum_by_key", keys, device(x), 1, outputs=2)


class Algorithms(Case):
    def test_scans_and_differences(self):
        x = sample(7, 3)
        a = device(x)
        self.expect(af.accum(a, 1), x.cumsum(1))
        self.expect(af.accum(a > 1), (x > 1).cumsum(0), "u4")
        self.expect(af.scan(a, 0, af.BINARYOP.MUL, False), x.cumprod(0) / x)
        self.expect(af.scan(a, 0, af.BINARYOP.MIN), np.minimum.accumulate(x))
        self.expect(af.diff1(a, 1), np.diff(x, axis=1))
        self.expect(af.diff2(a), np.diff(x, 2, axis=0))
        keys = device(np.array([0, 0, 1, 1, 1, 0], "i4"))
        self.expect(af.scan_by_key(keys, af.range(6)), [0, 1, 2, 5, 9, 5], "f4")

    def test_sorting(self):
        x, y = sample(9, 3), sample(9, 3, dtype="i4")
        a, order = device(x), np.argsort(-x, 0)
        descending = np.take_along_axis(x, order, 0)
        self.expect(af.sort(a, 0, False), descending)
        for result, expected in [
            (af.sort_index(a, 0, False), (descending, order.astype("u4"))),
            (af.sort_by_key(a, device(y), 0, False), (np.take_along_axis(y, order, 0), descending)),
            (af.topk(a, 2), (descending[:2], order[:2].astype("u4"))),
        ]:
            self.expect(result[0], expected[0])
            self.expect(result[1], expected[1])
        self.refused(TYPE, "af_sort", device(sample(3, dtype="c8")), 0, True)

    def test_sets(self):
        x, y = np.array([5, 1, 5, 3, 9], "i4"), np.array([3, 3, 8, 5], "i4")
        a, b = device(x), device(y)
        self.expect(af.set_unique(a), np.unique(x))
        self.expect(af.set_union(a, b), np.union1d(x, y))
        self.expect(af.set_intersect(a, b), np.intersect1d(x, y))
        self.expect(af.where(a > 3), [0, 2, 4], "u4")
        self.expect(af.where(a > 9), [], "u4")


class Statistics(Case):
    x, w = sample(8, 3), sample(8, 3, seed=1)

    def test_along_a_dimension(self):
        x, w, a, weights = self.x, self.w, device(self.x), device(self.w)
        along = {"axis": 0, "keepdims": True}
        weighted_mean = np.average(x, weights=w, **along)
        self.expect(af.mean(a, dim=0), x.mean(**along))
        self.expect(af.mean(a, weights, 0), weighted_mean)
        self.expect(af.var(a, af.VARIANCE.SAMPLE, dim=0), x.var(ddof=1, **along))
        self.expect(af.var(a, af.VARIANCE.POPULATION, dim=0), x.var(**along))
        self.expect(make("af_var", a, False, 0), x.var(**along))
        spread = np.average((x - weighted_mean) ** 2, weights=w, **along)
        self.expect(af.var(a, weights=weights, dim=0), spread)
        self.expect(af.stdev(a, dim=0), x.std(**along))
        mean, variance = make("af_meanvar", a, None, 2, 0, outputs=2)
        self.expect(mean, x.mean(**along))
        self.expect(variance, x.var(**along))
        self.expect(af.median(a, 0), np.median(x, **along))
        self.expect(af.mean(device(np.array([1, 2], "i4")), dim=0), [1.5], "f4")

    def test_whole_arrays(self):
        x, w, a, weights = self.x, self.w, device(self.x), device(self.w)
        self.close(af.mean(a), x.mean())
        self.close(af.var(a, af.VARIANCE.SAMPLE), x.var(ddof=1))
        self.close(af.stdev(a), x.std())
        centre = np.average(x, weights=w)
        self.close(af.mean(a, weights), centre)
        self.close(af.var(a, weights=weights), np.average((x - centre) ** 2, weights=w))
        self.close(af.median(a), np.median(x))
        self.close(af.corrcoef(a, weights), np.corrcoef(x.ravel(), w.ravel())[0, 1])
        covariance = af.cov(af.flat(a), af.flat(weights), af.VARIANCE.SAMPLE)
        self.expect(covariance, [np.cov(x.ravel(), w.ravel())[0, 1]], "f4")
