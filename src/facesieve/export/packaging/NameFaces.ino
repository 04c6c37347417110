// Says who comes before an ESP32-CAM, once a visit, on the serial port at 115200 baud.
// It has not been run on a real board.
//
// Choose the board "AI Thinker ESP32-CAM", and mount the camera upright. Send a digit to enrol the
// face in view as that visitor, and "x" to forget all visitors. They are kept in flash.
#include <Preferences.h>
#include <esp_camera.h>
#include <esp_heap_caps.h>
#include <facesieve.h>
#include <string.h>

#if !FS_FINDER
#error "This sketch needs the face finder: export the model again, with --finder."
#endif

const bool IN_COLOUR = FS_CHANNELS == 3;
const int MAX_VISITORS = 10;
// The 20 KB partition that Preferences uses must hold a saved copy and its successor.
const size_t MAX_PHOTOS = 6400 / sizeof(fs_entry);

static fs_scratch *scratch;
static fs_watcher watcher;
static fs_entry entries[MAX_PHOTOS];
static fs_gallery visitors = {entries, MAX_PHOTOS, 0};
static uint8_t saved[FS_SAVED_BYTES(MAX_PHOTOS)];
static Preferences flash;

static void halt(const char *message) {
    for (;; delay(5000))
        Serial.println(message);
}

// The pins are those of AI Thinker's board.
static bool start_camera() {
    camera_config_t config = {};
    config.pin_pwdn = 32;
    config.pin_reset = -1;
    config.pin_xclk = 0;
    config.pin_sccb_sda = 26;
    config.pin_sccb_scl = 27;
    config.pin_d0 = 5;
    config.pin_d1 = 18;
    config.pin_d2 = 19;
    config.pin_d3 = 21;
    config.pin_d4 = 36;
    config.pin_d5 = 39;
    config.pin_d6 = 34;
    config.pin_d7 = 35;
    config.pin_vsync = 25;
    config.pin_href = 23;
    config.pin_pclk = 22;
    config.xclk_freq_hz = 20000000;
    config.ledc_timer = LEDC_TIMER_0;
    config.ledc_channel = LEDC_CHANNEL_0;
    config.pixel_format = IN_COLOUR ? PIXFORMAT_RGB565 : PIXFORMAT_GRAYSCALE;
    config.frame_size = FRAMESIZE_QVGA;
    config.fb_count = 1; // the driver means more than one for JPEG alone
    config.fb_location = CAMERA_FB_IN_PSRAM;
    config.grab_mode = CAMERA_GRAB_WHEN_EMPTY;
    if (esp_camera_init(&config) != ESP_OK) return false;
    sensor_t *sensor = esp_camera_sensor_get();
    if (sensor->id.PID == OV3660_PID) sensor->set_vflip(sensor, 1); // it starts upside down
    return true;
}

static void save_visitors() {
    const size_t size = fs_save(&visitors, saved, sizeof saved);
    if (flash.putBytes("visitors", saved, size) != size)
        Serial.println("The visitors could not be saved, so a reset will undo this change.");
}

static void restore_visitors() {
    if (!flash.isKey("visitors")) return;
    const size_t size = flash.getBytes("visitors", saved, sizeof saved);
    if (fs_restore(&visitors, saved, size) != FS_RESTORED)
        Serial.println("The saved visitors are damaged, or of another model: enrol them again.");
}

static void enrol(const fs_image *image, int visitor) {
    static fs_detection detections[2];
    if (fs_find(&fs_builtin_finder, image, &scratch->finder, detections, 2) != 1) {
        Serial.println("Not enrolled: exactly one face must be in view.");
        return;
    }
    fs_from_detection(&scratch->face, image, &detections[0]);
    if (fs_enroll(&visitors, FS_PEOPLE + visitor, &scratch->face)) {
        Serial.printf("Enrolled visitor %d.\n", visitor);
        save_visitors();
        memset(&watcher, 0, sizeof watcher); // so that those in view are looked at anew
    } else if (scratch->face.flaw) {
        Serial.printf("Not enrolled: %s.\n", fs_reason(scratch->face.flaw));
    } else if (visitors.count == visitors.capacity) {
        Serial.println("Not enrolled: there is no room for more photos.");
    } else {
        Serial.println("Not enrolled: this is someone who is already enrolled.");
    }
}

static void forget_visitors() {
    for (int visitor = 0; visitor < MAX_VISITORS; visitor++)
        fs_forget(&visitors, FS_PEOPLE + visitor);
    save_visitors();
    memset(&watcher, 0, sizeof watcher);
    Serial.println("Forgot all visitors.");
}

static void print_match(fs_match match) {
    if (match.flaw)
        Serial.printf("unknown: %s\n", fs_reason(match.flaw));
    else if (!match.known)
        Serial.println("unknown");
    else if (match.closest < FS_PEOPLE)
        Serial.println(fs_name(match.closest));
    else
        Serial.printf("visitor %d\n", (int)(match.closest - FS_PEOPLE));
}

void setup() {
    Serial.begin(115200);
    if (!start_camera()) halt("The camera did not start: check its cable, and that PSRAM is on.");
    const int fast = MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT, roomy = MALLOC_CAP_SPIRAM;
    scratch = (fs_scratch *)heap_caps_malloc_prefer(sizeof *scratch, 2, fast, roomy);
    if (!scratch) halt("There is too little memory: check that PSRAM is on.");
    flash.begin("facesieve");
    restore_visitors();
}

void loop() {
    const int key = Serial.read();
    if (key == 'x') forget_visitors();
    camera_fb_t *frame = esp_camera_fb_get();
    if (!frame) return;
    const int width = (int)frame->width, height = (int)frame->height;
    const fs_format format = IN_COLOUR ? FS_RGB565_BE : FS_GREY;
    const fs_image image = {frame->buf, width, height, IN_COLOUR ? 2 * width : width, format};

    if (key >= '0' && key <= '9') enrol(&image, key - '0');
    const int n_visits = fs_watch(&watcher, &image, millis(), &visitors, scratch);
    esp_camera_fb_return(frame);
    for (int i = 0; i < n_visits; i++) {
        const fs_visit *visit = &watcher.visits[i];
        if (visit->news == FS_NAMED || visit->news == FS_UNKNOWN) print_match(visit->match);
    }
}
