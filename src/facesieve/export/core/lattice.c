/* From a crop to a network's vector, as in Python's facesieve.embedders.lattice. */
#include <string.h>

#include "network.h"
#include "steps.h"
#include "vectors.h"

static const int16_t *lattice_cell(const fs_pass *pass, const fs_lattice *lattice, int cell) {
    const fs_layer *layer = &lattice->trunk->layers[lattice->last_layer];
    return fs_row(pass, layer, cell / layer->side) + cell % layer->side * layer->channels;
}

/* Add the terms of the chosen cells from `first` up to `end`. Cells that share the head's weights
   are summed before they meet them. */
FS_OWN_FRAME static void add_cells(const fs_pass *pass, const fs_lattice *lattice, int first,
                                   int end, float *view) {
    const fs_weights *gains = &lattice->gains;
    const int channels = lattice->mask.stride;
    float values[FS_FEATURE_ROOM] = {0};
    for (int i = first; i < end; i++) {
        const int16_t *cell = lattice_cell(pass, lattice, lattice->cells[i]);
        for (int c = 0; c < channels; c++) {
            if (gains->rows)
                values[c] += (float)(cell[c] * gains->whole[i * channels + c]) * gains->steps[i];
            else
                values[c] = cell[c];
        }
        if (gains->rows && i + 1 < end) continue;
        const int column = gains->rows ? 0 : i * channels;
        fs_add_products(&lattice->head, values, column, channels, fs_length(values, channels),
                        view);
    }
}

static int is_masked(const fs_pass *pass, const fs_lattice *lattice) {
    const fs_weights *mask = &lattice->mask;
    float evidence = 0;
    for (int cell = 0; cell < mask->rows; cell++) {
        const int8_t *weights = mask->whole + cell * mask->stride;
        const int32_t sum =
            fs_dot(lattice_cell(pass, lattice, cell), weights, fs_blocks(mask->stride));
        evidence += (float)sum * mask->steps[cell];
    }
    return evidence > lattice->mask_bias;
}

static void run_brightened(fs_pass *pass, const fs_lattice *lattice, const fs_image *image,
                           const fs_window *window) {
    const float level = fs_max(fs_mean_level(pass, image, window), 1);
    pass->gain = (int)(FS_UNIT_GAIN * fs_max(lattice->least_level / level, 1) + 0.5f);
    fs_run_network(pass, image, window);
}

void fs_embed_lattice(const fs_lattice *lattice, const fs_source *source, int16_t *work,
                      float *vector) {
    fs_pass pass = {lattice->trunk, FS_WIDTH, FS_HEIGHT, FS_BORDER_REPLICATE, FS_UNIT_GAIN, work};
    if (source->samples) {
        const fs_window window = {source->camera.origin, source->camera.across};
        run_brightened(&pass, lattice, &source->image, &window);
    } else {
        run_brightened(&pass, lattice, &source->image, NULL);
    }

    const int length = lattice->head.rows;
    float *whole = vector, *upper = vector + length;
    memset(upper, 0, (size_t)length * sizeof *upper);
    add_cells(&pass, lattice, 0, lattice->n_upper, upper);
    memcpy(whole, upper, (size_t)length * sizeof *whole);
    add_cells(&pass, lattice, lattice->n_upper, lattice->n_cells, whole);
    for (int i = 0; i < FS_VIEWS * length; i++)
        vector[i] -= lattice->mean[i];
    fs_scale(upper, length, 1 / fs_length(upper, length));
    fs_scale(whole, length, is_masked(&pass, lattice) ? 0 : 1 / fs_length(whole, length));
}
