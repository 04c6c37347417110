/* What the exported tables give the finder. */
#ifndef FS_FINDER_TABLES_H
#define FS_FINDER_TABLES_H

#include "finder.h"
#include "network.h"

#define FS_OUTPUT_UNIT (1.0f / 64) /* of the networks' last layers: pixels, or logits */

/* What BlazeFace gives for each anchor. The centre is counted from the middle of the anchor's cell.
 */
enum {
    FS_ANCHOR_LOGIT,
    FS_ANCHOR_X,
    FS_ANCHOR_Y,
    FS_ANCHOR_SIZE,
    FS_ANCHOR_EYE_LINE_X,
    FS_ANCHOR_EYE_LINE_Y,
    FS_ANCHOR_VALUES
};

/* One of BlazeFace's last layers: a grid of cells, each with several anchors. */
typedef struct {
    const fs_layer *layer;
    int anchors;
} fs_anchor_grid;

struct fs_finder {
    const fs_network *blazeface;
    fs_anchor_grid grids[2];
    const fs_network *face_mesh;
    const fs_layer *mesh_logit, *mesh_points;
};

#endif
