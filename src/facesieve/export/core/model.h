/* A model as constant tables. Each struct mirrors the Python class of its name, which documents the
   method, and export/tables.py writes its fields in this order. */
#ifndef FS_MODEL_H
#define FS_MODEL_H

#include "hints.h"
#include "recognizer.h"

#define FS_BLOCK 16 /* rows of weights are padded with zeros to whole blocks, for vector units */

typedef struct fs_encoder fs_encoder;
typedef struct fs_source fs_source;

/* Whole numbers, row by row, and the step that scales each row. */
typedef struct {
    int rows, stride;
    const int8_t *whole;
    const float *steps;
} fs_weights;

/* The affine map from a mean face's (x, y, depth) to a frame. */
typedef struct {
    fs_point across, down, deep, origin;
} fs_camera;

/* An even grid of nodes over a picture, from one outer corner to the other. */
typedef struct {
    int height, width;
    int rows, columns;
    fs_point spacing;
    const int8_t *depth; /* at each node, or NULL for a flat face */
    float depth_step;
} fs_grid;

/* A camera is linear in the points that it is fitted to. Each table here holds the camera that each
   coordinate adds: of two eyes, of five landmarks, and of the eight moments of a mesh. */
typedef struct {
    fs_grid grid;
    const fs_camera *by_eyes, *by_landmarks, *by_moments;
    const float *mesh; /* the mean (x, y, depth) of each point; NULL if the face is flat */
    const fs_point
        *anchors; /* where a flat crop wants the five landmarks, in place of those tables */
    const uint16_t *landmarks; /* the mesh's points around each eye, and then the other three */
    int n_eye_points;          /* of each */
    float bend_reach, min_eye_distance;
    int holds_crop; /* whether to cut the whole crop at once, or each part when it is read */
} fs_framing;

typedef struct {
    fs_grid grid;
    fs_camera camera;
} fs_view;

/* A Gaussian's taps from its centre outwards. With their mirror images they sum to 2^15. */
typedef struct {
    int reach;
    const int16_t *taps;
} fs_blur;

typedef struct {
    const int16_t *gamma;
    fs_blur fine, coarse, neighbourhood;
    float floor_share, floor, knee;
} fs_lighting;

/* A Gabor kernel's two factors from the centre outwards, and its share of the envelope. */
typedef struct {
    float down_cosine[FS_QUADRANT_ROOM], down_sine[FS_QUADRANT_ROOM];
    float across_cosine[FS_QUADRANT_ROOM], across_sine[FS_QUADRANT_ROOM];
    float dc;
} fs_wave;

/* For each frequency, `waves` holds the orientations from none up to a right angle. */
typedef struct {
    int n_frequencies, n_orientations;
    const fs_wave *waves;
    float step;                  /* brings a product with a kernel to Python's units */
    const fs_lighting *lighting; /* NULL for plain jets */
    int n_signed;
    float phase_weight, silence;
} fs_jets;

enum { FS_SPOT_RADIUS = 4, FS_SPOT_SIDE = 7, FS_SPOT_CELLS = 7 * 8, FS_SPOT_PATTERNS = 6 };

typedef struct {
    const int16_t *log;
    float softness;
    const int16_t *patterns; /* FS_SPOT_CELLS each: every row is followed by a zero */
    float pattern_step;
} fs_spots;

/* `prepare`, if any, fills the working space once a face. `sample` gives a location's features. */
typedef struct {
    void (*prepare)(const fs_encoder *, const fs_source *, int16_t *work);
    void (*sample)(const fs_encoder *, const fs_source *, const int16_t *work, int row, int column,
                   float *features);
    int depth;
    const fs_jets *jets;
    const fs_spots *spots;
    const int16_t *mirroring; /* if it is symmetric: each feature's (source, sign) when mirrored */
} fs_sampler;

enum { FS_ZONES = 3 };

typedef struct {
    const uint8_t *zones; /* two for each location */
    fs_weights weights;
    const float *biases;
    float clear_evidence, least_bare;
} fs_covers;

/* A step that is absent is NULL, or has no rows. */
struct fs_encoder {
    fs_sampler sampler;
    int n_locations, width, length;
    const int16_t *locations; /* (row, column) */
    fs_weights mixing;        /* `width` rows for each location, which has one step */
    const float *offset, *gains;
    float reach; /* beyond any length, if no location fades */
    fs_weights nuisance;
    const float *projection; /* transposed: `length` weights for each value */
    const fs_view *view;
    const fs_covers *covers; /* only with a mixing, and without a projection */
};

#define FS_VIEWS 2 /* of a network's vector: the whole face, and the part above a mask */

/* A deep network, in place of an encoder. The chosen cells of the upper view come first. */
typedef struct fs_lattice {
    void (*embed)(const struct fs_lattice *, const fs_source *, int16_t *work, float *vector);
    const struct fs_network *trunk;
    int last_layer, n_cells, n_upper;
    const uint8_t *cells;
    fs_weights gains;  /* a row for each chosen cell if they share the head, and otherwise none */
    fs_weights head;   /* a row for each value of a view, with the projection folded in */
    const float *mean; /* the vector of the mean lattice */
    fs_weights mask;   /* a row for every cell */
    float mask_bias, view_gains[FS_VIEWS], hidden_energy;
    float least_level; /* the mean to which a darker crop is brightened */
} fs_lattice;

typedef struct {
    int length, bits, n_bytes;
    float level_width;
} fs_codec;

typedef struct {
    int n_lines, first_line, line_step;
    int roughness_lag, sharpness_lag;
    float min_variance, max_roughness, min_sharpness, min_height, min_curvature;
    int n_cells;
    float plain_levels, plain_share;
    int eye_line, first_mouth_line, last_mouth_line;
    int hidden_eye_cells, hidden_mouth_cells, shadow;
} fs_quality;

/* Entries that lie person by person. */
typedef struct {
    const fs_entry *entries;
    size_t count;
} fs_entries;

typedef struct {
    float spread;
    fs_weights conditions;
    fs_entries cohort;
    int part_length;               /* the values of one location */
    float tail_factor, tail_slope; /* one stranger in n passes slope * log(factor * n) spreads */
    float lone_factor;             /* on n, with one person enrolled */
    float usual_density, cohort_weight, condition_weight, condition_slack, sitting_weight;
    float assumed_likeness, assumed_pairs, gallery_weight, landmark_widening;
    float false_match_rate;
    float clear_rate; /* the rate at which a photo clearly shows someone */
} fs_calibration;

typedef struct {
    fs_framing framing;
    fs_quality quality;
    const fs_encoder *encoder; /* unless FS_DEEP */
    const fs_lattice *lattice; /* if FS_DEEP */
    const fs_encoder *ranker;  /* if FS_RANKER */
    fs_codec codec;
    fs_calibration calibration;
    fs_entries gallery;
    int32_t n_people;
    const char *const *names;
    const char *const *reasons; /* by flaw */
    uint32_t fingerprint;       /* of all that a saved gallery depends on */
} fs_model;

extern const fs_model fs_builtin_model;

#endif
