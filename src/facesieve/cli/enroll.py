"""The command that adds people to a model."""

from pathlib import Path

import click

from facesieve.cli import options
from facesieve.cli.models import describe_gallery
from facesieve.cli.output import count, say, warn
from facesieve.errors import FacesieveError


@click.command(short_help="Add people, or more photos of them.")
@options.model
@click.argument("inputs", nargs=-1, metavar="PHOTO_FOLDER_OR_VIDEO...")
@click.option("--name", help="Enrol all the photos under this name.")
@click.option("--camera", type=click.IntRange(0), metavar="N", help="Film NAME with this camera.")
@click.option(
    "--seconds", default=10.0, metavar="SECONDS", help="How long to film with a camera or stream."
)
@click.option(
    "--face",
    type=click.IntRange(1),
    metavar="N",
    help="In a group photo, take the Nth face from the left.",
)
@click.option("--force", is_flag=True, help="Enrol even a photo that clearly shows someone else.")
def enroll(
    model: Path,
    inputs: tuple[str, ...],
    name: str | None,
    camera: int | None,
    seconds: float,
    face: int | None,
    force: bool,
) -> None:
    """Add people to MODEL, or more photos of them, without retraining.

    From a video, a camera or a stream, a few good and varied frames of one person are kept.

    \b
    Examples:
      facesieve enroll people.sieve newcomers/
      facesieve enroll people.sieve --name NAME one.jpg two.heic
      facesieve enroll people.sieve --name NAME party.jpg --face 2
      facesieve enroll people.sieve --name NAME door.mp4
      facesieve enroll people.sieve --name NAME --camera 0
    """
    from facesieve.photos.addresses import is_address
    from facesieve.photos.video import is_video
    from facesieve.recognizer import Recognizer

    cameras = [] if camera is None else [camera]
    live: list[str | int] = [*filter(is_address, inputs), *cameras]
    photos = [Path(text) for text in inputs if not is_address(text)]
    if not live and not photos:
        raise FacesieveError("There is nothing to enrol: give photos, a video or --camera.")
    if live and (photos or face or len(live) > 1):
        raise FacesieveError("A camera or stream goes alone: leave out other inputs and --face.")
    if name is None and (live or face or len(photos) > 1 or is_video(photos[0])):
        raise FacesieveError(
            "These photos have no name: add --name NAME, or give one folder or list."
        )
    options.must_exist(options.PATH.convert(path, None, None) for path in photos)

    with Recognizer.edit(model) as recognizer:
        before = len(recognizer.people)
        if name is None:
            added = recognizer.enroll(photos[0], force=force)
        elif photos:
            added = recognizer.enroll(photos, name, face=face, force=force)
        else:
            warn(f"Filming for {seconds:g} s: face the camera, and slowly turn a little each way.")
            added = recognizer.enroll_frames(live[0], name, seconds=seconds, force=force)
    gallery = describe_gallery(recognizer.info())
    say(f"Added {count(added, 'new photo')}. {model} now has {gallery}.")
    for person in recognizer.people[before:]:
        say(f"  new: {person}")
