/* A convolutional network in integers, run over constant tables.

   Weights have 8 bits, and activations 16, of which a narrow layer stores the upper 8. Few layers'
   whole output is ever in memory: the tables say in which order to compute single rows, and where
   in the arena each row lives until its last reader has run. */
#ifndef FS_NETWORK_H
#define FS_NETWORK_H

#include "hints.h"
#include "pixels.h"

/* Whether to use the packed instructions of a Cortex-M4 or its kin. */
#if defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN) &&         \
    (__GNUC__ >= 10 || defined(__clang__)) && !defined(FS_PORTABLE)
#define FS_ARM_DSP 1
#else
#define FS_ARM_DSP 0
#endif

enum {
    FS_GROUP = 8,          /* channels are multiplied this many at a time */
    FS_SLICE = 32,         /* and are filtered and activated this many at a time */
    FS_STRIP = 14,         /* the pixels that share one reading of the weights */
    FS_MAX_CHANNELS = 512, /* of a layer that another reads, and of a patch: no sum can overflow */
    FS_SLOPE_BITS = 12,
    FS_UNIT_GAIN = 128,
    FS_PLACE = 8 /* places in the arena are counted in this many 16-bit values */
};

/* Weights, and for each output channel what turns its sum of products into an activation. */
typedef struct {
    const int8_t *weights;
    const int16_t *multipliers; /* in 65536ths */
    const int32_t *biases;
    const int16_t *slopes; /* of the PReLU, below zero, or NULL for no activation */
} fs_kernel;

/* Each output pixel reads a square of the source. That is its patch, unless depthwise filters first
   reduce each channel to one value. A layer with no weights at all takes each channel's maximum. */
typedef struct {
    int16_t side, channels; /* of the output, which is square */
    uint8_t is_narrow;
    uint8_t source, shortcut;      /* the layers that it reads and adds. 0 adds nothing. */
    uint8_t size, stride, padding; /* `padding` is the zeros above and to the left of the source */
    const uint16_t *rows;          /* [side]: the place of each row of [side][channels] */
    fs_kernel depthwise;           /* weights [source's slices][3][3][FS_SLICE], or NULL */
    fs_kernel kernel;              /* weights [groups][patch, in whole fours][FS_GROUP], or NULL */
} fs_layer;

typedef struct {
    uint8_t layer, row;
    uint16_t patches; /* the place of a strip's patches */
} fs_step;

/* Layer 0 is the image, in grey or in RGB: each level times the pass's gain, plus `black`. */
typedef struct fs_network {
    const fs_layer *layers;
    const fs_step *steps;
    int n_steps;
    int black;
} fs_network;

/* One run of a network. To save work, its input may be narrower or lower than layer 0, by whole
   pixels of the coarsest layer. */
typedef struct {
    const fs_network *network;
    int width, height;
    fs_border border;
    int gain; /* FS_UNIT_GAIN, or more to brighten the input */
    int16_t *arena;
} fs_pass;

/* Run a network on a window of a frame. With no window, the frame is the input as it stands.
   Only layers that no other reads are left in the arena. */
void fs_run_network(const fs_pass *pass, const fs_image *image, const fs_window *window);

/* The mean level of the input that such a run would read, before its gain. */
float fs_mean_level(const fs_pass *pass, const fs_image *image, const fs_window *window);

/* How many of a layer's columns or rows lie in so many of the input's. */
static inline int fs_extent(const fs_pass *pass, const fs_layer *layer, int of_input) {
    return layer->side * of_input / pass->network->layers[0].side;
}

/* A row of a layer, as [columns][channels]. Only those of a narrow layer hold bytes. */
static inline int16_t *fs_row(const fs_pass *pass, const fs_layer *layer, int y) {
    return pass->arena + FS_PLACE * layer->rows[y];
}

/* The products of up to FS_STRIP patches with the weights of up to FS_SLICE channels, in whole
   groups. `length` is a multiple of 4. `sums` is [FS_STRIP][FS_SLICE], and all of it may be
   written. */
FS_PRIVATE void fs_multiply(const int16_t *patches, int n_patches, int length, int n_channels,
                            const int8_t *weights, int32_t *sums);

#endif
