/* Whether a crop can be judged at all, as in Python's facesieve.features.quality. */
#include <math.h>
#include <string.h>

#include "steps.h"
#include "vectors.h"

/* Sums over the scanned lines. */
typedef struct {
    int64_t levels, squares;
    float steps, fine_bends, coarse_bends; /* sums of squares */
    int hidden_eye_cells, hidden_mouth_cells;
} line_sums;

static void add_levels(const uint8_t *line, int count, int weight, int64_t *levels,
                       int64_t *squares) {
    const int body = count & ~15;
    int32_t sum = 0, sum_of_squares = 0;
    for (int i = 0; i < body; i++) {
        sum += line[i];
        sum_of_squares += (int16_t)line[i] * (int16_t)line[i];
    }
    for (int i = body; i < count; i++) {
        sum += line[i];
        sum_of_squares += line[i] * line[i];
    }
    *levels += weight * sum;
    *squares += weight * sum_of_squares;
}

/* In integers, since floats would lose a small variance beside a large mean. */
static float variance_of(int64_t levels, int64_t squares, int count) {
    const int mean = (int)((float)(uint32_t)levels / (float)count);
    const int32_t excess = (int32_t)(levels - (int64_t)mean * count);
    const int64_t about_mean = squares - mean * (levels + excess);
    const float sum = (float)(uint32_t)(about_mean >> 8) * 256 + (float)(int)(about_mean & 255);
    const float shift = (float)excess / (float)count;
    return fs_max(sum / (float)count - shift * shift, 0);
}

static float squared_steps(const uint8_t *line, int width, int lag) {
    const int count = width - lag, body = count & ~15;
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
    const int count = width - 2 * lag, body = count & ~15;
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
        count += high > darkest && high - low <= quality->plain_spans[high];
    }
    return count;
}

static void scan_lines(const fs_quality *quality, const fs_source *source, line_sums *sums) {
    const int width = source->grid->width;
    for (int i = 0; i < quality->n_lines; i++) {
        uint8_t spare[FS_ROW_ROOM];
        const int row = quality->first_line + i * quality->line_step;
        const uint8_t *line = fs_read(source, row, 0, width, spare);
        add_levels(line, width, 1, &sums->levels, &sums->squares);
        sums->steps += squared_steps(line, width, quality->roughness_lag);
        sums->fine_bends += squared_bends(line, width, quality->sharpness_lag);
        sums->coarse_bends += squared_bends(line, width, 3 * quality->sharpness_lag);
        if (i == quality->eye_line) sums->hidden_eye_cells = plain_cells(quality, line, width, -1);
        if (i >= quality->first_mouth_line && i <= quality->last_mouth_line)
            sums->hidden_mouth_cells += plain_cells(quality, line, width, quality->shadow);
    }
}

fs_flaw fs_flaw_of(const fs_quality *quality, const fs_source *source, int is_small) {
    const int width = source->grid->width, n_lines = quality->n_lines;
    line_sums sums = {0, 0, 0, 0, 0, 0, 0};
    scan_lines(quality, source, &sums);

    const float variance = variance_of(sums.levels, sums.squares, n_lines * width);
    const float steps = sums.steps / (float)(n_lines * (width - quality->roughness_lag));
    if (variance < quality->min_variance) return FS_FEATURELESS;
    if (steps > quality->max_roughness * 2 * variance) return FS_FEATURELESS;
    if (is_small) return FS_SMALL;

    const float fine = sums.fine_bends / (float)(width - 2 * quality->sharpness_lag);
    const float coarse = sums.coarse_bends / (float)(width - 6 * quality->sharpness_lag);
    if (sqrtf(fine / fs_max(coarse, 1e-12f)) < quality->min_sharpness) return FS_BLURRED;

    const int are_eyes_hidden = sums.hidden_eye_cells >= quality->hidden_eye_cells;
    const int is_mouth_hidden = sums.hidden_mouth_cells >= quality->hidden_mouth_cells;
    return are_eyes_hidden && is_mouth_hidden ? FS_COVERED : FS_NO_FLAW;
}

/* How much of a pixel lies in a cell, when `n_pixels` are averaged into `n_cells`. A whole pixel
   counts `n_cells`, and a whole cell `n_pixels`. */
static int share_in_cell(int pixel, int n_pixels, int cell, int n_cells) {
    const int start = pixel * n_cells > cell * n_pixels ? pixel * n_cells : cell * n_pixels;
    return fs_min((pixel + 1) * n_cells, (cell + 1) * n_pixels) - start;
}

/* One row of the crop's coarse copy, times the crop's area. */
static void coarse_row(const fs_source *source, int band, int32_t *cells, int64_t *levels,
                       int64_t *squares) {
    const int height = source->grid->height, width = source->grid->width;
    memset(cells, 0, FS_COARSE_COLUMNS * sizeof *cells);
    for (int row = band * height / FS_COARSE_ROWS; row * FS_COARSE_ROWS < (band + 1) * height;
         row++) {
        uint8_t spare[FS_ROW_ROOM];
        const uint8_t *line = fs_read(source, row, 0, width, spare);
        const int weight = share_in_cell(row, height, band, FS_COARSE_ROWS);
        add_levels(line, width, weight, levels, squares);
        for (int cell = 0; cell < FS_COARSE_COLUMNS; cell++) {
            for (int x = cell * width / FS_COARSE_COLUMNS;
                 x * FS_COARSE_COLUMNS < (cell + 1) * width; x++)
                cells[cell] += weight * share_in_cell(x, width, cell, FS_COARSE_COLUMNS) * line[x];
        }
    }
}

static float squared_bend(int32_t before, int32_t middle, int32_t after) {
    const float bend = (float)(before - 2 * middle + after);
    return bend * bend;
}

int fs_is_blank(const fs_quality *quality, const fs_source *source) {
    const int area = source->grid->height * source->grid->width;
    int32_t bands[3][FS_COARSE_COLUMNS];
    int64_t levels = 0, squares = 0;
    float bends = 0;
    for (int band = 0; band < FS_COARSE_ROWS; band++) {
        int32_t *cells = bands[band % 3];
        coarse_row(source, band, cells, &levels, &squares);
        for (int i = 2; i < FS_COARSE_COLUMNS; i++)
            bends += squared_bend(cells[i - 2], cells[i - 1], cells[i]);
        for (int i = 0; band >= 2 && i < FS_COARSE_COLUMNS; i++)
            bends += squared_bend(bands[(band - 2) % 3][i], bands[(band - 1) % 3][i], cells[i]);
    }
    const float curvature = sqrtf(bends) / (float)(area * FS_COARSE_COLUMNS);
    const float contrast = sqrtf(variance_of(levels, squares, area * FS_COARSE_ROWS));
    return curvature <= quality->min_curvature * contrast + 1e-3f;
}
