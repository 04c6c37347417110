/* From a whole frame to boxes and names. */
#ifndef FS_SCENE_H
#define FS_SCENE_H

#include "finder.h"
#include "recognizer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The finder to pass to `fs_find`. */
extern const fs_finder fs_builtin_finder;

/* Working space for one call at a time. It needs no setting up, and is too large for a stack. */
typedef union {
    fs_workspace finder;
    fs_face face;
} fs_scratch;

/* Find a frame's `capacity` most prominent faces, and identify each among the built-in people and
   those of `own`, which may be NULL. Returns how many detections and matches it wrote, or -1 if the
   frame is not valid. */
int fs_recognize(const fs_image *image, const fs_gallery *own, fs_scratch *scratch,
                 fs_detection *detections, fs_match *matches, int capacity);

/* Describe a face that was found in this frame, to enrol it, say. Returns 0, and leaves the face
   featureless, if the frame is not valid. */
int fs_from_detection(fs_face *face, const fs_image *image, const fs_detection *detection);

#ifdef __cplusplus
}
#endif

#endif
