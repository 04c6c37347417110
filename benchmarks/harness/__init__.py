"""Build one C program for the host or for a Cortex-M4, run it, and measure it.

The program includes harness.h, defines `harness_main`, and turns bytes of input into bytes of
output. The Cortex-M4 is QEMU's, so its instructions are counted but its cycles are not.
"""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
STRICT = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror")
SANITIZED = (
    "-O2",
    "-g",
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover",
)
CHECKED = ("-O0", *SANITIZED[2:])  # quicker to build
SMALLEST = ("-Os", "-fno-math-errno")
NATIVE = ("-O3", "-march=native")
FPU = ("-mfpu=fpv4-sp-d16", "-mfloat-abi=hard")

_FIRMWARE = (
    *("-mcpu=cortex-m4", "-mthumb", "--specs=nano.specs", "-nostartfiles"),
    *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", f"-T{HERE / 'cortex_m4.ld'}"),
)
_QEMU = (
    *("qemu-system-arm", "-machine", "mps2-an386", "-icount", "shift=0", "-semihosting"),
    *("-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none", "-kernel"),
)
_MAX_INPUT_BYTES = 16 << 20  # the board's external RAM
_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Run:
    """`laps` are seconds on the host, and instructions (to within 40) on the Cortex-M4.

    `stack` is the most bytes of stack in use, which only the Cortex-M4 measures.
    """

    output: bytes
    laps: np.ndarray
    stack: int | None = None


class Host:
    """The program that `sources` make, built in `folder`, which is also searched for headers."""

    def __init__(self, sources, folder, flags=("-O2",)):
        self.path = Path(folder, "host").resolve()
        _build("cc", [*sources, HERE / "host.c"], flags, self.path)

    def run(self, data=b""):
        files = _execute([self.path], data)
        return Run(files["output"], np.frombuffer(files["laps"], np.uint64) / 1e9)


class CortexM4:
    """As `Host`, with the bytes of `flash` and of static `ram`, the C library's share included.

    Leave `FPU` out of the flags to measure a chip that has none.
    """

    def __init__(self, sources, folder, flags=("-O2", *FPU)):
        self.path = Path(folder, "cortex_m4.elf").resolve()
        sources = [*sources, HERE / "cortex_m4.c"]
        _build("arm-none-eabi-gcc", sources, [*_FIRMWARE, *flags], self.path)
        sizes = subprocess.check_output(["arm-none-eabi-size", self.path], text=True)
        text, data, bss = map(int, sizes.splitlines()[1].split()[:3])
        self.flash, self.ram = text + data, data + bss

    def run(self, data=b""):
        if len(data) > _MAX_INPUT_BYTES:
            raise ValueError(f"The board holds {_MAX_INPUT_BYTES} bytes of input, not {len(data)}.")
        files = _execute([*_QEMU, self.path], data)
        stack = int.from_bytes(files["stack"], "little")
        return Run(files["output"], np.frombuffer(files["laps"], "<u8"), stack)


def _build(compiler, sources, flags, program):
    includes = [f"-I{HERE}", f"-I{program.parent}"]
    command = [compiler, *STRICT, *flags, *includes, *sources, "-lm", "-o", program]
    subprocess.run(command, check=True)


def _execute(command, data):
    """Run in a new folder that holds the input, and give the files that are there afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").write_bytes(data)
        result = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS
        )
        if result.returncode != 0:
            raise RuntimeError(
                f"The program ended with status {result.returncode}. {result.stderr}"
            )
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
