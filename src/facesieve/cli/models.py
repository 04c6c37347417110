"""Commands that make, change, describe and export a model."""

from pathlib import Path
from typing import Any

import click

from facesieve.cli import options
from facesieve.cli.output import check_output, count, say, say_json
from facesieve.errors import FacesieveError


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
    from facesieve.model.storage import check_writable
    from facesieve.recognizer import Recognizer

    check_writable(output, force)
    recognizer = Recognizer.train(photos, enroll=not no_enroll, **settings)
    recognizer.save(output, overwrite=force)
    facts = recognizer.info()
    say(
        f"Wrote {output}: {facts['recipe']} at {count(facts['locations'], 'location')}, with {_enrolled(facts)}."
    )


@click.command()
@options.model
@click.argument("photos", type=options.PATH, nargs=-1, required=True)
@click.option("--name", help="Enrol all the photos under this name.")
def enroll(model: Path, photos: tuple[Path, ...], name: str | None) -> None:
    """Add people to MODEL, or more photos of them, without retraining.

    \b
    Examples:
      facesieve enroll people.sieve newcomers/
      facesieve enroll people.sieve --name NAME one.jpg two.heic
    """
    from facesieve.recognizer import Recognizer

    if name is None and len(photos) > 1:
        raise FacesieveError(
            "These photos have no name: add --name NAME, or give one folder or list."
        )
    options.must_exist(photos)
    with Recognizer.edit(model) as recognizer:
        before = len(recognizer.people)
        added = recognizer.enroll(photos[0]) if name is None else recognizer.enroll(photos, name)
    say(f"Added {count(added, 'new photo')}. {model} now has {_enrolled(recognizer.info())}.")
    for person in recognizer.people[before:]:
        say(f"  new: {person}")


@click.command()
@options.model
@click.argument("name")
def forget(model: Path, name: str) -> None:
    """Remove a person's name and templates from MODEL.

    \b
    Example:
      facesieve forget people.sieve NAME
    """
    from facesieve.recognizer import Recognizer

    with Recognizer.edit(model) as recognizer:
        recognizer.forget(name)
    say(f"Forgot {name}. {model} now has {_enrolled(recognizer.info())}.")


@click.command()
@options.model
@options.as_json
def info(model: Path, as_json: bool) -> None:
    """Describe MODEL and list its people.

    \b
    Example:
      facesieve info people.sieve --json
    """
    from facesieve.recognizer import Recognizer

    facts = Recognizer.load(model).info()
    if as_json:
        say_json(facts)
        return
    height, width = facts["crop"]
    origin = (
        f"calibrated on {facts['calibrated_on']} people" if facts["calibrated_on"] else "built in"
    )
    say(f"Recipe      {facts['recipe']}, --align {facts['align']}")
    say(f"Locations   {facts['locations']:,}" + ("" if facts["calibrated_on"] else ", fixed"))
    say(
        f"Crop        {width} wide and {height} high, of which {facts['pixels_read']:,} pixels are read"
    )
    say(f"Template    {facts['template_bytes']:,} bytes")
    say(
        f"Threshold   {facts['threshold']:.3f} to identify, {facts['verify_threshold']:.3f} to verify"
    )
    say(f"            for {100 * facts['false_match_rate']:g}% false matches, {origin}")
    say(f"Gallery     {_enrolled(facts)}")
    for person in facts["people"]:
        say(f"  {person}")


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


def _enrolled(facts: dict[str, Any]) -> str:
    return f"{count(len(facts['people']), 'person', 'people')} enrolled from {count(facts['templates'], 'photo')}"
