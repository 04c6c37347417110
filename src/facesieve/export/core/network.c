#include "network.h"

#include "pixels.h"

static const int16_t ZERO_PADDING[FS_MAX_CHANNELS] = {0};

static int16_t saturated(int32_t value) {
    if (value >= INT16_MIN && value <= INT16_MAX) return (int16_t)value;
    return value < 0 ? INT16_MIN : INT16_MAX;
}

static int32_t without_fraction(int32_t product) {
    return (product + (1 << (FS_FRACTION_BITS - 1))) >> FS_FRACTION_BITS;
}

const int16_t *fs_activations(const fs_layer *layer, const int16_t *arena, int x, int y) {
    if (x < 0 || x >= layer->side || y < 0 || y >= layer->side) return ZERO_PADDING;
    return arena + layer->rows[y] + x * layer->channels;
}

/* Copy the square of `kernel` pixels that starts at (left, top), and count its values. */
static int gather_patch(const fs_layer *source, const int16_t *arena, int left, int top, int kernel,
                        int16_t *patch) {
    int count = 0;
    for (int y = top; y < top + kernel; y++) {
        for (int x = left; x < left + kernel; x++) {
            const int16_t *pixel = fs_activations(source, arena, x, y);
            for (int channel = 0; channel < source->channels; channel++)
                patch[count++] = pixel[channel];
        }
    }
    return count;
}

/* Filter each channel of the 3 x 3 pixels that start at (left, top), and count the results. */
static int filter_patch(const fs_layer *source, const int16_t *arena, int left, int top,
                        const int16_t *filter, int16_t *patch) {
    const int16_t *taps[9];
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++)
            taps[3 * y + x] = fs_activations(source, arena, left + x, top + y);
    }
    for (int c = 0; c < source->channels; c++, filter += 9) {
        int32_t sum = filter[0] * taps[0][c] + filter[1] * taps[1][c] + filter[2] * taps[2][c];
        sum += filter[3] * taps[3][c] + filter[4] * taps[4][c] + filter[5] * taps[5][c];
        sum += filter[6] * taps[6][c] + filter[7] * taps[7][c] + filter[8] * taps[8][c];
        patch[c] = saturated(without_fraction(sum));
    }
    return source->channels;
}

/* The greatest of the 2 x 2 pixels that start at (left, top), in each channel. */
static void max_pool(const fs_layer *source, const int16_t *arena, int left, int top,
                     int16_t *pooled) {
    const int16_t *upper = fs_activations(source, arena, left, top);
    const int16_t *lower = fs_activations(source, arena, left, top + 1);
    const int next = source->channels;
    for (int c = 0; c < source->channels; c++) {
        const int16_t above = upper[c] > upper[next + c] ? upper[c] : upper[next + c];
        const int16_t below = lower[c] > lower[next + c] ? lower[c] : lower[next + c];
        pooled[c] = above > below ? above : below;
    }
}

/* Most of the time is spent here. The sums are written out so that they stay in registers. */
static void multiply_group(const int16_t *patch, int count, const int8_t *weights,
                           int32_t sums[FS_GROUP]) {
    int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
    for (const int16_t *end = patch + count; patch != end; patch++, weights += FS_GROUP) {
        s0 += *patch * weights[0];
        s1 += *patch * weights[1];
        s2 += *patch * weights[2];
        s3 += *patch * weights[3];
        s4 += *patch * weights[4];
        s5 += *patch * weights[5];
        s6 += *patch * weights[6];
        s7 += *patch * weights[7];
    }
    sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
    sums[4] = s4, sums[5] = s5, sums[6] = s6, sums[7] = s7;
}

static int16_t activate(int32_t sum, const fs_channel *channel, int16_t shortcut) {
    const int32_t scaled = (int32_t)(((int64_t)sum * channel->multiplier) >> 32);
    const int16_t value = saturated(scaled + channel->bias + shortcut);
    return value >= 0 ? value : saturated(without_fraction(value * channel->slope));
}

/* One output pixel. The shortcut is added to its first `n_shortcut` channels. */
static void convolve(const fs_layer *layer, const int16_t *patch, int count,
                     const int16_t *shortcut, int n_shortcut, int16_t *output) {
    for (int first = 0; first < layer->channels; first += FS_GROUP) {
        const int16_t *added = first < n_shortcut ? shortcut + first : ZERO_PADDING;
        int32_t sums[FS_GROUP];
        multiply_group(patch, count, layer->weights + first * count, sums);
        for (int i = 0; i < FS_GROUP; i++)
            output[first + i] = activate(sums[i], &layer->scaling[first + i], added[i]);
    }
}

static void compute_row(const fs_layer *layer, const fs_layer *source, int y, int16_t *arena) {
    int16_t patch[FS_MAX_PATCH], pooled[FS_MAX_CHANNELS];
    const int top = y * layer->stride - layer->padding;
    for (int x = 0; x < layer->side; x++) {
        const int left = x * layer->stride - layer->padding;
        int16_t *output = arena + layer->rows[y] + x * layer->channels;
        const int16_t *shortcut = ZERO_PADDING;
        int count, n_shortcut = 0;
        if (layer->depthwise) {
            count = n_shortcut = filter_patch(source, arena, left, top, layer->depthwise, patch);
            if (layer->stride == 2) max_pool(source, arena, left, top, pooled);
            shortcut = layer->stride == 2 ? pooled : fs_activations(source, arena, x, y);
        } else {
            count = gather_patch(source, arena, left, top, layer->kernel, patch);
        }
        convolve(layer, patch, count, shortcut, n_shortcut, output);
    }
}

static void read_row(const fs_network *network, const fs_image *image, const fs_window *window,
                     int y, int16_t *arena) {
    const fs_layer *input = &network->layers[0];
    uint8_t levels[FS_MAX_INPUT_SIDE];
    fs_warp_row(image, window, FS_BORDER_BLACK, y, input->side, levels);
    for (int x = 0; x < input->side; x++)
        arena[input->rows[y] + x] = (int16_t)(2 * levels[x] + network->black);
}

void fs_run_network(const fs_network *network, const fs_image *image, const fs_window *window,
                    int16_t *arena) {
    for (int i = 0; i < network->n_steps; i++) {
        const fs_step step = network->steps[i];
        const fs_layer *layer = &network->layers[step.layer];
        if (step.layer == 0)
            read_row(network, image, window, step.row, arena);
        else
            compute_row(layer, &network->layers[layer->source], step.row, arena);
    }
}
