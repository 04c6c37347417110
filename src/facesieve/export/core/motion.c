#include "motion.h"

#include "pixels.h"

enum { CELL_SAMPLES = 6 }; /* each way, whatever the frame's size; their mean averages noise away */
enum { LEAST_CHANGE = 7 }; /* grey levels; noise and compression in the door clips give up to 2 */

static int cell_level(const fs_image *image, int column, int row) {
    const int per_side = FS_CELLS * CELL_SAMPLES;
    int sum = 0;
    for (int i = row * CELL_SAMPLES; i < (row + 1) * CELL_SAMPLES; i++) {
        for (int j = column * CELL_SAMPLES; j < (column + 1) * CELL_SAMPLES; j++)
            sum += fs_grey(image, j * image->width / per_side, i * image->height / per_side);
    }
    return sum / (CELL_SAMPLES * CELL_SAMPLES);
}

int fs_find_changes(uint8_t thumbnail[FS_CELLS][FS_CELLS], const fs_image *image,
                    fs_changes *changes) {
    uint32_t any = 0;
    for (int row = 0; row < FS_CELLS; row++) {
        changes->rows[row] = 0;
        for (int column = 0; column < FS_CELLS; column++) {
            const int level = cell_level(image, column, row), was = thumbnail[row][column];
            if (level - was < LEAST_CHANGE && was - level < LEAST_CHANGE) continue;
            thumbnail[row][column] = (uint8_t)level;
            changes->rows[row] |= (uint32_t)1 << column;
        }
        any |= changes->rows[row];
    }
    return any != 0;
}

static int cell_at(float position, int extent) {
    const float cell = position * FS_CELLS / (float)extent;
    return cell < 0 ? 0 : cell < FS_CELLS ? (int)cell : FS_CELLS - 1;
}

int fs_has_changed(const fs_changes *changes, const fs_image *image, const fs_box *box) {
    const float half = box->size / 2;
    const int left = cell_at(box->centre.x - half, image->width);
    const int right = cell_at(box->centre.x + half, image->width);
    const int bottom = cell_at(box->centre.y + half, image->height);
    const uint32_t columns = UINT32_MAX << left & UINT32_MAX >> (FS_CELLS - 1 - right);
    for (int row = cell_at(box->centre.y - half, image->height); row <= bottom; row++) {
        if (changes->rows[row] & columns) return 1;
    }
    return 0;
}
