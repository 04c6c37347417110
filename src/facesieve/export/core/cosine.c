/* The score of a deep network, as in Python's facesieve.matching.cosine: the mean cosine to a
   person's templates, in the first view that both sides show, less the gallery offset. */
#include "steps.h"
#include "vectors.h"

enum { VIEW_LENGTH = FS_LENGTH / FS_VIEWS, TEMPLATE_RUN = 32 };

/* Each view's product with a vector, and its share of the template's energy. */
typedef struct {
    float products[FS_VIEWS], energies[FS_VIEWS];
} view_sums;

static view_sums sums_of(const fs_codec *codec, const float *vector, const fs_entry *entry) {
    const fs_entries alone = {entry, 1};
    view_sums sums = {{0}, {0}};
    for (int next = 0; next < FS_VIEWS * VIEW_LENGTH;) {
        float values[TEMPLATE_RUN];
        const int count = fs_sum_templates(codec, alone, next, TEMPLATE_RUN, values);
        for (int i = 0; i < count; i++, next++) {
            sums.products[next / VIEW_LENGTH] += values[i] * vector[next];
            sums.energies[next / VIEW_LENGTH] += values[i] * values[i];
        }
    }
    return sums;
}

static float mean_cosine(const fs_model *model, const float *vector, fs_entries album) {
    const fs_lattice *lattice = model->lattice;
    float cosines[FS_VIEWS] = {0}, n_showing[FS_VIEWS] = {0};
    for (size_t entry = 0; entry < album.count; entry++) {
        const view_sums sums = sums_of(&model->codec, vector, &album.entries[entry]);
        for (int view = 0; view < FS_VIEWS; view++) {
            if (sums.energies[view] <= lattice->hidden_energy) continue;
            cosines[view] += sums.products[view] / fs_root(sums.energies[view]);
            n_showing[view]++;
        }
    }
    for (int view = 0; view < FS_VIEWS; view++) {
        const float length = fs_length(vector + view * VIEW_LENGTH, VIEW_LENGTH);
        if (n_showing[view] > 0 && length * length > lattice->hidden_energy)
            return lattice->view_gains[view] * cosines[view] / (length * n_showing[view]);
    }
    return 0;
}

fs_match fs_match_views(const fs_model *model, const fs_face *face, const fs_entries galleries[2],
                        int32_t n_people, fs_match match) {
    float to_all = 0;
    for (int i = 0; i < 2; i++) {
        for (size_t start = 0; start < galleries[i].count;) {
            const fs_entries album = fs_album_at(galleries[i], start);
            const float score = mean_cosine(model, face->vector, album);
            if (match.closest < 0 || score > match.score) {
                match.closest = album.entries->person;
                match.score = score;
            }
            to_all += score;
            start += album.count;
        }
    }
    const float shared = fs_max(to_all - match.score, 0) / (float)n_people;
    match.score = fs_max(match.score - model->calibration.gallery_weight * shared, -1);
    match.known = face->flaw == FS_NO_FLAW && match.score > match.threshold;
    return match;
}
