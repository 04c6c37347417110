"""Drawing results on a photo."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from facesieve.arrays import Bytes
from facesieve.recognizer import Result


def annotated(pixels: Bytes, results: Sequence[Result]) -> Image.Image:
    """The image in RGB, with each face boxed and labelled."""
    image = Image.fromarray(pixels).convert("RGB")
    draw = ImageDraw.Draw(image)
    # Matplotlib's font covers many more scripts than Pillow's own, and is found without importing it.
    package = Path(str(getattr(find_spec("matplotlib"), "origin", ""))).parent
    for result in results:
        if result.box is None:
            continue
        x, y, width, height = result.box
        colour, size = "#0b7a53" if result.person else "#b3401f", max(11, width // 8)
        font = ImageFont.truetype(package / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
        draw.rectangle(
            (x, y, x + width - 1, y + height - 1), outline=colour, width=max(2, width // 60)
        )
        label, corner = f" {result.person or 'unknown'} ", (max(0, x), max(0, y - 1.3 * size))
        draw.rectangle(
            (*corner, corner[0] + font.getlength(label), corner[1] + 1.3 * size), fill=colour
        )
        draw.text(corner, label, fill="white", font=font)
    return image
