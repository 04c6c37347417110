/* The least firmware that uses the whole exported interface. The frame is the camera's, and is not counted. */
#include "facesieve.h"

extern const uint8_t frame[];
extern const float eyes[4];
const char *volatile name;

static fs_face face;
static fs_entry entries[1];
static fs_gallery own = {entries, 1, 0};

void start(void);
void start(void) {
    fs_from_crop(&face, frame);
    fs_enroll(&own, FS_PEOPLE, &face);
    fs_from_frame(&face, frame, 320, 240, 320, eyes);
    name = fs_name(fs_identify(&face, &own).closest);
    fs_forget(&own, FS_PEOPLE);
}
