/* Where a fixed camera's picture has changed, told from a thumbnail. */
#ifndef FS_MOTION_H
#define FS_MOTION_H

#include "hints.h"
#include "watch.h"

/* A bit for each cell, and a word for each row of cells. */
typedef struct {
    uint32_t rows[FS_CELLS];
} fs_changes;

/* Note which cells differ from the thumbnail's, and return whether any does. Only those are renewed
   in the thumbnail, so that a slow change adds up. */
FS_PRIVATE int fs_find_changes(uint8_t thumbnail[FS_CELLS][FS_CELLS], const fs_image *image,
                               fs_changes *changes);

FS_PRIVATE int fs_has_changed(const fs_changes *changes, const fs_image *image, const fs_box *box);

#endif
