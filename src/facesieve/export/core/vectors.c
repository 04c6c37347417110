#include "vectors.h"

float fs_length(const float *values, int count) {
    float lanes[4] = {0, 0, 0, 0};
    int i = 0;
    for (; i + 4 <= count; i += 4) {
        for (int lane = 0; lane < 4; lane++)
            lanes[lane] += values[i + lane] * values[i + lane];
    }
    float sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
    for (; i < count; i++)
        sum += values[i] * values[i];
    return fs_max(fs_root(sum), 1e-12f);
}

/* The whole part of the mean is taken off in integers. Floats would lose a small variance. */
float fs_variance(uint32_t levels, uint64_t squares, int count) {
    const uint32_t mean = levels / (uint32_t)count, excess = levels % (uint32_t)count;
    const uint64_t about_mean = squares - (uint64_t)mean * (levels + excess);
    const float sum = (float)(uint32_t)(about_mean >> 8) * 256 + (float)(uint8_t)about_mean;
    const float fraction = (float)excess / (float)count;
    return fs_max(sum / (float)count - fraction * fraction, 0);
}

void fs_scale(float *values, int count, float factor) {
    const int body = FS_VECTOR_PART(count, 4);
    for (int i = 0; i < body; i++)
        values[i] *= factor;
    for (int i = body; i < count; i++)
        values[i] *= factor;
}

void fs_round(const float *values, int count, float factor, int16_t *whole) {
    const int body = FS_VECTOR_PART(count, 8);
    for (int i = 0; i < body; i++)
        whole[i] = fs_nearest(values[i] * factor);
    for (int i = body; i < count; i++)
        whole[i] = fs_nearest(values[i] * factor);
    for (int i = count; i % FS_BLOCK; i++)
        whole[i] = 0;
}

void fs_add_products(const fs_weights *weights, const float *values, int first, int count,
                     float limit, float *products) {
    const float step = limit / FS_WHOLE_ONE;
    for (int done = 0; done < count; done += FS_RUN) {
        const int n = fs_min(count - done, FS_RUN);
        const int8_t *row = weights->whole + first + done;
        int16_t run[FS_RUN];
        fs_round(values + done, n, 1 / step, run);
        for (int r = 0; r < weights->rows; r++, row += weights->stride)
            products[r] += (float)fs_dot(run, row, fs_blocks(n)) * step * weights->steps[r];
    }
}
