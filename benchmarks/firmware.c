/* The least firmware that names a face, so that its size is the export's. The input is a 240 by 320
   grey frame, after the five landmarks that an export without the finder needs. */
#include "facesieve.h"
#include "harness.h"

int harness_main(const uint8_t *input, size_t size) {
    const fs_image image = {input + sizeof(fs_landmarks), 240, 320, 240, FS_GREY};
    fs_match match;
    (void)size;
    harness_start_lap();
#if FS_FINDER
    static fs_scratch scratch;
    static fs_detection detection;
    if (fs_recognize(&image, NULL, &scratch, &detection, &match, 1) != 1) return 1;
#else
    static fs_face face;
    fs_from_landmarks(&face, &image, (const fs_landmarks *)input);
    match = fs_identify(&face, NULL);
#endif
    harness_end_lap();
    const char *name = match.known ? fs_name(match.closest) : "unknown";
    for (; *name; name++)
        harness_write(name, 1);
    return 0;
}
