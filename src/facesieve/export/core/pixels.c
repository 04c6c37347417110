#include "pixels.h"

#include <math.h>
#include <stddef.h>

#include "hints.h"

static int bytes_per_pixel(fs_format format) {
    switch (format) {
    case FS_GREY:
        return 1;
    case FS_RGB565_LE:
    case FS_RGB565_BE:
    case FS_YUYV:
        return 2;
    case FS_RGB888:
    case FS_BGR888:
        return 3;
    }
    return 0;
}

int fs_image_is_valid(const fs_image *image) {
    if (!image || !image->pixels) return 0;
    if (image->width < 1 || image->width > FS_MAX_SIDE) return 0;
    if (image->height < 1 || image->height > FS_MAX_SIDE) return 0;
    const int row_bytes = image->width * bytes_per_pixel(image->format);
    return row_bytes > 0 && image->stride >= row_bytes;
}

enum { RED, GREEN, BLUE, GREY };

static int nearest_index(int index, int count) {
    if (index < 0) return 0;
    return index < count ? index : count - 1;
}

/* Grey has ITU-R BT.601's weights, rounded as OpenCV rounds them. */
FS_INLINE int level_of_rgb(int red, int green, int blue, int channel) {
    if (channel == GREY) return (9798 * red + 19235 * green + 3735 * blue + (1 << 14)) >> 15;
    return channel == RED ? red : channel == GREEN ? green : blue;
}

/* Each colour's top bits are repeated below it, so that white is 255. */
FS_INLINE int level_of_rgb565(int high, int low, int channel) {
    const int red = high >> 3;
    const int green = (high & 7) << 3 | low >> 5;
    const int blue = low & 31;
    return level_of_rgb(red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2,
                        channel);
}

/* BT.601 over the full range, as in JPEG. The last pixel of an odd row has no V of its own. */
FS_INLINE int level_of_yuyv(const uint8_t *row, int x, int width, int channel) {
    const int luma = row[2 * x];
    if (channel == GREY || (x | 1) >= width) return luma;
    const int u = row[4 * (x / 2) + 1] - 128, v = row[4 * (x / 2) + 3] - 128;
    const int excess = level_of_rgb(359 * v, -88 * u - 183 * v, 454 * u, channel);
    return nearest_index(luma + ((excess + 128) >> 8), 256);
}

FS_INLINE int level_inside(const fs_image *image, int x, int y, int channel) {
    const uint8_t *row = image->pixels + (ptrdiff_t)y * image->stride;
    switch (image->format) {
    case FS_RGB565_LE:
        return level_of_rgb565(row[2 * x + 1], row[2 * x], channel);
    case FS_RGB565_BE:
        return level_of_rgb565(row[2 * x], row[2 * x + 1], channel);
    case FS_RGB888:
        return level_of_rgb(row[3 * x], row[3 * x + 1], row[3 * x + 2], channel);
    case FS_BGR888:
        return level_of_rgb(row[3 * x + 2], row[3 * x + 1], row[3 * x], channel);
    case FS_YUYV:
        return level_of_yuyv(row, x, image->width, channel);
    default:
        return row[x];
    }
}

int fs_grey(const fs_image *image, int x, int y) {
    return level_inside(image, x, y, GREY);
}

/* Apart from the grey, so that a program that reads no colour links none of this. */
FS_OWN_FRAME static int colour_level(const fs_image *image, int x, int y, int channel) {
    return level_inside(image, x, y, channel);
}

FS_INLINE int level_anywhere(const fs_image *image, int x, int y, fs_border border, int channel) {
    const int is_inside = x >= 0 && x < image->width && y >= 0 && y < image->height;
    if (is_inside && image->format == FS_GREY)
        return image->pixels[(ptrdiff_t)y * image->stride + x];
    if (!is_inside && border == FS_BORDER_BLACK) return 0;
    x = nearest_index(x, image->width);
    y = nearest_index(y, image->height);
    return channel == GREY ? fs_grey(image, x, y) : colour_level(image, x, y, channel);
}

int32_t fs_to_fixed(float position) {
    const float limit = 2 * FS_MAX_SIDE;
    if (!(position > -limit)) position = -limit;
    if (position > limit) position = limit;
    return (int32_t)(position * 65536);
}

/* In 256ths of a level. */
FS_INLINE int bilinear(const fs_image *image, int32_t fixed_x, int32_t fixed_y, fs_border border,
                       int channel) {
    const int x = (fixed_x + 128) >> 16, right = (fixed_x + 128) >> 8 & 255;
    const int y = (fixed_y + 128) >> 16, down = (fixed_y + 128) >> 8 & 255;
    const int is_inside = x >= 0 && x + 1 < image->width && y >= 0 && y + 1 < image->height;
    int levels[4];
    if (is_inside && image->format == FS_GREY) {
        const uint8_t *pixel = image->pixels + (ptrdiff_t)y * image->stride + x;
        levels[0] = pixel[0], levels[1] = pixel[1];
        levels[2] = pixel[image->stride], levels[3] = pixel[image->stride + 1];
    } else {
        for (int i = 0; i < 4; i++)
            levels[i] = level_anywhere(image, x + i % 2, y + i / 2, border, channel);
    }
    const int upper = (256 - right) * levels[0] + right * levels[1];
    const int lower = (256 - right) * levels[2] + right * levels[3];
    return ((256 - down) * upper + down * lower + 128) >> 8;
}

int fs_interpolate(const fs_image *image, int32_t fixed_x, int32_t fixed_y) {
    return bilinear(image, fixed_x, fixed_y, FS_BORDER_REPLICATE, GREY);
}

float fs_distance(fs_point a, fs_point b) {
    const float across = a.x - b.x, down = a.y - b.y;
    return sqrtf(fabsf(across * across + down * down));
}

fs_point fs_to_frame(const fs_window *window, float column, float row) {
    fs_point point;
    point.x = window->origin.x + column * window->across.x - row * window->across.y;
    point.y = window->origin.y + column * window->across.y + row * window->across.x;
    return point;
}

/* How many samples to take across and down each pixel: the window's shrinkage, rounded up. */
static int samples_across(const fs_window *window) {
    const float most = 128; /* so that a pixel's sum fits an int */
    const float shrinkage = hypotf(window->across.x, window->across.y);
    return (int)fminf(fmaxf(ceilf(shrinkage - 0.25f), 1), most);
}

/* The mean of a square of samples that starts at (x, y). Many need no interpolating. */
FS_INLINE int mean_level(const fs_image *image, int32_t x, int32_t y, int32_t step_x,
                         int32_t step_y, int samples, fs_border border, int channel) {
    const int divisor = 256 * samples * samples, half = 1 << 15;
    int sum = divisor / 2;
    for (int i = 0; i < samples; i++, x -= step_y, y += step_x) {
        for (int32_t j = 0, u = x, v = y; j < samples; j++, u += step_x, v += step_y) {
            if (samples < 3)
                sum += bilinear(image, u, v, border, channel);
            else
                sum += level_anywhere(image, (u + half) >> 16, (v + half) >> 16, border, channel)
                       << 8;
        }
    }
    return sum / divisor;
}

void fs_warp_row(const fs_image *image, const fs_window *window, fs_border border, int row,
                 int width, int n_channels, uint8_t *levels) {
    const int samples = samples_across(window);
    const float spacing = 1 / (float)samples;
    const int32_t step_x = fs_to_fixed(window->across.x) / samples;
    const int32_t step_y = fs_to_fixed(window->across.y) / samples;
    const fs_point first = fs_to_frame(window, (spacing - 1) / 2, (float)row + (spacing - 1) / 2);

    for (int column = 0; column < width; column++) {
        const int32_t x = fs_to_fixed(first.x + (float)column * window->across.x);
        const int32_t y = fs_to_fixed(first.y + (float)column * window->across.y);
        for (int c = 0; c < n_channels; c++) {
            const int channel = n_channels == 1 ? GREY : c;
            *levels++ = (uint8_t)mean_level(image, x, y, step_x, step_y, samples, border, channel);
        }
    }
}
