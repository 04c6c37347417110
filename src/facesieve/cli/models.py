"""Commands that make, change, describe and export a model."""

from pathlib import Path
from typing import Any

import click

from facesieve.cli import options
from facesieve.cli.output import check_output, count, say, say_json


@click.command()
@click.argument("photos", type=options.PATH)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    metavar="MODEL",
    help="The model file to write.",
)
@options.training
@click.option("--no-enroll", is_flag=True, help="Learn from these people, but enrol nobody.")
@click.option("--force", is_flag=True, help="Replace MODEL even if it holds enrolled people.")
def train(photos: Path, output: Path, no_enroll: bool, force: bool, **settings: Any) -> None:
    """Learn a model from PHOTOS, and enrol their people.

    PHOTOS is a folder with a subfolder a person, or a CSV list with path and person columns.

    \b
    Examples:
      facesieve train photos/ -o people.sieve
      facesieve train crops.csv -o tiny.sieve --recipe spots --align none
    """
    from facesieve.recognizer import Recognizer
    from facesieve.store.storage import check_writable

    check_writable(output, force)
    recognizer = Recognizer.train(photos, enroll=not no_enroll, **settings)
    recognizer.save(output, overwrite=force)
    facts = recognizer.info()
    locations = count(facts["locations"], "location")
    say(f"Wrote {output}: {facts['recipe']} at {locations}, with {describe_gallery(facts)}.")


@click.command()
@options.model
@click.argument("name")
@click.option("--photo", type=options.PATH, metavar="PATH", help="Remove only this photo.")
def forget(model: Path, name: str, photo: Path | None) -> None:
    """Remove a person's name and templates from MODEL, or one of their photos.

    \b
    Examples:
      facesieve forget people.sieve NAME
      facesieve forget people.sieve NAME --photo wrong.jpg
    """
    from facesieve.recognizer import Recognizer

    with Recognizer.edit(model) as recognizer:
        recognizer.forget(name, photo=photo)
    forgotten = f"{photo.name} of {name}" if photo else name
    say(f"Forgot {forgotten}. {model} now has {describe_gallery(recognizer.info())}.")


@click.command()
@options.model
@click.argument("old")
@click.argument("new")
def rename(model: Path, old: str, new: str) -> None:
    """Give a person in MODEL a new name. If someone already has it, the two are merged.

    \b
    Example:
      facesieve rename people.sieve OLD NEW
    """
    from facesieve.recognizer import Recognizer

    with Recognizer.edit(model) as recognizer:
        before = len(recognizer.people)
        recognizer.rename(old, new)
    done = f"Merged {old} into" if len(recognizer.people) < before else f"Renamed {old} to"
    say(f"{done} {new}. {model} now has {describe_gallery(recognizer.info())}.")


@click.command("set")
@options.model
@click.option(
    "--false-match-rate",
    type=float,
    required=True,
    metavar="RATE",
    help="The share of strangers who may get a name.",
)
def set_rate(model: Path, false_match_rate: float) -> None:
    """Change MODEL's false-match rate, without retraining.

    \b
    Example:
      facesieve set people.sieve --false-match-rate 0.001
    """
    from facesieve.recognizer import Recognizer

    with Recognizer.edit(model) as recognizer:
        recognizer.false_match_rate = false_match_rate
    threshold = recognizer.info()["threshold"]
    say(f"{model} now allows {100 * false_match_rate:g}% false matches, at {threshold:.3f}.")


@click.command()
@options.model
@options.as_json
def info(model: Path, as_json: bool) -> None:
    """Describe MODEL, and list its people and their photos.

    \b
    Example:
      facesieve info people.sieve --json
    """
    from facesieve.recognizer import Recognizer

    recognizer = Recognizer.load(model)
    facts = recognizer.info()
    albums = {
        person: [
            {"file": photo.file, "enrolled": photo.enrolled and photo.enrolled.isoformat()}
            for photo in photos
        ]
        for person, photos in recognizer.photos.items()
    }
    if as_json:
        say_json(facts | {"photos": albums})
        return
    _say_facts(facts)
    for person, album in albums.items():
        say(f"  {person}")
        for photo in album:
            say(f"    {photo['enrolled'] or 'undated':10}  {photo['file'] or '(no file name)'}")


def _say_facts(facts: dict[str, Any]) -> None:
    height, width = facts["crop"]
    pixels = f"{facts['pixels_read']:,} pixels are read"
    thresholds = f"{facts['threshold']:.3f} to identify, {facts['verify_threshold']:.3f} to verify"
    if facts["learned_from"]:
        people = count(facts["learned_from"], "person", "people")
        learned = f"from {people} of yours, whose traces `forget` leaves"
    else:
        learned = "nothing from your photos, so `forget` is complete"
    say(f"Recipe      {facts['recipe']}, --align {facts['align']}")
    say(f"Learned     {learned}")
    say(f"Locations   {facts['locations']:,}")
    say(f"Crop        {width} wide and {height} high, of which {pixels}")
    say(f"Template    {facts['template_bytes']:,} bytes")
    say(f"Threshold   {thresholds}, for {100 * facts['false_match_rate']:g}% false matches")
    say(f"Gallery     {describe_gallery(facts)}")


@click.command()
@options.model
@click.option(
    "--to",
    "target",
    type=click.Choice(["c", "onnx"]),
    required=True,
    help="C99 sources, or an ONNX graph.",
)
@click.option(
    "-o", "--output", type=options.PATH, required=True, help="A folder for C, a file for ONNX."
)
def export(model: Path, target: str, output: Path) -> None:
    """Write MODEL for a device.

    \b
    Examples:
      facesieve export tiny.sieve --to c -o firmware/faces
      facesieve export people.sieve --to onnx -o faces.onnx
    """
    from facesieve.export import export_c, export_onnx
    from facesieve.recognizer import Recognizer

    recognizer = Recognizer.load(model)
    if target == "c":
        say(f"Wrote {', '.join(map(str, export_c(recognizer, output)))}.")
    else:
        check_output(output, [".onnx"])
        say(f"Wrote {export_onnx(recognizer, output)}.")


def describe_gallery(facts: dict[str, Any]) -> str:
    """How many people and photos a model holds, from its `info`."""
    people = count(len(facts["people"]), "person", "people")
    return f"{people} enrolled from {count(facts['templates'], 'photo')}"
