"""The harness measures programs whose costs are known."""

import pytest
from harness import CortexM4, Host

MAIN = '#include "harness.h"\n{}\nint harness_main(const uint8_t *input, size_t size) {{ {} }}\n'


@pytest.fixture
def build(program, tmp_path):
    for name in ("cc", "arm-none-eabi-gcc", "qemu-system-arm"):
        program(name)

    def built(target, body, definitions=""):
        source = tmp_path / "program.c"
        source.write_text(MAIN.format(definitions, f"(void)input, (void)size; {body}"))
        return target([source], tmp_path)

    return built


@pytest.mark.parametrize("target", [Host, CortexM4])
def test_bytes_go_in_and_out_and_failure_is_raised(build, target):
    echo = build(target, "harness_write(input, size); return input[0];")
    assert echo.run(bytes(range(256))).output == bytes(range(256))
    with pytest.raises(RuntimeError, match="status 7"):
        echo.run(b"\7")


def test_a_fault_ends_the_run(build):
    with pytest.raises(RuntimeError, match="status 139"):
        build(CortexM4, "__builtin_trap();").run()


def test_instructions_are_counted(build):
    body = """
        int count = 500000;
        harness_start_lap();
        __asm__ volatile("1: subs %0, #1; bne 1b" : "+r"(count) : : "cc");
        harness_end_lap();
        return 0;"""
    assert build(CortexM4, body).run().laps.tolist() == [pytest.approx(1_000_000, abs=80)]


def test_flash_ram_and_stack_are_measured(build):
    definitions = "static const uint8_t table[30000] = {1}; static volatile uint8_t kept[20000];"
    body = "volatile uint8_t local[10000]; local[size] = table[size]; kept[size] = local[0];"
    board = build(CortexM4, f"{body} return !kept[0];", definitions)
    assert 30000 < board.flash < 31000
    assert 20000 < board.ram < 20100
    assert 10000 < board.run().stack < 10200
