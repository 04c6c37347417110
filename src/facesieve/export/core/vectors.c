#include "vectors.h"

#include <math.h>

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
    return fs_max(sqrtf(sum), 1e-12f);
}

void fs_scale(float *values, int count, float factor) {
    const int body = count & ~3;
    for (int i = 0; i < body; i++)
        values[i] *= factor;
    for (int i = body; i < count; i++)
        values[i] *= factor;
}

void fs_round(const float *values, int count, float factor, int16_t *whole) {
    const int body = count & ~7;
    for (int i = 0; i < body; i++)
        whole[i] = fs_nearest(values[i] * factor);
    for (int i = body; i < FS_BLOCK * fs_blocks(count); i++)
        whole[i] = i < count ? fs_nearest(values[i] * factor) : (int16_t)0;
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
