/* From a crop to a vector, as in Python's facesieve.embedders.local. */
#include <string.h>

#include "steps.h"
#include "vectors.h"

/* Replace a location's features by its values, and add what they show of a cover to its zone. */
FS_OWN_FRAME static void mix(const fs_encoder *encoder, int location, float *features,
                             float *evidence) {
    const fs_weights *mixing = &encoder->mixing;
    const fs_covers *covers = encoder->covers;
    const int n_blocks = mixing->stride / FS_BLOCK;
    const int8_t *row = mixing->whole + location * encoder->width * mixing->stride;
    const float unit = fs_length(features, encoder->sampler.depth) * (1 / FS_WHOLE_ONE);
    const float step = mixing->steps[location] * unit;
    int16_t whole[FS_FEATURE_ROOM];
    fs_round(features, encoder->sampler.depth, 1 / unit, whole);
    for (int i = 0; i < encoder->width; i++, row += mixing->stride)
        features[i] = (float)fs_dot(whole, row, n_blocks) * step;
    if (!covers) return;
    const int32_t product =
        fs_dot(whole, covers->weights.whole + location * mixing->stride, n_blocks);
    evidence[covers->zones[2 * location]] +=
        (float)product * covers->weights.steps[location] * unit - covers->biases[location];
}

/* The steps that each location takes alone. */
static void describe_location(const fs_encoder *encoder, int location, float *values,
                              float *evidence) {
    const int width = encoder->width;
    if (encoder->mixing.rows) mix(encoder, location, values, evidence);
    for (int i = 0; encoder->offset && i < width; i++)
        values[i] -= encoder->offset[location * width + i];
    if (!encoder->gains) return;
    const float length = fs_length(values, width);
    const float ratio = encoder->reach / fs_max(length, encoder->reach);
    fs_scale(values, width, ratio * ratio * encoder->gains[location] / length);
}

static void mute_covered(const fs_encoder *encoder, const float *evidence, float *vector) {
    const fs_covers *covers = encoder->covers;
    for (int location = 0; location < encoder->n_locations; location++) {
        const uint8_t *zones = covers->zones + 2 * location;
        const float most = fs_max(fs_max(evidence[zones[0]], evidence[zones[1]]), 0);
        const float bareness = fs_max(1 - most / covers->clear_evidence, covers->least_bare);
        fs_scale(vector + location * encoder->width, encoder->width, bareness);
    }
}

static void add_projected(const fs_encoder *encoder, int location, const float *values,
                          float *vector) {
    const float *weights = encoder->projection + location * encoder->width * encoder->length;
    for (int i = 0; i < encoder->width; i++, weights += encoder->length) {
        for (int j = 0; j < encoder->length; j++)
            vector[j] += values[i] * weights[j];
    }
}

/* A location's features, averaged with those of the opposite side if the sampler is symmetric. */
static void sample(const fs_encoder *encoder, const fs_source *source, const int16_t *work,
                   const int16_t *place, float *features) {
    const fs_sampler *sampler = &encoder->sampler;
    sampler->sample(encoder, source, work, place[0], place[1], features);
    if (!sampler->mirroring) return;
    float opposite[FS_FEATURE_ROOM];
    sampler->sample(encoder, source, work, place[0], source->grid->width - 1 - place[1], opposite);
    for (int i = 0; i < sampler->depth; i++) {
        const int16_t *mirroring = sampler->mirroring + 2 * i;
        features[i] = (features[i] + opposite[mirroring[0]] * (float)mirroring[1]) / 2;
    }
}

FS_OWN_FRAME static void join_locations(const fs_encoder *encoder, const fs_source *source,
                                        int16_t *work, float *vector) {
    float evidence[FS_ZONES] = {0};
    if (encoder->sampler.prepare) encoder->sampler.prepare(encoder, source, work);
    memset(vector, 0, (size_t)encoder->length * sizeof *vector);
    for (int location = 0; location < encoder->n_locations; location++) {
        float values[FS_FEATURE_ROOM];
        sample(encoder, source, work, encoder->locations + 2 * location, values);
        describe_location(encoder, location, values, evidence);
        if (encoder->projection)
            add_projected(encoder, location, values, vector);
        else
            memcpy(vector + location * encoder->width, values,
                   (size_t)encoder->width * sizeof *values);
    }
    if (encoder->covers) mute_covered(encoder, evidence, vector);
}

/* With A for the axes, x becomes x - A'Ax. */
FS_OWN_FRAME static void damp_nuisance(const fs_weights *axes, float *vector, int length) {
    float amounts[FS_RANK_ROOM] = {0};
    fs_add_products(axes, vector, 0, length, fs_length(vector, length), amounts);
    for (int r = 0; r < axes->rows; r++)
        amounts[r] *= axes->steps[r];
    const float step = fs_length(amounts, axes->rows) / FS_WHOLE_ONE;
    int16_t whole[FS_RANK_ROOM];
    fs_round(amounts, axes->rows, 1 / step, whole);

    for (int first = 0; first < length; first += FS_BLOCK) {
        int32_t sums[FS_BLOCK] = {0};
        const int8_t *row = axes->whole + first;
        for (int r = 0; r < axes->rows; r++, row += axes->stride) {
            for (int i = 0; i < FS_BLOCK; i++)
                sums[i] += whole[r] * (int16_t)row[i];
        }
        for (int i = 0; i < fs_min(length - first, FS_BLOCK); i++)
            vector[first + i] -= (float)sums[i] * step;
    }
}

void fs_encode(const fs_encoder *encoder, const fs_source *source, int16_t *work, float *vector) {
    join_locations(encoder, source, work, vector);
    if (encoder->nuisance.rows) damp_nuisance(&encoder->nuisance, vector, encoder->length);
}
