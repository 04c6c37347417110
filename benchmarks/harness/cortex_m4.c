/* The harness on QEMU's mps2-an386 board, where a lap is measured in instructions. It reaches the
   host's files by semihosting, and uses no stdio, so that it adds little to the program's size. */
#include "harness.h"

#include <string.h>

enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, SYS_FLEN = 12, SYS_EXIT_EXTENDED = 32 };
enum { READ_BINARY = 1, WRITE_BINARY = 5, APPLICATION_EXIT = 0x20026, FAULT_STATUS = 139 };

/* With `-icount shift=0` an instruction takes a nanosecond, and the timer counts down at 25 MHz. */
enum { INSTRUCTIONS_PER_TICK = 40 };
#define TIMER_CONTROL (*(volatile uint32_t *)0x40000000)
#define TIMER_VALUE (*(volatile uint32_t *)0x40000004)
#define TIMER_RELOAD (*(volatile uint32_t *)0x40000008)
#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)
#define UNUSED_STACK 0xDEADBEEF

/* From cortex_m4.ld. */
extern uint8_t data_image[], data_start[], data_end[], input_start[];
extern uint32_t stack_bottom[], stack_top[];

static uintptr_t output, laps;
static uint32_t lap_start;

static uintptr_t semihost(uintptr_t operation, uintptr_t first, uintptr_t second, uintptr_t third) {
    const uintptr_t arguments[3] = {first, second, third};
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static uintptr_t open_file(const char *name, uintptr_t mode) {
    return semihost(SYS_OPEN, (uintptr_t)name, mode, strlen(name));
}

static void write_count(uintptr_t file, uint64_t count) {
    semihost(SYS_WRITE, file, (uintptr_t)&count, sizeof count);
}

void harness_write(const void *bytes, size_t size) {
    semihost(SYS_WRITE, output, (uintptr_t)bytes, size);
}

void harness_start_lap(void) {
    lap_start = TIMER_VALUE;
}

void harness_end_lap(void) {
    write_count(laps, (uint64_t)(lap_start - TIMER_VALUE) * INSTRUCTIONS_PER_TICK);
}

static void paint_stack(void) {
    uint32_t *in_use;
    __asm__ volatile("mov %0, sp" : "=r"(in_use));
    for (volatile uint32_t *word = stack_bottom; word < in_use; word++)
        *word = UNUSED_STACK;
}

static uintptr_t peak_stack(void) {
    const uint32_t *word = stack_bottom;
    while (*word == UNUSED_STACK)
        word++;
    return (uintptr_t)stack_top - (uintptr_t)word;
}

static void on_fault(void) {
    semihost(SYS_EXIT_EXTENDED, APPLICATION_EXIT, FAULT_STATUS, 0);
}

/* QEMU's memory starts as zeros, so .bss needs no clearing. */
static void on_reset(void) {
    COPROCESSOR_ACCESS |= 0xF << 20; /* the FPU */
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    TIMER_RELOAD = UINT32_MAX;
    TIMER_CONTROL = 1;

    const uintptr_t input = open_file("input", READ_BINARY);
    const size_t size = semihost(SYS_FLEN, input, 0, 0);
    semihost(SYS_READ, input, (uintptr_t)input_start, size);
    output = open_file("output", WRITE_BINARY);
    laps = open_file("laps", WRITE_BINARY);

    paint_stack();
    const int status = harness_main(input_start, size);
    write_count(open_file("stack", WRITE_BINARY), peak_stack());
    semihost(SYS_EXIT_EXTENDED, APPLICATION_EXIT, (uintptr_t)status, 0);
}

/* Every fault that is not enabled by name arrives as a hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} VECTORS = {stack_top, on_reset, on_fault, on_fault};
