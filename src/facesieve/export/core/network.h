/* A small convolutional network in integers, run over constant tables.

   Weights have 8 bits. Activations have 16, of which 8 follow the binary point. No layer's whole
   output is ever in memory: the tables say in which order to compute single rows, and where in the
   arena each row lives until its last reader has run. */
#ifndef FS_NETWORK_H
#define FS_NETWORK_H

#include "image.h"

enum {
    FS_GROUP = 8,          /* output channels are computed this many at a time */
    FS_MAX_CHANNELS = 128, /* of a layer that another reads */
    FS_MAX_PATCH = 288,    /* the inputs to one output pixel */
    FS_MAX_INPUT_SIDE = 192,
    FS_FRACTION_BITS = 12 /* of depthwise filters and slopes */
};

/* How one output channel's sum of products becomes an activation. */
typedef struct {
    int32_t multiplier; /* in units of 2 to the power -32 */
    int16_t bias;
    int16_t slope; /* of the PReLU, below zero */
} fs_channel;

/* A convolution or, if it has depthwise filters, a residual block: those 3 x 3 filters, a 1 x 1
   convolution, and a shortcut that is max-pooled if the stride is 2. */
typedef struct {
    int side, channels;          /* of the output, which is square */
    int source;                  /* the layer that this one reads */
    int kernel, stride, padding; /* `padding` is the zeros above and to the left of the source */
    const uint16_t *rows;        /* [side]: where each row of [side][channels] is in the arena */
    const int16_t *depthwise;    /* [inputs][9], or null */
    const int8_t *weights;       /* [channels / FS_GROUP][inputs][FS_GROUP] */
    const fs_channel *scaling;   /* [channels] */
} fs_layer;

typedef struct {
    uint8_t layer, row;
} fs_step;

/* Layer 0 is the image: twice each grey level, plus `black`. */
typedef struct {
    const fs_layer *layers;
    const fs_step *steps;
    int n_steps;
    int black;
} fs_network;

/* Run a network on a window of a frame. Only layers that no other reads are left in the arena. */
void fs_run_network(const fs_network *network, const fs_image *image, const fs_window *window,
                    int16_t *arena);

/* The channels of one pixel of a layer's output. */
const int16_t *fs_activations(const fs_layer *layer, const int16_t *arena, int x, int y);

#endif
