/* Camera frames, and positions in them. */
#ifndef FS_IMAGE_H
#define FS_IMAGE_H

#include <limits.h>
#include <stdint.h>

#if INT_MAX < 2147483647
#error "facesieve needs an int of at least 32 bits."
#endif

#if (-1 >> 1) != -1
#error "facesieve needs >> to keep the sign of a negative number."
#endif

#define FS_MAX_SIDE 4000 /* the most pixels that a frame may have across or down */

typedef enum {
    FS_GREY,      /* a byte a pixel */
    FS_RGB565_LE, /* two bytes a pixel, with red in the second */
    FS_RGB565_BE, /* two bytes a pixel, with red in the first, as the ESP32's camera gives them */
    FS_RGB888,    /* red, green, blue */
    FS_YUYV,      /* Y, U, Y, V for each two pixels */
    FS_BGR888     /* blue, green, red */
} fs_format;

/* A frame in your memory, which is only read. `stride` is the bytes from one row to the next. */
typedef struct {
    const uint8_t *pixels;
    int width, height, stride;
    fs_format format;
} fs_image;

/* A position in pixels. The centre of a frame's top left pixel is (0, 0). */
typedef struct {
    float x, y;
} fs_point;

/* A grid of pixels laid on a frame, turned and scaled. `origin` is where its pixel (0, 0) lies, and
   `across` is the step from one of its columns to the next. */
typedef struct {
    fs_point origin, across;
} fs_window;

#endif
