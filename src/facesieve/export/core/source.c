#include "source.h"

#include <math.h>
#include <string.h>

#include "pixels.h"

enum { MAX_SAMPLES = 16 }; /* so that a pixel's sum fits 16 bits */

static void add_scaled(fs_point *sum, fs_point point, float weight) {
    sum->x += weight * point.x;
    sum->y += weight * point.y;
}

static fs_point between(fs_point from, fs_point to, float share) {
    const fs_point point = {from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
    return point;
}

fs_camera fs_fit_camera(const fs_camera *by_coordinate, const fs_point *points, int n_points) {
    fs_camera camera = {{0, 0}, {0, 0}, {0, 0}, {0, 0}};
    for (int i = 0; i < 2 * n_points; i++) {
        const float coordinate = i % 2 ? points[i / 2].y : points[i / 2].x;
        add_scaled(&camera.across, by_coordinate[i].across, coordinate);
        add_scaled(&camera.down, by_coordinate[i].down, coordinate);
        add_scaled(&camera.deep, by_coordinate[i].deep, coordinate);
        add_scaled(&camera.origin, by_coordinate[i].origin, coordinate);
    }
    return camera;
}

fs_point fs_through_camera(const fs_camera *camera, float x, float y, float depth) {
    fs_point point = camera->origin;
    add_scaled(&point, camera->across, x);
    add_scaled(&point, camera->down, y);
    add_scaled(&point, camera->deep, depth);
    return point;
}

static fs_point node_in_frame(const fs_source *source, int row, int column) {
    const fs_grid *grid = source->grid;
    const int node = row * grid->columns + column;
    const float x = (float)column * grid->spacing.x - 0.5f;
    const float y = (float)row * grid->spacing.y - 0.5f;
    const float depth = grid->depth ? grid->depth[node] * grid->depth_step : 0;
    fs_point point = fs_through_camera(&source->camera, x, y, depth);
    if (source->bend) add_scaled(&point, source->bend[node], 1);
    return point;
}

float fs_face_height(const fs_source *source) {
    const int middle = source->grid->columns / 2;
    const fs_point top = node_in_frame(source, 0, middle);
    return fs_distance(top, node_in_frame(source, source->grid->rows - 1, middle));
}

void fs_open_crop(fs_source *source, const fs_grid *grid, const uint8_t *crop) {
    const fs_image image = {crop, grid->width, grid->height, grid->width, FS_GREY};
    source->image = image;
    source->grid = grid;
    source->samples = 0;
}

void fs_open_frame(fs_source *source, const fs_grid *grid, const fs_image *image,
                   const fs_camera *camera, const fs_point *bend) {
    source->image = *image;
    source->grid = grid;
    source->camera = *camera;
    source->bend = bend;
    /* Against aliasing, a pixel is the mean of as many samples each way as the crop shrinks. */
    const float shrinkage = fs_face_height(source) / (float)grid->height;
    source->samples = 1;
    while (source->samples < MAX_SAMPLES && (float)source->samples < shrinkage - 0.25f)
        source->samples++;
}

/* Where a line of samples crosses a column of nodes. `down` counts rows of nodes. */
static fs_point crossing(const fs_source *source, float down, int column) {
    const int row = (int)down;
    const fs_point above = node_in_frame(source, row, column);
    return between(above, node_in_frame(source, row + 1, column), down - (float)row);
}

/* Add one line of samples to the sums of `count` pixels. Between two nodes it runs straight. */
static void add_line(const fs_source *source, float down, int column, int count, uint16_t *sums) {
    const fs_grid *grid = source->grid;
    const float step = (float)(grid->columns - 1) / (float)(grid->width * source->samples);
    int sample = column * source->samples;
    int cell = (int)(((float)sample + 0.5f) * step);
    fs_point left = crossing(source, down, cell), right = crossing(source, down, cell + 1);
    for (int pixel = 0; pixel < count; pixel++) {
        for (int i = 0; i < source->samples; i++, sample++) {
            const float across = ((float)sample + 0.5f) * step;
            while (across > (float)(cell + 1)) {
                cell++;
                left = right;
                right = crossing(source, down, cell + 1);
            }
            const fs_point at = between(left, right, across - (float)cell);
            const int level = (fs_interpolate(&source->image, at, FS_BORDER_REPLICATE) + 128) >> 8;
            sums[pixel] = (uint16_t)(sums[pixel] + level);
        }
    }
}

void fs_resample(const fs_source *source, int row, int column, int count, uint8_t *levels) {
    const int samples = source->samples, area = samples * samples;
    const float step = (float)(source->grid->rows - 1) / (float)(source->grid->height * samples);
    uint16_t sums[FS_ROW_ROOM];
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (int line = row * samples; line < (row + 1) * samples; line++)
        add_line(source, ((float)line + 0.5f) * step, column, count, sums);
    for (int pixel = 0; pixel < count; pixel++)
        levels[pixel] = (uint8_t)((sums[pixel] + area / 2) / area);
}
