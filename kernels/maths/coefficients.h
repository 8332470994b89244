/* The polynomials p of the routines, for float32 and for float64. coefficients.py derives them. */
#ifndef KERNELS_MATHS_COEFFICIENTS_H
#define KERNELS_MATHS_COEFFICIENTS_H

struct polynomial {
    int terms;
    double coefficients[24]; /* from the constant term up */
};

/* exp r = 1 + r + r^2 p(r), for r within ln(2) / 2 of zero. */
extern const struct polynomial exp_polynomials[2];
/* 2 atanh s = 2s + s^3 p(s^2), for s up to 0.1716. */
extern const struct polynomial log_polynomials[2];
/* atanh s = s + s^3 / 3 + s^5 p(s^2), there too, with the extra digits that pow needs. */
extern const struct polynomial long_log_polynomials[2];

/* f(x) = x + x^3 p(x^2). */
extern const struct polynomial sinh_polynomials[2]; /* up to 1 */
extern const struct polynomial sin_polynomials[2];  /* up to pi / 4 */
extern const struct polynomial asin_polynomials[2]; /* up to 0.5 */
extern const struct polynomial atan_polynomials[2]; /* up to 1 */
/* cos x = 1 + x^2 p(x^2), up to pi / 4. */
extern const struct polynomial cos_polynomials[2];

/* erf x = x + x p(x^2), up to 1. */
extern const struct polynomial erf_near_polynomials[2];
/* erf x = 1 - p(x - 1)^4, from 1 to 4 for float32, and to 6 for float64. */
extern const struct polynomial erf_far_polynomials[2];
/* erfc x = exp(-x^2) (1 + p((x - 3) / (x + 3))) / (1 + 2x), from 0 until it underflows. */
extern const struct polynomial erfc_polynomials[2];

/* 1 / gamma(1 + f) = 1 + f p(f), for f within a half of zero. */
extern const struct polynomial gamma_polynomials[2];
/* log gamma x = (x - 1/2) log x - x + log(2 pi) / 2 + p(1 / x^2) / x, from 8 up. */
extern const struct polynomial stirling_polynomials[2];

#endif
