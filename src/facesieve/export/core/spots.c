/* The edge moments of a small patch, as in Python's facesieve.features.spots. */
#include <math.h>

#include "steps.h"
#include "vectors.h"

enum { PATCH_SIDE = 2 * FS_SPOT_RADIUS + 1, SPOT_LANES = FS_SPOT_CELLS / FS_SPOT_SIDE };
enum { TONE_STRIDE = PATCH_SIDE + 1 };
enum { GRADIENT_BITS = 14, SQUARE_BITS = 2 * GRADIENT_BITS - 16 };

/* The log brightness of the patch, and a column of zeros that fills the last lane. */
static void read_tones(const fs_spots *spots, const fs_source *source, int row, int column,
                       int16_t *tones) {
    for (int r = 0; r < PATCH_SIDE; r++, tones += TONE_STRIDE) {
        uint8_t spare[PATCH_SIDE];
        const int top = row - FS_SPOT_RADIUS, left = column - FS_SPOT_RADIUS;
        const uint8_t *levels = fs_read(source, top + r, left, PATCH_SIDE, spare);
        FS_UNROLLED
        for (int c = 0; c < PATCH_SIDE; c++)
            tones[c] = spots->log[levels[c]];
        tones[PATCH_SIDE] = 0;
    }
}

static void find_gradients(const fs_spots *spots, const int16_t *tones, int16_t *x, int16_t *y) {
    for (int r = 0; r < FS_SPOT_SIDE; r++) {
        const int16_t *line = tones + (r + 1) * TONE_STRIDE + 1;
        for (int c = 0; c < SPOT_LANES; c++) {
            const float across = (int16_t)(line[c + 1] - line[c - 1]);
            const float down = (int16_t)(line[c + TONE_STRIDE] - line[c - TONE_STRIDE]);
            const float size = fabsf(across) + fabsf(down) + spots->softness;
            const float scale = (float)(1 << GRADIENT_BITS) / size;
            x[r * SPOT_LANES + c] = (int16_t)(across * scale);
            y[r * SPOT_LANES + c] = (int16_t)(down * scale);
        }
    }
}

static void weigh_by_patterns(const fs_spots *spots, const int16_t *channel, int bits,
                              float *moments) {
    const float step = spots->pattern_step / (float)(1 << bits);
    for (int p = 0; p < FS_SPOT_PATTERNS; p++) {
        const int16_t *pattern = spots->patterns + p * FS_SPOT_CELLS;
        int32_t sum = 0;
        FS_UNROLLED
        for (int i = 0; i < FS_SPOT_CELLS; i++)
            sum += channel[i] * pattern[i];
        moments[p] = (float)sum * step;
    }
}

/* This uses up the tones. */
FS_OWN_FRAME static void find_moments(const fs_spots *spots, int16_t *tones, float *features) {
    int16_t x[FS_SPOT_CELLS], y[FS_SPOT_CELLS];
    find_gradients(spots, tones, x, y);
    weigh_by_patterns(spots, x, GRADIENT_BITS, features);
    weigh_by_patterns(spots, y, GRADIENT_BITS, features + FS_SPOT_PATTERNS);

    /* Each shift rounds down by a half on average, which the ones make up for. */
    int16_t *cross = tones;
    for (int i = 0; i < FS_SPOT_CELLS; i++) {
        const int16_t xx = (int16_t)(x[i] * x[i] >> 16), yy = (int16_t)(y[i] * y[i] >> 16);
        cross[i] = (int16_t)(2 * (int16_t)(x[i] * y[i] >> 16) + 1);
        x[i] = (int16_t)(xx - yy);
        y[i] = (int16_t)(xx + yy + 1);
    }
    weigh_by_patterns(spots, x, SQUARE_BITS, features + 2 * FS_SPOT_PATTERNS);
    weigh_by_patterns(spots, cross, SQUARE_BITS, features + 3 * FS_SPOT_PATTERNS);
    weigh_by_patterns(spots, y, SQUARE_BITS, features + 4 * FS_SPOT_PATTERNS);
}

void fs_sample_spot(const fs_encoder *encoder, const fs_source *source, const int16_t *work,
                    int row, int column, float *features) {
    int16_t tones[PATCH_SIDE * TONE_STRIDE];
    (void)work;
    read_tones(encoder->sampler.spots, source, row, column, tones);
    find_moments(encoder->sampler.spots, tones, features);
}
