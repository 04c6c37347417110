/* Gabor jets, as Python's `Jets` and `PlainJets` give them.

   A kernel is a wave down times a wave across, and each wave is an even cosine plus an odd sine. So
   a window is folded into its four even and odd parts, each a quarter of its size. Four products
   with those then give both a kernel's response and that of its mirror image. */
#include <string.h>

#include "steps.h"
#include "vectors.h"

enum { QUADRANT = FS_QUADRANT_ROOM, CENTRE = QUADRANT - 1, WINDOW_SIDE = 2 * QUADRANT - 1 };
enum { PART_SIZE = (QUADRANT * QUADRANT + 7) / 8 * 8 };
enum { PLAIN_GAIN = 32 }; /* brings 8-bit levels to the range of the local contrast */

/* A window's parts, by how each changes from top to bottom and then from left to right. */
enum { EVEN_EVEN, EVEN_ODD, ODD_EVEN, ODD_ODD, N_PARTS };

typedef struct {
    int16_t parts[N_PARTS][PART_SIZE];
} folded_window;

/* A wave that runs straight across has no odd part down, and one that runs down has none across. */
static int has_part(const fs_jets *jets, int orientation, int part) {
    if (orientation == 0) return part == EVEN_EVEN || part == EVEN_ODD;
    if (2 * orientation == jets->n_orientations) return part == EVEN_EVEN || part == ODD_EVEN;
    return 1;
}

static void multiply_out(const fs_wave *wave, const float *envelope, int part, int16_t *kernel) {
    const float *down = part < ODD_EVEN ? wave->down_cosine : wave->down_sine;
    const float *across = part % 2 ? wave->across_sine : wave->across_cosine;
    const float dc = part == EVEN_EVEN ? wave->dc : 0;
    memset(kernel, 0, PART_SIZE * sizeof *kernel);
    for (int r = 0; r < QUADRANT; r++, kernel += QUADRANT) {
        for (int c = 0; c < QUADRANT; c++)
            kernel[c] = fs_nearest(down[r] * across[c] - dc * envelope[r] * envelope[c]);
    }
}

/* The kernels' parts take several times the flash of their waves, so they are made for each face.
 */
static void make_kernels(const fs_jets *jets, int16_t *kernels) {
    const fs_wave *wave = jets->waves;
    for (int frequency = 0; frequency < jets->n_frequencies; frequency++) {
        const float *envelope = wave->down_cosine; /* the first wave does not change downwards */
        for (int u = 0; 2 * u <= jets->n_orientations; u++, wave++) {
            for (int part = 0; part < N_PARTS; part++) {
                if (!has_part(jets, u, part)) continue;
                multiply_out(wave, envelope, part, kernels);
                kernels += PART_SIZE;
            }
        }
    }
}

/* Fold the two rows that lie `r` from the centre. The centre's level is taken off, so that a flat
   window gives exactly zero. */
static void fold_rows(const int16_t *above, const int16_t *below, int r, int16_t level,
                      folded_window *window) {
    int16_t even[WINDOW_SIDE + 1], odd[WINDOW_SIDE + 1];
    for (int c = 0; c < QUADRANT; c++) {
        even[c] = (int16_t)(below[CENTRE + c] + above[CENTRE + c] - 2 * level);
        odd[c] = (int16_t)(below[CENTRE + c] - above[CENTRE + c]);
    }
    for (int c = 0; c < QUADRANT; c++) {
        even[QUADRANT + c] = (int16_t)(below[CENTRE - c] + above[CENTRE - c] - 2 * level);
        odd[QUADRANT + c] = (int16_t)(below[CENTRE - c] - above[CENTRE - c]);
    }
    for (int c = 0; c < QUADRANT; c++) {
        window->parts[EVEN_EVEN][r * QUADRANT + c] = (int16_t)(even[c] + even[QUADRANT + c]);
        window->parts[EVEN_ODD][r * QUADRANT + c] = (int16_t)(even[c] - even[QUADRANT + c]);
        window->parts[ODD_EVEN][r * QUADRANT + c] = (int16_t)(odd[c] + odd[QUADRANT + c]);
        window->parts[ODD_ODD][r * QUADRANT + c] = (int16_t)(odd[c] - odd[QUADRANT + c]);
    }
}

/* One row of the window around a column, with the edges replicated: in place, or in `spare`.
   Without a plane, it comes from the crop itself. */
static inline const int16_t *window_row(const fs_source *source, const int16_t *plane, int row,
                                        int column, int16_t *spare) {
    const fs_grid *grid = source->grid;
    const int y = fs_clamp(row, grid->height), left = column - CENTRE;
    if (plane && left >= 0 && left + WINDOW_SIDE <= grid->width)
        return plane + y * fs_plane_stride(grid) + left;
    for (int c = 0; c < WINDOW_SIDE; c++) {
        const int x = fs_clamp(left + c, grid->width);
        uint8_t level;
        spare[c] = plane ? plane[y * fs_plane_stride(grid) + x]
                         : (int16_t)(PLAIN_GAIN * *fs_read(source, y, x, 1, &level));
    }
    return spare;
}

static float product(const int16_t *part, const int16_t *kernel) {
    int32_t sum = 0;
    FS_UNROLLED
    for (int i = 0; i < PART_SIZE; i++)
        sum += part[i] * kernel[i];
    return (float)sum;
}

/* Each kernel's response, with the orientations of the highest frequency first. */
static void respond(const fs_jets *jets, const int16_t *kernels, const folded_window *window,
                    float *real, float *imaginary) {
    const int n = jets->n_orientations;
    for (int first = 0; first < jets->n_frequencies * n; first += n) {
        for (int u = 0; 2 * u <= n; u++) {
            float sums[N_PARTS] = {0, 0, 0, 0};
            FS_UNROLLED
            for (int part = 0; part < N_PARTS; part++) {
                if (!has_part(jets, u, part)) continue;
                sums[part] = product(window->parts[part], kernels) * jets->step;
                kernels += PART_SIZE;
            }
            real[first + u] = sums[EVEN_EVEN] - sums[ODD_ODD];
            imaginary[first + u] = sums[ODD_EVEN] + sums[EVEN_ODD];
            if (u == 0 || 2 * u == n) continue;
            real[first + n - u] = sums[EVEN_EVEN] + sums[ODD_ODD];
            imaginary[first + n - u] = sums[ODD_EVEN] - sums[EVEN_ODD];
        }
    }
}

static void respond_at(const fs_jets *jets, const int16_t *kernels, const fs_source *source,
                       const int16_t *plane, int row, int column, float *real, float *imaginary) {
    folded_window window;
    int16_t level = 0, spares[2][WINDOW_SIDE];
    if (PART_SIZE > QUADRANT * QUADRANT) memset(&window, 0, sizeof window);
    for (int r = 0; r < QUADRANT; r++) {
        const int16_t *above = window_row(source, plane, row - r, column, spares[0]);
        const int16_t *below = window_row(source, plane, row + r, column, spares[1]);
        if (r == 0) level = above[CENTRE];
        fold_rows(above, below, r, level, &window);
    }
    respond(jets, kernels, &window, real, imaginary);
}

/* The kernels follow the plane of local contrast, where they may replace the crop. */
static int plane_size(const fs_source *source) {
    return source->grid->height * fs_plane_stride(source->grid);
}

void fs_prepare_jets(const fs_encoder *encoder, const fs_source *source, int16_t *work) {
    fs_local_contrast(encoder->sampler.jets->lighting, source, work);
    make_kernels(encoder->sampler.jets, work + plane_size(source));
}

void fs_sample_jet(const fs_encoder *encoder, const fs_source *source, const int16_t *work, int row,
                   int column, float *features) {
    const fs_jets *jets = encoder->sampler.jets;
    const int n_kernels = jets->n_frequencies * jets->n_orientations;
    float real[FS_KERNEL_ROOM], imaginary[FS_KERNEL_ROOM];
    respond_at(jets, work + plane_size(source), source, work, row, column, real, imaginary);

    float total = 0;
    for (int k = 0; k < n_kernels; k++) {
        const float size = fs_root(real[k] * real[k] + imaginary[k] * imaginary[k]) + jets->silence;
        features[k] = fs_root(size);
        total += size;
    }
    for (int k = n_kernels - jets->n_signed; k < n_kernels; k++) {
        const float weight = jets->phase_weight / features[k];
        features[k + jets->n_signed] = weight * real[k];
        features[k + 2 * jets->n_signed] = weight * imaginary[k];
    }
    fs_scale(features, encoder->sampler.depth, 1 / fs_root(total));
}

void fs_prepare_plain_jets(const fs_encoder *encoder, const fs_source *source, int16_t *work) {
    (void)source;
    make_kernels(encoder->sampler.jets, work);
}

void fs_sample_plain_jet(const fs_encoder *encoder, const fs_source *source, const int16_t *work,
                         int row, int column, float *features) {
    const int n_kernels = encoder->sampler.depth;
    float real[FS_KERNEL_ROOM], imaginary[FS_KERNEL_ROOM];
    respond_at(encoder->sampler.jets, work, source, NULL, row, column, real, imaginary);
    for (int k = 0; k < n_kernels; k++)
        features[k] = fs_root(real[k] * real[k] + imaginary[k] * imaginary[k]);
    fs_scale(features, n_kernels, 1 / fs_length(features, n_kernels));
}
