"""Commands that name and compare faces."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facesieve.cli import options
from facesieve.cli.output import say, say_json, warn
from facesieve.errors import FacesieveError, PhotoError

if TYPE_CHECKING:
    from facesieve.recognizer import Recognizer, Result

    Found = Iterator[tuple[Result, int | None]]  # with the frame's number, in a video


@click.command()
@options.model
@click.argument("inputs", type=options.PATH, nargs=-1, metavar="PHOTO_OR_FOLDER...")
@options.as_json
@click.option(
    "--camera", type=click.IntRange(0), metavar="N", help="Watch this camera, until Ctrl-C."
)
@click.option(
    "--annotate", type=options.PATH, metavar="DIR", help="Write copies with the names drawn on."
)
def identify(
    model: Path, inputs: tuple[Path, ...], as_json: bool, camera: int | None, annotate: Path | None
) -> None:
    """Name every face in photos, folders, lists or videos, a line a face.

    \b
    Examples:
      facesieve identify people.sieve party.jpg holiday/ --json
      facesieve identify people.sieve clip.mp4 --annotate named/
      facesieve identify people.sieve --camera 0
    """
    from facesieve.crops import crop_hint
    from facesieve.photos.video import is_video
    from facesieve.recognizer import Recognizer

    if not inputs and camera is None:
        raise FacesieveError(
            "There is nothing to identify: give a photo, a folder, a video or --camera."
        )
    recognizer = Recognizer.load(model)
    options.must_exist(inputs)
    if not recognizer.people:
        warn(f"Nobody is enrolled in {model}, so every face is unknown.")
    if annotate:
        annotate.mkdir(parents=True, exist_ok=True)
    streams = []
    for video, group in itertools.groupby(inputs, lambda path: path if is_video(path) else None):
        streams.append(
            _video(recognizer, video, annotate)
            if video
            else _photos(recognizer, list(group), annotate)
        )
    if camera is not None:
        streams.append(_video(recognizer, camera, annotate))

    tally, reasons = Counter[str](), []
    for result, frame in itertools.chain(*streams):
        tally[result.status] += 1
        reasons += [result.reason] if frame is None else []
        if as_json:
            say_json(asdict(result) | ({} if frame is None else {"frame": frame}))
        else:
            say(f"{result.path}{'' if frame is None else f' frame {frame}'}: {_describe(result)}")
    if tally.total() > 1 or tally["no_face"] or tally["unreadable"]:
        counts = (
            f"{tally['match']} named, {tally['unknown']} unknown, {tally['no_face']} with no face"
        )
        warn(f"{counts}, {tally['unreadable']} unreadable. {crop_hint(reasons)}".strip())


@click.command()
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
    answer = "Same person" if verdict else "Different people"
    say(f"{answer} (score {verdict.score:.3f}, threshold {verdict.threshold:.3f})")
    sys.exit(0 if verdict else 1)


def _describe(result: "Result") -> str:
    if result.status == "match":
        return f"{result.person} ({result.score:.3f})"
    if result.status == "unknown":
        return (
            "unknown"
            if result.closest is None
            else f"unknown (closest: {result.closest}, {result.score:.3f})"
        )
    return f"unreadable: {result.reason}" if result.status == "unreadable" else str(result.reason)


def _photos(recognizer: "Recognizer", paths: list[Path], folder: Path | None) -> "Found":
    """The folders are listed at once, so that an empty one is refused before any work."""
    each = recognizer.identify_each(paths)

    def found() -> "Found":
        for results in each:
            if folder and results[0].status != "unreadable":
                from facesieve.photos.decode import read_image
                from facesieve.report.annotate import annotated

                source = Path(str(results[0].path))
                annotated(read_image(source), results).save(
                    _unused(folder, source.stem, ".jpg"), quality=90
                )
            yield from ((result, None) for result in results)

    return found()


def _video(recognizer: "Recognizer", source: Path | int, folder: Path | None) -> "Found":
    import numpy as np

    from facesieve.photos.video import VideoReader, VideoWriter
    from facesieve.progress import track
    from facesieve.recognizer import Result
    from facesieve.report.annotate import annotated

    name = str(source) if isinstance(source, Path) else f"camera {source}"
    reader = VideoReader(source)
    with ExitStack() as stack:
        writer = folder and stack.enter_context(
            VideoWriter(_unused(folder, Path(name).stem, ".mp4"), reader.frame_rate)
        )
        try:
            for number, frame in enumerate(track(reader, "Identifying", reader.n_frames)):
                results = recognizer.identify(frame)
                if writer:
                    writer.write(np.asarray(annotated(frame, results)))
                yield from ((replace(result, path=name), number) for result in results)
        except PhotoError as error:
            if isinstance(source, int):
                raise FacesieveError(
                    f"Camera {source} gives no picture: check that it is connected and free."
                ) from error
            yield Result(name, "unreadable", reason=str(error)), None


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    """A name that replaces nothing, least of all the original."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := folder / f"{name}{suffix}").exists())
