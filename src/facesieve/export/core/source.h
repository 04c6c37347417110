/* Reading a crop's pixels: from a crop, or straight from the frame that a pose lays it on. */
#ifndef FS_SOURCE_H
#define FS_SOURCE_H

#include "model.h"

struct fs_source {
    fs_image image;
    const fs_grid *grid;
    int samples; /* across and down each pixel of the crop, or 0 if the image is the crop */
    fs_camera camera;
    const fs_point *bend; /* how far each node lies from where the camera puts it, or NULL */
};

FS_PRIVATE void fs_open_crop(fs_source *source, const fs_grid *grid, const uint8_t *crop);

FS_PRIVATE void fs_open_frame(fs_source *source, const fs_grid *grid, const fs_image *image,
                              const fs_camera *camera, const fs_point *bend);

/* The sum of cameras, each weighed by one coordinate of the points. */
FS_PRIVATE fs_camera fs_fit_camera(const fs_camera *by_coordinate, const fs_point *points,
                                   int n_points);

/* From the two eyes, or from all five landmarks. */
FS_PRIVATE fs_camera fs_camera_of_points(const fs_framing *framing, const fs_point *points,
                                         int n_points);

FS_PRIVATE fs_point fs_through_camera(const fs_camera *camera, float x, float y, float depth);

/* The frame's pixels from the top of the crop to its bottom. */
FS_PRIVATE float fs_face_height(const fs_source *source);

/* `count` pixels of a row in grey, from a frame or from a colour crop. */
FS_PRIVATE FS_OWN_FRAME void fs_resample(const fs_source *source, int row, int column, int count,
                                         uint8_t *levels);

/* `count` pixels of a row: in place, or resampled into `spare`. */
static inline const uint8_t *fs_read(const fs_source *source, int row, int column, int count,
                                     uint8_t *spare) {
    if (FS_CHANNELS == 1 && !source->samples)
        return source->image.pixels + row * source->image.stride + column;
    fs_resample(source, row, column, count, spare);
    return spare;
}

/* The nearest index from 0 to count - 1. */
static inline int fs_clamp(int index, int count) {
    if (index < 0) return 0;
    return index < count ? index : count - 1;
}

#endif
