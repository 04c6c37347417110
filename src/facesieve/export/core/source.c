#include "source.h"

#include "pixels.h"

enum { MAX_SAMPLES = 16 }; /* so that a pixel's sum fits 16 bits */
enum { SPAN = 20 };        /* pixels that are resampled at a time */

static void add_scaled(fs_point *sum, fs_point point, float weight) {
    sum->x += weight * point.x;
    sum->y += weight * point.y;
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

/* The inverse of the turn, scaling and shift that bring the points nearest to their anchors. */
static fs_camera camera_of_anchors(const fs_point *anchors, const fs_point *points, int n_points) {
    fs_point anchor_mean = {0, 0}, mean = {0, 0};
    for (int i = 0; i < n_points; i++) {
        add_scaled(&anchor_mean, anchors[i], 1 / (float)n_points);
        add_scaled(&mean, points[i], 1 / (float)n_points);
    }
    float spread = 0, along = 0, athwart = 0;
    for (int i = 0; i < n_points; i++) {
        const fs_point anchor = {anchors[i].x - anchor_mean.x, anchors[i].y - anchor_mean.y};
        const fs_point point = {points[i].x - mean.x, points[i].y - mean.y};
        spread += point.x * point.x + point.y * point.y;
        along += anchor.x * point.x + anchor.y * point.y;
        athwart += anchor.x * point.y - anchor.y * point.x;
    }
    const float scale = spread / (along * along + athwart * athwart + 1e-6f);
    const fs_point across = {scale * along, scale * athwart};
    fs_camera camera = {across, {-across.y, across.x}, {0, 0}, mean};
    camera.origin = fs_through_camera(&camera, -anchor_mean.x, -anchor_mean.y, 0);
    return camera;
}

fs_camera fs_camera_of_points(const fs_framing *framing, const fs_point *points, int n_points) {
    if (FS_DEEP) return camera_of_anchors(framing->anchors, points, n_points);
    return fs_fit_camera(n_points == 2 ? framing->by_eyes : framing->by_landmarks, points,
                         n_points);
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
    const fs_image image = {crop, grid->width, grid->height, FS_CHANNELS * grid->width,
                            FS_CHANNELS == 1 ? FS_GREY : FS_RGB888};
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

/* A position in 65536ths of a pixel. */
typedef struct {
    int32_t x, y;
} fixed_point;

/* Where a line of samples crosses a column of nodes. `down` counts rows of nodes. */
FS_OWN_FRAME static fixed_point crossing(const fs_source *source, float down, int column) {
    const int row = (int)down;
    const float share = down - (float)row;
    fs_point point = {0, 0};
    add_scaled(&point, node_in_frame(source, row, column), 1 - share);
    add_scaled(&point, node_in_frame(source, row + 1, column), share);
    const fixed_point fixed = {fs_to_fixed(point.x), fs_to_fixed(point.y)};
    return fixed;
}

/* Add one line of samples to the sums of `count` pixels. Between two nodes it runs straight.
   Along the line, a sample is `spacing` long and the gap between two nodes `gap`. */
static void add_line(const fs_source *source, float down, int column, int count, uint16_t *sums) {
    const int samples = source->samples;
    const int spacing = 2 * (source->grid->columns - 1), gap = 2 * source->grid->width * samples;
    int position = column * samples * spacing + spacing / 2;
    int node = position / gap, n_summed = 0;
    fixed_point left = crossing(source, down, node);
    for (position %= gap; count > 0; position -= gap) {
        const fixed_point right = crossing(source, down, ++node);
        const int32_t slope_x = (right.x - left.x) / gap, slope_y = (right.y - left.y) / gap;
        for (; position < gap && count > 0; position += spacing) {
            const int32_t x = left.x + position * slope_x, y = left.y + position * slope_y;
            *sums = (uint16_t)(*sums + ((fs_interpolate(&source->image, x, y) + 128) >> 8));
            if (++n_summed < samples) continue;
            n_summed = 0;
            sums++;
            count--;
        }
        left = right;
    }
}

void fs_resample(const fs_source *source, int row, int column, int count, uint8_t *levels) {
    const int samples = source->samples, area = samples * samples;
    if (FS_CHANNELS > 1 && !samples) {
        for (int i = 0; i < count; i++)
            levels[i] = (uint8_t)fs_grey(&source->image, column + i, row);
        return;
    }
    const float step = (float)(source->grid->rows - 1) / (float)(source->grid->height * samples);
    for (int done = 0; done < count; done += SPAN) {
        const int n = count - done < SPAN ? count - done : SPAN;
        uint16_t sums[SPAN] = {0};
        for (int line = row * samples; line < (row + 1) * samples; line++)
            add_line(source, ((float)line + 0.5f) * step, column + done, n, sums);
        for (int pixel = 0; pixel < n; pixel++)
            levels[done + pixel] = (uint8_t)((sums[pixel] + area / 2) / area);
    }
}
