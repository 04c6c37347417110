/* Face Mesh, repeated on its own result only if the first guess was poor. */
#include "finder_steps.h"

#include <math.h>
#include <string.h>

static const float MESH_MARGIN = 1.5f; /* the window's side, in faces */
/* Upright faces of ORL, MUCT and LFW score from 12 up. Those of lfw-dev, shrunk to BlazeFace's
   limit, seldom start below -5. */
static const float HOPELESS_LOGIT = -5, SURE_LOGIT = 12;
/* In radians, and as shares of the face's size. BlazeFace frames 97% of lfw-dev's faces this well,
   and further passes would then move their points by 0.6% of that size. */
static const float MOST_TURN = 0.15f, MOST_SHIFT = 0.08f, MOST_GROWTH = 0.12f;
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

/* Whether a face lay in the window that was cut for a guess as Face Mesh likes it to. */
static int was_framed_well(const fs_proposal *guess, const fs_proposal *face) {
    const fs_point was = guess->eye_line, is = face->eye_line;
    const float turn = atan2f(was.x * is.y - was.y * is.x, was.x * is.x + was.y * is.y);
    const float shift = fs_distance(guess->box.centre, face->box.centre);
    const float growth = face->box.size - guess->box.size;
    return fabsf(turn) < MOST_TURN && shift < MOST_SHIFT * face->box.size &&
           fabsf(growth) < MOST_GROWTH * face->box.size;
}

/* One pass around a guess: fill `face`, and give the better guess. */
static fs_proposal measure_once(const fs_finder *finder, const fs_image *image,
                                const fs_proposal *guess, fs_detection *face, int16_t *arena) {
    const int side = finder->face_mesh->layers[0].side;
    const fs_pass pass = {finder->face_mesh, side, side, FS_BORDER_BLACK, FS_UNIT_GAIN, arena};
    const int16_t *mesh = fs_row(&pass, finder->mesh_points, 0);
    face->window = window_around(guess, side);
    fs_run_network(&pass, image, &face->window);
    memcpy(face->mesh, mesh, sizeof face->mesh);
    face->box = box_around(mesh, &face->window);

    const fs_point left = eye_centre(mesh, &face->window, LEFT_EYE_POINTS);
    const fs_point right = eye_centre(mesh, &face->window, RIGHT_EYE_POINTS);
    const float logit = FS_OUTPUT_UNIT * *fs_row(&pass, finder->mesh_logit, 0);
    const fs_proposal measured = {face->box, {right.x - left.x, right.y - left.y}, logit};
    return measured;
}

float fs_measure(const fs_finder *finder, const fs_image *image, fs_proposal guess,
                 fs_workspace *work) {
    for (int pass = 1;; pass++) {
        const fs_proposal face = measure_once(finder, image, &guess, &work->measured, work->arena);
        const int is_hopeless = face.logit <= (pass == 1 ? HOPELESS_LOGIT : 0);
        const int is_at_best = face.logit >= SURE_LOGIT || (pass > 1 && face.logit <= guess.logit);
        if (is_hopeless || pass == MAX_PASSES) return face.logit;
        if (is_at_best && was_framed_well(&guess, &face)) return face.logit;
        guess = face;
    }
}
