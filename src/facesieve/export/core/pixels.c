#include "pixels.h"

#include <math.h>
#include <stddef.h>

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

/* ITU-R BT.601's weights, rounded as OpenCV rounds them. */
static int grey_of_rgb(int red, int green, int blue) {
    return (9798 * red + 19235 * green + 3735 * blue + (1 << 14)) >> 15;
}

/* Each colour's top bits are repeated below it, so that white is 255. */
static int grey_of_rgb565(int high, int low) {
    const int red = high >> 3;
    const int green = (high & 7) << 3 | low >> 5;
    const int blue = low & 31;
    return grey_of_rgb(red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2);
}

int fs_grey(const fs_image *image, int x, int y) {
    const uint8_t *row = image->pixels + (ptrdiff_t)y * image->stride;
    switch (image->format) {
    case FS_RGB565_LE:
        return grey_of_rgb565(row[2 * x + 1], row[2 * x]);
    case FS_RGB565_BE:
        return grey_of_rgb565(row[2 * x], row[2 * x + 1]);
    case FS_RGB888:
        return grey_of_rgb(row[3 * x], row[3 * x + 1], row[3 * x + 2]);
    case FS_BGR888:
        return grey_of_rgb(row[3 * x + 2], row[3 * x + 1], row[3 * x]);
    case FS_YUYV:
        return row[2 * x];
    default:
        return row[x];
    }
}

static int nearest_index(int index, int count) {
    if (index < 0) return 0;
    return index < count ? index : count - 1;
}

static int grey_anywhere(const fs_image *image, int x, int y, fs_border border) {
    if (x >= 0 && x < image->width && y >= 0 && y < image->height) return fs_grey(image, x, y);
    if (border == FS_BORDER_BLACK) return 0;
    return fs_grey(image, nearest_index(x, image->width), nearest_index(y, image->height));
}

int32_t fs_to_fixed(float position) {
    const float limit = 2 * FS_MAX_SIDE;
    if (!(position > -limit)) position = -limit;
    if (position > limit) position = limit;
    return (int32_t)(position * 65536);
}

static inline int bilinear(const fs_image *image, int32_t fixed_x, int32_t fixed_y,
                           fs_border border) {
    const int x = (fixed_x + 128) >> 16, right = (fixed_x + 128) >> 8 & 255;
    const int y = (fixed_y + 128) >> 16, down = (fixed_y + 128) >> 8 & 255;
    const int is_inside = x >= 0 && x + 1 < image->width && y >= 0 && y + 1 < image->height;
    const int is_outside = x < -1 || x >= image->width || y < -1 || y >= image->height;
    int upper, lower;
    if (is_inside && image->format == FS_GREY) {
        const uint8_t *pixel = image->pixels + (ptrdiff_t)y * image->stride + x;
        upper = (256 - right) * pixel[0] + right * pixel[1];
        lower = (256 - right) * pixel[image->stride] + right * pixel[image->stride + 1];
    } else if (is_outside && border == FS_BORDER_BLACK) {
        return 0;
    } else {
        upper = (256 - right) * grey_anywhere(image, x, y, border) +
                right * grey_anywhere(image, x + 1, y, border);
        lower = (256 - right) * grey_anywhere(image, x, y + 1, border) +
                right * grey_anywhere(image, x + 1, y + 1, border);
    }
    return ((256 - down) * upper + down * lower + 128) >> 8;
}

int fs_interpolate(const fs_image *image, int32_t fixed_x, int32_t fixed_y) {
    return bilinear(image, fixed_x, fixed_y, FS_BORDER_REPLICATE);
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

void fs_warp_row(const fs_image *image, const fs_window *window, fs_border border, int row,
                 int width, uint8_t *levels) {
    const int samples = samples_across(window);
    const int divisor = 256 * samples * samples;
    const float spacing = 1 / (float)samples;
    const int32_t step_x = fs_to_fixed(window->across.x) / samples;
    const int32_t step_y = fs_to_fixed(window->across.y) / samples;
    const fs_point first = fs_to_frame(window, (spacing - 1) / 2, (float)row + (spacing - 1) / 2);

    for (int column = 0; column < width; column++) {
        const int32_t x = fs_to_fixed(first.x + (float)column * window->across.x);
        const int32_t y = fs_to_fixed(first.y + (float)column * window->across.y);
        int sum = divisor / 2;
        for (int i = 0; i < samples; i++) {
            for (int j = 0; j < samples; j++)
                sum += bilinear(image, x + j * step_x - i * step_y, y + j * step_y + i * step_x,
                                border);
        }
        levels[column] = (uint8_t)(sum / divisor);
    }
}
