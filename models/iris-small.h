/* A classifier written by voronet.
 * It keeps every training row.
 * iris_predict takes up to 4,662 bytes of flash and 195 of stack. */
#ifndef iris_HE1564603C23F
#define iris_HE1564603C23F

#include <float.h>
#include <stdint.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "this model must see NaN and infinity: build this file without -ffast-math or -Ofast"
#elif defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#error "this model needs its arithmetic as written: add -fno-unsafe-math-optimizations"
#elif defined(_M_FP_FAST)
#error "this model needs its arithmetic as written: build this file with /fp:precise"
#elif defined(__has_attribute)
#if __has_attribute(__error__)
/* Some compilers have no macro for these options. Under them alone, these tests are constant. */
void iris_unsafe(void) __attribute__((__error__(
    "this model needs IEEE arithmetic: add -fno-unsafe-math-optimizations -fno-finite-math-only")));
__attribute__((__used__)) static void iris_probe(float x)
{
    if (__builtin_constant_p((x + 1) - x >= 1)) iris_unsafe();
    if (__builtin_constant_p(__builtin_isnan(x))) iris_unsafe();
    if (__builtin_constant_p(__builtin_isinf(x))) iris_unsafe();
}
#endif
#endif
#if DBL_MANT_DIG < 53
#error "this model needs a 64-bit double: add -mdouble=64 (avr-gcc 10 on), or export it with dtype float32"
#endif
typedef struct {
    char build_this_file_without_fsingle_precision_constant[sizeof 1.0 == sizeof(double) ? 1 : -1];
} iris_check;

#define iris_FEATURES 4
#define iris_CLASSES 3
typedef double iris_input;

#if (-2 >> 1) != -1
#error "this model needs >> to keep the sign of a number: build this file with gcc or clang"
#endif

#ifdef __AVR__
#include <avr/pgmspace.h>
#define iris_FLASH PROGMEM
#define iris_OPAQUE(type, table) table
#define iris_READ8(table, at) pgm_read_byte(&table[at])
#define iris_READ16(table, at) pgm_read_word(&table[at])
#define iris_READ32(table, at) pgm_read_dword(&table[at])
#define iris_READF(table, at) pgm_read_float(&table[at])
#define iris_READ64(table, at, type) \
    (__extension__({ type copy; memcpy_P(&copy, &table[at], sizeof copy); copy; }))
#else
#define iris_FLASH
#define iris_OPAQUE(type, table) ((const volatile type *)table)
#define iris_READ8(table, at) table[at]
#define iris_READ16(table, at) table[at]
#define iris_READ32(table, at) table[at]
#define iris_READF(table, at) table[at]
#define iris_READ64(table, at, type) table[at]
#endif

/* The label of a class in UTF-8, or "" for an index that has none. */
static inline const char *iris_label(int32_t at)
{
    static const char *const texts[3] = {
        "setosa",
        "versicolor",
        "virginica",
    };
    return at >= 0 && at < 3 ? texts[at] : "";
}

/* The name of a feature in UTF-8, or "" for an index that has none. */
static inline const char *iris_feature(int32_t at)
{
    static const char *const texts[4] = {
        "sepal_length",
        "sepal_width",
        "petal_length",
        "petal_width",
    };
    return at >= 0 && at < 4 ? texts[at] : "";
}

static const float iris_offset[4] iris_FLASH = {
    -6.0f, -3.0f, -4.0f, -1.5f,
};
#define iris_offset(at) iris_READF(iris_offset, at)

static const float iris_weights[12] iris_FLASH = {
    -5.454798e-2f, -3.2728788e-1f, 9.818636e-2f, 9.3822527e-1f,
    -3.7635636e-2f, 4.265372e-1f, -8.201432e-1f, -3.7949267e-1f,
    1.3951603e-1f, -9.068541e-2f, 7.603623e-1f, -6.278221e-1f,
};
#define iris_weights(at) iris_READF(iris_weights, at)

static const float iris_bias[3] iris_FLASH = {
    -3.3001527e-1f, -1.6100996f, -8.486062e-1f,
};
#define iris_bias(at) iris_READF(iris_bias, at)

static inline double iris_sum(int32_t k, const double *q)
{
    const float *weight = iris_weights + k * 4;
    double sums[1];
    for (int32_t i = 0; i < 1; i++) sums[i] = 0;
    for (int32_t j = 0; j < 4; j += 1) {
#if defined(__GNUC__) && __GNUC__ >= 8
#pragma GCC unroll 1
#endif
        for (int32_t i = 0; i < 1; i++) sums[i] += (double)iris_READF(weight, j + i) * q[j + i];
    }
    return sums[0] + (double)iris_READF(iris_OPAQUE(float, iris_bias), k);
}

static const uint8_t iris_tests[7] iris_FLASH = {
    1, 8, 5, 8, 3, 6, 7,
};
#define iris_tests(at) ((uint8_t)iris_READ8(iris_tests, at))

static const uint8_t iris_skips[7] iris_FLASH = {
    2, 0, 2, 0, 2, 0, 0,
};
#define iris_skips(at) ((uint8_t)iris_READ8(iris_skips, at))

/* The class index of a row of iris_FEATURES values, or -1 if it can have none. */
static inline int32_t iris_predict(const iris_input *x)
{
    for (int32_t j = 0; j < 4; j++)
        if (!(x[j] >= -DBL_MAX && x[j] <= DBL_MAX)) return -1;
    double q[4];
    for (int32_t j = 0; j < 4; j++) q[j] = x[j] + (double)iris_READF(iris_OPAQUE(float, iris_offset), j);
    uint8_t known[3];
    for (int32_t j = 0; j < 3; j++) known[j] = 0;
    for (int32_t at = 0;;) {
        const int32_t test = iris_tests(at), k = test >> 1;
        if (test >= 6) return test - 6;
        int32_t side = k < 3 ? known[k] : 0; /* 0 until computed, then 2 for off and 3 for on */
        if (!side) {
            side = 2 + (iris_sum(k, q) >= 0);
            if (k < 3) known[k] = (uint8_t)side;
        }
        at += (side ^ test) & 1 ? iris_skips(at) : 1;
    }
}

/* There is no iris_predict_proba, iris_class_distances or iris_kneighbors: a threshold network
 * gives labels only. */

/* For voronet verify: {"prefix": "iris", "input": "float64", "classes": ["setosa", "versicolor", "virginica"], "feature_names": ["sepal_length", "sepal_width", "petal_length", "petal_width"], "inputs": null, "summary": {"keeps": "every training row", "features": 4, "classes": 3, "dtype": "float64", "metric": null, "rows": null, "conflicts": null, "relevant_points": null, "network_built": true, "planes": 3, "cells": 3, "links": 3, "depth": 1, "bytes": 69, "accuracy": null, "judged_on": null, "judged_rows": null, "lost_classes": [], "table": "fe51db1b71999c02", "scaled": false, "n_neighbors": 1, "weights": "uniform", "max_distance": null, "outlier_label": null}} */
#endif
