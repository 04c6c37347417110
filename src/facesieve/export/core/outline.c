/* How far two faces overlap. Python intersects the convex hulls of their meshes. Here a hull is
   taken as the polygon that bounds it along several axes, and areas are counted on a grid. */
#include "finder_steps.h"

#include <float.h>
#include <math.h>

enum { X_AXIS = 0, Y_AXIS = FS_OUTLINE_AXES / 2, OVERLAP_GRID = 32 };

/* Unit vectors that part half a turn evenly. */
static const fs_point OUTLINE_AXES[FS_OUTLINE_AXES] = {
    {1, 0}, {0.9239f, 0.3827f},  {0.7071f, 0.7071f},  {0.3827f, 0.9239f},
    {0, 1}, {-0.3827f, 0.9239f}, {-0.7071f, 0.7071f}, {-0.9239f, 0.3827f}};

static float along_axis(fs_point point, int axis) {
    return point.x * OUTLINE_AXES[axis].x + point.y * OUTLINE_AXES[axis].y;
}

void fs_trace_outline(const fs_detection *face, fs_outline *outline) {
    outline->box = face->box;
    for (int axis = 0; axis < FS_OUTLINE_AXES; axis++) {
        float low = FLT_MAX, high = -FLT_MAX;
        for (int i = 0; i < FS_MESH_POINTS; i++) {
            const float position = along_axis(fs_mesh_point(face, i), axis);
            low = fminf(low, position);
            high = fmaxf(high, position);
        }
        outline->low[axis] = low;
        outline->high[axis] = high;
    }
}

static int outline_holds(const fs_outline *outline, fs_point point) {
    for (int axis = 0; axis < FS_OUTLINE_AXES; axis++) {
        const float position = along_axis(point, axis);
        if (position < outline->low[axis] || position > outline->high[axis]) return 0;
    }
    return 1;
}

static float grid_position(const fs_outline *outline, int axis, int cell) {
    const float share = ((float)cell + 0.5f) / (int)OVERLAP_GRID;
    return outline->low[axis] + share * (outline->high[axis] - outline->low[axis]);
}

static float share_inside(const fs_outline *outline, const fs_outline *other) {
    int area = 0, shared = 0;
    for (int row = 0; row < OVERLAP_GRID; row++) {
        for (int column = 0; column < OVERLAP_GRID; column++) {
            const fs_point point = {grid_position(outline, X_AXIS, column),
                                    grid_position(outline, Y_AXIS, row)};
            if (!outline_holds(outline, point)) continue;
            area++;
            shared += outline_holds(other, point);
        }
    }
    return shared > 0 ? (float)shared / (float)area : 0;
}

float fs_overlap(const fs_outline *one, const fs_outline *other) {
    return fmaxf(share_inside(one, other), share_inside(other, one));
}
