/* Where a network spends most of its time. All three versions give the same sums, and defining
   FS_PORTABLE picks the one in plain C. */
#include "network.h"

#include <string.h>

#if !defined(FS_PORTABLE) && defined(__AVX2__)
#include <immintrin.h>

enum { TILE = FS_STRIP / 2 }; /* the patches whose sums stay in registers */

/* One instruction multiplies two inputs by their weights for all eight channels. */
FS_INLINE void multiply_tile(const int16_t *patches, int n_patches, int length,
                             const int8_t *weights, int32_t *sums) {
    const __m128i by_channel = _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    __m256i totals[TILE];
    FS_ALWAYS_UNROLLED
    for (int i = 0; i < n_patches; i++)
        totals[i] = _mm256_setzero_si256();
    for (int k = 0; k < length; k += 2, patches += 2, weights += 2 * FS_GROUP) {
        const __m128i bytes = _mm_loadu_si128((const __m128i *)weights);
        const __m256i pairs = _mm256_cvtepi8_epi16(_mm_shuffle_epi8(bytes, by_channel));
        FS_ALWAYS_UNROLLED
        for (int i = 0; i < n_patches; i++) {
            int32_t inputs;
            memcpy(&inputs, patches + i * length, sizeof inputs);
            const __m256i products = _mm256_madd_epi16(_mm256_set1_epi32(inputs), pairs);
            totals[i] = _mm256_add_epi32(totals[i], products);
        }
    }
    FS_ALWAYS_UNROLLED
    for (int i = 0; i < n_patches; i++)
        _mm256_storeu_si256((__m256i *)(sums + i * FS_SLICE), totals[i]);
}

void fs_multiply(const int16_t *patches, int n_patches, int length, const int8_t *weights,
                 int32_t *sums) {
    int i = 0;
    for (; i + TILE <= n_patches; i += TILE)
        multiply_tile(patches + i * length, TILE, length, weights, sums + i * FS_SLICE);
    for (; i < n_patches; i++)
        multiply_tile(patches + i * length, 1, length, weights, sums + i * FS_SLICE);
}

#elif !defined(FS_PORTABLE) && defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON) &&            \
    !defined(__ARM_BIG_ENDIAN) && (__GNUC__ >= 10 || defined(__clang__))
#include <arm_acle.h>

enum { CHUNK = 128, HALF = FS_GROUP / 2 }; /* the inputs and channels that are widened at a time */

FS_INLINE int32_t word_at(const void *bytes) {
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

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

void fs_multiply(const int16_t *patches, int n_patches, int length, const int8_t *weights,
                 int32_t *sums) {
    static const int32_t NOTHING[FS_SLICE + HALF] = {0};
    int32_t pairs[CHUNK / 2 * HALF];
    for (int c = 0; c < FS_GROUP; c += HALF) {
        for (int first = 0; first < length; first += CHUNK) {
            const int count = length - first < CHUNK ? length - first : CHUNK;
            widen_pairs(weights + first * FS_GROUP + c, count, pairs);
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

void fs_multiply(const int16_t *patches, int n_patches, int length, const int8_t *weights,
                 int32_t *sums) {
    for (int i = 0; i < n_patches; i++, sums += FS_SLICE) {
        int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
        const int8_t *w = weights;
        for (const int16_t *end = patches + length; patches != end; patches++, w += FS_GROUP) {
            s0 += *patches * w[0], s1 += *patches * w[1], s2 += *patches * w[2];
            s3 += *patches * w[3], s4 += *patches * w[4], s5 += *patches * w[5];
            s6 += *patches * w[6], s7 += *patches * w[7];
        }
        sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
        sums[4] = s4, sums[5] = s5, sums[6] = s6, sums[7] = s7;
    }
}

#endif
