"""The command that sorts unlabelled photos by person."""

import math
import os
import shlex
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facesieve.cli import options
from facesieve.cli.output import count, say, say_json, warn

if TYPE_CHECKING:
    from facesieve.tasks.grouping.faces import GroupedFace


@click.command()
@click.argument("photos", type=options.PATH, nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="DIR",
    help="Write copies to this new folder, in a subfolder a group.",
)
@click.option("--model", type=options.PATH, metavar="MODEL", help="Name this model's people.")
@click.option(
    "--recipe", metavar="NAME", help="Without a model: jets (the default), deep or spots."
)
@options.index
@options.as_json
@options.scheduler
def group(
    photos: tuple[Path, ...],
    output: Path | None,
    model: Path | None,
    recipe: str | None,
    index: Path | None,
    as_json: bool,
    scheduler: str | None,
) -> None:
    """Sort the faces in unlabelled PHOTOS by person. The photos stay as they are.

    \b
    Examples:
      facesieve group heap/ --recipe deep --index heap.index -o sorted/
      facesieve group holiday/ --model people.sieve --json
    """
    from facesieve.parallel import cluster
    from facesieve.recognizer import Recognizer
    from facesieve.tasks.grouping import faces as grouping

    options.must_exist(photos)
    recognizer = Recognizer.load(model) if model else None
    with cluster(scheduler):
        faces = grouping.group(photos, recognizer, output=output, recipe=recipe, index=index)
    if as_json:
        for face in faces:
            _say_json(face, with_person=model is not None)
    else:
        _say_groups(faces)

    numbers = [face.group for face in faces if face.group]
    groups = count(len(set(numbers)), "group")
    warn(f"Sorted {len(numbers):,} of {count(len(faces), 'face')} into {groups}.")
    if output and numbers:
        then = ["enroll", model, output] if model else ["train", output, "-o", "people.sieve"]
        then += ["--recipe", recipe] if recipe else []
        warn(f"Give each folder in {output}{os.sep} its person's name, and then run:")
        warn(f"  facesieve {shlex.join(map(str, then))}")


def _say_json(face: "GroupedFace", with_person: bool) -> None:
    line: dict[str, object] = {"path": face.path, "box": face.box, "group": face.group}
    if with_person:
        line["person"] = face.person
    if face.page is not None:
        line["page"] = face.page
    say_json(line)


def _say_groups(faces: "list[GroupedFace]") -> None:
    """Each group and its photos, by number, and then the faces that joined none."""
    from facesieve.tasks.grouping.identities import group_title

    groups: dict[int | None, list[GroupedFace]] = defaultdict(list)
    for face in faces:
        groups[face.group].append(face)
    for number in sorted(groups, key=lambda number: number or math.inf):
        members = groups[number]
        title = members[0].person or (group_title(number) if number else "In no group")
        say(f"{title}: {count(len(members), 'face')}")
        for face in members:
            page = "" if face.page is None else f" page {face.page}"
            reason = f": {face.reason}" if face.reason else ""
            say(f"  {face.path}{page}{reason}")
