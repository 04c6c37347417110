"""Runs every `python` and `sh` block of the manual, page by page, in a folder of ORL photos."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from synthetic import save

import facesieve
from facesieve import datasets
from facesieve.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.fixture
def workspace(downloads, tmp_path, monkeypatch):
    orl = datasets.fetch_orl().images.reshape(40, 10, 112, 92)
    for person, shot in np.ndindex(7, 4):
        save(
            orl[person, shot],
            tmp_path / f"{'photos' if person < 6 else 'newcomers'}/s{person + 1}/{shot + 1}.png",
        )
    for name, image in {
        "one.jpg": orl[8, 0],
        "two.jpg": orl[8, 2],
        "party.jpg": np.hstack(orl[:2, 1]),
    }.items():
        save(image, tmp_path / name, quality=95)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_examples_run(page, workspace, run, program, request):
    if any("deep" in code for _, code in blocks(page)):
        request.getfixturevalue("networks")
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for command, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            if command == "facesieve":
                run(*arguments)
            else:
                subprocess.run([program(command), *arguments], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_every_option_and_public_name_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    options = {
        name
        for command in main.commands.values()
        for parameter in command.params
        for name in parameter.opts
    }
    wanted = {name for name in options if name.startswith("-")} | set(facesieve.__all__)
    assert {name for name in wanted if name not in manual} == set()
