/* A classifier written by voronet.
 * It keeps every training row.
 * iris_predict takes about 536 bytes of flash and 195 of stack. */
#ifndef iris_HECDDAA8226C5
#define iris_HECDDAA8226C5

#include <float.h>
#include <stdint.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "this model must see NaN and infinity: build this file without -ffast-math or -Ofast"
#endif
#if DBL_MANT_DIG < 53
#error "this model needs a 64-bit double"
#endif

#define iris_FEATURES 4
#define iris_CLASSES 3
typedef double iris_input;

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

static const float iris_weights[12] = {
    -3.7635636e-2f, 4.265372e-1f, -8.201432e-1f, -3.7949267e-1f,
    5.454798e-2f, 3.2728788e-1f, -9.818636e-2f, -9.3822527e-1f,
    -1.3881424e-1f, 8.9792386e-2f, -7.5959575e-1f, 6.290328e-1f,
};

static const float iris_bias[3] = {
    -1.6100996f, 3.3001527e-1f, 8.473739e-1f,
};

static const float iris_origin[4] = {
    6.0f, 3.0f, 4.0f, 1.5f,
};

static inline double iris_sum(int32_t k, const double *q)
{
    const float *weight = iris_weights + k * 4;
    double sums[1];
    for (int32_t i = 0; i < 1; i++) sums[i] = 0;
    for (int32_t j = 0; j < 4; j += 1) {
#if defined(__GNUC__) && __GNUC__ >= 8
#pragma GCC unroll 1
#endif
        for (int32_t i = 0; i < 1; i++) sums[i] += (double)weight[j + i] * q[j + i];
    }
    return sums[0] + (double)iris_bias[k];
}

static const uint8_t iris_tests[6] = {
    0, 3, 5, 7, 8, 6,
};

static const uint8_t iris_skips[6] = {
    5, 3, 2, 0, 0, 0,
};

/* The class index of a row of iris_FEATURES values, or -1 if it can have none. */
static inline int32_t iris_predict(const iris_input *x)
{
    for (int32_t j = 0; j < 4; j++)
        if (!(x[j] >= -DBL_MAX && x[j] <= DBL_MAX)) return -1;
    double q[4];
    for (int32_t j = 0; j < 4; j++) q[j] = (double)((double)x[j] - (double)iris_origin[j]);
    uint8_t known[3];
    for (int32_t j = 0; j < 3; j++) known[j] = 0;
    for (int32_t at = 0;;) {
        const int32_t test = iris_tests[at], k = test >> 1;
        if (test >= 6) return test - 6;
        int32_t side = k < 3 ? known[k] : 0; /* 0 until computed, then 2 for off and 3 for on */
        if (!side) {
            side = 2 + (iris_sum(k, q) >= 0);
            if (k < 3) known[k] = (uint8_t)side;
        }
        at += (side ^ test) & 1 ? iris_skips[at] : 1;
    }
}

#endif
