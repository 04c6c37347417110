/* From a crop to all that a decision needs of it: its flaw, if any, and its vectors. */
#include <string.h>

#include "steps.h"
#include "vectors.h"

/* The crop goes at the end of the working space. */
static void cut_crop(fs_source *source, fs_face *face) {
    const fs_grid *grid = source->grid;
    uint8_t *crop = (uint8_t *)(face->work + FS_WORK_ROOM) - grid->height * grid->width;
    for (int row = 0; row < grid->height; row++)
        fs_resample(source, row, 0, grid->width, crop + row * grid->width);
    fs_open_crop(source, grid, crop);
}

void fs_describe_nothing(fs_face *face) {
    memset(face->vector, 0, sizeof face->vector);
    face->featureless = 1;
    face->flaw = FS_FEATURELESS;
}

/* This uses up the source. */
void fs_describe(const fs_model *model, fs_source *source, int may_be_blank, fs_face *face) {
    face->n_landmarks = 0;
    const int is_small = source->samples && fs_face_height(source) < model->quality.min_height;
    if (source->samples && model->framing.holds_crop) cut_crop(source, face);
    const int is_blank = may_be_blank && fs_is_blank(model, source);
    face->flaw = is_blank ? FS_FEATURELESS : fs_flaw_of(model, source, is_small);
    face->featureless = face->flaw == FS_FEATURELESS;
    if (face->featureless) {
        fs_describe_nothing(face);
        return;
    }

    if (FS_RANKER) fs_encode(model->ranker, source, face->work, face->ranking);
    if (FS_DEEP) {
        model->lattice->embed(model->lattice, source, face->work, face->vector);
    } else {
        const fs_view *view = model->encoder->view;
        if (view) fs_open_frame(source, &view->grid, &source->image, &view->camera, NULL);
        fs_encode(model->encoder, source, face->work, face->vector);
    }
    const int length = model->codec.length;
    fs_scale(face->vector, length, 1 / fs_length(face->vector, length));
}
