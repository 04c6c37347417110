/* The public functions, which apply the core to the built-in model. */
#include "pixels.h"
#include "steps.h"

void fs_from_crop(fs_face *face, const uint8_t *crop) {
    fs_source source;
    fs_open_crop(&source, &fs_builtin_model.framing.grid, crop);
    fs_describe(&fs_builtin_model, &source, 1, face);
}

/* Whether a point lies no further than `margin` outside a frame. NaN does not. */
static int is_within(fs_point point, const fs_image *image, float margin) {
    const int is_across = point.x >= -margin && point.x <= (float)image->width + margin;
    return is_across && point.y >= -margin && point.y <= (float)image->height + margin;
}

/* Open a frame at points that start with the eyes. Only the other points may lie outside it. */
FS_OWN_FRAME static int open_at_points(fs_source *source, const fs_image *image,
                                       const fs_point *points, int n_points) {
    const fs_framing *framing = &fs_builtin_model.framing;
    if (!fs_image_is_valid(image)) return 0;
    for (int i = 0; i < n_points; i++) {
        if (!is_within(points[i], image, i < 2 ? 0.0f : FS_MAX_SIDE)) return 0;
    }
    if (fs_distance(points[0], points[1]) < framing->min_eye_distance) return 0;
    const fs_camera camera = fs_camera_of_points(framing, points, n_points);
    fs_open_frame(source, &framing->grid, image, &camera, NULL);
    return 1;
}

static int from_source(fs_face *face, fs_source *source, int is_open, int n_landmarks) {
    if (is_open)
        fs_describe(&fs_builtin_model, source, 1, face);
    else
        fs_describe_nothing(face);
    face->n_landmarks = n_landmarks;
    return is_open;
}

int fs_from_eyes(fs_face *face, const fs_image *image, const float eyes[4]) {
    const int left = eyes[0] <= eyes[2] ? 0 : 2, right = 2 - left;
    const fs_point points[2] = {{eyes[left], eyes[left + 1]}, {eyes[right], eyes[right + 1]}};
    fs_source source;
    const int is_open = open_at_points(&source, image, points, 2);
    return from_source(face, &source, is_open, 2);
}

int fs_from_frame(fs_face *face, const uint8_t *frame, int width, int height, int stride,
                  const float eyes[4]) {
    const fs_image image = {frame, width, height, stride, FS_GREY};
    return fs_from_eyes(face, &image, eyes);
}

/* Which of a pair lies on the left when the face is turned so that `down` points down. */
static int left_of_pair(const fs_point pair[2], fs_point down) {
    return (pair[1].x - pair[0].x) * down.y < (pair[1].y - pair[0].y) * down.x;
}

FS_OWN_FRAME static int open_at_landmarks(fs_source *source, const fs_image *image,
                                          const fs_landmarks *landmarks) {
    const fs_point *eyes = landmarks->eyes, *corners = landmarks->mouth_corners;
    const fs_point down = {corners[0].x + corners[1].x - eyes[0].x - eyes[1].x,
                           corners[0].y + corners[1].y - eyes[0].y - eyes[1].y};
    const int eye = left_of_pair(eyes, down), corner = left_of_pair(corners, down);
    const fs_point points[5] = {eyes[eye], eyes[!eye], landmarks->nose_tip, corners[corner],
                                corners[!corner]};
    return open_at_points(source, image, points, 5);
}

int fs_from_landmarks(fs_face *face, const fs_image *image, const fs_landmarks *landmarks) {
    fs_source source;
    const int is_open = open_at_landmarks(&source, image, landmarks);
    return from_source(face, &source, is_open, 5);
}

void fs_template(const fs_face *face, uint8_t bytes[FS_TEMPLATE_BYTES]) {
    fs_pack(&fs_builtin_model.codec, face->vector, bytes);
}

fs_match fs_identify(const fs_face *face, const fs_gallery *own) {
    return fs_judge(&fs_builtin_model, face, own, fs_builtin_model.calibration.false_match_rate);
}

const char *fs_name(int32_t person) {
    const int is_built_in = person >= 0 && person < fs_builtin_model.n_people;
    return is_built_in ? fs_builtin_model.names[person] : NULL;
}

const char *fs_reason(fs_flaw flaw) {
    return (unsigned)flaw <= FS_COVERED ? fs_builtin_model.reasons[flaw] : NULL;
}

int fs_enroll(fs_gallery *own, int32_t person, const fs_face *face) {
    const fs_model *model = &fs_builtin_model;
    const fs_match clear = fs_judge(model, face, own, model->calibration.clear_rate);
    if (clear.known && clear.closest != person) return 0;
    return fs_add_entry(model, own, person, face);
}

int fs_force_enroll(fs_gallery *own, int32_t person, const fs_face *face) {
    return fs_add_entry(&fs_builtin_model, own, person, face);
}

size_t fs_save(const fs_gallery *own, void *bytes, size_t size) {
    return fs_write_gallery(&fs_builtin_model, own, (uint8_t *)bytes, size);
}

fs_restoration fs_restore(fs_gallery *own, const void *bytes, size_t size) {
    return fs_read_gallery(&fs_builtin_model, own, (const uint8_t *)bytes, size);
}
