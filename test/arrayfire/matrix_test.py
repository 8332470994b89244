import arrayfire as af
import numpy as np
import scipy.sparse
from client import ARG, BATCH, DIFF_TYPE, NOT_SUPPORTED, SIZE, Case, device, make, sample

CONJUGATE = 4


class Products(Case):
    def test_matmul(self):
        x, y = sample(4, 3, 2), sample(3, 5)
        a, b = device(x), device(y)
        self.expect(af.matmul(a, b), np.einsum("ikb,kj->ijb", x, y))
        z = sample(3, 4, dtype="c8")
        self.expect(af.matmul(device(z), device(z), af.MATPROP.CTRANS), z.conj().T @ z)
        self.refused(SIZE, "af_matmul", b, b, 0, 0)
        self.refused(BATCH, "af_matmul", a, device(sample(3, 5, 3)), 0, 0)
        self.refused(DIFF_TYPE, "af_matmul", b, device(y.T.astype("f8")), 0, 0)
        self.refused(NOT_SUPPORTED, "af_matmul", a, b, 32, 0)

    def test_gemm_updates_its_output(self):
        x, y, z = sample(4, 3), sample(5, 3), sample(4, 5)
        c = device(z)
        af.gemm(device(x), device(y), 2.0, -1.0, rhs_opts=af.MATPROP.TRANS, C=c)
        self.expect(c, 2 * x @ y.T - z)

    def test_dot_and_transpose(self):
        z, square = sample(6, dtype="c8"), sample(3, 3, dtype="c8")
        self.expect(make("af_dot", device(z), device(z + 1), CONJUGATE, 0), [np.vdot(z, z + 1)])
        self.close(af.dot(device(z), device(z), return_scalar=True), z @ z)
        a = device(square)
        self.expect(af.transpose(a), square.T)
        af.transpose_inplace(a, True)
        self.expect(a, square.conj().T)


class Sparse(Case):
    x = np.where(sample(6, 5) > 1.1, sample(6, 5, seed=1), 0)
    csr = scipy.sparse.csr_array(x)

    def expect_parts(self, matrix, values, rows, columns):
        for part, expected in zip(
            af.sparse_get_info(matrix), (values, rows, columns), strict=False
        ):
            self.expect(part, expected)

    def from_parts(self):
        parts = map(device, (self.csr.data, self.csr.indptr, self.csr.indices))
        return af.create_sparse(*parts, 6, 5)

    def test_conversions(self):
        csr, coo = self.csr, self.csr.tocsc().tocoo()
        matrix = af.create_sparse_from_dense(device(self.x))
        self.assertEqual((matrix.dims(), af.sparse_get_nnz(matrix)), ((6, 5), csr.nnz))
        self.expect_parts(matrix, csr.data, csr.indptr, csr.indices)
        self.expect_parts(af.convert_sparse(matrix, af.STORAGE.COO), coo.data, coo.row, coo.col)
        pointers = (coo.data, coo.row, coo.col, np.dtype("f4"), 3, 1)
        from_host = make("af_create_sparse_array_from_ptr", 6, 5, csr.nnz, *pointers)
        self.expect(af.convert_sparse_to_dense(from_host), self.x)

    def test_products(self):
        v, m = sample(5), sample(6, 2)
        self.expect(af.matmul(self.from_parts(), device(v)), self.x @ v)
        self.expect(af.matmulTN(self.from_parts(), device(m)), self.x.T @ m)

    def test_arithmetic(self):
        matrix, y = self.from_parts(), sample(6, 5, seed=2)
        self.expect(device(y) - matrix, y - self.x)
        self.expect(af.sparse_get_values(matrix / device(y)), (self.x / y)[self.x != 0])
        other = np.where(y > 1.2, y, 0)
        total = scipy.sparse.csr_array(self.x - other)
        merged = matrix - af.create_sparse_from_dense(device(other))
        self.expect_parts(merged, total.data, total.indptr, total.indices)

    def test_no_entries(self):
        nothing = af.create_sparse_from_dense(af.constant(0, 3, 2))
        self.assertEqual(af.sparse_get_nnz(nothing), 0)
        self.expect(af.convert_sparse_to_dense(nothing + nothing), np.zeros((3, 2), "f4"))

    def test_refusals(self):
        matrix, values, indices = self.from_parts(), device(sample(3)), device(np.zeros(3, "i4"))
        self.refused(NOT_SUPPORTED, "af_mul", matrix, matrix, False)
        self.refused(ARG, "af_sin", matrix)
        self.refused(ARG, "af_sparse_to_dense", values)
        self.refused(SIZE, "af_create_sparse_array", 6, 5, values, indices, indices, 1)
        self.refused(ARG, "af_create_sparse_array", 6, 5, values, values, indices, 3)
