/* Sums of products. The long ones are made in integers, over whole blocks, so that compilers turn
   them into vector instructions and chips with no FPU are not slowed by them. */
#ifndef FS_VECTORS_H
#define FS_VECTORS_H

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

static inline int32_t fs_dot(const int16_t *values, const int8_t *weights, int n_blocks) {
    int32_t sum = 0;
    for (int i = 0; i < FS_BLOCK * n_blocks; i++)
        sum += values[i] * (int16_t)weights[i];
    return sum;
}

/* The nearest whole number to a value that 16 bits can hold. */
static inline int16_t fs_nearest(float value) {
    return (int16_t)((int32_t)(value + 32768.5f) - 32768);
}

/* A vector's length, but never so little that one cannot divide by it. */
float fs_length(const float *values, int count);

void fs_scale(float *values, int count, float factor);

/* Round values, times a factor, and fill the last block with zeros. */
void fs_round(const float *values, int count, float factor, int16_t *whole);

/* Add each row's product with a part of a vector, which starts at `first`, to `products`.
   No value may be larger than `limit`. */
void fs_add_products(const fs_weights *weights, const float *values, int first, int count,
                     float limit, float *products);

#endif
