/* Reads records of (person, width, height, eyes, pixels) and prints each one's match and template.
   A person from 0 up is enrolled afterwards, -1 is only identified, and -2 - p forgets person p. */
#include <stdio.h>
#include <stdlib.h>

#include "facesieve.h"

static fs_face face;
static fs_entry entries[8];

int main(void) {
    fs_gallery own = {entries, 8, 0};
    float head[7];
    while (fread(head, sizeof head, 1, stdin) == 1) {
        const int person = (int)head[0], width = (int)head[1], height = (int)head[2];
        uint8_t bytes[FS_TEMPLATE_BYTES], *pixels = malloc((size_t)(width * height));
        if (fread(pixels, (size_t)width, (size_t)height, stdin) != (size_t)height) exit(1);
        if (head[3] == -1) fs_from_crop(&face, pixels);
        else fs_from_frame(&face, pixels, width, height, width, head + 3);
        free(pixels);
        if (person < -1) fs_forget(&own, -2 - person);
        const fs_match match = fs_identify(&face, &own);
        printf("%d %d %f %f ", match.known, (int)match.closest, match.score, match.threshold);
        printf("%d", person >= 0 && fs_enroll(&own, person, &face));
        fs_template(&face, bytes);
        for (int i = 0; i < FS_TEMPLATE_BYTES; i++) printf(" %d", bytes[i]);
        puts("");
    }
    return 0;
}
