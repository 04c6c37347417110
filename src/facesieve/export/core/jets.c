/* Gabor jets, as Python's `Jets` and `PlainJets` give them.

   A kernel is a wave down times a wave across, and each wave is an even cosine plus an odd sine. So
   a window is folded into its four even and odd parts, each a quarter of its size. Four products
   with those then give both a kernel's response and that of its mirror image. */
#include <math.h>
#include <string.h>

#include "steps.h"
#include "vectors.h"

enum { QUADRANT = FS_QUADRANT_ROOM, CENTRE = QUADRANT - 1, WINDOW_SIDE = 2 * QUADRANT - 1 };
enum { PLAIN_GAIN = 32 }; /* brings 8-bit levels to the range of the local contrast */

typedef struct {
    int16_t at[WINDOW_SIDE][WINDOW_SIDE];
} jet_window;

typedef struct {
    int16_t at[QUADRANT][QUADRANT];
} window_part;

/* Named by how each changes from top to bottom, and then from left to right. */
typedef struct {
    window_part even_even, even_odd, odd_even, odd_odd;
} folded_window;

/* The centre's level is taken off, so that a flat window gives exactly zero. */
static void fold(const jet_window *window, folded_window *parts) {
    const int level = window->at[CENTRE][CENTRE];
    for (int r = 0; r < QUADRANT; r++) {
        const int16_t *below = window->at[CENTRE + r] + CENTRE;
        const int16_t *above = window->at[CENTRE - r] + CENTRE;
        for (int c = 0; c < QUADRANT; c++) {
            const int even_right = below[c] + above[c], even_left = below[-c] + above[-c];
            const int odd_right = below[c] - above[c], odd_left = below[-c] - above[-c];
            parts->even_even.at[r][c] = (int16_t)(even_right + even_left - 4 * level);
            parts->even_odd.at[r][c] = (int16_t)(even_right - even_left);
            parts->odd_even.at[r][c] = (int16_t)(odd_right + odd_left);
            parts->odd_odd.at[r][c] = (int16_t)(odd_right - odd_left);
        }
    }
}

static float product(const int16_t *down, const window_part *part, const float *across) {
    int32_t columns[QUADRANT] = {0};
    for (int r = 0; r < QUADRANT; r++) {
        for (int c = 0; c < QUADRANT; c++)
            columns[c] += down[r] * part->at[r][c];
    }
    float sum = 0;
    for (int c = 0; c < QUADRANT; c++)
        sum += (float)columns[c] * across[c];
    return sum;
}

/* Each kernel's response, with the orientations of the highest frequency first. */
static void respond(const fs_jets *jets, const jet_window *window, float *real, float *imaginary) {
    const int n = jets->n_orientations;
    const fs_wave *wave = jets->waves;
    folded_window parts;
    fold(window, &parts);
    for (int frequency = 0; frequency < jets->n_frequencies; frequency++) {
        const float envelope = product(wave->down_cosine, &parts.even_even, wave->across_cosine);
        wave++;
        for (int u = 0; 2 * u <= n; u++, wave++) {
            const float cos_cos = product(wave->down_cosine, &parts.even_even, wave->across_cosine);
            const float cos_sin = product(wave->down_cosine, &parts.even_odd, wave->across_sine);
            const float sin_cos = product(wave->down_sine, &parts.odd_even, wave->across_cosine);
            const float sin_sin = product(wave->down_sine, &parts.odd_odd, wave->across_sine);
            const float without_dc = cos_cos - wave->dc * envelope;
            real[frequency * n + u] = without_dc - sin_sin;
            imaginary[frequency * n + u] = sin_cos + cos_sin;
            if (u == 0 || 2 * u == n) continue;
            real[frequency * n + n - u] = without_dc + sin_sin;
            imaginary[frequency * n + n - u] = sin_cos - cos_sin;
        }
    }
}

static void window_of_plane(const int16_t *plane, const fs_grid *grid, int row, int column,
                            jet_window *window) {
    const int left = column - CENTRE;
    const int is_inside = left >= 0 && left + WINDOW_SIDE <= grid->width;
    for (int r = 0; r < WINDOW_SIDE; r++) {
        const int y = fs_clamp(row - CENTRE + r, grid->height);
        const int16_t *line = plane + y * fs_plane_stride(grid);
        if (is_inside) memcpy(window->at[r], line + left, sizeof window->at[r]);
        for (int c = 0; !is_inside && c < WINDOW_SIDE; c++)
            window->at[r][c] = line[fs_clamp(left + c, grid->width)];
    }
}

static void window_of_source(const fs_source *source, int row, int column, jet_window *window) {
    for (int r = 0; r < WINDOW_SIDE; r++) {
        const int y = fs_clamp(row - CENTRE + r, source->grid->height);
        for (int c = 0; c < WINDOW_SIDE; c++) {
            uint8_t spare;
            const int x = fs_clamp(column - CENTRE + c, source->grid->width);
            window->at[r][c] = (int16_t)(PLAIN_GAIN * *fs_read(source, y, x, 1, &spare));
        }
    }
}

void fs_sample_jet(const fs_encoder *encoder, const fs_source *source, const int16_t *plane,
                   int row, int column, float *features) {
    const fs_jets *jets = encoder->sampler.jets;
    const int n_kernels = jets->n_frequencies * jets->n_orientations;
    float real[FS_FEATURE_ROOM], imaginary[FS_FEATURE_ROOM];
    jet_window window;
    window_of_plane(plane, source->grid, row, column, &window);
    respond(jets, &window, real, imaginary);

    float total = 0;
    for (int k = 0; k < n_kernels; k++) {
        const float size = sqrtf(real[k] * real[k] + imaginary[k] * imaginary[k]) + jets->silence;
        features[k] = sqrtf(size);
        total += size;
    }
    for (int k = n_kernels - jets->n_signed; k < n_kernels; k++) {
        const float weight = jets->phase_weight / features[k];
        features[k + jets->n_signed] = weight * real[k];
        features[k + 2 * jets->n_signed] = weight * imaginary[k];
    }
    fs_scale(features, encoder->sampler.depth, 1 / sqrtf(total));
}

void fs_sample_plain_jet(const fs_encoder *encoder, const fs_source *source, const int16_t *plane,
                         int row, int column, float *features) {
    const int n_kernels = encoder->sampler.depth;
    float real[FS_FEATURE_ROOM], imaginary[FS_FEATURE_ROOM];
    jet_window window;
    (void)plane;
    window_of_source(source, row, column, &window);
    respond(encoder->sampler.jets, &window, real, imaginary);
    for (int k = 0; k < n_kernels; k++)
        features[k] = sqrtf(real[k] * real[k] + imaginary[k] * imaginary[k]);
    fs_scale(features, n_kernels, 1 / fs_length(features, n_kernels));
}
