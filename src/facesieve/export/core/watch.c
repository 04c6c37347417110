/* Which looks show the same visitor. A small chip looks too seldom to follow a face by its place
   alone, so a named visit goes on only with looks that resemble that person. */
#include "watch.h"

#include <string.h>

#include "finder_steps.h"
#include "motion.h"
#include "steps.h"

enum { UNKNOWN_AFTER = 2000, LEFT_AFTER = 3000 }; /* milliseconds */
static const float REACH = 2;          /* how far a face may move between looks, in its own sizes */
static const float RESEMBLANCE = 0.2f; /* the share of strangers who pass for resembling someone */

static void remove_visit(fs_watcher *watcher, fs_visit *visit) {
    const fs_visit *last = &watcher->visits[--watcher->n_visits];
    memmove(visit, visit + 1, (size_t)(last - visit) * sizeof *visit);
}

static fs_visit *add_visit(fs_watcher *watcher, uint32_t now) {
    if (watcher->n_visits == FS_MAX_VISITS) return NULL;
    fs_visit *visit = &watcher->visits[watcher->n_visits++];
    memset(visit, 0, sizeof *visit);
    visit->number = ++watcher->n_numbered;
    visit->arrived = now;
    return visit;
}

/* The visit that bears a match's name, if it gives one. */
static fs_visit *visit_named(fs_watcher *watcher, fs_match match) {
    for (int i = 0; i < watcher->n_visits && match.known; i++) {
        fs_visit *visit = &watcher->visits[i];
        if (visit->match.known && visit->match.closest == match.closest) return visit;
    }
    return NULL;
}

/* The nearest visit that this frame has not shown yet, and that a face may belong to. */
static fs_visit *visit_near(fs_watcher *watcher, const fs_box *box, fs_match resembled) {
    fs_visit *nearest = NULL;
    float least = REACH * box->size;
    for (int i = 0; i < watcher->n_visits; i++) {
        fs_visit *visit = &watcher->visits[i];
        const int is_alike = resembled.known && resembled.closest == visit->match.closest;
        const int may_be = !visit->match.known || is_alike || resembled.flaw;
        const float distance = fs_distance(box->centre, visit->box.centre);
        if (visit->is_in_sight || !may_be || distance >= least) continue;
        nearest = visit;
        least = distance;
    }
    return nearest;
}

/* A visit that began unknown where a member is now seen again was only a poor look at them. */
static void drop_poor_looks(fs_watcher *watcher, const fs_box *member) {
    for (int i = watcher->n_visits - 1; i >= 0; i--) {
        fs_visit *visit = &watcher->visits[i];
        const int is_there = fs_distance(visit->box.centre, member->centre) < member->size / 2;
        const int is_untold = visit->told == FS_NO_NEWS && !visit->match.known;
        if (is_there && is_untold && !visit->is_in_sight) remove_visit(watcher, visit);
    }
}

/* Give a face to its visit. Every further look at someone unknown is another chance of a wrong
   name, so each must pass a higher threshold. */
static void look_at(fs_watcher *watcher, const fs_detection *detection, const fs_face *face,
                    const fs_gallery *own, uint32_t now) {
    const fs_model *model = &fs_builtin_model;
    const float rate = model->calibration.false_match_rate;
    const fs_match match = fs_judge(model, face, own, rate);
    fs_visit *visit = visit_named(watcher, match);
    if (!visit)
        visit = visit_near(watcher, &detection->box, fs_judge(model, face, own, RESEMBLANCE));
    if (!visit) visit = add_visit(watcher, now);
    if (!visit) return;
    if (!visit->match.known && (!face->flaw || !visit->n_looks)) {
        visit->match = fs_judge(model, face, own, rate / (float)(visit->n_looks + 1));
        visit->n_looks += !face->flaw;
    }
    visit->box = detection->box;
    visit->is_in_sight = 1;
    fs_trace_outline(detection, &visit->outline);
    if (visit->told == FS_NAMED && !face->flaw) drop_poor_looks(watcher, &detection->box);
}

/* Face Mesh can hold on to a face that is too small for BlazeFace to find every time. */
static void propose_last_places(const fs_watcher *watcher, fs_workspace *work) {
    work->n_proposals = 0;
    for (int i = 0; i < watcher->n_visits; i++) {
        const fs_visit *visit = &watcher->visits[i];
        const fs_proposal upright = {visit->box, {1, 0}, 0};
        if (!visit->is_in_sight && !visit->is_missed)
            work->proposals[work->n_proposals++] = upright;
    }
}

/* Look at every face but those that are as they were. */
static void search(fs_watcher *watcher, const fs_image *image, const fs_changes *changes,
                   const fs_gallery *own, fs_scratch *scratch, uint32_t now) {
    fs_workspace *work = &scratch->finder;
    work->n_faces = 0;
    for (int i = 0; i < watcher->n_visits; i++) {
        fs_visit *visit = &watcher->visits[i];
        if (fs_has_changed(changes, image, &visit->box)) visit->is_in_sight = 0;
        if (visit->is_in_sight) work->faces[work->n_faces++] = visit->outline;
    }
    fs_detection *faces = watcher->detections;
    int count = fs_find_others(&fs_builtin_finder, image, work, faces, FS_MAX_LOOKS);
    if (count == 0) {
        propose_last_places(watcher, work);
        count = fs_confirm_faces(&fs_builtin_finder, image, work, faces, FS_MAX_LOOKS);
    }
    for (int i = 0; i < count; i++) {
        fs_from_detection(&scratch->face, image, &faces[i]);
        look_at(watcher, &faces[i], &scratch->face, own, now);
    }
}

/* Time is counted from the first frame that missed the face, since frames may be seconds apart. */
static fs_news news_of(fs_visit *visit, uint32_t now) {
    if (!visit->is_missed) visit->vanished = now;
    visit->is_missed = !visit->is_in_sight;
    if (visit->match.known && visit->told < FS_NAMED) return FS_NAMED;
    if (visit->told == FS_NO_NEWS && now - visit->arrived >= UNKNOWN_AFTER) return FS_UNKNOWN;
    return visit->is_missed && now - visit->vanished >= LEFT_AFTER ? FS_LEFT : FS_NO_NEWS;
}

static void remove_ended(fs_watcher *watcher) {
    for (int i = watcher->n_visits - 1; i >= 0; i--) {
        if (watcher->visits[i].told == FS_LEFT) remove_visit(watcher, &watcher->visits[i]);
    }
}

int fs_watch(fs_watcher *watcher, const fs_image *image, uint32_t milliseconds,
             const fs_gallery *own, fs_scratch *scratch) {
    if (!fs_image_is_valid(image)) return -1;
    remove_ended(watcher);
    fs_changes changes;
    if (fs_find_changes(watcher->thumbnail, image, &changes))
        search(watcher, image, &changes, own, scratch, milliseconds);
    for (int i = 0; i < watcher->n_visits; i++) {
        fs_visit *visit = &watcher->visits[i];
        visit->news = news_of(visit, milliseconds);
        if (visit->news != FS_NO_NEWS) visit->told = visit->news;
    }
    return watcher->n_visits;
}
