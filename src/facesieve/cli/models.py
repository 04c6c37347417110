"""Commands that make, change and describe a model."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facesieve.cli import options
from facesieve.cli.output import count, printable, say, say_json, warn
from facesieve.errors import FacesieveError

if TYPE_CHECKING:
    from facesieve.recognizer import Recognizer

_UNMEASURED = "unmeasured, so the threshold is cautious: measuring takes photos of ten people"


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
@click.option("--from-tags", is_flag=True, help="Take the names from the photos' XMP face regions.")
@click.option("--no-enroll", is_flag=True, help="Learn from these people, but enrol nobody.")
@click.option("--force", is_flag=True, help="Replace MODEL even if it holds enrolled people.")
def train(photos: Path, output: Path, no_enroll: bool, force: bool, **settings: Any) -> None:
    """Learn a model from PHOTOS, and enrol their people.

    PHOTOS is a folder with a subfolder a person, or a CSV list with path and person columns.
    With --from-tags it is any folder of photos whose faces a photo manager has named.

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
    say(
        f"Wrote {output}: {facts['recipe']} at {_locations(facts)}, with {describe_gallery(facts)}."
    )
    if not facts["calibrated_on"]:
        warn(f"Its false-match rate is {_UNMEASURED}.")
    if not (settings["recipe"] or settings["network"]) and sys.stderr.isatty():
        warn("For everyday photos, profiles and masks, --recipe deep names far more people.")


@click.command(short_help="Remove a person, or one of their photos.")
@options.model
@click.argument("name")
@click.option("--photo", type=options.PATH, metavar="PATH", help="Remove only this photo.")
@click.option("--id", "number", type=int, metavar="N", help="Remove only the photo with this id.")
def forget(model: Path, name: str, photo: Path | None, number: int | None) -> None:
    """Remove a person's name and templates from MODEL, or one of their photos.

    \b
    Examples:
      facesieve forget people.sieve NAME
      facesieve forget people.sieve NAME --photo wrong.jpg
    """
    from facesieve.recognizer import Recognizer

    with Recognizer.edit(model) as recognizer:
        recognizer.forget(name, photo=photo, id=number)
    forgotten = name
    if photo or number is not None:
        forgotten = f"{photo.name if photo else f'photo {number}'} of {name}"
    say(f"Forgot {forgotten}. {model} now has {describe_gallery(recognizer.info())}.")


@click.command()
@options.model
@click.argument("old")
@click.argument("new")
@click.option("--force", is_flag=True, help="Merge two people without asking.")
def rename(model: Path, old: str, new: str, force: bool) -> None:
    """Give a person in MODEL a new name. If someone already has it, the two are merged.

    A merge cannot be undone, so on a terminal it is asked for first.

    \b
    Example:
      facesieve rename people.sieve OLD NEW
    """
    from facesieve.recognizer import Recognizer

    if sys.stdin and sys.stdin.isatty() and not force:  # before the lock, which others wait for
        merge = _merge_of(Recognizer.load(model), old, new)
        if merge and not click.confirm(printable(f"Merge {merge} for good?"), err=True):
            raise FacesieveError(f"Nothing was merged, and {model} is unchanged.")
    with Recognizer.edit(model) as recognizer:
        merge = _merge_of(recognizer, old, new)
        recognizer.rename(old, new)
    done = f"Merged {merge}" if merge else f"Renamed {old} to {new}"
    say(f"{done}. {model} now has {describe_gallery(recognizer.info())}.")


def _merge_of(recognizer: "Recognizer", old: str, new: str) -> str | None:
    """Who would be merged into whom, if anyone."""
    from facesieve.tasks.repair import would_merge

    gallery = recognizer.model.gallery
    if not would_merge(gallery, old, new):
        return None
    return " into ".join(
        f"{gallery.spelling(name)} ({count(int(gallery.rows_named(name).sum()), 'photo')})"
        for name in (old, new)
    )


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
    rate = f"{100 * false_match_rate:g}%"
    say(f"{model} now allows {rate} false matches, with a threshold of {threshold:.3f}.")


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
            asdict(photo) | {"enrolled": photo.enrolled and photo.enrolled.isoformat()}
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
            day, file = photo["enrolled"] or "undated", photo["file"] or "(no file name)"
            say(f"    {day:10}  {file}  (id {photo['id']})")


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
    if "network" in facts:
        say(f"Network     {facts['network']}")
    say(f"Learned     {learned}")
    say(f"Locations   {facts['locations'] or 'all'}")
    say(f"Crop        {width} wide and {height} high, of which {pixels}")
    say(f"Template    {facts['template_bytes']:,} bytes")
    say(f"Threshold   {thresholds}, for {100 * facts['false_match_rate']:g}% false matches")
    if not facts["calibrated_on"]:
        say(f"            That rate is {_UNMEASURED}")
    say(f"Gallery     {describe_gallery(facts)}")


def _locations(facts: dict[str, Any]) -> str:
    return count(facts["locations"], "location") if facts["locations"] else "all locations"


def describe_gallery(facts: dict[str, Any]) -> str:
    """How many people and photos a model holds, from its `info`."""
    people = count(len(facts["people"]), "person", "people")
    return f"{people} enrolled from {count(facts['templates'], 'photo')}"
