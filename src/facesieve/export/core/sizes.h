/* A model's sizes. An export writes its own in place of these, which let the core compile alone. */
#ifndef FS_SIZES_H
#define FS_SIZES_H

#define FS_HEIGHT 80 /* of an aligned crop */
#define FS_WIDTH 70
#define FS_CHANNELS 1  /* of a crop: 1 for grey, or 3 for red, green and blue */
#define FS_LENGTH 2000 /* of a face's vector */
#define FS_TEMPLATE_BYTES 500
#define FS_PEOPLE 0 /* built in, numbered from 0 */
#define FS_RANKER 0 /* whether a paper's method says who is closest */
#define FS_DEEP 0   /* whether a deep network describes faces */
#define FS_FINDER 1 /* whether the export holds the face finder */

/* How many items the core's arrays have room for. One that the model does not use has 1. */
#define FS_RANKING_ROOM 1    /* the ranker's vector */
#define FS_WORK_ROOM 9856    /* a network's rows, or what a sampler prepares and then a crop */
#define FS_NODE_ROOM 255     /* the nodes that a mesh bends */
#define FS_ROW_ROOM 80       /* a row of the crop or of a view, in whole blocks */
#define FS_FEATURE_ROOM 64   /* one location's features or values, in whole blocks */
#define FS_RANK_ROOM 64      /* the nuisance axes */
#define FS_CONDITION_ROOM 32 /* the condition directions */
#define FS_KERNEL_ROOM 32    /* a Gabor bank */
#define FS_QUADRANT_ROOM 8   /* a Gabor window, from its centre to its edge */
#define FS_REACH_ROOM 8      /* a blur, from beside its centre to its edge */

#endif
