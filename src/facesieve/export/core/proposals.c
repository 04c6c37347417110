/* Where faces may be: BlazeFace, run over a frame in overlapping tiles. */
#include "finder_steps.h"

#include <math.h>

static const float FINEST_TILE = 400; /* pixels */
static const float TILE_STEP = 2.6f;  /* the most that a tile shrinks from one scale to the next */
static const float TILE_OVERLAP = 0.22f;
static const float PROPOSAL_LOGIT = -0.5f;
static const float MERGE_DISTANCE = 0.35f, MERGE_SIZE = 0.4f; /* as shares of the surest's size */

/* Face Mesh's box lies higher than BlazeFace's, and is larger. These are lfw-dev's medians. */
static const float MESH_RISE = 0.05f, MESH_GROWTH = 1.09f;

static void add_proposal(fs_workspace *work, const fs_proposal *proposal) {
    if (work->n_proposals < FS_MAX_PROPOSALS) {
        work->proposals[work->n_proposals++] = *proposal;
        return;
    }
    fs_proposal *weakest = &work->proposals[0];
    for (int i = 1; i < FS_MAX_PROPOSALS; i++) {
        if (work->proposals[i].logit < weakest->logit) weakest = &work->proposals[i];
    }
    if (proposal->logit > weakest->logit) *weakest = *proposal;
}

static fs_proposal in_mesh_terms(fs_proposal face) {
    const float roll = atan2f(face.eye_line.y, face.eye_line.x);
    face.box.centre.x += MESH_RISE * face.box.size * sinf(roll);
    face.box.centre.y -= MESH_RISE * face.box.size * cosf(roll);
    face.box.size *= MESH_GROWTH;
    return face;
}

/* `cell` is the middle of the anchor's cell in the frame, and `scale` the size of a tile's pixel.
 */
static fs_proposal decode_anchor(const int16_t *values, fs_point cell, float scale) {
    const float unit = FS_OUTPUT_UNIT * scale;
    fs_proposal proposal;
    proposal.logit = FS_OUTPUT_UNIT * values[FS_ANCHOR_LOGIT];
    proposal.box.centre.x = cell.x + unit * values[FS_ANCHOR_X];
    proposal.box.centre.y = cell.y + unit * values[FS_ANCHOR_Y];
    proposal.box.size = unit * values[FS_ANCHOR_SIZE];
    proposal.eye_line.x = unit * values[FS_ANCHOR_EYE_LINE_X];
    proposal.eye_line.y = unit * values[FS_ANCHOR_EYE_LINE_Y];
    return in_mesh_terms(proposal);
}

/* Scan the tile whose corner is at (left, top) in the frame shrunk by `scale`. */
static void scan_tile(const fs_finder *finder, const fs_pass *pass, const fs_image *image, int left,
                      int top, float scale, fs_workspace *work) {
    const fs_point origin = {((float)left + 0.5f) * scale - 0.5f,
                             ((float)top + 0.5f) * scale - 0.5f};
    const fs_window window = {origin, {scale, 0}};
    fs_run_network(pass, image, &window);

    for (const fs_anchor_grid *grid = finder->grids; grid != finder->grids + 2; grid++) {
        const int cell_side = pass->network->layers[0].side / grid->layer->side;
        const int columns = pass->width / cell_side, rows = pass->height / cell_side;
        for (int i = 0; i < rows * columns; i++) {
            const int column = i % columns, row = i / columns;
            const int16_t *values = fs_row(pass, grid->layer, row) + column * grid->layer->channels;
            const fs_point cell = {(float)(left + column * cell_side + cell_side / 2) * scale,
                                   (float)(top + row * cell_side + cell_side / 2) * scale};
            for (int anchor = 0; anchor < grid->anchors; anchor++, values += FS_ANCHOR_VALUES) {
                if (FS_OUTPUT_UNIT * values[FS_ANCHOR_LOGIT] <= PROPOSAL_LOGIT) continue;
                const fs_proposal proposal = decode_anchor(values, cell, scale);
                add_proposal(work, &proposal);
            }
        }
    }
}

/* How tiles cover one side of the shrunk frame, which is `spare` pixels longer than one of them. */
typedef struct {
    int length, spare, count;
} fs_tiling;

/* A tile that would reach past the frame is cut short, to whole cells of the coarse grid. */
static fs_tiling tiling_of(const fs_finder *finder, float extent) {
    const int full = finder->blazeface->layers[0].side, cell = full / finder->grids[1].layer->side;
    const int pixels = (int)lrintf(fmaxf(extent, 1));
    const int length = pixels < full ? (pixels + cell - 1) / cell * cell : full;
    fs_tiling tiling = {length, pixels - length, 1};
    if (pixels > full)
        tiling.count += (int)ceilf((float)tiling.spare / ((float)full * (1 - TILE_OVERLAP)));
    return tiling;
}

/* Several tiles are spread evenly, and a single one is centred. */
static int tile_start(fs_tiling tiling, int number) {
    return tiling.count == 1 ? tiling.spare / 2 : number * tiling.spare / (tiling.count - 1);
}

void fs_scan_tiles(const fs_finder *finder, const fs_image *image, float side, fs_workspace *work) {
    const float scale = side / (float)finder->blazeface->layers[0].side;
    const fs_tiling across = tiling_of(finder, (float)image->width / scale);
    const fs_tiling down = tiling_of(finder, (float)image->height / scale);
    const fs_pass pass = {finder->blazeface, across.length, down.length,
                          FS_BORDER_BLACK,   FS_UNIT_GAIN,  work->arena};
    for (int row = 0; row < down.count; row++) {
        for (int column = 0; column < across.count; column++) {
            const int left = tile_start(across, column), top = tile_start(down, row);
            scan_tile(finder, &pass, image, left, top, scale, work);
        }
    }
}

void fs_scan_scales(const fs_finder *finder, const fs_image *image, float longest,
                    fs_workspace *work) {
    const float log_range = logf(fmaxf(longest / FINEST_TILE, 1));
    const int steps = (int)ceilf(log_range / logf(TILE_STEP));
    fs_scan_tiles(finder, image, longest, work);
    for (int step = 1; step <= steps; step++)
        fs_scan_tiles(finder, image, longest / expf(log_range * (float)step / (float)steps), work);
}

static int is_alike(const fs_box *box, const fs_box *surest) {
    const float size = fabsf(surest->size);
    return fs_distance(box->centre, surest->centre) <= MERGE_DISTANCE * size &&
           fabsf(box->size - surest->size) <= MERGE_SIZE * size;
}

static void move_towards(fs_proposal *mean, const fs_proposal *other, float share) {
    mean->box.centre.x += share * (other->box.centre.x - mean->box.centre.x);
    mean->box.centre.y += share * (other->box.centre.y - mean->box.centre.y);
    mean->box.size += share * (other->box.size - mean->box.size);
    mean->eye_line.x += share * (other->eye_line.x - mean->eye_line.x);
    mean->eye_line.y += share * (other->eye_line.y - mean->eye_line.y);
}

fs_proposal fs_take_merged(fs_workspace *work) {
    fs_proposal surest = work->proposals[0];
    for (int i = 1; i < work->n_proposals; i++) {
        if (work->proposals[i].logit > surest.logit) surest = work->proposals[i];
    }
    fs_proposal mean = surest;
    float total = 0;
    int n_left = 0;
    for (int i = 0; i < work->n_proposals; i++) {
        const fs_proposal proposal = work->proposals[i];
        if (is_alike(&proposal.box, &surest.box)) {
            const float probability = 1 / (1 + expf(-proposal.logit));
            total += probability;
            move_towards(&mean, &proposal, probability / total);
        } else {
            work->proposals[n_left++] = proposal;
        }
    }
    work->n_proposals = n_left;
    return mean;
}
