/* Runs the finder on frames. Each is five int32_t (width, height, stride, format and capacity), and
   then its rows, padded to a multiple of four bytes. Each gives an int32_t count of faces, and then
   floats: a face's centre and size, and its mesh. */
#include "facesieve.h"
#include "harness.h"

#ifndef MAX_CAPACITY
#define MAX_CAPACITY 4
#endif

static fs_workspace workspace;
static fs_detection detections[MAX_CAPACITY];

static void write_face(const fs_detection *face) {
    harness_write(&face->box, sizeof face->box);
    for (int i = 0; i < FS_MESH_POINTS; i++) {
        const fs_point point = fs_mesh_point(face, i);
        harness_write(&point, sizeof point);
    }
}

int harness_main(const uint8_t *input, size_t size) {
    for (const uint8_t *end = input + size; input < end;) {
        const int32_t *fields = (const int32_t *)input;
        const uint8_t *pixels = (const uint8_t *)(fields + 5);
        const fs_image image = {pixels, fields[0], fields[1], fields[2], (fs_format)fields[3]};
        if (fields[4] > MAX_CAPACITY) return 1;

        harness_start_lap();
        const int32_t count =
            fs_find(&fs_builtin_finder, &image, &workspace, detections, fields[4]);
        harness_end_lap();

        harness_write(&count, sizeof count);
        for (int i = 0; i < count; i++)
            write_face(&detections[i]);
        input = pixels + (image.height * image.stride + 3) / 4 * 4;
    }
    return 0;
}
