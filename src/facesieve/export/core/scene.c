/* From the finder's mesh to a pose, as in Python's `MeanFace.nodes_from_mesh`, and on to a name. */
#include "scene.h"

#include <math.h>
#include <string.h>

#include "pixels.h"
#include "steps.h"
#include "vectors.h"

static fs_camera camera_of_landmarks(const fs_framing *framing, const fs_detection *detection) {
    const uint16_t *numbers = framing->landmarks;
    fs_point landmarks[5];
    for (int i = 0; i < 5; i++) {
        const int count = i < 2 ? framing->n_eye_points : 1;
        fs_point mean = {0, 0};
        for (int j = 0; j < count; j++) {
            const fs_point point = fs_mesh_point(detection, *numbers++);
            mean.x += point.x / (float)count;
            mean.y += point.y / (float)count;
        }
        landmarks[i] = mean;
    }
    return fs_camera_of_points(framing, landmarks, 5);
}

/* A least-squares fit needs only the sums of the points, weighed by the mean face's x, y, depth and
   1. They are taken about the face's centre, to keep their digits. */
static fs_camera camera_of_mesh(const fs_framing *framing, const fs_detection *detection) {
    const fs_point centre = detection->box.centre;
    fs_point moments[4] = {{0, 0}, {0, 0}, {0, 0}, {0, 0}};
    for (int i = 0; i < FS_MESH_POINTS; i++) {
        const fs_point point = fs_mesh_point(detection, i);
        for (int axis = 0; axis < 4; axis++) {
            const float weight = axis < 3 ? framing->mesh[3 * i + axis] : 1;
            moments[axis].x += weight * (point.x - centre.x);
            moments[axis].y += weight * (point.y - centre.y);
        }
    }
    fs_camera camera = fs_fit_camera(framing->by_moments, moments, 4);
    camera.origin.x += centre.x;
    camera.origin.y += centre.y;
    return camera;
}

/* How strongly a point of the mean face pulls a row or column of nodes. */
static float pull(const fs_framing *framing, int line, float spacing, float position) {
    const float reaches = ((float)line * spacing - 0.5f - position) / framing->bend_reach;
    return expf(-reaches * reaches / 2);
}

/* Each node moves by the mean of what the camera leaves unexplained at the points around it. */
static void bend_nodes(const fs_framing *framing, const fs_detection *detection,
                       const fs_camera *camera, fs_point *bend) {
    const fs_grid *grid = &framing->grid;
    float totals[FS_NODE_ROOM] = {0};
    memset(bend, 0, FS_NODE_ROOM * sizeof *bend);
    for (int i = 0; i < FS_MESH_POINTS; i++) {
        const float *mean = framing->mesh + 3 * i;
        const fs_point found = fs_mesh_point(detection, i);
        const fs_point expected = fs_through_camera(camera, mean[0], mean[1], mean[2]);
        float across[FS_ROW_ROOM];
        for (int column = 0; column < grid->columns; column++)
            across[column] = pull(framing, column, grid->spacing.x, mean[0]);
        for (int row = 0, node = 0; row < grid->rows; row++) {
            const float down = pull(framing, row, grid->spacing.y, mean[1]);
            for (int column = 0; column < grid->columns; column++, node++) {
                const float weight = down * across[column];
                bend[node].x += weight * (found.x - expected.x);
                bend[node].y += weight * (found.y - expected.y);
                totals[node] += weight;
            }
        }
    }
    for (int node = 0; node < grid->rows * grid->columns; node++) {
        bend[node].x /= fs_max(totals[node], 1e-36f);
        bend[node].y /= fs_max(totals[node], 1e-36f);
    }
}

int fs_from_detection(fs_face *face, const fs_image *image, const fs_detection *detection) {
    const fs_framing *framing = &fs_builtin_model.framing;
    if (!fs_image_is_valid(image)) {
        fs_describe_nothing(face);
        return 0;
    }
    const fs_camera camera = framing->mesh ? camera_of_mesh(framing, detection)
                                           : camera_of_landmarks(framing, detection);
    if (framing->mesh) bend_nodes(framing, detection, &camera, face->bend);
    fs_source source;
    fs_open_frame(&source, &framing->grid, image, &camera, framing->mesh ? face->bend : NULL);
    fs_describe(&fs_builtin_model, &source, 0, face);
    return 1;
}

int fs_recognize(const fs_image *image, const fs_gallery *own, fs_scratch *scratch,
                 fs_detection *detections, fs_match *matches, int capacity) {
    const int count = fs_find(&fs_builtin_finder, image, &scratch->finder, detections, capacity);
    for (int i = 0; i < count; i++) {
        fs_from_detection(&scratch->face, image, &detections[i]);
        matches[i] = fs_identify(&scratch->face, own);
    }
    return count;
}
