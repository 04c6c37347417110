/* Whom a face is closest to, and whether that is close enough. Python's
   facesieve.matching.normaliser explains the rule. */
#include "steps.h"
#include "vectors.h"

enum { BATCH = 32 }; /* entries that are compared at a time */
enum { CENTRE_RUN = 48 };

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

static fs_entries batch_at(fs_entries all, size_t first) {
    const size_t n_left = all.count - first;
    const fs_entries batch = {all.entries + first, n_left < BATCH ? n_left : (size_t)BATCH};
    return batch;
}

static void consider(candidate *best, fs_entries gallery, size_t entry, float nearness) {
    if (best->gallery.count && !(nearness > best->nearness)) return;
    best->gallery = gallery;
    best->entry = entry;
    best->nearness = nearness;
}

/* By the cosine to the mean of each person's templates. Returns the sum of those cosines. */
FS_OWN_FRAME static float rank_by_cosine(const fs_codec *codec, const float *vector,
                                         fs_entries gallery, candidate *best) {
    float sum = 0, to_all = 0;
    for (size_t first = 0; first < gallery.count; first += BATCH) {
        const fs_entries batch = batch_at(gallery, first);
        float cosines[BATCH];
        fs_cosines(codec, vector, batch, cosines);
        for (size_t i = 0; i < batch.count; i++) {
            sum += cosines[i];
            if (!ends_album(gallery, first + i)) continue;
            const float cosine = sum / batch.entries[i].sum_length;
            consider(best, gallery, first + i, cosine);
            to_all += cosine;
            sum = 0;
        }
    }
    return to_all;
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

/* What a face and a person have in common. */
typedef struct {
    float cosine;
    float agreement; /* the part of the cosine that lies along the condition directions */
    float overlap;   /* from 1, to 2 if both show the same half of a face or less */
} signs;

FS_OWN_FRAME static signs signs_of(const fs_model *model, const float *vector, fs_entries album) {
    const fs_calibration *rule = &model->calibration;
    const fs_weights *conditions = &rule->conditions;
    const float sum_length = album.entries->sum_length;
    float of_face[FS_CONDITION_ROOM] = {0}, of_person[FS_CONDITION_ROOM] = {0};
    float face_energy = 0, person_energy = 0;
    int in_run = 0;
    signs shared = {0, 0, 0};
    if (conditions->rows) fs_add_products(conditions, vector, 0, model->codec.length, 1, of_face);
    for (int first = 0; first < model->codec.length;) {
        float sums[CENTRE_RUN];
        const int count = fs_sum_templates(&model->codec, album, first, CENTRE_RUN, sums);
        if (conditions->rows)
            fs_add_products(conditions, sums, first, count, sum_length, of_person);
        for (int i = 0; i < count; i++) {
            const float face = vector[first + i], person = sums[i] / sum_length;
            shared.cosine += face * person;
            face_energy += face * face;
            person_energy += person * person;
            if (++in_run < rule->part_length) continue;
            shared.overlap += face_energy * person_energy;
            face_energy = person_energy = 0;
            in_run = 0;
        }
        first += count;
    }
    for (int r = 0; r < conditions->rows; r++)
        shared.agreement += of_face[r] * of_person[r];
    shared.agreement /= sum_length;
    shared.overlap *= (float)(model->codec.length / rule->part_length);
    shared.overlap = shared.overlap < 2 ? fs_max(shared.overlap, 1) : 2;
    return shared;
}

/* How near a face lies to the cohort's mean faces. */
FS_OWN_FRAME static float density_of(const fs_model *model, const float *vector) {
    const fs_entries cohort = model->calibration.cohort;
    float sum = 0;
    for (size_t first = 0; first < cohort.count; first += BATCH) {
        const fs_entries batch = batch_at(cohort, first);
        float cosines[BATCH];
        fs_cosines(&model->codec, vector, batch, cosines);
        for (size_t i = 0; i < batch.count; i++)
            sum += fs_nearness(cosines[i]);
    }
    return fs_density(sum, cohort);
}

/* The mean cosine between a person's templates, or the assumed one while they are few. */
static float likeness_of(const fs_calibration *rule, fs_entries album) {
    const float count = (float)album.count, sum_length = album.entries->sum_length;
    const float n_pairs = count * (count - 1) / 2;
    const float sum_over_pairs = fs_max(sum_length * sum_length - count, 0) / 2;
    const float assumed = rule->assumed_pairs * rule->assumed_likeness;
    return (sum_over_pairs + assumed) / (n_pairs + rule->assumed_pairs);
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

/* `to_all` is the sum of the face's cosines to all the people. */
static float score_of(const fs_calibration *rule, signs shared, fs_entries album,
                      float face_density, float to_all, int32_t n_people) {
    const float beyond_chance = fs_max(shared.agreement - rule->condition_slack * rule->spread, 0);
    const float from_condition = rule->condition_weight * beyond_chance;
    const float density = (face_density + album.entries->density) / 2;
    const float beyond_usual = fs_max(density - rule->usual_density * rule->spread, 0);
    const float from_cohort = rule->cohort_weight * beyond_usual;
    const float from_gallery = rule->gallery_weight * (to_all - shared.cosine) / (float)n_people;
    const float shared_part = fs_max(from_condition + from_cohort, from_gallery);
    const float more_alike = likeness_of(rule, album) - rule->assumed_likeness;
    const float from_sitting = rule->sitting_weight * rule->spread * more_alike;
    const float offsets = from_sitting + album.entries->offset;
    const float score = (shared.cosine - shared_part) / shared.overlap - offsets;
    return score < 1 ? fs_max(score, -1) : 1;
}

/* The score that a stranger beats, against any of so many people, at the given rate. This is
   tanh(spread * tail_slope * log(rarity)). */
static float threshold_of(const fs_calibration *rule, int32_t n_people, float rate) {
    const float people = fs_max((float)n_people, 1);
    const float caution = power_of(rule->lone_factor, 1 / (people * people));
    const float rarity = rule->tail_factor * caution * people / rate;
    return 1 - 2 / (power_of(rarity, 2 * rule->spread * rule->tail_slope) + 1);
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
    if (FS_DEEP) return fs_match_views(model, face, galleries, n_people, match);

    candidate by_cosine = {{NULL, 0}, 0, 0}, by_distance = by_cosine;
    float to_all = 0;
    for (int i = 0; i < 2; i++) {
        to_all += rank_by_cosine(&model->codec, face->vector, galleries[i], &by_cosine);
        if (FS_RANKER)
            rank_by_distance(face->ranking, model->ranker->length, galleries[i], &by_distance);
    }
    const fs_entries album = album_of(FS_RANKER ? &by_distance : &by_cosine);
    const signs shared = signs_of(model, face->vector, album);
    const float density = density_of(model, face->vector);
    const float score = score_of(rule, shared, album, density, to_all, n_people);
    const float n_landmarks = (float)face->n_landmarks;
    match.closest = album.entries->person;
    match.score = n_landmarks ? score / (1 + rule->landmark_widening / n_landmarks) : score;
    match.known = face->flaw == FS_NO_FLAW && match.score > match.threshold;
    return match;
}
