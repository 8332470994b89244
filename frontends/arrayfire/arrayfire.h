/* The functions of ArrayFire's C ABI that Kiln provides. docs/arrayfire.md has their limits. */
#ifndef FRONTENDS_ARRAYFIRE_ARRAYFIRE_H
#define FRONTENDS_ARRAYFIRE_ARRAYFIRE_H

#include "frontends/arrayfire/types.h"

#include <kiln/interop.h>

#pragma GCC visibility push(default)

/* ---- Errors ---- */

void af_get_last_error(char **message, dim_t *length);
const char *af_err_to_string(af_err code);
af_err af_set_enable_stacktrace(int enabled);

/* ---- Handles ---- */

af_err af_retain_array(af_array *out, af_array in);
af_err af_release_array(af_array array);

/* ---- Arrays ---- */

af_err af_create_array(af_array *out, const void *data, unsigned ndims, const dim_t *dims,
                       af_dtype type);
af_err af_create_handle(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
af_err af_device_array(af_array *out, void *data, unsigned ndims, const dim_t *dims, af_dtype type);
af_err af_create_strided_array(af_array *out, const void *data, dim_t offset, unsigned ndims,
                               const dim_t *dims, const dim_t *strides, af_dtype type,
                               af_source source);
af_err af_copy_array(af_array *out, af_array in);
af_err af_write_array(af_array array, const void *data, size_t bytes, af_source source);
af_err af_get_data_ptr(void *data, af_array array);
af_err af_get_scalar(void *value, af_array array);
af_err af_eval(af_array array);
af_err af_eval_multiple(int count, af_array *arrays);
af_err af_set_manual_eval_flag(bool flag);
af_err af_get_manual_eval_flag(bool *flag);
af_err af_get_elements(dim_t *result, af_array array);
af_err af_get_type(af_dtype *result, af_array array);
af_err af_get_numdims(unsigned *result, af_array array);
af_err af_get_data_ref_count(int *result, af_array array);
af_err af_is_empty(bool *result, af_array array);
af_err af_is_scalar(bool *result, af_array array);
af_err af_is_row(bool *result, af_array array);
af_err af_is_column(bool *result, af_array array);
af_err af_is_vector(bool *result, af_array array);
af_err af_is_complex(bool *result, af_array array);
af_err af_is_real(bool *result, af_array array);
af_err af_is_double(bool *result, af_array array);
af_err af_is_single(bool *result, af_array array);
af_err af_is_half(bool *result, af_array array);
af_err af_is_realfloating(bool *result, af_array array);
af_err af_is_floating(bool *result, af_array array);
af_err af_is_integer(bool *result, af_array array);
af_err af_is_bool(bool *result, af_array array);
af_err af_is_sparse(bool *result, af_array array);
af_err af_get_offset(dim_t *result, af_array array);
af_err af_is_linear(bool *result, af_array array);
af_err af_is_owner(bool *result, af_array array);
af_err af_get_allocated_bytes(size_t *result, af_array array);
af_err af_get_dims(dim_t *d0, dim_t *d1, dim_t *d2, dim_t *d3, af_array array);
af_err af_get_strides(dim_t *s0, dim_t *s1, dim_t *s2, dim_t *s3, af_array array);
af_err af_get_size_of(size_t *size, af_dtype type);

/* ---- Arithmetic ---- */

af_err af_add(af_array *out, af_array left, af_array right, bool batch);
af_err af_sub(af_array *out, af_array left, af_array right, bool batch);
af_err af_mul(af_array *out, af_array left, af_array right, bool batch);
af_err af_div(af_array *out, af_array left, af_array right, bool batch);
af_err af_minof(af_array *out, af_array left, af_array right, bool batch);
af_err af_maxof(af_array *out, af_array left, af_array right, bool batch);
af_err af_rem(af_array *out, af_array left, af_array right, bool batch);
af_err af_mod(af_array *out, af_array left, af_array right, bool batch);
af_err af_pow(af_array *out, af_array left, af_array right, bool batch);
af_err af_hypot(af_array *out, af_array left, af_array right, bool batch);
af_err af_atan2(af_array *out, af_array left, af_array right, bool batch);
af_err af_lt(af_array *out, af_array left, af_array right, bool batch);
af_err af_gt(af_array *out, af_array left, af_array right, bool batch);
af_err af_le(af_array *out, af_array left, af_array right, bool batch);
af_err af_ge(af_array *out, af_array left, af_array right, bool batch);
af_err af_eq(af_array *out, af_array left, af_array right, bool batch);
af_err af_neq(af_array *out, af_array left, af_array right, bool batch);
af_err af_and(af_array *out, af_array left, af_array right, bool batch);
af_err af_or(af_array *out, af_array left, af_array right, bool batch);
af_err af_bitand(af_array *out, af_array left, af_array right, bool batch);
af_err af_bitor(af_array *out, af_array left, af_array right, bool batch);
af_err af_bitxor(af_array *out, af_array left, af_array right, bool batch);
af_err af_bitshiftl(af_array *out, af_array left, af_array right, bool batch);
af_err af_bitshiftr(af_array *out, af_array left, af_array right, bool batch);
af_err af_root(af_array *out, af_array degree, af_array radicand, bool batch);
af_err af_clamp(af_array *out, af_array in, af_array low, af_array high, bool batch);
af_err af_cplx2(af_array *out, af_array real, af_array imaginary, bool batch);
af_err af_abs(af_array *out, af_array in);
af_err af_sign(af_array *out, af_array in);
af_err af_round(af_array *out, af_array in);
af_err af_trunc(af_array *out, af_array in);
af_err af_floor(af_array *out, af_array in);
af_err af_ceil(af_array *out, af_array in);
af_err af_sin(af_array *out, af_array in);
af_err af_cos(af_array *out, af_array in);
af_err af_tan(af_array *out, af_array in);
af_err af_asin(af_array *out, af_array in);
af_err af_acos(af_array *out, af_array in);
af_err af_atan(af_array *out, af_array in);
af_err af_sinh(af_array *out, af_array in);
af_err af_cosh(af_array *out, af_array in);
af_err af_tanh(af_array *out, af_array in);
af_err af_asinh(af_array *out, af_array in);
af_err af_acosh(af_array *out, af_array in);
af_err af_atanh(af_array *out, af_array in);
af_err af_exp(af_array *out, af_array in);
af_err af_expm1(af_array *out, af_array in);
af_err af_sigmoid(af_array *out, af_array in);
af_err af_erf(af_array *out, af_array in);
af_err af_erfc(af_array *out, af_array in);
af_err af_log(af_array *out, af_array in);
af_err af_log1p(af_array *out, af_array in);
af_err af_log10(af_array *out, af_array in);
af_err af_log2(af_array *out, af_array in);
af_err af_sqrt(af_array *out, af_array in);
af_err af_rsqrt(af_array *out, af_array in);
af_err af_cbrt(af_array *out, af_array in);
af_err af_factorial(af_array *out, af_array in);
af_err af_tgamma(af_array *out, af_array in);
af_err af_lgamma(af_array *out, af_array in);
af_err af_pow2(af_array *out, af_array in);
af_err af_not(af_array *out, af_array in);
af_err af_bitnot(af_array *out, af_array in);
af_err af_iszero(af_array *out, af_array in);
af_err af_isinf(af_array *out, af_array in);
af_err af_isnan(af_array *out, af_array in);
af_err af_cplx(af_array *out, af_array in);
af_err af_real(af_array *out, af_array in);
af_err af_imag(af_array *out, af_array in);
af_err af_conjg(af_array *out, af_array in);
af_err af_arg(af_array *out, af_array in);
af_err af_cast(af_array *out, af_array in, af_dtype type);

/* ---- Data ---- */

af_err af_constant(af_array *out, double value, unsigned ndims, const dim_t *dims, af_dtype type);
af_err af_constant_complex(af_array *out, double real, double imaginary, unsigned ndims,
                           const dim_t *dims, af_dtype type);
af_err af_constant_long(af_array *out, long long value, unsigned ndims, const dim_t *dims);
af_err af_constant_ulong(af_array *out, unsigned long long value, unsigned ndims,
                         const dim_t *dims);
af_err af_identity(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
af_err af_range(af_array *out, unsigned ndims, const dim_t *dims, int dim, af_dtype type);
af_err af_iota(af_array *out, unsigned ndims, const dim_t *dims, unsigned tile_ndims,
               const dim_t *tile_dims, af_dtype type);
af_err af_diag_create(af_array *out, af_array in, int offset);
af_err af_diag_extract(af_array *out, af_array in, int offset);
af_err af_lower(af_array *out, af_array in, bool unit_diagonal);
af_err af_upper(af_array *out, af_array in, bool unit_diagonal);
af_err af_join(af_array *out, int dim, af_array first, af_array second);
af_err af_join_many(af_array *out, int dim, unsigned count, const af_array *inputs);
af_err af_tile(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w);
af_err af_reorder(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w);
af_err af_shift(af_array *out, af_array in, int x, int y, int z, int w);
af_err af_moddims(af_array *out, af_array in, unsigned ndims, const dim_t *dims);
af_err af_flat(af_array *out, af_array in);
af_err af_flip(af_array *out, af_array in, unsigned dim);
af_err af_pad(af_array *out, af_array in, unsigned begin_ndims, const dim_t *begin_dims,
              unsigned end_ndims, const dim_t *end_dims, af_border_type border);
af_err af_select(af_array *out, af_array condition, af_array a, af_array b);
af_err af_replace(af_array a, af_array condition, af_array b);
af_err af_select_scalar_r(af_array *out, af_array condition, af_array a, double b);
af_err af_select_scalar_l(af_array *out, af_array condition, double a, af_array b);
af_err af_replace_scalar(af_array a, af_array condition, double b);
af_err af_select_scalar_r_long(af_array *out, af_array condition, af_array a, long long b);
af_err af_select_scalar_l_long(af_array *out, af_array condition, long long a, af_array b);
af_err af_replace_scalar_long(af_array a, af_array condition, long long b);
af_err af_select_scalar_r_ulong(af_array *out, af_array condition, af_array a,
                                unsigned long long b);
af_err af_select_scalar_l_ulong(af_array *out, af_array condition, unsigned long long a,
                                af_array b);
af_err af_replace_scalar_ulong(af_array a, af_array condition, unsigned long long b);

/* ---- Indexing ---- */

af_err af_index(af_array *out, af_array in, unsigned ndims, const af_seq *seqs);
af_err af_index_gen(af_array *out, af_array in, dim_t ndims, const af_index_t *indices);
af_err af_lookup(af_array *out, af_array in, af_array indices, unsigned dim);
af_err af_assign_seq(af_array *out, af_array left, unsigned ndims, const af_seq *seqs,
                     af_array right);
af_err af_assign_gen(af_array *out, af_array left, dim_t ndims, const af_index_t *indices,
                     af_array right);
af_seq af_make_seq(double begin, double end, double step);
af_err af_create_indexers(af_index_t **indexers);
af_err af_set_array_indexer(af_index_t *indexers, af_array places, dim_t dim);
af_err af_set_seq_indexer(af_index_t *indexers, const af_seq *seq, dim_t dim, bool is_batch);
af_err af_set_seq_param_indexer(af_index_t *indexers, double begin, double end, double step,
                                dim_t dim, bool is_batch);
af_err af_release_indexers(af_index_t *indexers);

/* ---- Reductions ---- */

af_err af_sum(af_array *out, af_array in, int dim);
af_err af_sum_all(double *real, double *imaginary, af_array in);
af_err af_sum_all_array(af_array *out, af_array in);
af_err af_sum_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                     int dim);
af_err af_product(af_array *out, af_array in, int dim);
af_err af_product_all(double *real, double *imaginary, af_array in);
af_err af_product_all_array(af_array *out, af_array in);
af_err af_product_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                         int dim);
af_err af_min(af_array *out, af_array in, int dim);
af_err af_min_all(double *real, double *imaginary, af_array in);
af_err af_min_all_array(af_array *out, af_array in);
af_err af_min_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                     int dim);
af_err af_max(af_array *out, af_array in, int dim);
af_err af_max_all(double *real, double *imaginary, af_array in);
af_err af_max_all_array(af_array *out, af_array in);
af_err af_max_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                     int dim);
af_err af_all_true(af_array *out, af_array in, int dim);
af_err af_all_true_all(double *real, double *imaginary, af_array in);
af_err af_all_true_all_array(af_array *out, af_array in);
af_err af_all_true_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                          int dim);
af_err af_any_true(af_array *out, af_array in, int dim);
af_err af_any_true_all(double *real, double *imaginary, af_array in);
af_err af_any_true_all_array(af_array *out, af_array in);
af_err af_any_true_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                          int dim);
af_err af_count(af_array *out, af_array in, int dim);
af_err af_count_all(double *real, double *imaginary, af_array in);
af_err af_count_all_array(af_array *out, af_array in);
af_err af_count_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                       int dim);
af_err af_sum_nan(af_array *out, af_array in, int dim, double nan_value);
af_err af_sum_nan_all(double *real, double *imaginary, af_array in, double nan_value);
af_err af_sum_nan_all_array(af_array *out, af_array in, double nan_value);
af_err af_sum_by_key_nan(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                         int dim, double nan_value);
af_err af_product_nan(af_array *out, af_array in, int dim, double nan_value);
af_err af_product_nan_all(double *real, double *imaginary, af_array in, double nan_value);
af_err af_product_nan_all_array(af_array *out, af_array in, double nan_value);
af_err af_product_by_key_nan(af_array *keys_out, af_array *values_out, af_array keys,
                             af_array values, int dim, double nan_value);
af_err af_imin(af_array *value, af_array *place, af_array in, int dim);
af_err af_imax(af_array *value, af_array *place, af_array in, int dim);
af_err af_imin_all(double *real, double *imaginary, unsigned *place, af_array in);
af_err af_imax_all(double *real, double *imaginary, unsigned *place, af_array in);
af_err af_max_ragged(af_array *value, af_array *place, af_array in, af_array lengths, int dim);

/* ---- Scans, sorting and sets ---- */

af_err af_accum(af_array *out, af_array in, int dim);
af_err af_scan(af_array *out, af_array in, int dim, af_binary_op operation, bool inclusive);
af_err af_scan_by_key(af_array *out, af_array keys, af_array in, int dim, af_binary_op operation,
                      bool inclusive);
af_err af_diff1(af_array *out, af_array in, int dim);
af_err af_diff2(af_array *out, af_array in, int dim);
af_err af_where(af_array *out, af_array in);
af_err af_sort(af_array *out, af_array in, unsigned dim, bool ascending);
af_err af_sort_index(af_array *out, af_array *places, af_array in, unsigned dim, bool ascending);
af_err af_sort_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                      unsigned dim, bool ascending);
af_err af_topk(af_array *values, af_array *places, af_array in, int k, int dim,
               af_topk_function order);
af_err af_set_unique(af_array *out, af_array in, bool is_sorted);
af_err af_set_union(af_array *out, af_array first, af_array second, bool is_unique);
af_err af_set_intersect(af_array *out, af_array first, af_array second, bool is_unique);

/* ---- Statistics ---- */

af_err af_mean(af_array *out, af_array in, dim_t dim);
af_err af_mean_weighted(af_array *out, af_array in, af_array weights, dim_t dim);
af_err af_mean_all(double *real, double *imaginary, af_array in);
af_err af_mean_all_weighted(double *real, double *imaginary, af_array in, af_array weights);
af_err af_var(af_array *out, af_array in, bool is_biased, dim_t dim);
af_err af_var_v2(af_array *out, af_array in, af_var_bias bias, dim_t dim);
af_err af_var_weighted(af_array *out, af_array in, af_array weights, dim_t dim);
af_err af_meanvar(af_array *mean_out, af_array *variance_out, af_array in, af_array weights,
                  af_var_bias bias, dim_t dim);
af_err af_var_all(double *real, double *imaginary, af_array in, bool is_biased);
af_err af_var_all_v2(double *real, double *imaginary, af_array in, af_var_bias bias);
af_err af_var_all_weighted(double *real, double *imaginary, af_array in, af_array weights);
af_err af_stdev(af_array *out, af_array in, dim_t dim);
af_err af_stdev_v2(af_array *out, af_array in, af_var_bias bias, dim_t dim);
af_err af_stdev_all(double *real, double *imaginary, af_array in);
af_err af_stdev_all_v2(double *real, double *imaginary, af_array in, af_var_bias bias);
af_err af_cov(af_array *out, af_array x, af_array y, bool is_biased);
af_err af_cov_v2(af_array *out, af_array x, af_array y, af_var_bias bias);
af_err af_corrcoef(double *real, double *imaginary, af_array x, af_array y);
af_err af_median(af_array *out, af_array in, dim_t dim);
af_err af_median_all(double *real, double *imaginary, af_array in);

/* ---- Random numbers ---- */

af_err af_create_random_engine(af_random_engine *out, af_random_engine_type type,
                               unsigned long long seed);
af_err af_retain_random_engine(af_random_engine *out, af_random_engine engine);
af_err af_release_random_engine(af_random_engine engine);
af_err af_random_engine_set_type(af_random_engine *engine, af_random_engine_type type);
af_err af_random_engine_get_type(af_random_engine_type *type, af_random_engine engine);
af_err af_random_engine_set_seed(af_random_engine *engine, unsigned long long seed);
af_err af_random_engine_get_seed(unsigned long long *seed, af_random_engine engine);
af_err af_get_default_random_engine(af_random_engine *out);
af_err af_set_default_random_engine_type(af_random_engine_type type);
af_err af_set_seed(unsigned long long seed);
af_err af_get_seed(unsigned long long *seed);
af_err af_random_uniform(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type,
                         af_random_engine engine);
af_err af_random_normal(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type,
                        af_random_engine engine);
af_err af_randu(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
af_err af_randn(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);

/* ---- Sparse matrices ---- */

af_err af_create_sparse_array(af_array *out, dim_t row_count, dim_t column_count, af_array values,
                              af_array rows, af_array columns, af_storage storage);
af_err af_create_sparse_array_from_ptr(af_array *out, dim_t row_count, dim_t column_count,
                                       dim_t count, const void *values, const int *rows,
                                       const int *columns, af_dtype type, af_storage storage,
                                       af_source source);
af_err af_create_sparse_array_from_dense(af_array *out, af_array in, af_storage storage);
af_err af_sparse_convert_to(af_array *out, af_array in, af_storage storage);
af_err af_sparse_to_dense(af_array *out, af_array in);
af_err af_sparse_get_info(af_array *values, af_array *rows, af_array *columns, af_storage *storage,
                          af_array in);
af_err af_sparse_get_values(af_array *out, af_array in);
af_err af_sparse_get_row_idx(af_array *out, af_array in);
af_err af_sparse_get_col_idx(af_array *out, af_array in);
af_err af_sparse_get_nnz(dim_t *count, af_array in);
af_err af_sparse_get_storage(af_storage *storage, af_array in);

/* ---- Products ---- */

af_err af_matmul(af_array *out, af_array left, af_array right, af_mat_prop left_option,
                 af_mat_prop right_option);
af_err af_gemm(af_array *c, af_mat_prop a_option, af_mat_prop b_option, const void *alpha,
               af_array a, af_array b, const void *beta);
af_err af_dot(af_array *out, af_array left, af_array right, af_mat_prop left_option,
              af_mat_prop right_option);
af_err af_dot_all(double *real, double *imaginary, af_array left, af_array right,
                  af_mat_prop left_option, af_mat_prop right_option);
af_err af_transpose(af_array *out, af_array in, bool conjugate);
af_err af_transpose_inplace(af_array in, bool conjugate);

/* ---- Filters ---- */

af_err af_convolve1(af_array *out, af_array signal, af_array filter, af_conv_mode mode,
                    af_conv_domain domain);
af_err af_fft_convolve1(af_array *out, af_array signal, af_array filter, af_conv_mode mode);
af_err af_convolve2(af_array *out, af_array signal, af_array filter, af_conv_mode mode,
                    af_conv_domain domain);
af_err af_fft_convolve2(af_array *out, af_array signal, af_array filter, af_conv_mode mode);
af_err af_convolve3(af_array *out, af_array signal, af_array filter, af_conv_mode mode,
                    af_conv_domain domain);
af_err af_fft_convolve3(af_array *out, af_array signal, af_array filter, af_conv_mode mode);
af_err af_convolve2_sep(af_array *out, af_array column_filter, af_array row_filter, af_array signal,
                        af_conv_mode mode);
af_err af_convolve2_nn(af_array *out, af_array signal, af_array filter, unsigned stride_count,
                       const dim_t *strides, unsigned padding_count, const dim_t *paddings,
                       unsigned dilation_count, const dim_t *dilations);
af_err af_bilateral(af_array *out, af_array in, float spatial_sigma, float chromatic_sigma,
                    bool is_color);

/* ---- Sampling ---- */

af_err af_approx1_uniform(af_array *out, af_array in, af_array positions, int dim, double start,
                          double step, af_interp_type method, float off_grid);
af_err af_approx1(af_array *out, af_array in, af_array positions, af_interp_type method,
                  float off_grid);
af_err af_approx2_uniform(af_array *out, af_array in, af_array x, int x_dim, double x_start,
                          double x_step, af_array y, int y_dim, double y_start, double y_step,
                          af_interp_type method, float off_grid);
af_err af_approx2(af_array *out, af_array in, af_array x, af_array y, af_interp_type method,
                  float off_grid);
af_err af_approx1_uniform_v2(af_array *out, af_array in, af_array positions, int dim, double start,
                             double step, af_interp_type method, float off_grid);
af_err af_approx1_v2(af_array *out, af_array in, af_array positions, af_interp_type method,
                     float off_grid);
af_err af_approx2_uniform_v2(af_array *out, af_array in, af_array x, int x_dim, double x_start,
                             double x_step, af_array y, int y_dim, double y_start, double y_step,
                             af_interp_type method, float off_grid);
af_err af_approx2_v2(af_array *out, af_array in, af_array x, af_array y, af_interp_type method,
                     float off_grid);
af_err af_transform(af_array *out, af_array in, af_array matrices, dim_t width, dim_t height,
                    af_interp_type method, bool is_inverse);
af_err af_transform_v2(af_array *out, af_array in, af_array matrices, dim_t width, dim_t height,
                       af_interp_type method, bool is_inverse);
af_err af_translate(af_array *out, af_array in, float x, float y, dim_t width, dim_t height,
                    af_interp_type method);
af_err af_skew(af_array *out, af_array in, float x_angle, float y_angle, dim_t width, dim_t height,
               af_interp_type method, bool is_inverse);
af_err af_scale(af_array *out, af_array in, float x_scale, float y_scale, dim_t width, dim_t height,
                af_interp_type method);
af_err af_resize(af_array *out, af_array in, dim_t width, dim_t height, af_interp_type method);
af_err af_rotate(af_array *out, af_array in, float angle, bool crop, af_interp_type type);

/* ---- Backends, devices and events ---- */

af_err af_set_backend(af_backend number);
af_err af_get_available_backends(int *mask);
af_err af_get_backend_count(unsigned *count);
af_err af_get_active_backend(af_backend *number);
af_err af_get_backend_id(af_backend *backend, af_array array);
af_err af_get_device_id(int *number, af_array array);
af_err af_init(void);
af_err af_get_device_count(int *count);
af_err af_get_device(int *number);
af_err af_set_device(int number);
af_err af_sync(int number);
af_err af_get_dbl_support(bool *available, int number);
af_err af_get_half_support(bool *available, int number);
af_err af_get_version(int *major, int *minor, int *patch);
const char *af_get_revision(void);
af_err af_info(void);
af_err af_info_string(char **text, bool verbose);
af_err af_device_info(char *name, char *platform, char *toolkit, char *compute);
af_err af_create_event(af_event *out);
af_err af_delete_event(af_event event);
af_err af_mark_event(af_event event);
af_err af_enqueue_wait_event(af_event event);
af_err af_block_event(af_event event);
af_err af_is_lapack_available(bool *available);
af_err af_is_image_io_available(bool *available);

/* ---- Memory ---- */

af_err af_get_device_ptr(void **pointer, af_array array);
af_err af_get_raw_ptr(void **pointer, af_array array);
af_err af_lock_array(af_array array);
af_err af_unlock_array(af_array array);
af_err af_lock_device_ptr(af_array array);
af_err af_unlock_device_ptr(af_array array);
af_err af_is_locked_array(bool *locked, af_array array);
af_err af_alloc_device(void **pointer, dim_t bytes);
af_err af_alloc_device_v2(void **pointer, dim_t bytes);
af_err af_free_device(void *pointer);
af_err af_free_device_v2(void *pointer);
af_err af_alloc_pinned(void **pointer, dim_t bytes);
af_err af_free_pinned(void *pointer);
af_err af_alloc_host(void **pointer, dim_t bytes);
af_err af_free_host(void *pointer);
af_err af_device_mem_info(size_t *bytes, size_t *buffers, size_t *locked_bytes,
                          size_t *locked_buffers);
af_err af_print_mem_info(const char *title, int number);
af_err af_device_gc(void);
af_err af_set_mem_step_size(size_t bytes);
af_err af_get_mem_step_size(size_t *bytes);
af_err af_set_kernel_cache_directory(const char *path, int override_environment);
af_err af_get_kernel_cache_directory(size_t *length, char *path);
af_err afcl_get_context(struct _cl_context **context, bool retain);
af_err afcl_get_queue(struct _cl_command_queue **queue, bool retain);
af_err afcl_get_device_id(struct _cl_device_id **device);

/* ---- Printing ---- */

af_err af_print_array(af_array array);
af_err af_print_array_gen(const char *name, af_array array, int precision);
af_err af_array_to_string(char **out, const char *name, af_array array, int precision,
                          bool transpose);

#pragma GCC visibility pop

#endif
