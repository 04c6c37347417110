/* Prints the seconds that the exported model takes from a crop to a name, over the crops on standard input. */
#include <stdio.h>
#include <time.h>

#include "facesieve.h"

static uint8_t crops[200][FS_HEIGHT * FS_WIDTH];
static fs_face face;

int main(void) {
    const size_t count = fread(crops, sizeof *crops, 200, stdin);
    long done = 0, known = 0;
    const clock_t start = clock();
    while (clock() - start < CLOCKS_PER_SEC)
        for (size_t i = 0; i < count; i++, done++) {
            fs_from_crop(&face, crops[i]);
            known += fs_identify(&face, NULL).known;
        }
    printf("%g %ld\n", (double)(clock() - start) / CLOCKS_PER_SEC / (double)done, known);
    return 0;
}
