/* What a program sees of the harness. The same program runs on the host and on a Cortex-M4. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stddef.h>
#include <stdint.h>

/* The program defines this, and returns 0 for success. The input is aligned for any type. Like a
   camera's frame, it counts as neither flash nor RAM. */
int harness_main(const uint8_t *input, size_t size);

/* Append to the program's output. */
void harness_write(const void *bytes, size_t size);

/* Measure the work between these two calls. Each pair gives one lap. */
void harness_start_lap(void);
void harness_end_lap(void);

#endif
