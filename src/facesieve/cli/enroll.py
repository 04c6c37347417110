"""The command that adds people to a model."""

from pathlib import Path

import click

from facesieve.cli import options
from facesieve.cli.models import describe_gallery
from facesieve.cli.output import count, say
from facesieve.errors import FacesieveError


@click.command()
@options.model
@click.argument("photos", type=options.PATH, nargs=-1, required=True)
@click.option("--name", help="Enrol all the photos under this name.")
@click.option("--force", is_flag=True, help="Enrol even a photo that clearly shows someone else.")
def enroll(model: Path, photos: tuple[Path, ...], name: str | None, force: bool) -> None:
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
        added = recognizer.enroll(photos[0] if name is None else photos, name, force=force)
    gallery = describe_gallery(recognizer.info())
    say(f"Added {count(added, 'new photo')}. {model} now has {gallery}.")
    for person in recognizer.people[before:]:
        say(f"  new: {person}")
