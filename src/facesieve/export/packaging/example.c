/* Names the faces in an 8-bit binary PGM or PPM file, a line a face.
 *
 *   cc -std=c99 -O2 *.c -lm -o example
 *   ./example frame.pgm             any photo, if the export has the finder
 *   ./example photo.pgm X Y X Y     any photo, and a face's two eyes
 *   ./example crop.pgm              an aligned crop, FS_WIDTH by FS_HEIGHT, of FS_CHANNELS channels
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "facesieve.h"

static uint8_t pixels[3 * FS_MAX_SIDE * FS_MAX_SIDE];
static fs_face face;

/* The next number of the header, or -1. It takes the one white-space character that follows. */
static int header_number(FILE *file) {
    int c = getc(file), number = 0;
    for (int in_comment = 0; c != EOF && (in_comment || isspace(c) || c == '#'); c = getc(file))
        in_comment = c == '#' || (in_comment && c != '\n');
    for (; isdigit(c) && number <= FS_MAX_SIDE; c = getc(file))
        number = 10 * number + c - '0';
    return isspace(c) && number <= FS_MAX_SIDE ? number : -1;
}

static int read_image(FILE *file, fs_image *image) {
    const int kind = getc(file) == 'P' ? getc(file) : 0;
    if (kind != '5' && kind != '6') return 0;
    image->format = kind == '5' ? FS_GREY : FS_RGB888;
    image->width = header_number(file);
    image->stride = kind == '5' ? image->width : 3 * image->width;
    image->height = header_number(file);
    if (image->width < 1 || image->height < 1 || header_number(file) != 255) return 0;
    const size_t size = (size_t)image->stride * (size_t)image->height;
    return fread(pixels, 1, size, file) == size;
}

/* A name may hold any text, so characters that would steer the terminal are left out. */
static void print_name(const char *name) {
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        const int is_c1_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;
        putchar(iscntrl(*c) || is_c1_control ? '?' : *c);
        c += is_c1_control;
    }
}

static void print_match(fs_match match) {
    print_name(match.known ? fs_name(match.closest) : "unknown");
    printf(" (score %.3f, threshold %.3f)", (double)match.score, (double)match.threshold);
}

static void end_line(fs_flaw flaw) {
    if (flaw) printf(": %s", fs_reason(flaw));
    putchar('\n');
}

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 2;
}

#if FS_FINDER
static int name_everyone(const fs_image *image) {
    static fs_scratch scratch;
    static fs_detection detections[FS_MAX_FACES];
    static fs_match matches[FS_MAX_FACES];
    const int count = fs_recognize(image, NULL, &scratch, detections, matches, FS_MAX_FACES);
    for (int i = 0; i < count; i++) {
        const fs_box box = detections[i].box;
        print_match(matches[i]);
        printf(" at %.0f, %.0f, %.0f wide", (double)box.centre.x, (double)box.centre.y,
               (double)box.size);
        end_line(matches[i].flaw);
    }
    if (count == 0) fputs("No face found.\n", stderr);
    return 0;
}
#else
static int name_everyone(const fs_image *image) {
    fprintf(stderr, "This is %d by %d by %d, and a crop is %d by %d by %d. ", image->width,
            image->height, image->stride / image->width, FS_WIDTH, FS_HEIGHT, FS_CHANNELS);
    return fail("Give the eyes, or export with --finder.");
}
#endif

int main(int argc, char **argv) {
    fs_image image = {pixels, 0, 0, 0, FS_GREY};
    if (argc != 2 && argc != 6) return fail("Usage: example FILE.pgm [X Y X Y]");
    FILE *file = fopen(argv[1], "rb");
    if (!file) return fail("The file cannot be opened.");
    const int is_whole = read_image(file, &image);
    fclose(file);
    if (!is_whole)
        return fail("Give a whole 8-bit binary PGM or PPM, at most 4000 pixels each way.");

    if (argc == 6) {
        float eyes[4];
        for (int i = 0; i < 4; i++)
            eyes[i] = (float)atof(argv[2 + i]);
        if (!fs_from_eyes(&face, &image, eyes)) return fail("Give two eyes inside the photo.");
    } else if (image.width == FS_WIDTH && image.height == FS_HEIGHT &&
               image.stride == FS_CHANNELS * FS_WIDTH) {
        fs_from_crop(&face, pixels);
    } else {
        return name_everyone(&image);
    }
    print_match(fs_identify(&face, NULL));
    end_line(face.flaw);
    return 0;
}
