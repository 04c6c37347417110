/* Whether a crop can be judged at all, as in Python's facesieve.features.quality. */
#include "steps.h"
#include "vectors.h"

/* Sums over the scanned lines. */
typedef struct {
    uint32_t levels, squares;
    float steps, fine_bends, coarse_bends; /* sums of squares */
    int hidden_eye_cells, hidden_mouth_cells;
} line_sums;

static void add_levels(const uint8_t *line, int width, line_sums *sums) {
    const int body = FS_VECTOR_PART(width, 16);
    int32_t levels = 0, squares = 0;
    for (int i = 0; i < body; i++) {
        levels += line[i];
        squares += (int16_t)line[i] * (int16_t)line[i];
    }
    for (int i = body; i < width; i++) {
        levels += line[i];
        squares += line[i] * line[i];
    }
    sums->levels += (uint32_t)levels;
    sums->squares += (uint32_t)squares;
}

static float squared_steps(const uint8_t *line, int width, int lag) {
    const int count = width - lag, body = FS_VECTOR_PART(count, 16);
    int32_t sum = 0;
    for (int i = 0; i < body; i++) {
        const int16_t step = (int16_t)(line[i + lag] - line[i]);
        sum += step * step;
    }
    for (int i = body; i < count; i++)
        sum += (line[i + lag] - line[i]) * (line[i + lag] - line[i]);
    return (float)sum;
}

static float squared_bends(const uint8_t *line, int width, int lag) {
    const int count = width - 2 * lag, body = FS_VECTOR_PART(count, 16);
    int32_t sum = 0;
    for (int i = 0; i < body; i++) {
        const int16_t bend = (int16_t)(line[i] - 2 * line[i + lag] + line[i + 2 * lag]);
        sum += bend * bend;
    }
    for (int i = body; i < count; i++) {
        const int bend = line[i] - 2 * line[i + lag] + line[i + 2 * lag];
        sum += bend * bend;
    }
    return (float)sum;
}

/* How many of a line's cells are plain, and brighter than `darkest`. */
static int plain_cells(const fs_quality *quality, const uint8_t *line, int width, int darkest) {
    const int side = width / quality->n_cells;
    int count = 0;
    for (int cell = 0; cell < quality->n_cells; cell++, line += side) {
        int low = 255, high = 0;
        for (int i = 0; i < side; i++) {
            low = line[i] < low ? line[i] : low;
            high = line[i] > high ? line[i] : high;
        }
        const float widest = quality->plain_levels + quality->plain_share * (float)high;
        count += high > darkest && (float)(high - low) <= widest;
    }
    return count;
}

static void scan_lines(const fs_quality *quality, const fs_source *source, int width,
                       line_sums *sums) {
    for (int i = 0; i < quality->n_lines; i++) {
        uint8_t spare[FS_ROW_ROOM];
        const int row = quality->first_line + i * quality->line_step;
        const uint8_t *line = fs_read(source, row, 0, width, spare);
        add_levels(line, width, sums);
        sums->steps += squared_steps(line, width, quality->roughness_lag);
        sums->fine_bends += squared_bends(line, width, quality->sharpness_lag);
        sums->coarse_bends += squared_bends(line, width, 3 * quality->sharpness_lag);
        if (i == quality->eye_line) sums->hidden_eye_cells = plain_cells(quality, line, width, -1);
        if (i >= quality->first_mouth_line && i <= quality->last_mouth_line)
            sums->hidden_mouth_cells += plain_cells(quality, line, width, quality->shadow);
    }
}

fs_flaw fs_flaw_of(const fs_model *model, const fs_source *source, int is_small) {
    const fs_quality *quality = &model->quality;
    const int width = model->framing.grid.width, n_lines = quality->n_lines;
    line_sums sums = {0, 0, 0, 0, 0, 0, 0};
    scan_lines(quality, source, width, &sums);

    const float variance = fs_variance(sums.levels, sums.squares, n_lines * width);
    const float steps = sums.steps / (float)(n_lines * (width - quality->roughness_lag));
    if (variance < quality->min_variance) return FS_FEATURELESS;
    if (steps > quality->max_roughness * 2 * variance) return FS_FEATURELESS;
    if (is_small) return FS_SMALL;

    const float fine = sums.fine_bends / (float)(width - 2 * quality->sharpness_lag);
    const float coarse = sums.coarse_bends / (float)(width - 6 * quality->sharpness_lag);
    if (fs_root(fine / fs_max(coarse, 1e-12f)) < quality->min_sharpness) return FS_BLURRED;

    const int are_eyes_hidden = sums.hidden_eye_cells >= quality->hidden_eye_cells;
    const int is_mouth_hidden = sums.hidden_mouth_cells >= quality->hidden_mouth_cells;
    return are_eyes_hidden && is_mouth_hidden ? FS_COVERED : FS_NO_FLAW;
}
