import os

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from facesieve import Result
from facesieve.report import fonts
from facesieve.report.annotate import Copies, annotated

SCRIPT = "\U00016b00"  # a Pahawh Hmong letter, which few fonts have


def white_pixels(name):
    result = Result(None, "match", name, box=(10, 100, 400, 90))
    image = annotated(np.zeros((200, 600), np.uint8), [result])
    return int((np.asarray(image) == 255).all(axis=2).sum())


@pytest.fixture
def installed_font(tmp_path, monkeypatch):
    """The only installed font, whose one letter is a solid square."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, 800), (800, 800), (800, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "square"])
    builder.setupCharacterMap({ord(SCRIPT): "square"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (500, 0), "square": (1000, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.save(tmp_path / "squares.ttf")
    (tmp_path / "damaged.ttf").write_text("no font")
    monkeypatch.setattr(fonts, "_folders", lambda: [tmp_path])
    fonts._installed.cache_clear()
    yield
    fonts._installed.cache_clear()
    fonts.runs.cache_clear()


def test_each_script_is_drawn_by_a_font_that_has_it(installed_font):
    assert white_pixels(SCRIPT * 2) == 2 * 40 * 40
    assert white_pixels(f"Ann {SCRIPT}") == pytest.approx(white_pixels("Ann") + 40 * 40, rel=0.05)


@pytest.mark.parametrize("control", ["\n", "\r", "\0", "\x1b", "\u2028", "\udce9"], ids=ascii)
def test_a_control_character_is_drawn_as_a_space(control):
    assert white_pixels(f"Ann{control}Lee") == white_pixels("Ann Lee") > 0


def test_repeated_names_replace_nothing_and_cost_one_look_each(tmp_path, monkeypatch):
    (tmp_path / "1-2.jpg").touch()
    looks, lexists = [], os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: looks.append(path) or lexists(path))
    copies = Copies(tmp_path)
    names = [copies.unused(f"{folder}/1.png", ".jpg").name for folder in range(100)]
    assert names[:3] == ["1.jpg", "1-3.jpg", "1-4.jpg"]
    assert len(looks) == 101
