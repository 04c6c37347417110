/* Whom a face is closest to, and whether that is close enough. Python's facesieve.model.scorer
   explains the rule. */
#include "steps.h"
#include "vectors.h"

enum { BATCH = 32 }; /* entries that are compared at a time */
enum { CENTRE_RUN = 64 };

/* The closest person so far, by an entry of theirs. */
typedef struct {
    fs_entries gallery;
    size_t entry;
    float nearness;
} candidate;

fs_entries fs_album_at(fs_entries gallery, size_t start) {
    fs_entries album = {gallery.entries + start, 1};
    while (start + album.count < gallery.count &&
           album.entries[album.count].person == album.entries->person)
        album.count++;
    return album;
}

static int ends_album(fs_entries gallery, size_t entry) {
    return entry + 1 == gallery.count ||
           gallery.entries[entry + 1].person != gallery.entries[entry].person;
}

static void consider(candidate *best, fs_entries gallery, size_t entry, float nearness) {
    if (best->gallery.count && !(nearness > best->nearness)) return;
    best->gallery = gallery;
    best->entry = entry;
    best->nearness = nearness;
}

/* By the cosine to the mean of each person's templates. */
FS_OWN_FRAME static void rank_by_cosine(const fs_codec *codec, const float *vector,
                                        fs_entries gallery, candidate *best) {
    float sum = 0;
    for (size_t first = 0; first < gallery.count; first += BATCH) {
        const size_t n_left = gallery.count - first;
        const fs_entries batch = {gallery.entries + first, n_left < BATCH ? n_left : (size_t)BATCH};
        float cosines[BATCH];
        fs_cosines(codec, vector, batch, cosines);
        for (size_t i = 0; i < batch.count; i++) {
            sum += cosines[i];
            if (!ends_album(gallery, first + i)) continue;
            consider(best, gallery, first + i, sum / batch.entries[i].sum_length);
            sum = 0;
        }
    }
}

/* By the Euclidean distance to each entry's ranking vector. */
static void rank_by_distance(const float *ranking, int length, fs_entries gallery,
                             candidate *best) {
    for (size_t entry = 0; entry < gallery.count; entry++) {
        float squared = 0;
        for (int i = 0; i < length; i++) {
            const float difference = ranking[i] - gallery.entries[entry].ranking[i];
            squared += difference * difference;
        }
        consider(best, gallery, entry, -squared);
    }
}

static fs_entries album_of(const candidate *best) {
    size_t start = best->entry;
    while (start > 0 && !ends_album(best->gallery, start - 1))
        start--;
    return fs_album_at(best->gallery, start);
}

/* The signs that a face and a person share more than an identity. */
typedef struct {
    float agreement; /* the part of their cosine that lies along the condition directions */
    float imbalance; /* the cosine of their lower faces, less that of their upper ones */
} sharing;

FS_OWN_FRAME static sharing sharing_of(const fs_model *model, const float *vector,
                                       fs_entries album) {
    const fs_calibration *rule = &model->calibration;
    const fs_weights *conditions = &rule->conditions;
    const float sum_length = album.entries->sum_length;
    float of_face[FS_CONDITION_ROOM] = {0}, of_person[FS_CONDITION_ROOM] = {0};
    sharing shared = {0, 0};
    if (conditions->rows) fs_add_products(conditions, vector, 0, model->codec.length, 1, of_face);
    for (int first = 0; first < model->codec.length;) {
        float sums[CENTRE_RUN];
        const int count = fs_sum_templates(&model->codec, album, first, CENTRE_RUN, sums);
        if (conditions->rows)
            fs_add_products(conditions, sums, first, count, sum_length, of_person);
        for (int i = 0; i < count; i++) {
            const float weight = rule->balance[(unsigned)(first + i) / (unsigned)rule->balance_run];
            shared.imbalance += weight * vector[first + i] * sums[i];
        }
        first += count;
    }
    for (int r = 0; r < conditions->rows; r++)
        shared.agreement += of_face[r] * of_person[r];
    shared.agreement /= sum_length;
    shared.imbalance /= sum_length;
    return shared;
}

/* The cosine that another photo should have to the mean of a person's templates. */
static float expected_likeness(const fs_calibration *rule, fs_entries album) {
    const float count = (float)album.count, sum_length = album.entries->sum_length;
    const float n_pairs = count * (count - 1) / 2;
    const float sum_over_pairs = fs_max(sum_length * sum_length - count, 0) / 2;
    const float assumed = rule->assumed_pairs * rule->assumed_likeness;
    const float between_photos = (sum_over_pairs + assumed) / (n_pairs + rule->assumed_pairs);
    return between_photos * fs_root(count / (1 + (count - 1) * between_photos));
}

/* A power by the exponent's binary digits, which spares a kilobyte of the maths library. */
static float power_of(float base, float exponent) {
    float power = 1;
    for (; exponent >= 1; exponent--)
        power *= base;
    for (int digit = 0; digit < 24; digit++) {
        base = fs_root(base);
        exponent *= 2;
        if (exponent < 1) continue;
        power *= base;
        exponent--;
    }
    return power;
}

/* tanh(factor * log(base) / 2) */
static float tanh_of_log(float base, float factor) {
    return 1 - 2 / (power_of(base, factor) + 1);
}

static float score_of(const fs_calibration *rule, float visibility, float cosine, sharing shared,
                      float likeness) {
    const float agreement = visibility * shared.agreement / rule->spread;
    const float imbalance = visibility * shared.imbalance;
    const float capped = likeness < rule->studio_likeness ? likeness : rule->studio_likeness;
    const float from_condition =
        rule->condition_doubt * fs_max(agreement - rule->condition_slack, 0);
    const float from_mask = fs_max(imbalance - rule->imbalance_slack * rule->spread, 0);
    const float beyond_everyday = fs_max(capped - rule->everyday_likeness, 0);
    const float from_studio = rule->studio_doubt * beyond_everyday;
    const float doubt = rule->least_doubt + from_condition + from_mask + from_studio;
    const float widening = 1 + rule->studio_widening * beyond_everyday;
    const float marked_down = cosine - doubt;
    return tanh_of_log(fs_max(1 + marked_down, 1e-4f) / fs_max(1 - marked_down, 1e-4f),
                       1 / widening);
}

/* The score that a stranger beats, against any of so many people, at the given rate. This is
   tanh(spread * tail_slope * log(rarity)). */
static float threshold_of(const fs_calibration *rule, int32_t n_people, float rate) {
    const float rarity = rule->tail_factor * fs_max((float)n_people, 1) / rate;
    return tanh_of_log(rarity, 2 * rule->spread * rule->tail_slope);
}

fs_match fs_judge(const fs_model *model, const fs_face *face, const fs_gallery *own, float rate) {
    const fs_calibration *rule = &model->calibration;
    const fs_entries galleries[2] = {model->gallery,
                                     {own ? own->entries : NULL, own ? own->count : 0}};
    int32_t n_people = model->n_people;
    for (size_t entry = 0; entry < galleries[1].count; entry++)
        n_people += ends_album(galleries[1], entry);
    fs_match match = {0, -1, -1, threshold_of(rule, n_people, rate), face->flaw};
    if (face->featureless || !n_people) return match;

    candidate best = {{NULL, 0}, 0, 0};
    for (int i = 0; i < 2; i++) {
        if (FS_RANKER)
            rank_by_distance(face->ranking, model->ranker->length, galleries[i], &best);
        else
            rank_by_cosine(&model->codec, face->vector, galleries[i], &best);
    }
    const fs_entries album = album_of(&best);
    if (FS_RANKER) {
        best.gallery.count = 0;
        rank_by_cosine(&model->codec, face->vector, album, &best);
    }
    const sharing shared = sharing_of(model, face->vector, album);
    const float likeness = expected_likeness(rule, album);
    const float cosine = face->visibility * best.nearness + album.entries->credit;
    const float score = score_of(rule, face->visibility, cosine, shared, likeness);
    const float from_eyes = face->by_eyes ? rule->level_eyes_doubt : 0;
    match.closest = album.entries->person;
    match.score = score - from_eyes;
    match.known = face->flaw == FS_NO_FLAW && match.score > match.threshold;
    return match;
}
