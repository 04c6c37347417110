/* A gallery as bytes for flash: a header, and then the entries as they lie in memory. */
#include <string.h>

#include "steps.h"

static const uint32_t SAVED_MAGIC = 0x31677366; /* "fsg1", in this chip's byte order */

typedef struct {
    uint32_t checksum; /* of all that follows it */
    uint32_t magic, fingerprint, count;
} saved_header;

/* The CRC-32 of zlib. */
static uint32_t checksum_of(const uint8_t *saved, size_t size) {
    uint32_t crc = 0xffffffff;
    for (size_t i = sizeof crc; i < size; i++) {
        crc ^= saved[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

size_t fs_write_gallery(const fs_model *model, const fs_gallery *own, uint8_t *bytes, size_t size) {
    const size_t needed = FS_SAVED_BYTES(own->count);
    if (size < needed) return 0;
    saved_header header = {0, SAVED_MAGIC, model->fingerprint, (uint32_t)own->count};
    memcpy(bytes, &header, sizeof header);
    if (own->count) memcpy(bytes + sizeof header, own->entries, needed - sizeof header);
    header.checksum = checksum_of(bytes, needed);
    memcpy(bytes, &header, sizeof header);
    return needed;
}

fs_restoration fs_read_gallery(const fs_model *model, fs_gallery *own, const uint8_t *bytes,
                               size_t size) {
    saved_header header;
    if (!bytes || size < sizeof header) return FS_DAMAGED;
    memcpy(&header, bytes, sizeof header);
    if (header.magic != SAVED_MAGIC) return FS_DAMAGED;
    if (header.fingerprint != model->fingerprint) return FS_OTHER_MODEL;
    const size_t count = header.count;
    if (count > (size - sizeof header) / sizeof(fs_entry)) return FS_DAMAGED;
    if (header.checksum != checksum_of(bytes, FS_SAVED_BYTES(count))) return FS_DAMAGED;
    if (count > own->capacity) return FS_NO_ROOM;

    if (own->count) memset(own->entries, 0, own->count * sizeof(fs_entry));
    if (count) memcpy(own->entries, bytes + sizeof header, count * sizeof(fs_entry));
    own->count = count;
    return FS_RESTORED;
}
