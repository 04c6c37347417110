/* Names every crop of the input, several times over. Each round is a lap. */
#include "facesieve.h"
#include "harness.h"

#ifndef ROUNDS
#define ROUNDS 40
#endif

int harness_main(const uint8_t *input, size_t size) {
    static fs_face face;
    int32_t n_known = 0;
    for (int round = 0; round < ROUNDS; round++) {
        n_known = 0;
        harness_start_lap();
        for (size_t start = 0; start < size; start += FS_HEIGHT * FS_WIDTH * FS_CHANNELS) {
            fs_from_crop(&face, input + start);
            n_known += fs_identify(&face, NULL).known;
        }
        harness_end_lap();
    }
    harness_write(&n_known, sizeof n_known);
    return 0;
}
