/* Finding the faces in a frame, and 468 points on each. */
#ifndef FS_FINDER_H
#define FS_FINDER_H

#include "image.h"

#ifdef __cplusplus
extern "C" {
#endif

#define FS_MESH_POINTS 468
#define FS_OUTLINE_AXES 8
#define FS_MAX_FACES 32       /* the search of a frame ends at this many */
#define FS_MAX_PROPOSALS 256  /* a face draws about 15; beyond this many, the least sure go */
#define FS_ARENA_LENGTH 45728 /* what the two networks need; their tables check it */

/* The two networks, as constant tables. */
typedef struct fs_finder fs_finder;

/* A square around a face, in pixels. It may reach past the frame's edge. */
typedef struct {
    fs_point centre;
    float size;
} fs_box;

/* One face. Read its points with `fs_mesh_point`. */
typedef struct {
    fs_box box;
    float prominence; /* the size of the visible part, counted by half in a corner of the frame */
    fs_window window;
    int16_t mesh[FS_MESH_POINTS][2];
} fs_detection;

/* A place that may hold a face. `eye_line` runs from the eye on the left to the other. */
typedef struct {
    fs_box box;
    fs_point eye_line;
    float logit;
} fs_proposal;

/* The room that a face takes: how far its points reach along each of several axes. */
typedef struct {
    fs_box box;
    float low[FS_OUTLINE_AXES], high[FS_OUTLINE_AXES];
} fs_outline;

/* Working space for one call at a time. It needs no setting up, and is too large for a stack. */
typedef struct {
    fs_proposal proposals[FS_MAX_PROPOSALS];
    fs_outline faces[FS_MAX_FACES];
    fs_detection measured;
    int n_proposals, n_faces;
    int16_t arena[FS_ARENA_LENGTH];
} fs_workspace;

/* Write a frame's `capacity` most prominent faces to `detections`, in that order, and return how
   many were written. Returns -1 if the image has no pixels, an unknown format, a side that is not
   from 1 to FS_MAX_SIDE, or a stride shorter than a row. */
int fs_find(const fs_finder *finder, const fs_image *image, fs_workspace *workspace,
            fs_detection *detections, int capacity);

/* Where one of Face Mesh's points, numbered from 0 to FS_MESH_POINTS - 1, lies in the frame. */
fs_point fs_mesh_point(const fs_detection *detection, int number);

#ifdef __cplusplus
}
#endif

#endif
