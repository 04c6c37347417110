/* Naming faces. C99, no heap, no mutable globals. Link with -lm. */
#ifndef FS_RECOGNIZER_H
#define FS_RECOGNIZER_H

#include <stddef.h>

#include "image.h"
#include "sizes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Why a face cannot be judged. A face with a flaw is never named, and never enrolled. */
typedef enum { FS_NO_FLAW, FS_FEATURELESS, FS_SMALL, FS_BLURRED, FS_COVERED } fs_flaw;

/* The description of one face, which the `fs_from_` functions fill. It needs no setting up. */
typedef struct {
    float vector[FS_LENGTH]; /* of unit length, so that a dot product is a cosine */
    int featureless;         /* whether the flaw is FS_FEATURELESS: blank, or only noise */
    fs_flaw flaw;
    /* The rest is the library's own. */
    int n_landmarks; /* how many points of yours placed it, if any did */
    float ranking[FS_RANKING_ROOM];
    fs_point bend[FS_NODE_ROOM];
    int16_t work[FS_WORK_ROOM];
} fs_face;

/* The five points that small detectors give. Each pair may come in either order. */
typedef struct {
    fs_point eyes[2], nose_tip, mouth_corners[2];
} fs_landmarks;

/* One enrolled photo. */
typedef struct {
    int32_t person;
    float offset;     /* what this person takes off a score */
    float density;    /* of this person in the cohort */
    float length;     /* of the template's values */
    float sum_length; /* of the sum of this person's unit templates */
    float ranking[FS_RANKING_ROOM];
    uint8_t bytes[(FS_TEMPLATE_BYTES + 15) / 16 * 16]; /* the template, and then zeros */
} fs_entry;

/* People enrolled on the device, in your storage. Start it as {entries, capacity, 0}. */
typedef struct {
    fs_entry *entries;
    size_t capacity, count;
} fs_gallery;

typedef struct {
    int known;       /* whether the face has no flaw, and its score is above the threshold */
    int32_t closest; /* the nearest person, known or not; -1 if featureless or nobody is enrolled */
    float score, threshold;
    fs_flaw flaw;
} fs_match;

/* From an aligned crop: FS_HEIGHT rows of FS_WIDTH pixels, each of FS_CHANNELS bytes. */
void fs_from_crop(fs_face *face, const uint8_t *crop);

/* From a frame and the eyes {x, y, x, y} of an upright face, in either order. Returns 0, and leaves
   the face featureless, if the frame is not valid, or the eyes are outside it or nearly coincide.
 */
int fs_from_eyes(fs_face *face, const fs_image *image, const float eyes[4]);

/* The same for an 8-bit grey frame whose rows are `stride` bytes apart. */
int fs_from_frame(fs_face *face, const uint8_t *frame, int width, int height, int stride,
                  const float eyes[4]);

/* The same from five points, which also tell how the head is turned. */
int fs_from_landmarks(fs_face *face, const fs_image *image, const fs_landmarks *landmarks);

/* The face's vector at a few bits a value, as a gallery holds it. */
void fs_template(const fs_face *face, uint8_t bytes[FS_TEMPLATE_BYTES]);

/* The best match among the built-in people and those of `own`, which may be NULL. */
fs_match fs_identify(const fs_face *face, const fs_gallery *own);

/* A built-in person's name in UTF-8, or NULL for any other number. */
const char *fs_name(int32_t person);

/* What is wrong with a face, in words for its owner, or NULL for FS_NO_FLAW. */
const char *fs_reason(fs_flaw flaw);

/* Add a photo of `person`, a number of your choice from FS_PEOPLE up. Returns 0 if the gallery is
   full, the number is too low, the face has a flaw, or it clearly shows another enrolled person. */
int fs_enroll(fs_gallery *own, int32_t person, const fs_face *face);

/* The same, even if the face clearly shows another enrolled person, as a twin's may. */
int fs_force_enroll(fs_gallery *own, int32_t person, const fs_face *face);

/* Remove and wipe all of a person's entries. */
void fs_forget(fs_gallery *own, int32_t person);

/* The bytes that a saved gallery of so many entries takes. */
#define FS_SAVED_BYTES(count) (16 + (count) * sizeof(fs_entry))

/* Copy a gallery into `size` bytes, for you to write to flash. Returns how many it used, or 0 if
   they are too few. */
size_t fs_save(const fs_gallery *own, void *bytes, size_t size);

typedef enum {
    FS_RESTORED,
    FS_DAMAGED,     /* torn, altered, or never written */
    FS_OTHER_MODEL, /* saved by another model, or with another number of built-in people */
    FS_NO_ROOM      /* it has more entries than the gallery's capacity */
} fs_restoration;

/* Replace a gallery by a saved one, which other bytes may follow. Unless the result is FS_RESTORED,
   the gallery stays as it was. */
fs_restoration fs_restore(fs_gallery *own, const void *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
