"""Finding, among the installed fonts, those that can draw a piece of text."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import platformdirs
from PIL import ImageFont

_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_TRIAL_SIZE = 20  # pixels
_IN_NO_FONT = "\U0010ffff"


@lru_cache(maxsize=1024)
def runs(text: str) -> list[tuple[str, Path | None]]:
    """The text in as few pieces as fonts allow, each with its font's file. None is Pillow's own."""
    pieces = []
    while text:
        path, length = _longest_start(text)
        pieces.append((text[:length], path))
        text = text[length:]
    return pieces


@lru_cache(maxsize=64)
def font(path: Path | None, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The font in this file, or Pillow's own, at `size` pixels."""
    return ImageFont.truetype(path, size) if path else ImageFont.load_default(size)


def _longest_start(text: str) -> tuple[Path | None, int]:
    """The first font that draws the most of the text's start, and how many characters that is."""
    best, best_length = None, 0
    for path in _installed():
        length = _n_drawn(path, text)
        if length > best_length:
            best, best_length = path, length
        if length == len(text):
            break
    return best, max(best_length, 1)


def _n_drawn(path: Path, text: str) -> int:
    """How many characters the font draws before the first that it shows as a missing one."""
    with suppress(OSError):  # a damaged font, or one with only fixed sizes
        trial = ImageFont.truetype(path, _TRIAL_SIZE, layout_engine=ImageFont.Layout.BASIC)

        def look(char: str) -> tuple[bytes, float]:
            return bytes(trial.getmask(char)), trial.getlength(char)

        missing = look(_IN_NO_FONT)
        drawn = takewhile(lambda char: char == " " or look(char) != missing, text)
        return len(list(drawn))
    return 0


@cache
def _installed() -> list[Path]:
    """Every font file: DejaVu Sans for its many scripts, and then plain faces before others."""
    files = {path for folder in _folders() for path in folder.rglob("*")}
    fonts = [path for path in files if path.suffix.lower() in _SUFFIXES]

    def rank(path: Path) -> tuple[bool, bool, bool, Path]:
        name = path.stem.lower()
        is_styled = any(style in name for style in ("bold", "italic", "oblique", "light", "thin"))
        return name != "dejavusans", is_styled, "sans" not in name, path

    # Matplotlib's last resort "draws" every character, as a box.
    return sorted((path for path in fonts if "lastresort" not in path.stem.lower()), key=rank)


def _folders() -> Iterator[Path]:
    """Where Linux, macOS and Windows keep fonts, and Matplotlib's, found without importing it."""
    shared = platformdirs.site_data_dir(multipath=True).split(os.pathsep)
    yield from (Path(folder, "fonts") for folder in (platformdirs.user_data_dir(), *shared))
    for folder in ("~/.fonts", "~/Library/Fonts", "/Library/Fonts", "/System/Library/Fonts"):
        yield Path(os.path.expanduser(folder))  # noqa: PTH111 (Path's raises if there is no home)
    if windows := os.environ.get("WINDIR"):
        yield Path(windows, "Fonts")
        yield platformdirs.user_data_path() / "Microsoft/Windows/Fonts"
    if (matplotlib := find_spec("matplotlib")) and matplotlib.origin:
        yield Path(matplotlib.origin).parent / "mpl-data/fonts/ttf"
