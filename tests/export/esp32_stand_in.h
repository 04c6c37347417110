// What the sketch uses of Arduino's ESP32 core and its camera driver, standing in on the host.
// The camera is an OV3660 that shows the frames of the file "frames", a second apart. The serial port
// is the terminal, and flash is a file a key.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

inline void delay(int) {
    exit(1);
}

struct SerialPort {
    void begin(int) {}
    int read() {
        return getchar();
    }
    void println(const char *text) {
        puts(text);
    }
    template <typename... Values> void printf(const char *format, Values... values) {
        std::printf(format, values...);
    }
};
static SerialPort Serial;

inline size_t read_file(const char *name, void *bytes, size_t room) {
    FILE *file = fopen(name, "rb");
    if (!file) return 0;
    const size_t size = fread(bytes, 1, room, file);
    fclose(file);
    return size;
}

struct Preferences {
    void begin(const char *) {}
    bool isKey(const char *key) {
        char first;
        return read_file(key, &first, 1);
    }
    size_t getBytes(const char *key, void *bytes, size_t room) {
        return read_file(key, bytes, room);
    }
    size_t putBytes(const char *key, const void *bytes, size_t size) {
        FILE *file = fopen(key, "wb");
        size = fwrite(bytes, 1, size, file);
        fclose(file);
        return size;
    }
};

enum { ESP_OK, LEDC_TIMER_0, LEDC_CHANNEL_0, PIXFORMAT_GRAYSCALE, PIXFORMAT_RGB565, FRAMESIZE_QVGA };
enum { CAMERA_FB_IN_PSRAM, CAMERA_GRAB_WHEN_EMPTY, OV3660_PID };
enum { MALLOC_CAP_8BIT = 1, MALLOC_CAP_INTERNAL = 2, MALLOC_CAP_SPIRAM = 4 };

inline void *heap_caps_malloc_prefer(size_t size, size_t, ...) {
    return malloc(size);
}

struct camera_config_t {
    int pin_pwdn, pin_reset, pin_xclk, pin_sccb_sda, pin_sccb_scl, pin_vsync, pin_href, pin_pclk;
    int pin_d0, pin_d1, pin_d2, pin_d3, pin_d4, pin_d5, pin_d6, pin_d7;
    int xclk_freq_hz, ledc_timer, ledc_channel, pixel_format, frame_size;
    int fb_count, fb_location, grab_mode;
};

struct camera_fb_t {
    uint8_t buf[320 * 240];
    size_t width, height;
};

inline int esp_camera_init(const camera_config_t *config) {
    return config->fb_count == 1 ? ESP_OK : -1;
}

struct sensor_t {
    struct {
        int PID;
    } id;
    int (*set_vflip)(sensor_t *, int);
    int is_flipped;
};

inline sensor_t *esp_camera_sensor_get() {
    static sensor_t sensor = {{OV3660_PID}, [](sensor_t *s, int on) { return s->is_flipped = on; }, 0};
    return &sensor;
}

static unsigned long now;

inline unsigned long millis() {
    return now;
}

inline camera_fb_t *esp_camera_fb_get() {
    static camera_fb_t frame = {{}, 320, 240};
    static FILE *file = fopen("frames", "rb");
    if (!fread(frame.buf, sizeof frame.buf, 1, file)) exit(0);
    if (!esp_camera_sensor_get()->is_flipped) std::reverse(frame.buf, frame.buf + sizeof frame.buf);
    now += 1000;
    return &frame;
}

inline void esp_camera_fb_return(camera_fb_t *) {}

void setup();
void loop();

// Each run is a reset.
int main() {
    setup();
    for (;;)
        loop();
}
