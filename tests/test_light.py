"""The light install of docs/install.md.

`make light-check` names a real one in FACESIEVE_LIGHT. Otherwise the packages that it leaves out
are hidden from this environment.
"""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from synthetic import save

from facesieve.datasets import fetch_orl
from facesieve.photos.video import VideoWriter

ROOT = Path(__file__).resolve().parents[1]
FULL = set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
LIGHT = set((ROOT / "requirements-light.txt").read_text().splitlines()[1:])


@pytest.fixture
def light(downloads, tmp_path):
    """Run a command line in the light install, and check its exit status."""
    left_out = {requirement.split(">")[0] for requirement in FULL - LIGHT}
    hidden = {
        module: None
        for module, packages in packages_distributions().items()
        if left_out & {package.lower().replace("_", "-") for package in packages}
    }
    code = f"import sys; sys.modules.update({hidden}); from facesieve.cli import main; main()"
    real = os.environ.get("FACESIEVE_LIGHT")
    program = [real] if real else [sys.executable, "-c", code]

    def run(line, status=0):
        done = subprocess.run(program + line.split(), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


def test_the_light_requirements_are_among_the_full_ones():
    assert LIGHT < FULL


def test_a_household_needs_no_more(light, tmp_path):
    orl = fetch_orl().images.reshape(40, 10, 112, 92)
    for shot in range(3):
        save(orl[4, shot], tmp_path / f"photos/s5/{shot}.png")
        save(orl[5, shot], tmp_path / f"s6/{shot}.png")
    save(orl[5, 3], tmp_path / "probe.png")
    with VideoWriter(tmp_path / "door.mp4", 10) as video:
        for _ in range(20):
            video.write(orl[5, 3, ..., None].repeat(3, axis=2))

    light("train photos -o home.sieve")
    light("enroll home.sieve --name s6 s6")
    assert "s6 (" in light("identify home.sieve probe.png --annotate named").stdout
    assert "s6" in light("identify home.sieve door.mp4 --annotate seen").stdout
    assert "s6" in light("watch home.sieve door.mp4").stdout


def test_a_command_names_the_package_that_it_lacks(light):
    [message] = light("group .", status=2).stderr.splitlines()
    assert "needs the package scipy" in message
