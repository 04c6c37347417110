/* Templates, as in Python's facesieve.model.codec. From its low bits up, byte j holds the values
   j, j + n_bytes and so on. The values that share a place in their bytes are a layer. */
#include <string.h>

#include "steps.h"
#include "vectors.h"

enum { RUN_BYTES = 64, MAX_LAYERS = 4 };

static int top_code(const fs_codec *codec) {
    return (1 << codec->bits) - 1;
}

static int shift_of(const fs_codec *codec, int value) {
    return value / codec->n_bytes * codec->bits;
}

void fs_pack(const fs_codec *codec, const float *vector, uint8_t *bytes) {
    const float top = (float)top_code(codec), middle = (top + 1) / 2;
    const float factor = fs_root((float)codec->length) / codec->level_width;
    memset(bytes, 0, (size_t)codec->n_bytes);
    for (int i = 0; i < codec->length; i++) {
        const float level = fs_max(vector[i] * factor + middle, 0);
        const int code = (int)(level < top ? level : top);
        bytes[i % codec->n_bytes] |= (uint8_t)(code << shift_of(codec, i));
    }
}

float fs_template_length(const fs_codec *codec, const uint8_t *bytes) {
    float sum = 0;
    for (int i = 0; i < codec->length; i++) {
        const int code = bytes[i % codec->n_bytes] >> shift_of(codec, i) & top_code(codec);
        const int doubled = 2 * code - top_code(codec);
        sum += (float)(doubled * doubled);
    }
    return fs_root(sum) / 2;
}

/* The part of a vector that faces one run of a template's bytes. */
typedef struct {
    int16_t layers[MAX_LAYERS][RUN_BYTES];
    int n_blocks;
    int32_t sum;
} probe_run;

static void round_run(const fs_codec *codec, const float *vector, int first_byte, probe_run *run) {
    const int n_bytes = fs_min(codec->n_bytes - first_byte, RUN_BYTES);
    memset(run, 0, sizeof *run);
    run->n_blocks = fs_blocks(n_bytes);
    int32_t sum = 0;
    for (int layer = 0, first = first_byte; first < codec->length; layer++) {
        const int count = fs_min(codec->length - first, n_bytes);
        fs_round(vector + first, count, FS_WHOLE_ONE, run->layers[layer]);
        for (int i = 0; i < RUN_BYTES; i++)
            sum += run->layers[layer][i];
        first += codec->n_bytes;
    }
    run->sum = sum;
}

/* Each layer's codes are multiplied where they lie in their bytes, and shifted down afterwards. */
static int32_t dot_with_codes(const fs_codec *codec, const probe_run *run, const uint8_t *bytes) {
    const int n_layers = fs_min(8 / codec->bits, MAX_LAYERS), n_bytes = FS_BLOCK * run->n_blocks;
    int32_t total = 0;
    FS_UNROLLED
    for (int layer = 0; layer < n_layers; layer++) {
        const uint8_t mask = (uint8_t)(top_code(codec) << layer * codec->bits);
        int32_t sum = 0;
        FS_UNROLLED
        for (int i = 0; i < n_bytes; i++)
            sum += run->layers[layer][i] * (int16_t)(bytes[i] & mask);
        total += sum >> layer * codec->bits;
    }
    return total;
}

void fs_cosines(const fs_codec *codec, const float *vector, fs_entries some, float *cosines) {
    memset(cosines, 0, some.count * sizeof *cosines);
    for (int first = 0; first < codec->n_bytes; first += RUN_BYTES) {
        probe_run run;
        round_run(codec, vector, first, &run);
        const int32_t middle = run.sum * top_code(codec) / 2;
        for (size_t i = 0; i < some.count; i++) {
            const uint8_t *bytes = some.entries[i].bytes + first;
            cosines[i] += (float)(dot_with_codes(codec, &run, bytes) - middle);
        }
    }
    for (size_t i = 0; i < some.count; i++)
        cosines[i] /= FS_WHOLE_ONE * some.entries[i].length;
}

int fs_sum_templates(const fs_codec *codec, fs_entries album, int first, int room,
                     float *FS_RESTRICT sums) {
    const int first_byte = first % codec->n_bytes, shift = shift_of(codec, first);
    const int count = fs_min(fs_min(codec->n_bytes - first_byte, codec->length - first), room);
    const int top = top_code(codec);
    const uint8_t mask = (uint8_t)(top << shift);
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (size_t entry = 0; entry < album.count; entry++) {
        const uint8_t *bytes = album.entries[entry].bytes + first_byte;
        const float level = 1 / album.entries[entry].length;
        const float step = level / (float)(1 << shift), middle = level * (float)top / 2;
        const int body = FS_VECTOR_PART(count, 16);
        for (int i = 0; i < body; i++)
            sums[i] += (float)(bytes[i] & mask) * step - middle;
        for (int i = body; i < count; i++)
            sums[i] += (float)(bytes[i] & mask) * step - middle;
    }
    return count;
}
