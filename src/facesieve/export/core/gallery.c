/* Changing a gallery on the device. Its entries stay person by person. */
#include <string.h>

#include "steps.h"
#include "vectors.h"

/* The person's entries, which start at the gallery's end if there are none. */
static fs_entries find_album(const fs_gallery *own, int32_t person, size_t *start) {
    const fs_entries all = {own->entries, own->count}, none = {NULL, 0};
    for (*start = 0; *start < own->count; ++*start) {
        if (own->entries[*start].person == person) return fs_album_at(all, *start);
    }
    return none;
}

/* The product of two albums' sums of unit templates. */
static float product_of(const fs_codec *codec, fs_entries one, fs_entries other) {
    float product = 0;
    for (int first = 0; first < codec->length;) {
        float ours[FS_BLOCK], theirs[FS_BLOCK];
        const int count = fs_sum_templates(codec, one, first, FS_BLOCK, ours);
        fs_sum_templates(codec, other, first, FS_BLOCK, theirs);
        for (int i = 0; i < count; i++)
            product += ours[i] * theirs[i];
        first += count;
    }
    return product;
}

static float density_of_album(const fs_model *model, fs_entries album, float sum_length) {
    const fs_entries cohort = model->calibration.cohort;
    float sum = 0;
    for (size_t i = 0; i < cohort.count; i++) {
        const fs_entries mean_face = {cohort.entries + i, 1};
        sum += fs_nearness(product_of(&model->codec, album, mean_face) / sum_length);
    }
    return fs_density(sum, cohort);
}

int fs_add_entry(const fs_model *model, fs_gallery *own, int32_t person, const fs_face *face) {
    if (!own || own->count >= own->capacity) return 0;
    if (person < model->n_people || face->flaw != FS_NO_FLAW) return 0;
    size_t start;
    fs_entries album = find_album(own, person, &start);

    /* The first free entry serves as a draft, since an entry may be too large for the stack. */
    fs_entry *draft = own->entries + own->count;
    memset(draft, 0, sizeof *draft);
    fs_pack(&model->codec, face->vector, draft->bytes);
    for (size_t i = 0; i < album.count; i++) {
        if (memcmp(album.entries[i].bytes, draft->bytes, sizeof draft->bytes) != 0) continue;
        memset(draft, 0, sizeof *draft);
        return 1; /* a photo counts once */
    }

    fs_entry *entry = own->entries + start + album.count;
    memmove(entry + 1, entry, (size_t)(draft - entry) * sizeof *entry);
    own->count++;
    memset(entry, 0, sizeof *entry);
    entry->person = person;
    fs_pack(&model->codec, face->vector, entry->bytes);
    entry->length = fs_template_length(&model->codec, entry->bytes);
    if (FS_RANKER) memcpy(entry->ranking, face->ranking, sizeof entry->ranking);

    album = find_album(own, person, &start);
    const float sum_length = fs_root(product_of(&model->codec, album, album));
    const float density = density_of_album(model, album, sum_length);
    for (size_t i = 0; i < album.count; i++) {
        own->entries[start + i].sum_length = sum_length;
        own->entries[start + i].density = density;
    }
    return 1;
}

void fs_forget(fs_gallery *own, int32_t person) {
    size_t start;
    const size_t count = own ? find_album(own, person, &start).count : 0;
    if (!count) return;
    own->count -= count;
    fs_entry *gap = own->entries + start;
    memmove(gap, gap + count, (own->count - start) * sizeof *gap);
    memset(own->entries + own->count, 0, count * sizeof *gap);
}
