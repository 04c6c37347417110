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
        const size_t n_left = gallery.count - first;
        const fs_entries batch = {gallery.entries + first, n_left < BATCH ? n_left : (size_t)BATCH};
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
    float imbalance; /* the cosine of the lower faces, less that of the upper ones */
    float overlap;   /* how much wider chance scatters these, if both show the same part alone */
} signs;

FS_OWN_FRAME static signs signs_of(const fs_model *model, const float *vector, fs_entries album) {
    const fs_calibration *rule = &model->calibration;
    const fs_weights *conditions = &rule->conditions;
    const float sum_length = album.entries->sum_length, *balance = rule->balance;
    float of_face[FS_CONDITION_ROOM] = {0}, of_person[FS_CONDITION_ROOM] = {0};
    float face_energy = 0, person_energy = 0, lopsidedness = 0;
    int in_run = 0;
    signs shared = {0, 0, 0, 1e-12f};
    if (conditions->rows) fs_add_products(conditions, vector, 0, model->codec.length, 1, of_face);
    for (int first = 0; first < model->codec.length;) {
        float sums[CENTRE_RUN];
        const int count = fs_sum_templates(&model->codec, album, first, CENTRE_RUN, sums);
        if (conditions->rows)
            fs_add_products(conditions, sums, first, count, sum_length, of_person);
        for (int i = 0; i < count; i++) {
            const float face = vector[first + i], person = sums[i] / sum_length;
            shared.cosine += face * person;
            shared.imbalance += *balance * face * person;
            face_energy += face * face;
            person_energy += person * person;
            if (++in_run < rule->balance_run) continue;
            shared.overlap += face_energy * person_energy;
            lopsidedness += face_energy * person_energy * *balance++;
            face_energy = person_energy = 0;
            in_run = 0;
        }
        first += count;
    }
    for (int r = 0; r < conditions->rows; r++)
        shared.agreement += of_face[r] * of_person[r];
    shared.agreement /= sum_length;
    shared.imbalance -= lopsidedness / shared.overlap * shared.cosine;
    shared.overlap = fs_root(fs_max(shared.overlap * (float)(balance - rule->balance), 1));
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

/* `to_others` is the sum of the face's cosines to the rest of the people. */
static float score_of(const fs_calibration *rule, signs shared, fs_entries album, float to_others,
                      int32_t n_people) {
    const float expected = fs_max(expected_likeness(rule, album), rule->everyday_likeness);
    const float likeness = expected < rule->studio_likeness ? expected : rule->studio_likeness;
    const float to_assumed = rule->least_offset + rule->studio_offset * likeness;
    const float to_cohort = (to_assumed + to_others / shared.overlap) / (float)n_people;
    const float agreement = shared.agreement / shared.overlap / rule->spread;
    const float imbalance = shared.imbalance / shared.overlap;
    const float from_cohort = fs_max(to_cohort, rule->least_offset);
    const float from_condition =
        rule->condition_gain * fs_max(agreement - rule->condition_slack, 0);
    const float from_mask = fs_max(imbalance - rule->imbalance_slack * rule->spread, 0);
    const float cosine = shared.cosine / shared.overlap - album.entries->offset;
    const float marked_down = cosine - from_cohort - from_condition - from_mask;
    return tanh_of_log(fs_max(1 + marked_down, 1e-4f) / fs_max(1 - marked_down, 1e-4f),
                       1 / (1 + rule->studio_widening * likeness));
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
    if (FS_DEEP) return fs_match_views(model, face, galleries, match);

    candidate by_cosine = {{NULL, 0}, 0, 0}, by_distance = by_cosine;
    float to_all = 0;
    for (int i = 0; i < 2; i++) {
        to_all += rank_by_cosine(&model->codec, face->vector, galleries[i], &by_cosine);
        if (FS_RANKER)
            rank_by_distance(face->ranking, model->ranker->length, galleries[i], &by_distance);
    }
    const fs_entries album = album_of(FS_RANKER ? &by_distance : &by_cosine);
    const signs shared = signs_of(model, face->vector, album);
    const float score = score_of(rule, shared, album, to_all - shared.cosine, n_people);
    const float n_landmarks = (float)face->n_landmarks;
    match.closest = album.entries->person;
    match.score = n_landmarks ? score / (1 + rule->landmark_widening / n_landmarks) : score;
    match.known = face->flaw == FS_NO_FLAW && match.score > match.threshold;
    return match;
}
