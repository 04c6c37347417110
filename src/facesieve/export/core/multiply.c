/* Where a network spends most of its time. All three versions give the same sums, and defining
   FS_PORTABLE picks the one in plain C. */
#include "network.h"

#include <string.h>

FS_INLINE int32_t word_at(const void *bytes) {
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#if !defined(FS_PORTABLE) && defined(__AVX2__)
#include <immintrin.h>

enum { SLICE_GROUPS = FS_SLICE / FS_GROUP };

/* Put each channel's weights for two inputs into the halves of one lane. */
FS_INLINE void widen_pairs(const int8_t *weights, int length, int n_groups, __m256i *pairs) {
    const __m256i to_high_bytes =
        _mm256_setr_epi16(0 << 8, 8 << 8, 1 << 8, 9 << 8, 2 << 8, 10 << 8, 3 << 8, 11 << 8, 4 << 8,
                          12 << 8, 5 << 8, 13 << 8, 6 << 8, 14 << 8, 7 << 8, 15 << 8);
    const __m128i *bytes = (const __m128i *)weights;
    for (int g = 0; g < n_groups; g++) {
        __m256i *pair = pairs + g;
        FS_ALWAYS_UNROLLED
        for (int k = 0; k < length; k += 2, pair += n_groups) {
            const __m256i two_rows = _mm256_broadcastsi128_si256(_mm_loadu_si128(bytes++));
            *pair = _mm256_srai_epi16(_mm256_shuffle_epi8(two_rows, to_high_bytes), 8);
        }
    }
}

/* One instruction multiplies two inputs by their weights for all channels of a group. Two patches
   share each load of weights, and `n_groups` share each load of inputs. */
FS_INLINE void multiply_groups(const int16_t *patches, int n_patches, int length, int n_groups,
                               const int8_t *weights, int32_t *sums) {
    __m256i pairs[FS_MAX_CHANNELS / 2 * SLICE_GROUPS];
    widen_pairs(weights, length, n_groups, pairs);
    for (int i = 0; i < n_patches; i += 2, sums += 2 * FS_SLICE) {
        const int16_t *a = patches + i * length, *b = i + 1 < n_patches ? a + length : a;
        const __m256i *pair = pairs;
        __m256i of_a[SLICE_GROUPS] = {{0}}, of_b[SLICE_GROUPS] = {{0}};
        for (int k = 0; k < length; k += 2) {
            const __m256i x = _mm256_set1_epi32(word_at(a + k)),
                          y = _mm256_set1_epi32(word_at(b + k));
            FS_ALWAYS_UNROLLED
            for (int g = 0; g < n_groups; g++, pair++) {
                const __m256i w = _mm256_lddqu_si256(pair); /* which compilers load only once */
                of_a[g] = _mm256_add_epi32(of_a[g], _mm256_madd_epi16(x, w));
                of_b[g] = _mm256_add_epi32(of_b[g], _mm256_madd_epi16(y, w));
            }
        }
        FS_ALWAYS_UNROLLED
        for (int g = 0; g < n_groups; g++) {
            _mm256_storeu_si256((__m256i *)sums + g, of_a[g]);
            _mm256_storeu_si256((__m256i *)(sums + FS_SLICE) + g, of_b[g]);
        }
    }
}

void fs_multiply(const int16_t *patches, int n_patches, int length, int n_channels,
                 const int8_t *weights, int32_t *sums) {
    if (n_channels == FS_SLICE) {
        multiply_groups(patches, n_patches, length, SLICE_GROUPS, weights, sums);
        return;
    }
    for (int c = 0; c < n_channels; c += FS_GROUP)
        multiply_groups(patches, n_patches, length, 1, weights + c * length, sums + c);
}

#elif FS_ARM_DSP
#include <arm_acle.h>

enum { CHUNK = 128, HALF = FS_GROUP / 2 }; /* the inputs and channels that are widened at a time */

/* Put each channel's weights for two inputs into the halves of one word. */
FS_OWN_FRAME static void widen_pairs(const int8_t *weights, int length, int32_t *pairs) {
    for (int k = 0; k < length; k += 2, weights += 2 * FS_GROUP, pairs += HALF) {
        const uint32_t first = (uint32_t)word_at(weights);
        const uint32_t second = (uint32_t)word_at(weights + FS_GROUP);
        const uint32_t low = (first & 0xffff) | second << 16;
        const uint32_t high = first >> 16 | (second & 0xffff0000);
        pairs[0] = __sxtb16((int32_t)low), pairs[1] = __sxtb16((int32_t)(low >> 8));
        pairs[2] = __sxtb16((int32_t)high), pairs[3] = __sxtb16((int32_t)(high >> 8));
    }
}

/* One instruction multiplies two inputs by their weights. Two patches share each load. */
FS_OWN_FRAME static void add_products(const int16_t *a, const int16_t *b, const int32_t *pairs,
                                      const int32_t *end, const int32_t *before, int32_t *sums) {
    int32_t a0 = before[0], a1 = before[1], a2 = before[2], a3 = before[3];
    before += FS_SLICE;
    int32_t b0 = before[0], b1 = before[1], b2 = before[2], b3 = before[3];
    do {
        FS_ALWAYS_UNROLLED
        for (int twice = 0; twice < 2; twice++, a += 2, b += 2, pairs += HALF) {
            const int32_t x = word_at(a), y = word_at(b);
            a0 = __smlad(x, pairs[0], a0), b0 = __smlad(y, pairs[0], b0);
            a1 = __smlad(x, pairs[1], a1), b1 = __smlad(y, pairs[1], b1);
            a2 = __smlad(x, pairs[2], a2), b2 = __smlad(y, pairs[2], b2);
            a3 = __smlad(x, pairs[3], a3), b3 = __smlad(y, pairs[3], b3);
        }
    } while (pairs != end);
    sums[0] = a0, sums[1] = a1, sums[2] = a2, sums[3] = a3;
    sums += FS_SLICE;
    sums[0] = b0, sums[1] = b1, sums[2] = b2, sums[3] = b3;
}

void fs_multiply(const int16_t *patches, int n_patches, int length, int n_channels,
                 const int8_t *weights, int32_t *sums) {
    static const int32_t NOTHING[FS_SLICE + HALF] = {0};
    int32_t pairs[CHUNK / 2 * HALF];
    for (int c = 0; c < n_channels; c += HALF) {
        const int8_t *half = weights + (c - c % FS_GROUP) * length + c % FS_GROUP;
        for (int first = 0; first < length; first += CHUNK) {
            const int count = length - first < CHUNK ? length - first : CHUNK;
            widen_pairs(half + first * FS_GROUP, count, pairs);
            for (int i = 0; i < n_patches; i += 2) {
                const int16_t *a = patches + i * length + first;
                int32_t *row = sums + i * FS_SLICE + c;
                add_products(a, i + 1 < n_patches ? a + length : a, pairs, pairs + count / 2 * HALF,
                             first ? row : NOTHING, row);
            }
        }
    }
}

#else

/* The sums are written out so that they stay in registers. At -O3 they become one vector. */
FS_INLINE void multiply_group(const int16_t *patch, int length, const int8_t *w, int32_t *sums) {
    int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
    for (const int16_t *end = patch + length; patch != end; patch++, w += FS_GROUP) {
        s0 += *patch * w[0], s1 += *patch * w[1], s2 += *patch * w[2], s3 += *patch * w[3];
        s4 += *patch * w[4], s5 += *patch * w[5], s6 += *patch * w[6], s7 += *patch * w[7];
    }
    sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
    sums[4] = s4, sums[5] = s5, sums[6] = s6, sums[7] = s7;
}

void fs_multiply(const int16_t *patches, int n_patches, int length, int n_channels,
                 const int8_t *weights, int32_t *sums) {
    for (int c = 0; c < n_channels; c += FS_GROUP) {
        for (int i = 0; i < n_patches; i++)
            multiply_group(patches + i * length, length, weights + c * length,
                           sums + i * FS_SLICE + c);
    }
}

#endif
