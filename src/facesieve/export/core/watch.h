/* Following faces from frame to frame, so that each visit is reported once. */
#ifndef FS_WATCH_H
#define FS_WATCH_H

#include "scene.h"

#ifdef __cplusplus
extern "C" {
#endif

#define FS_MAX_LOOKS 4  /* the faces of one frame that are looked at */
#define FS_MAX_VISITS 8 /* at a time, counting those whose face is out of sight for a moment */
#define FS_CELLS 32     /* across and down the thumbnail that tells whether a frame has changed */

/* What a frame has told of a visit. Each comes at most once, in this order. */
typedef enum {
    FS_NO_NEWS,
    FS_UNKNOWN, /* two seconds have passed without a name, though one may still come */
    FS_NAMED,
    FS_LEFT /* the face has been out of sight for three seconds */
} fs_news;

/* One person's time in view. */
typedef struct {
    uint32_t number; /* counted from 1 */
    fs_news news;
    fs_match match; /* of the look that named the visit, or else of its latest look */
    fs_box box;     /* where the face was last seen */
    int is_in_sight;
    /* The rest is the library's own. */
    fs_news told;
    uint32_t arrived, vanished; /* milliseconds */
    int n_looks, is_missed;
    fs_outline outline;
} fs_visit;

/* What is remembered of one camera's frames. Fill it with zeros to start, or to start again. */
typedef struct {
    fs_visit visits[FS_MAX_VISITS];
    int n_visits;
    /* The rest is the library's own. */
    uint32_t n_numbered;
    uint8_t thumbnail[FS_CELLS][FS_CELLS];
    fs_detection detections[FS_MAX_LOOKS];
} fs_watcher;

/* Bring `watcher->visits` up to date with the next frame, and return how many there are, or -1 if
   the frame is not valid. `milliseconds` is any clock that counts up, and may wrap around. A frame
   that has not changed is not searched, and a face that has not changed is not looked at again. */
int fs_watch(fs_watcher *watcher, const fs_image *image, uint32_t milliseconds,
             const fs_gallery *own, fs_scratch *scratch);

#ifdef __cplusplus
}
#endif

#endif
