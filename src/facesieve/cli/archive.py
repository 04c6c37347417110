"""Commands for a large archive: finding a person, and writing names for other programs."""

from dataclasses import asdict
from pathlib import Path

import click

from facesieve.cli import options
from facesieve.cli.output import count, say, say_json, warn
from facesieve.results import MAX_WRONG

_photos = click.argument("photos", type=options.PATH, nargs=-1, required=True)
_max_wrong = click.option(
    "--max-wrong",
    default=MAX_WRONG,
    metavar="N",
    help="How many strangers may be expected to get a name, in all the photos.",
)


@click.command(short_help="List the photos that show one person.")
@options.model
@click.argument("name")
@_photos
@click.option(
    "-o", "--output", type=options.PATH, metavar="DIR", help="Write copies to this new folder."
)
@_max_wrong
@options.index
@options.as_json
@options.scheduler
def find(
    model: Path,
    name: str,
    photos: tuple[Path, ...],
    output: Path | None,
    max_wrong: float,
    index: Path | None,
    as_json: bool,
    scheduler: str | None,
) -> None:
    """Print those PHOTOS that show the enrolled person NAME, the surest first.

    \b
    Examples:
      facesieve find people.sieve Grandma photos/ --index photos.index
      facesieve find people.sieve Grandma photos/ -o grandma/
    """
    from facesieve.archive import Archive
    from facesieve.parallel import cluster
    from facesieve.store import storage
    from facesieve.tasks import finding

    loaded, _ = storage.load(model)
    options.must_exist(photos)
    person = finding.enrolled(loaded, name)
    archive = Archive(photos, loaded, index)
    if output:
        from facesieve.tasks import copies

        copies.make_unused(output)
    with cluster(scheduler):
        found, search = finding.find(archive, person, max_wrong)
    paths = list(dict.fromkeys(str(photo.path) for photo in found))  # once for all its pages
    if output:
        copies.copy_all(list(map(Path, paths)), output)
    if as_json:
        for photo in found:
            say_json({key: value for key, value in asdict(photo).items() if value is not None})
    else:
        for path in paths:
            say(path)
    warn(f"Found {person} in {count(len(paths), 'photo')}, among {count(search.n_faces, 'face')}.")
    if paths:
        warn(f"Expect about {search.expected_wrong:.2g} wrong photos, or more among relatives.")


@click.command(short_help="Write names to sidecars, for digiKam and Immich.")
@options.model
@_photos
@_max_wrong
@options.index
@options.scheduler
def tag(
    model: Path,
    photos: tuple[Path, ...],
    max_wrong: float,
    index: Path | None,
    scheduler: str | None,
) -> None:
    """Write the names of the faces in PHOTOS to sidecars, which digiKam and Immich read.

    The sidecar of a.jpg is a.jpg.xmp. No photo is changed, nor any name that someone else wrote.

    \b
    Example:
      facesieve tag people.sieve photos/ --index photos.index
    """
    from facesieve.archive import Archive
    from facesieve.parallel import cluster
    from facesieve.store import storage
    from facesieve.tasks import tagging

    loaded, _ = storage.load(model)
    options.must_exist(photos)
    n_written = 0
    with cluster(scheduler):
        for sidecar, names in tagging.tag(Archive(photos, loaded, index), max_wrong):
            say(f"{sidecar}: {', '.join(names) or 'no names'}")
            n_written += 1
    warn(f"Wrote {count(n_written, 'sidecar')}.")
