/* The harness on the host, where a lap is measured in nanoseconds of processor time. */
#define _POSIX_C_SOURCE 199309L
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static FILE *output, *laps;
static uint64_t lap_start;

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void harness_write(const void *bytes, size_t size) {
    fwrite(bytes, 1, size, output);
}

void harness_start_lap(void) {
    lap_start = nanoseconds();
}

void harness_end_lap(void) {
    const uint64_t lap = nanoseconds() - lap_start;
    fwrite(&lap, sizeof lap, 1, laps);
}

int main(void) {
    FILE *file = fopen("input", "rb");
    output = fopen("output", "wb");
    laps = fopen("laps", "wb");
    if (!file || !output || !laps) return EXIT_FAILURE;
    fseek(file, 0, SEEK_END);
    const size_t size = (size_t)ftell(file);
    rewind(file);
    uint8_t *input = (uint8_t *)malloc(size);
    if (fread(input, 1, size, file) != size) return EXIT_FAILURE;
    const int status = harness_main(input, size);
    free(input);
    return status;
}
