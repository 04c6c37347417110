/* Every face in a frame: BlazeFace proposes, and Face Mesh confirms and measures. They see the
   frame only as it is, not also turned, so mount the camera upright. */
#include "finder_steps.h"

#include <math.h>

static const float WIDE_TILE = 2;      /* frames; BlazeFace misses a face that fills its tile */
static const float SMALLEST_FACE = 8;  /* pixels */
static const float INSIDE_FACE = 0.4f; /* from its centre, as a share of its size */
/* Of the smaller outline. In LFW and MUCT, neighbours share up to 0.2, and doubles over 0.25. */
static const float MAX_FACE_OVERLAP = 0.22f;
static const float LIKELY_LOGIT = 5; /* asked of a small face, since foliage can look like one */

static int is_inside_a_face(fs_point point, const fs_workspace *work) {
    for (int i = 0; i < work->n_faces; i++) {
        const fs_box *face = &work->faces[i].box;
        if (fs_distance(point, face->centre) < INSIDE_FACE * face->size) return 1;
    }
    return 0;
}

static int overlaps_a_face(const fs_outline *outline, const fs_workspace *work) {
    for (int i = 0; i < work->n_faces; i++) {
        if (fs_overlap(outline, &work->faces[i]) > MAX_FACE_OVERLAP) return 1;
    }
    return 0;
}

static float needed_logit(const fs_box *box, const fs_image *image) {
    const int shortest = image->width < image->height ? image->width : image->height;
    return box->size < (float)shortest / 3 ? LIKELY_LOGIT : 0;
}

static float visible_length(float centre, float size, float extent) {
    return fmaxf(fminf(centre + size / 2, extent) - fmaxf(centre - size / 2, 0), 0);
}

static float prominence_of(const fs_box *box, const fs_image *image) {
    const float width = (float)image->width, height = (float)image->height;
    const fs_point middle = {width / 2, height / 2};
    const float area = visible_length(box->centre.x, box->size, width) *
                       visible_length(box->centre.y, box->size, height);
    return sqrtf(area) * (1 - fs_distance(box->centre, middle) / hypotf(width, height));
}

/* Put a face in its place among those ranked so far. Whichever ranks below `capacity` is lost. */
static void rank_face(const fs_detection *face, fs_detection *detections, int n_ranked,
                      int capacity) {
    int rank = n_ranked < capacity ? n_ranked : capacity;
    for (; rank > 0 && detections[rank - 1].prominence < face->prominence; rank--) {
        if (rank < capacity) detections[rank] = detections[rank - 1];
    }
    if (rank < capacity) detections[rank] = *face;
}

int fs_confirm_faces(const fs_finder *finder, const fs_image *image, fs_workspace *work,
                     fs_detection *detections, int capacity) {
    fs_detection *face = &work->measured;
    int count = 0;
    while (work->n_proposals > 0 && work->n_faces < FS_MAX_FACES) {
        const fs_proposal guess = fs_take_merged(work);
        if (guess.box.size < SMALLEST_FACE || is_inside_a_face(guess.box.centre, work)) continue;
        const float logit = fs_measure(finder, image, guess, work);
        if (logit <= needed_logit(&face->box, image)) continue;
        fs_outline outline;
        fs_trace_outline(face, &outline);
        if (overlaps_a_face(&outline, work)) continue;

        face->prominence = prominence_of(&face->box, image);
        rank_face(face, detections, count++, capacity);
        work->faces[work->n_faces++] = outline;
    }
    return count < capacity ? count : capacity;
}

int fs_find_others(const fs_finder *finder, const fs_image *image, fs_workspace *work,
                   fs_detection *detections, int capacity) {
    const float longest = (float)(image->width > image->height ? image->width : image->height);
    work->n_proposals = 0;
    fs_scan_scales(finder, image, longest, work);
    const int count = fs_confirm_faces(finder, image, work, detections, capacity);
    if (work->n_faces > 0) return count;
    fs_scan_tiles(finder, image, WIDE_TILE * longest, work);
    return fs_confirm_faces(finder, image, work, detections, capacity);
}

int fs_find(const fs_finder *finder, const fs_image *image, fs_workspace *workspace,
            fs_detection *detections, int capacity) {
    if (!fs_image_is_valid(image)) return -1;
    workspace->n_faces = 0;
    return capacity < 1 ? 0 : fs_find_others(finder, image, workspace, detections, capacity);
}
