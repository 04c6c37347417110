/* Single pixels of the crop, after OpenCV's histogram equalisation. */
#include <math.h>

#include "steps.h"

/* Fills the working space with the equalised level of each of the 256 grey levels. */
void fs_prepare_equalised(const fs_encoder *encoder, const fs_source *source, int16_t *work) {
    const int height = source->grid->height, width = source->grid->width;
    int32_t counts[256] = {0};
    (void)encoder;
    for (int row = 0; row < height; row++) {
        uint8_t spare[FS_ROW_ROOM];
        const uint8_t *levels = fs_read(source, row, 0, width, spare);
        for (int column = 0; column < width; column++)
            counts[levels[column]]++;
    }
    int darkest = 0;
    while (!counts[darkest])
        darkest++;
    const int32_t n_brighter = height * width - counts[darkest];
    const float scale = n_brighter ? 255 / (float)n_brighter : 0;
    int32_t rank = 0;
    work[darkest] = (int16_t)(n_brighter ? 0 : darkest);
    for (int level = darkest + 1; level < 256; level++) {
        rank += counts[level];
        work[level] = (int16_t)lrintf((float)rank * scale);
    }
}

void fs_sample_equalised(const fs_encoder *encoder, const fs_source *source, const int16_t *work,
                         int row, int column, float *features) {
    uint8_t spare;
    (void)encoder;
    features[0] = work[*fs_read(source, row, column, 1, &spare)];
}
