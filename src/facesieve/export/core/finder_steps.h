/* The steps of `fs_find`. */
#ifndef FS_FINDER_STEPS_H
#define FS_FINDER_STEPS_H

#include "finder_tables.h"
#include "pixels.h"

/* As `fs_find`, but leaving out the faces whose outlines are already in `work`. */
int fs_find_others(const fs_finder *finder, const fs_image *image, fs_workspace *work,
                   fs_detection *detections, int capacity);

/* Use up the proposals, surest first, and count the faces. Of two in one place, the first stays. */
int fs_confirm_faces(const fs_finder *finder, const fs_image *image, fs_workspace *work,
                     fs_detection *detections, int capacity);

/* Add the proposals of overlapping tiles of `side` pixels. */
void fs_scan_tiles(const fs_finder *finder, const fs_image *image, float side, fs_workspace *work);

/* Add those of tiles whose sides fall in equal ratios, from `longest` to the finest. */
void fs_scan_scales(const fs_finder *finder, const fs_image *image, float longest,
                    fs_workspace *work);

/* Remove the surest proposal and those like it, and give their mean, weighted by probability. */
fs_proposal fs_take_merged(fs_workspace *work);

/* Measure the face near a guess into `work->measured`, and give the logit that it is one. */
float fs_measure(const fs_finder *finder, const fs_image *image, fs_proposal guess,
                 fs_workspace *work);

void fs_trace_outline(const fs_detection *face, fs_outline *outline);

/* The share of the smaller outline that lies inside the other. */
float fs_overlap(const fs_outline *one, const fs_outline *other);

#endif
