/* Face Mesh, repeated on its own result until it stays put. The steps and the constants are those
   of Python's facesieve.faces.detect, which says what they were set on. */
#include "finder_steps.h"

#include <math.h>
#include <string.h>

static const float MESH_MARGIN = 1.5f; /* the window's side, in faces */
static const float HOPELESS_LOGIT = -10, SURE_LOGIT = 15;
static const float SETTLED = 0.03f; /* the points' mean movement, as a share of the face's size */
enum { MAX_PASSES = 5 };

enum { EYE_POINTS = 8 };
static const uint16_t LEFT_EYE_POINTS[EYE_POINTS] = {33, 133, 144, 145, 153, 158, 159, 160};
static const uint16_t RIGHT_EYE_POINTS[EYE_POINTS] = {263, 362, 373, 374, 380, 385, 386, 387};

/* The network counts from the window's corner, not from a pixel's centre. */
static fs_point mesh_to_frame(const fs_window *window, float x, float y) {
    return fs_to_frame(window, FS_OUTPUT_UNIT * x - 0.5f, FS_OUTPUT_UNIT * y - 0.5f);
}

fs_point fs_mesh_point(const fs_detection *detection, int number) {
    const int16_t *point = detection->mesh[number];
    return mesh_to_frame(&detection->window, point[0], point[1]);
}

/* A window of `side` pixels in which the face is upright and central. */
static fs_window window_around(const fs_proposal *face, int side) {
    const float scale = MESH_MARGIN * face->box.size / (float)side;
    const float roll = atan2f(face->eye_line.y, face->eye_line.x);
    const float middle = (float)(side - 1) / 2;
    fs_window window = {face->box.centre, {scale * cosf(roll), scale * sinf(roll)}};
    window.origin = fs_to_frame(&window, -middle, -middle);
    return window;
}

static fs_box box_around(const int16_t *mesh, const fs_window *window) {
    int low[2] = {INT16_MAX, INT16_MAX}, high[2] = {INT16_MIN, INT16_MIN};
    for (int i = 0; i < 2 * FS_MESH_POINTS; i++) {
        if (mesh[i] < low[i % 2]) low[i % 2] = mesh[i];
        if (mesh[i] > high[i % 2]) high[i % 2] = mesh[i];
    }
    const int width = high[0] - low[0], height = high[1] - low[1];
    const float unit = FS_OUTPUT_UNIT * hypotf(window->across.x, window->across.y);
    fs_box box;
    box.centre =
        mesh_to_frame(window, (float)(low[0] + high[0]) / 2, (float)(low[1] + high[1]) / 2);
    box.size = unit * (float)(width > height ? width : height);
    return box;
}

static fs_point eye_centre(const int16_t *mesh, const fs_window *window, const uint16_t *points) {
    int x = 0, y = 0;
    for (int i = 0; i < EYE_POINTS; i++) {
        x += mesh[2 * points[i]];
        y += mesh[2 * points[i] + 1];
    }
    return mesh_to_frame(window, (float)x / (int)EYE_POINTS, (float)y / (int)EYE_POINTS);
}

/* The mean distance from a face's points to those of a newer mesh. */
static float movement(const fs_detection *face, const int16_t *mesh, const fs_window *window) {
    float sum = 0;
    for (int i = 0; i < FS_MESH_POINTS; i++) {
        const fs_point point = mesh_to_frame(window, mesh[2 * i], mesh[2 * i + 1]);
        sum += fs_distance(point, fs_mesh_point(face, i));
    }
    return sum / FS_MESH_POINTS;
}

/* Correct `guess` and fill `face`, until the points stay put or the logit falls to `least`. */
static void settle(const fs_finder *finder, const fs_image *image, float least, fs_proposal *guess,
                   fs_detection *face, int16_t *arena) {
    const int16_t *mesh = fs_activations(finder->mesh_points, arena, 0, 0);
    const int16_t *logit = fs_activations(finder->mesh_logit, arena, 0, 0);
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        const fs_window window = window_around(guess, finder->face_mesh->layers[0].side);
        fs_run_network(finder->face_mesh, image, &window, arena);
        const fs_point left = eye_centre(mesh, &window, LEFT_EYE_POINTS);
        const fs_point right = eye_centre(mesh, &window, RIGHT_EYE_POINTS);
        guess->box = box_around(mesh, &window);
        guess->eye_line.x = right.x - left.x;
        guess->eye_line.y = right.y - left.y;
        guess->logit = FS_OUTPUT_UNIT * *logit;

        const float tolerance = SETTLED * guess->box.size;
        const int has_settled = pass > 0 && movement(face, mesh, &window) < tolerance;
        face->box = guess->box;
        face->window = window;
        memcpy(face->mesh, mesh, sizeof face->mesh);
        if (has_settled || guess->logit <= least) return;
    }
}

static fs_proposal turned_clockwise(fs_proposal guess, int quarter_turns) {
    for (int i = 0; i < quarter_turns; i++) {
        const fs_point eye_line = {-guess.eye_line.y, guess.eye_line.x};
        guess.eye_line = eye_line;
    }
    return guess;
}

/* BlazeFace often takes a turned face for an upright one. So where Face Mesh is unsure, it also
   tries the face turned over and, unless the frame has shown another face, on either side. */
float fs_measure(const fs_finder *finder, const fs_image *image, fs_proposal guess,
                 fs_workspace *work) {
    static const int QUARTER_TURNS[3] = {2, 1, 3};
    settle(finder, image, HOPELESS_LOGIT, &guess, &work->measured, work->arena);
    if (guess.logit <= HOPELESS_LOGIT || guess.logit >= SURE_LOGIT) return guess.logit;

    const int n_turns = work->n_faces > 0 ? 1 : 3;
    for (int i = 0; i < n_turns; i++) {
        fs_proposal turned = turned_clockwise(guess, QUARTER_TURNS[i]);
        settle(finder, image, FS_LIKELY_LOGIT, &turned, &work->turned, work->arena);
        if (turned.logit >= SURE_LOGIT) {
            work->measured = work->turned;
            return turned.logit;
        }
    }
    return guess.logit;
}
