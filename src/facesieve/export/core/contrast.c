/* A crop's local contrast, as in Python's facesieve.features.lighting, in 16 bits a pixel. */
#include <stdlib.h>
#include <string.h>

#include "steps.h"
#include "vectors.h"

enum { RING_ROWS = 2 * FS_REACH_ROOM + 1, BLUR_LANES = 8, TAP_BITS = 15 };
enum {
    MIDDLE = 1 << 14
}; /* what is blurred lies within this of 0, so that two values add safely */

/* The latest rows of an image, which are all that a blur needs of it. */
typedef struct {
    int16_t *rows;
    int height, width, stride;
} row_ring;

static int16_t *ring_row(const row_ring *ring, int row) {
    return ring->rows + fs_clamp(row, ring->height) % RING_ROWS * ring->stride;
}

/* Weigh the lines that lie on each side of `lines[0]`. */
static void weigh_lines(const fs_blur *blur, const int16_t *const *lines, int count,
                        int16_t *FS_RESTRICT out) {
    const int reach = fs_min(blur->reach, FS_REACH_ROOM);
    for (int first = 0; first < count; first += BLUR_LANES) {
        int32_t sums[BLUR_LANES];
        for (int i = 0; i < BLUR_LANES; i++)
            sums[i] = blur->taps[0] * lines[0][first + i] + (1 << (TAP_BITS - 1));
        FS_UNROLLED
        for (int tap = 1; tap <= reach; tap++) {
            const int16_t *before = lines[-tap] + first, *after = lines[tap] + first;
            for (int i = 0; i < BLUR_LANES; i++)
                sums[i] += blur->taps[tap] * (int16_t)(before[i] + after[i]);
        }
        for (int i = 0; i < BLUR_LANES; i++)
            out[first + i] = (int16_t)(sums[i] >> TAP_BITS);
    }
}

/* One row of the blurred image, with the edges replicated. */
static void blur_row(const fs_blur *blur, const row_ring *ring, int row, int16_t *out) {
    int16_t padded[FS_ROW_ROOM + 2 * FS_REACH_ROOM], *line = padded + FS_REACH_ROOM;
    const int16_t *all_lines[RING_ROWS], **lines = all_lines + FS_REACH_ROOM;
    for (int tap = -blur->reach; tap <= blur->reach; tap++)
        lines[tap] = ring_row(ring, row + tap);
    weigh_lines(blur, lines, ring->stride, line);

    for (int i = -blur->reach; i < 0; i++)
        line[i] = line[0];
    for (int i = ring->width; i < ring->stride + blur->reach; i++)
        line[i] = line[ring->width - 1];
    for (int tap = -blur->reach; tap <= blur->reach; tap++)
        lines[tap] = line + tap;
    weigh_lines(blur, lines, ring->stride, out);
}

static void read_tone(const fs_lighting *lighting, const fs_source *source, const row_ring *ring,
                      int row) {
    uint8_t spare[FS_ROW_ROOM];
    const uint8_t *levels = fs_read(source, row, 0, ring->width, spare);
    int16_t *tones = ring_row(ring, row);
    for (int i = 0; i < ring->width; i++)
        tones[i] = lighting->gamma[levels[i]];
    for (int i = ring->width; i < ring->stride; i++)
        tones[i] = 0;
}

/* Fill the plane with the difference of two blurs, and give its mean strength. */
static float find_detail(const fs_lighting *lighting, const fs_source *source, const row_ring *ring,
                         int16_t *plane) {
    float strength = 0;
    for (int row = -FS_REACH_ROOM; row < ring->height; row++) {
        if (row + FS_REACH_ROOM < ring->height)
            read_tone(lighting, source, ring, row + FS_REACH_ROOM);
        if (row < 0) continue;
        int16_t coarse[FS_ROW_ROOM], *detail = plane + row * ring->stride;
        blur_row(&lighting->fine, ring, row, detail);
        blur_row(&lighting->coarse, ring, row, coarse);
        for (int i = 0; i < (ring->stride & -BLUR_LANES); i++)
            detail[i] = (int16_t)(detail[i] - coarse[i]);
        const int body = FS_VECTOR_PART(ring->width, BLUR_LANES);
        int32_t sum = 0;
        for (int i = 0; i < body; i++)
            sum += abs(detail[i]);
        for (int i = body; i < ring->width; i++)
            sum += abs(detail[i]);
        strength += (float)sum;
    }
    return strength / (float)(ring->height * ring->width);
}

static void read_strength(const int16_t *FS_RESTRICT detail, int stride,
                          int16_t *FS_RESTRICT strengths) {
    for (int i = 0; i < (stride & -BLUR_LANES); i++)
        strengths[i] = (int16_t)(abs(detail[i]) - MIDDLE);
}

/* 1 / sqrt(value), to five digits: a guess from the exponent's bits, and two Newton steps. Unlike
   `sqrtf`, which may set errno, it can be vectorised. */
static inline float inverse_root(float value) {
    uint32_t bits;
    float root;
    memcpy(&bits, &value, sizeof bits);
    bits = 0x5f375a86 - (bits >> 1);
    memcpy(&root, &bits, sizeof root);
    root *= 1.5f - 0.5f * value * root * root;
    return root * (1.5f - 0.5f * value * root * root);
}

/* The plane has room for the crop's rows, and then for the ring. */
void fs_local_contrast(const fs_lighting *lighting, const fs_source *source, int16_t *plane) {
    const int height = source->grid->height, stride = fs_plane_stride(source->grid);
    const row_ring ring = {plane + height * stride, height, source->grid->width, stride};
    const float mean_strength = find_detail(lighting, source, &ring, plane);
    const float least_scale = lighting->floor_share * mean_strength + lighting->floor;

    for (int row = -FS_REACH_ROOM; row < height; row++) {
        const int ahead = row + FS_REACH_ROOM;
        if (ahead < height) read_strength(plane + ahead * stride, stride, ring_row(&ring, ahead));
        if (row < 0) continue;
        int16_t around[FS_ROW_ROOM], *pixels = plane + row * stride;
        blur_row(&lighting->neighbourhood, &ring, row, around);
        for (int i = 0; i < stride; i++) {
            const float detail = pixels[i], scale = (float)(around[i] + MIDDLE) + least_scale;
            const float squared_size = detail * detail + lighting->knee * scale * scale;
            pixels[i] = fs_nearest(FS_FULL_CONTRAST * detail * inverse_root(squared_size));
        }
    }
}
