#include "network.h"

#include <string.h>

/* A long run calls FS_PAUSE now and then. ESP-IDF's watchdog wants the idle task to run. */
#if !defined(FS_PAUSE) && defined(ESP_PLATFORM)
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>
#define FS_PAUSE() vTaskDelay(1)
#elif !defined(FS_PAUSE)
#define FS_PAUSE() (void)0
#endif

/* SCALED is sum * multiplier / 65536 + bias, rounded down. SATURATED is the nearest value that so
   many bits hold. Arm's compilers miss that each is one instruction. */
#if FS_ARM_DSP
#include <arm_acle.h>
#define SCALED(sum, multiplier, bias) __smlawb(sum, multiplier, bias)
#define SATURATED(value, bits) (int32_t) __builtin_arm_ssat(value, bits)
#else
#define SCALED(sum, multiplier, bias)                                                              \
    ((sum >> 16) * multiplier + ((sum & 0xffff) * multiplier >> 16) + bias)
#define SATURATED(value, bits) at_most(at_least(value, -(1 << (bits - 1))), (1 << (bits - 1)) - 1)
#endif

enum { PAUSE_EVERY = 1 << 24 }; /* multiply-adds: some tenths of a second on an ESP32 */

static const int16_t ZEROS[FS_MAX_CHANNELS] = {0};

/* What one row of a layer reads: a few rows of its source, of which those outside it are NULL. */
typedef struct {
    const int16_t *rows[5];
    int columns, channels, is_narrow;
} fs_band;

FS_INLINE int at_least(int value, int limit) {
    return value > limit ? value : limit;
}

FS_INLINE int at_most(int value, int limit) {
    return value < limit ? value : limit;
}

/* How many 16-bit values hold so many activations. */
FS_INLINE int room_for(int count, int is_narrow) {
    return count >> is_narrow;
}

/* An activation as it is stored: 256 times less in a narrow layer. */
FS_INLINE int stored(const int16_t *pixel, int channel, int is_narrow) {
    return is_narrow ? ((const int8_t *)pixel)[channel] : pixel[channel];
}

FS_INLINE const int16_t *pixel_in(const fs_band *band, int x, int y) {
    if (!band->rows[y] || x < 0 || x >= band->columns) return ZEROS;
    return band->rows[y] + room_for(x * band->channels, band->is_narrow);
}

/* Turn the sums of `count` channels, from `first` on, into activations. */
FS_INLINE void activate_as(int is_narrow, int is_linear, const fs_kernel *kernel, int first,
                           int count, const int32_t *FS_RESTRICT sums,
                           const int16_t *FS_RESTRICT shortcut, int16_t *FS_RESTRICT output) {
    const int16_t *multipliers = kernel->multipliers + first;
    const int32_t *biases = kernel->biases + first;
    const int16_t *slopes = is_linear ? ZEROS : kernel->slopes + first;
    for (int c = 0; c < count; c++) {
        int32_t value = SCALED(sums[c], multipliers[c], biases[c]);
        if (shortcut) value += stored(shortcut, c, is_narrow) * (is_narrow ? 256 : 1);
        const int32_t sloped = SATURATED(value, 18) * slopes[c] >> FS_SLOPE_BITS;
        value = value >= 0 || is_linear ? value : sloped;
        if (is_narrow)
            ((int8_t *)output)[c] = (int8_t)SATURATED((value + 128) >> 8, 8);
        else
            output[c] = (int16_t)SATURATED(value, 16);
    }
}

/* Each case is compiled apart, so that its loop holds no test. */
FS_OWN_FRAME static void activate(int is_narrow, const fs_kernel *kernel, int first, int count,
                                  const int32_t *sums, const int16_t *shortcut, int16_t *output) {
    const int16_t *added = shortcut ? shortcut : ZEROS;
    if (is_narrow && kernel->slopes)
        activate_as(1, 0, kernel, first, count, sums, added, output);
    else if (is_narrow)
        activate_as(1, 1, kernel, first, count, sums, added, output);
    else if (kernel->slopes)
        activate_as(0, 0, kernel, first, count, sums, added, output);
    else if (shortcut)
        activate_as(0, 1, kernel, first, count, sums, shortcut, output);
    else
        activate_as(0, 1, kernel, first, count, sums, NULL, output);
}

/* Five taps and then four, since the pointers to all nine would not fit a small chip's registers.
 */
FS_INLINE void filter_as(int is_narrow, const int16_t *const *taps, int first, int count,
                         const int8_t *filters, int32_t *FS_RESTRICT sums) {
    FS_ALWAYS_UNROLLED
    for (int part = 0; part < 9; part += 5) {
        const int end = at_most(part + 5, 9);
        for (int c = 0; c < count; c++) {
            int32_t sum = part ? sums[c] : 0;
            FS_ALWAYS_UNROLLED
            for (int tap = part; tap < end; tap++)
                sum += filters[tap * FS_SLICE + c] * stored(taps[tap], first + c, is_narrow);
            sums[c] = part && is_narrow ? sum * 256 : sum;
        }
    }
}

FS_OWN_FRAME static void filter(int is_narrow, const int16_t *const *taps, int first, int count,
                                const int8_t *filters, int32_t *sums) {
    if (is_narrow)
        filter_as(1, taps, first, count, filters, sums);
    else
        filter_as(0, taps, first, count, filters, sums);
}

/* Filter each channel of the 3 x 3 pixels that start at column `left`. */
static void filter_patch(const fs_band *band, int left, const fs_kernel *kernel, int16_t *patch) {
    const int16_t *taps[9];
    FS_ALWAYS_UNROLLED
    for (int tap = 0; tap < 9; tap++)
        taps[tap] = pixel_in(band, left + tap % 3, tap / 3);
    for (int first = 0; first < band->channels; first += FS_SLICE) {
        const int count = at_most(band->channels - first, FS_SLICE);
        int32_t sums[FS_SLICE];
        filter(band->is_narrow, taps, first, count, kernel->weights + 9 * first, sums);
        activate(0, kernel, first, count, sums, NULL, patch + first);
    }
}

/* Copy the square of `size` pixels that starts at column `left`. */
static void gather_patch(const fs_band *band, int left, int size, int16_t *FS_RESTRICT patch) {
    const int channels = band->channels;
    for (int y = 0; y < size; y++) {
        for (int x = left; x < left + size; x++, patch += channels) {
            const int16_t *pixel = pixel_in(band, x, y);
            for (int c = 0; c < channels; c++)
                patch[c] = (int16_t)(band->is_narrow ? 256 * stored(pixel, c, 1) : pixel[c]);
        }
    }
}

static fs_band band_for(const fs_pass *pass, const fs_layer *layer, int y) {
    const fs_layer *source = &pass->network->layers[layer->source];
    fs_band band = {{0}, fs_extent(pass, source, pass->width), source->channels, source->is_narrow};
    const int top = y * layer->stride - layer->padding;
    for (int i = 0; i < layer->size; i++) {
        if (top + i >= 0 && top + i < fs_extent(pass, source, pass->height))
            band.rows[i] = fs_row(pass, source, top + i);
    }
    return band;
}

/* Turn the patches of the strip that starts at (x, y) into its pixels. A shortcut with fewer
   channels than the layer is added to the first of them. */
static void convolve(const fs_pass *pass, const fs_layer *layer, int x, int y,
                     const int16_t *patches, int n_patches, int length) {
    const fs_layer *shortcut = &pass->network->layers[layer->shortcut];
    const int n_added = layer->shortcut ? shortcut->channels : 0, is_narrow = layer->is_narrow;
    for (int first = 0, count; first < layer->channels; first += count) {
        count = at_most((first < n_added ? n_added : layer->channels) - first, FS_SLICE);
        int32_t sums[FS_STRIP * FS_SLICE];
        fs_multiply(patches, n_patches, length, count, layer->kernel.weights + first * length,
                    sums);
        for (int i = 0; i < n_patches; i++) {
            int16_t *output = fs_row(pass, layer, y);
            output += room_for((x + i) * layer->channels + first, is_narrow);
            const int16_t *added = NULL;
            if (first < n_added)
                added = fs_row(pass, shortcut, y) + room_for((x + i) * n_added + first, is_narrow);
            activate(is_narrow, &layer->kernel, first, count, sums + i * FS_SLICE, added, output);
        }
    }
}

/* Gives about how many multiply-adds that took. */
static int convolve_row(const fs_pass *pass, const fs_layer *layer, int y, int16_t *patches) {
    const fs_band band = band_for(pass, layer, y);
    const int columns = fs_extent(pass, layer, pass->width);
    const int n_pixels = layer->depthwise.weights ? 1 : layer->size * layer->size;
    const int length = (n_pixels * band.channels + 3) & ~3;
    for (int x = 0; x < columns; x += FS_STRIP) {
        const int n_patches = at_most(columns - x, FS_STRIP);
        for (int i = 0; i < n_patches; i++) {
            const int left = (x + i) * layer->stride - layer->padding;
            int16_t *patch = patches + i * length;
            if (layer->depthwise.weights)
                filter_patch(&band, left, &layer->depthwise, patch);
            else
                gather_patch(&band, left, layer->size, patch);
        }
        convolve(pass, layer, x, y, patches, n_patches, length);
    }
    return columns * layer->channels * length;
}

/* The greatest of each 2 x 2 pixels. Neither layer is narrow. */
static void pool_row(const fs_pass *pass, const fs_layer *layer, int y) {
    const fs_band band = band_for(pass, layer, y);
    const int next = band.channels;
    int16_t *FS_RESTRICT output = fs_row(pass, layer, y);
    for (int x = 0; x < band.columns; x += 2, output += next) {
        const int16_t *upper = pixel_in(&band, x, 0), *lower = pixel_in(&band, x, 1);
        for (int c = 0; c < next; c++) {
            const int16_t above = upper[c] > upper[next + c] ? upper[c] : upper[next + c];
            const int16_t below = lower[c] > lower[next + c] ? lower[c] : lower[next + c];
            output[c] = above > below ? above : below;
        }
    }
}

/* A row of the input: in place, or warped into `spare`. */
static const uint8_t *levels_of(const fs_pass *pass, const fs_image *image, const fs_window *window,
                                int y, uint8_t *spare) {
    if (!window) return image->pixels + y * image->stride;
    const int channels = pass->network->layers[0].channels;
    fs_warp_row(image, window, pass->border, y, pass->width, channels, spare);
    return spare;
}

/* Warped levels are put in the second half of the row, and then widened to fill it. */
static void read_row(const fs_pass *pass, const fs_image *image, const fs_window *window, int y) {
    const fs_layer *input = &pass->network->layers[0];
    const int count = pass->width * input->channels;
    int16_t *row = fs_row(pass, input, y);
    const uint8_t *levels = levels_of(pass, image, window, y, (uint8_t *)row + count);
    for (int i = 0; i < count; i++) {
        const int level = at_most(pass->gain * levels[i], FS_UNIT_GAIN * 255);
        row[i] = (int16_t)(level + pass->network->black);
    }
}

float fs_mean_level(const fs_pass *pass, const fs_image *image, const fs_window *window) {
    const int count = pass->width * pass->network->layers[0].channels;
    int32_t sum = 0;
    for (int y = 0; y < pass->height; y++) {
        const uint8_t *levels = levels_of(pass, image, window, y, (uint8_t *)pass->arena);
        for (int i = 0; i < count; i++)
            sum += levels[i];
    }
    return (float)sum / (float)(count * pass->height);
}

void fs_run_network(const fs_pass *pass, const fs_image *image, const fs_window *window) {
    const fs_network *network = pass->network;
    for (int i = 0, work = PAUSE_EVERY; i < network->n_steps; i++) {
        const fs_step step = network->steps[i];
        const fs_layer *layer = &network->layers[step.layer];
        if (work >= PAUSE_EVERY) {
            FS_PAUSE();
            work = 0;
        }
        if (step.row >= fs_extent(pass, layer, pass->height)) continue;
        if (step.layer == 0)
            read_row(pass, image, window, step.row);
        else if (!layer->kernel.weights)
            pool_row(pass, layer, step.row);
        else
            work += convolve_row(pass, layer, step.row, pass->arena + FS_PLACE * step.patches);
    }
}
