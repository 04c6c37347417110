"""The flash and RAM of `spots` on a Cortex-M4, with ORL's 40 people enrolled from one photo each."""

import re
import subprocess
import tempfile
from pathlib import Path

from facesieve import Recognizer
from facesieve.export import export_c

FLAGS = (
    "-std=c99 -Wall -Wextra -pedantic -Werror -Os -mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard "
    "-fcallgraph-info=su -ffunction-sections -fdata-sections --specs=nano.specs -nostartfiles "
    "-Wl,--gc-sections,-e,start,--defsym=frame=0x60000000,--defsym=eyes=0x60100000"
)


def sizes(recognizer):
    """Bytes of flash, of static RAM, and of stack along the deepest chain of our own calls."""
    with tempfile.TemporaryDirectory() as folder:
        export_c(recognizer, folder)
        sources = ["facesieve.c", Path(__file__).resolve().with_name("firmware.c")]
        subprocess.run(
            ["arm-none-eabi-gcc", *FLAGS.split(), "-I.", *sources, "-lm", "-o", "m4"],
            cwd=folder,
            check=True,
        )
        text, data, bss = map(
            int, subprocess.check_output(["arm-none-eabi-size", "m4"], cwd=folder).split()[6:9]
        )
        graph = "".join(path.read_text() for path in Path(folder).glob("*.ci"))
    frames = dict(re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes', graph))
    calls = re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', graph)

    def deepest(function):
        return int(frames.get(function, 0)) + max(
            (deepest(b) for a, b in calls if a == function), default=0
        )

    return text + data, data + bss, deepest("start")


if __name__ == "__main__":
    from common import arguments, show

    from facesieve.photos.sources import labelled

    listing = arguments(__doc__).data / "protocols/orl.csv"
    recognizer = Recognizer.train(listing, recipe="spots", enroll=False)
    recognizer.enroll([photo for photo in labelled(listing) if photo.source.stem == "1"])
    show(
        "Bytes on a Cortex-M4",
        ("Flash", "Static RAM", "Stack"),
        [[f"{size:,}" for size in sizes(recognizer)]],
    )
