"""Commands that name and compare faces."""

import itertools
import sys
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facesieve.cli import options
from facesieve.cli.output import say, say_json, warn
from facesieve.errors import FacesieveError, PhotoError

if TYPE_CHECKING:
    from facesieve.photos.sources import Image
    from facesieve.recognizer import Recognizer
    from facesieve.report.annotate import Copies
    from facesieve.results import Result

    # Each result with its place in the file: {"frame": 3}, {"page": 0} or nothing.
    Found = Generator[tuple[Result, dict[str, int]], None, None]

_STANDARD_INPUT = Path("-")


@click.command(short_help="Name every face in photos or videos.")
@options.model
@click.argument("inputs", type=options.PATH, nargs=-1, metavar="PHOTO_OR_FOLDER...")
@options.as_json
@click.option(
    "--camera", type=click.IntRange(0), metavar="N", help="Watch this camera, until Ctrl-C."
)
@click.option(
    "--annotate", type=options.PATH, metavar="DIR", help="Write copies with the names drawn on."
)
@options.index
@options.scheduler
def identify(
    model: Path,
    inputs: tuple[Path, ...],
    as_json: bool,
    camera: int | None,
    annotate: Path | None,
    index: Path | None,
    scheduler: str | None,
) -> None:
    """Name every face in photos, folders, lists or videos, a line a face.

    A - stands for one photo on standard input.

    \b
    Examples:
      facesieve identify people.sieve party.jpg holiday/ --json
      facesieve identify people.sieve archive/ --index archive.index
      facesieve identify people.sieve clip.mp4 --annotate named/
      facesieve identify people.sieve - < door.jpg
      facesieve identify people.sieve --camera 0
    """
    from facesieve.parallel import cluster
    from facesieve.recognizer import Recognizer
    from facesieve.report.annotate import Copies

    if not inputs and camera is None:
        raise FacesieveError(
            "There is nothing to identify: give a photo, a folder, a video or --camera."
        )
    recognizer = Recognizer.load(model)
    options.must_exist(path for path in inputs if path != _STANDARD_INPUT)
    if not recognizer.people:
        warn(f"Nobody is enrolled in {model}, so every face is unknown.")
    batches: list[Path | int | list[Image]] = [
        *_batches(inputs),
        *([] if camera is None else [camera]),
    ]
    copies = Copies(annotate) if annotate else None

    statuses, reasons = Counter[str](), []
    found = _in_batches(recognizer, batches, copies, index)
    with cluster(scheduler), closing(found):  # so that Ctrl-C still leaves a playable video
        for result, place in found:
            _print(result, place, as_json)
            statuses[result.status] += 1
            if "frame" not in place:
                reasons.append(result.reason)
    _sum_up(statuses, reasons)


@click.command(short_help="Say whether two photos show one person.")
@options.model
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH)
def verify(model: Path, a: Path, b: Path) -> None:
    """Say whether photos A and B show one person: exit 0 if so, 1 if not.

    \b
    Example:
      facesieve verify people.sieve passport.jpg selfie.jpg
    """
    from facesieve.recognizer import Recognizer

    verdict = Recognizer.load(model).verify(a, b)
    answer = "Same person" if verdict else "No match"
    say(f"{answer} (score {verdict.score:.3f}, threshold {verdict.threshold:.3f})")
    sys.exit(0 if verdict else 1)


def _batches(inputs: tuple[Path, ...]) -> "Iterator[Path | list[Image]]":
    """Each video, and the photos of each run of other inputs."""
    from facesieve.photos.video import is_video

    for are_videos, paths in itertools.groupby(inputs, is_video):
        if are_videos:
            yield from paths
        else:
            yield [sys.stdin.buffer if path == _STANDARD_INPUT else path for path in paths]


def _in_batches(
    recognizer: "Recognizer",
    batches: "Sequence[Path | int | list[Image]]",
    copies: "Copies | None",
    index: Path | None,
) -> "Found":
    for batch in batches:
        if isinstance(batch, list):
            yield from _in_photos(recognizer, batch, copies, index)
        else:
            yield from _in_video(recognizer, batch, copies)


def _in_photos(
    recognizer: "Recognizer", photos: "list[Image]", copies: "Copies | None", index: Path | None
) -> "Found":
    from facesieve.archive import Archive
    from facesieve.photos.decode import read_image
    from facesieve.tasks import identification

    for reading, results in identification.identify(Archive(photos, recognizer.model, index)):
        photo = reading.photo
        if copies and not reading.is_unreadable:
            copies.write_photo(photo.path or "stdin", read_image(photo.source), results)
        place = {} if photo.page is None else {"page": photo.page}
        for result in results:
            yield replace(result, path=photo.path or str(_STANDARD_INPUT)), place


def _in_video(recognizer: "Recognizer", source: Path | int, copies: "Copies | None") -> "Found":
    import numpy as np

    from facesieve.photos.video import VideoReader, VideoWriter
    from facesieve.progress import track
    from facesieve.report.annotate import annotated
    from facesieve.results import Result

    name = str(source) if isinstance(source, Path) else f"camera {source}"
    reader = VideoReader(source)
    writer = VideoWriter(copies.unused(name, ".mp4"), reader.frame_rate) if copies else None
    with writer or nullcontext():
        try:
            for number, frame in enumerate(track(reader, "Identifying", reader.n_frames)):
                results = recognizer.identify(frame)
                if writer:
                    writer.write(np.asarray(annotated(frame, results)))
                for result in results:
                    yield replace(result, path=name), {"frame": number}
        except PhotoError as error:
            if isinstance(source, int):
                raise FacesieveError(
                    f"Camera {source} gives no picture: check that it is connected and free."
                ) from error
            yield Result(name, "unreadable", reason=str(error)), {}


def _print(result: "Result", place: dict[str, int], as_json: bool) -> None:
    if as_json:
        say_json(asdict(result) | place)
    else:
        where = "".join(f" {unit} {number}" for unit, number in place.items())
        say(f"{result.path}{where}: {_describe(result)}")


def _describe(result: "Result") -> str:
    if result.status == "match":
        return f"{result.person} ({result.score:.3f})"
    if result.status == "unknown" and result.reason:
        return f"unknown: {result.reason}"
    if result.status == "unknown" and result.closest is not None:
        return f"unknown (closest: {result.closest}, {result.score:.3f})"
    if result.status == "unreadable":
        return f"unreadable: {result.reason}"
    return "unknown" if result.status == "unknown" else str(result.reason)


def _sum_up(statuses: Counter[str], reasons: list[str | None]) -> None:
    from facesieve.tasks.screening import crop_hint

    if statuses.total() > 1 or statuses["no_face"] or statuses["unreadable"]:
        counts = (
            f"{statuses['match']} named, {statuses['unknown']} unknown, "
            f"{statuses['no_face']} with no face, {statuses['unreadable']} unreadable."
        )
        warn(f"{counts} {crop_hint(reasons)}".strip())
