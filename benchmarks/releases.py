"""The command lines of the releases that wrote older model formats."""

import csv
import os
import subprocess
import sys

from common import HERE

COMMITS = {1: "0b32289", 2: "d483548"}  # by format


def home_of(version):
    return HERE.parent / f".venv/format-{version}"


def released(version, *words):
    """Run a release's command, installing it from this repository's history if need be."""
    home = home_of(version)
    if not (home / "bin/facesieve").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        source = f"git+file://{HERE.parent.resolve()}@{COMMITS[version]}"
        subprocess.run([home / "bin/python", "-m", "pip", "install", "-q", source], check=True)
    command = [home / "bin/facesieve", *map(str, words)]
    return subprocess.check_output(command, text=True, env=os.environ | {"PYTHONPATH": ""})


def listing(photos, path):
    with path.open("w", newline="") as file:
        rows = [(photo.source.resolve(), photo.person) for photo in photos]
        csv.writer(file).writerows([("path", "person"), *rows])
    return path
