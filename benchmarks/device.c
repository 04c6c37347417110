/* Drives an export. The input is a series of requests, each followed by its frame's rows, padded to
   a multiple of four bytes. Every face gives a reply. device.py writes and reads both. */
#include <string.h>

#include "facesieve.h"
#include "harness.h"

enum { CROP, EYES, LANDMARKS, VECTOR, SCENE, FORGET, SAVE, RESTORE, WATCH };
enum { CAPACITY = 16, MAX_FACES = 4 };

typedef struct {
    int32_t action, width, height, stride, format;
    int32_t person, is_forced; /* whom to enrol the face as, if anyone, or whom to forget */
    float points[10];
} request;

typedef struct {
    int32_t number; /* of the request */
    int32_t status; /* what its function returned */
    int32_t is_enrolled, known, closest, flaw, n_landmarks;
    float score, threshold;
} reply;

static fs_entry entries[CAPACITY];
static fs_gallery own = {entries, CAPACITY, 0};
static uint8_t saved[FS_SAVED_BYTES(CAPACITY)];
static size_t saved_size;
static fs_face face;
#if FS_FINDER
static fs_scratch scratch;
#endif

static void answer(int32_t number, int status, fs_match match, const request *asked) {
    reply said = {number,           status,        0,
                  match.known,      match.closest, (int32_t)match.flaw,
                  face.n_landmarks, match.score,   match.threshold};
    uint8_t bytes[FS_TEMPLATE_BYTES];
    if (asked->action <= SCENE && asked->person >= 0)
        said.is_enrolled =
            (asked->is_forced ? fs_force_enroll : fs_enroll)(&own, asked->person, &face);
    fs_template(&face, bytes);
    harness_write(&said, sizeof said);
    harness_write(face.vector, sizeof face.vector);
    harness_write(bytes, sizeof bytes);
}

static void answer_scene(int32_t number, const request *asked, const fs_image *image) {
#if FS_FINDER
    static fs_detection detections[MAX_FACES];
    fs_match matches[MAX_FACES];
    harness_start_lap();
    const int count = fs_recognize(image, &own, &scratch, detections, matches, MAX_FACES);
    harness_end_lap();
    for (int i = 0; i < count; i++) {
        fs_from_detection(&face, image, &detections[i]);
        answer(number, count, matches[i], asked);
    }
#else
    (void)number, (void)asked, (void)image;
#endif
}

/* A reply for each visit that has news, which is its status. The request's person is the time. */
static void answer_watch(int32_t number, const request *asked, const fs_image *image) {
#if FS_FINDER
    static fs_watcher watcher;
    harness_start_lap();
    const int count = fs_watch(&watcher, image, (uint32_t)asked->person, &own, &scratch);
    harness_end_lap();
    for (int i = 0; i < count; i++) {
        const fs_visit *visit = &watcher.visits[i];
        if (visit->news != FS_NO_NEWS) answer(number, (int)visit->news, visit->match, asked);
    }
#else
    (void)number, (void)asked, (void)image;
#endif
}

/* RESTORE takes its bytes from a frame of one row. The last saved copy ends the output. */
static int act(const request *asked, const fs_image *image) {
    fs_landmarks landmarks;
    switch (asked->action) {
    case CROP:
        fs_from_crop(&face, image->pixels);
        return 1;
    case EYES:
        return fs_from_eyes(&face, image, asked->points);
    case LANDMARKS:
        memcpy(&landmarks, asked->points, sizeof landmarks);
        return fs_from_landmarks(&face, image, &landmarks);
    case VECTOR: /* a face that an earlier reply described, with its other fields as the points */
        memcpy(face.vector, image->pixels, sizeof face.vector);
        face.flaw = (fs_flaw)(int)asked->points[0];
        face.n_landmarks = (int)asked->points[1];
        face.featureless = face.flaw == FS_FEATURELESS;
        return 1;
    case FORGET:
        fs_forget(&own, asked->person);
        return (int)own.count;
    case SAVE:
        saved_size = fs_save(&own, saved, sizeof saved);
        return (int)saved_size;
    default:
        return (int)fs_restore(&own, image->pixels, (size_t)image->width);
    }
}

int harness_main(const uint8_t *input, size_t size) {
    const uint8_t *end = input + size;
    for (int32_t number = 0; input < end; number++) {
        const request *asked = (const request *)input;
        const uint8_t *pixels = (const uint8_t *)(asked + 1);
        const fs_format format = (fs_format)asked->format;
        const fs_image image = {pixels, asked->width, asked->height, asked->stride, format};
        input = pixels + (image.height * image.stride + 3) / 4 * 4;
        if (asked->action == SCENE || asked->action == WATCH) {
            (asked->action == SCENE ? answer_scene : answer_watch)(number, asked, &image);
            continue;
        }
        harness_start_lap();
        const int status = act(asked, &image);
        const fs_match match = fs_identify(&face, &own);
        harness_end_lap();
        answer(number, status, match, asked);
    }
    harness_write(saved, saved_size);
    harness_write(&(uint32_t){(uint32_t)saved_size}, sizeof(uint32_t));
    return 0;
}
