/* Sums of products. The long ones are made in integers, over whole blocks, so that compilers turn
   them into vector instructions and chips with no FPU are not slowed by them. */
#ifndef FS_VECTORS_H
#define FS_VECTORS_H

#include <math.h>

#include "model.h"

#define FS_WHOLE_ONE 32000.0f /* the whole number that stands for a vector's length */
#define FS_RUN 128            /* how many values are rounded at a time */

static inline int fs_blocks(int count) {
    return (count + FS_BLOCK - 1) / FS_BLOCK;
}

static inline int fs_min(int a, int b) {
    return a < b ? a : b;
}

static inline float fs_max(float a, float b) {
    return a > b ? a : b;
}

/* The square root. With no negative value to report, it is one instruction and needs no errno. */
static inline float fs_root(float value) {
    return sqrtf(fabsf(value));
}

static inline int32_t fs_dot(const int16_t *values, const int8_t *weights, int n_blocks) {
    const int count = FS_BLOCK * n_blocks;
    int32_t sum = 0;
    FS_UNROLLED
    for (int i = 0; i < count; i++)
        sum += values[i] * (int16_t)weights[i];
    return sum;
}

/* What one mean face of the cohort adds to a density, and the density from the sum of those. */
static inline float fs_nearness(float cosine) {
    return cosine > 0 ? cosine * cosine * cosine * cosine : 0;
}

static inline float fs_density(float sum, fs_entries cohort) {
    return fs_root(fs_root(sum / fs_max((float)cohort.count, 1)));
}

/* The nearest whole number to a value that 16 bits can hold. */
static inline int16_t fs_nearest(float value) {
    return (int16_t)((int32_t)(value + 32768.5f) - 32768);
}

/* A vector's length, but never so little that one cannot divide by it. */
FS_PRIVATE float fs_length(const float *values, int count);

/* The variance of `count` grey levels, from their sum and the sum of their squares. */
FS_PRIVATE float fs_variance(uint32_t levels, uint64_t squares, int count);

FS_PRIVATE void fs_scale(float *values, int count, float factor);

/* Round values, times a factor, and fill the last block with zeros. */
FS_PRIVATE void fs_round(const float *values, int count, float factor, int16_t *whole);

/* Add each row's product with a part of a vector, which starts at `first`, to `products`.
   No value may be larger than `limit`. */
FS_PRIVATE FS_OWN_FRAME void fs_add_products(const fs_weights *weights, const float *values,
                                             int first, int count, float limit, float *products);

#endif
