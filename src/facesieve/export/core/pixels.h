/* Grey levels from a frame of any format. Every reader expects an image that is valid. */
#ifndef FS_PIXELS_H
#define FS_PIXELS_H

#include "image.h"

/* What lies outside a frame. */
typedef enum { FS_BORDER_BLACK, FS_BORDER_REPLICATE } fs_border;

/* Whether an image has pixels, a known format, sides from 1 to FS_MAX_SIDE, and rows that fit. */
int fs_image_is_valid(const fs_image *image);

/* The grey level of a pixel inside the frame. For RGB it equals that of Python's `to_grey`. */
int fs_grey(const fs_image *image, int x, int y);

/* A coordinate in 65536ths of a pixel. Those far outside any frame, and NaN, are brought nearer. */
int32_t fs_to_fixed(float position);

/* The bilinear grey level at such a position, in 256ths of a level, with the edges replicated. */
int fs_interpolate(const fs_image *image, int32_t fixed_x, int32_t fixed_y);

float fs_distance(fs_point a, fs_point b);

/* Where a position in a window lies in the frame. */
fs_point fs_to_frame(const fs_window *window, float column, float row);

/* The first `width` pixels of a window's row, in grey or, with three channels, in RGB. Against
   aliasing, a pixel of a window that shrinks the frame is the mean of several samples. */
void fs_warp_row(const fs_image *image, const fs_window *window, fs_border border, int row,
                 int width, int n_channels, uint8_t *levels);

#endif
