/* Whether a crop is one tone, or as evenly shaded as a wall, as Python's `is_blank` decides: by how
   much a coarse copy of it curves, beside its contrast. The copy is made one band at a time. */
#include <string.h>

#include "steps.h"
#include "vectors.h"

enum { N_BANDS = 16, N_CELLS = 14 }; /* the coarse copy's height and width */

/* The last band's cells, how they rose from the band before, and the squared bends so far. */
typedef struct {
    int32_t cells[N_CELLS], rises[N_CELLS];
    float bends;
} coarse_copy;

/* How much of a row lies in a band. A whole row counts N_BANDS, and a whole band `height`. */
static int share_in_band(int row, int band, int height) {
    const int start = row * N_BANDS > band * height ? row * N_BANDS : band * height;
    return fs_min((row + 1) * N_BANDS, (band + 1) * height) - start;
}

/* Add a weighted line to the sums of its columns, and give the weighted sum of its squares. */
static uint32_t add_row(uint16_t *FS_RESTRICT columns, const uint8_t *FS_RESTRICT line, int width,
                        int weight) {
    const int body = FS_VECTOR_PART(width, 16);
    int32_t squares = 0;
    FS_UNROLLED
    for (int i = 0; i < body; i++) {
        const int16_t weighted = (int16_t)(weight * line[i]);
        columns[i] = (uint16_t)(columns[i] + weighted);
        squares += weighted * (int16_t)line[i];
    }
    FS_UNROLLED
    for (int i = body; i < width; i++) {
        columns[i] = (uint16_t)(columns[i] + weight * line[i]);
        squares += weight * line[i] * line[i];
    }
    return (uint32_t)squares;
}

/* Add a band whose columns have these sums, and give their total. A cell is its mean times the
   crop's area. */
FS_OWN_FRAME static uint32_t add_band(coarse_copy *copy, int band, const uint16_t *columns,
                                      int width) {
    int32_t whole_columns = 0, up_to_start = 0, last_step = 0;
    for (int i = 0, x = 0; i < N_CELLS; i++) {
        const int end = (i + 1) * width;
        for (; x < end / N_CELLS; x++)
            whole_columns += columns[x];
        const int32_t up_to_end = N_CELLS * whole_columns + end % N_CELLS * columns[x];
        const int32_t cell = up_to_end - up_to_start;
        const int32_t step = i > 0 ? cell - copy->cells[i - 1] : 0, rise = cell - copy->cells[i];
        const float across = i >= 2 ? (float)(step - last_step) : 0;
        const float down = band >= 2 ? (float)(rise - copy->rises[i]) : 0;
        copy->bends += across * across + down * down;
        copy->cells[i] = cell;
        copy->rises[i] = rise;
        up_to_start = up_to_end;
        last_step = step;
    }
    return (uint32_t)whole_columns;
}

int fs_is_blank(const fs_model *model, const fs_source *source) {
    const int height = model->framing.grid.height, width = model->framing.grid.width;
    coarse_copy copy = {{0}, {0}, 0};
    uint32_t levels = 0;
    uint64_t squares = 0;
    for (int band = 0; band < N_BANDS; band++) {
        uint16_t columns[FS_ROW_ROOM + 1];
        memset(columns, 0, sizeof columns);
        for (int row = band * height / N_BANDS; row * N_BANDS < (band + 1) * height; row++) {
            uint8_t spare[FS_ROW_ROOM];
            const uint8_t *line = fs_read(source, row, 0, width, spare);
            squares += add_row(columns, line, width, share_in_band(row, band, height));
        }
        levels += add_band(&copy, band, columns, width);
    }
    const float curvature = fs_root(copy.bends) / (float)(height * width * N_CELLS);
    const float contrast = fs_root(fs_variance(levels, squares, height * width * N_BANDS));
    return curvature <= model->quality.min_curvature * contrast + 1e-3f;
}
