/* The steps from a crop to a decision, in their order. */
#ifndef FS_STEPS_H
#define FS_STEPS_H

#include "source.h"

/* blank.c and quality.c */
FS_PRIVATE FS_OWN_FRAME int fs_is_blank(const fs_model *model, const fs_source *source);
FS_PRIVATE FS_OWN_FRAME fs_flaw fs_flaw_of(const fs_model *model, const fs_source *source,
                                           int is_small);

/* The samplers: spots.c, equalised.c, contrast.c and jets.c. */
void fs_sample_spot(const fs_encoder *encoder, const fs_source *source, const int16_t *work,
                    int row, int column, float *features);
void fs_prepare_equalised(const fs_encoder *encoder, const fs_source *source, int16_t *work);
void fs_sample_equalised(const fs_encoder *encoder, const fs_source *source, const int16_t *work,
                         int row, int column, float *features);
void fs_local_contrast(const fs_lighting *lighting, const fs_source *source, int16_t *plane);
void fs_prepare_jets(const fs_encoder *encoder, const fs_source *source, int16_t *work);
void fs_prepare_plain_jets(const fs_encoder *encoder, const fs_source *source, int16_t *work);
void fs_sample_jet(const fs_encoder *encoder, const fs_source *source, const int16_t *work, int row,
                   int column, float *features);
void fs_sample_plain_jet(const fs_encoder *encoder, const fs_source *source, const int16_t *work,
                         int row, int column, float *features);

#define FS_FULL_CONTRAST 4095 /* so that sums of four differences fit 16 bits */

/* The values from one row of the plane of local contrast to the next. */
static inline int fs_plane_stride(const fs_grid *grid) {
    return (grid->width + 7) & ~7;
}

/* encoder.c */
FS_PRIVATE void fs_encode(const fs_encoder *encoder, const fs_source *source, int16_t *work,
                          float *vector);

/* lattice.c */
void fs_embed_lattice(const fs_lattice *lattice, const fs_source *source, int16_t *work,
                      float *vector);

/* face.c. A face that the finder saw is no wall, so `may_be_blank` is 0 for it. */
FS_PRIVATE void fs_describe(const fs_model *model, fs_source *source, int may_be_blank,
                            fs_face *face);
FS_PRIVATE void fs_describe_nothing(fs_face *face);

/* codec.c. A template's values are its codes less the middle code. */
FS_PRIVATE void fs_pack(const fs_codec *codec, const float *vector, uint8_t *bytes);
FS_PRIVATE float fs_template_length(const fs_codec *codec, const uint8_t *bytes);

/* The cosine between a unit vector and each entry's template. */
FS_PRIVATE void fs_cosines(const fs_codec *codec, const float *vector, fs_entries some,
                           float *cosines);

/* Part of the sum of the entries' unit templates: up to `room` values from `first` on.
   Returns how many it wrote. */
FS_PRIVATE int fs_sum_templates(const fs_codec *codec, fs_entries album, int first, int room,
                                float *sums);

/* scorer.c */
FS_PRIVATE fs_match fs_judge(const fs_model *model, const fs_face *face, const fs_gallery *own,
                             float rate);

/* cosine.c. Complete a match that holds only its threshold and flaw. */
FS_PRIVATE fs_match fs_match_views(const fs_model *model, const fs_face *face,
                                   const fs_entries galleries[2], int32_t n_people, fs_match match);

/* The entries of the person whose first entry is the one at `start`. */
FS_PRIVATE fs_entries fs_album_at(fs_entries gallery, size_t start);

/* gallery.c and saving.c */
FS_PRIVATE int fs_add_entry(const fs_model *model, fs_gallery *own, int32_t person,
                            const fs_face *face);
FS_PRIVATE size_t fs_write_gallery(const fs_model *model, const fs_gallery *own, uint8_t *bytes,
                                   size_t size);
FS_PRIVATE fs_restoration fs_read_gallery(const fs_model *model, fs_gallery *own,
                                          const uint8_t *bytes, size_t size);

#endif
