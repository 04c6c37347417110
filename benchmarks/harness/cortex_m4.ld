/* QEMU's mps2-an386. The stack lies at the bottom of RAM, away from the data. There is no heap. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    STACK (rw) : ORIGIN = 0x20000000, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20040000, LENGTH = 4M - 256K
    EXTERNAL (rw) : ORIGIN = 0x21000000, LENGTH = 16M
}

stack_bottom = ORIGIN(STACK);
stack_top = ORIGIN(STACK) + LENGTH(STACK);
input_start = ORIGIN(EXTERNAL);

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
    .bss : { *(.bss*) *(COMMON) } > RAM
    data_image = LOADADDR(.data);
}
