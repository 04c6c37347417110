"""The command that reports who came and when."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facesieve.cli import options
from facesieve.cli.output import say, say_json, warn
from facesieve.errors import FacesieveError, PhotoError

if TYPE_CHECKING:
    from facesieve.faces.face import Box
    from facesieve.photos.sources import Image
    from facesieve.results import Event


def _region(ctx: click.Context, param: click.Parameter, text: str | None) -> "Box | None":
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise click.BadParameter("give four whole numbers, such as 400,0,480,720.") from None
    return x, y, width, height


# Click would repeat a surplus argument in its message, and that may be an address with a password.
@click.command(context_settings={"allow_extra_args": True})
@options.model
@click.argument("source", metavar="VIDEO|STREAM|CAMERA_NUMBER")
@options.as_json
@click.option("--region", callback=_region, metavar="X,Y,W,H", help="Look only at this part.")
@click.option(
    "--min-face", type=click.IntRange(0), default=0, metavar="PIXELS", help="Ignore smaller faces."
)
@click.option(
    "--absence", default=3.0, metavar="SECONDS", help="The time out of sight that ends a visit."
)
@click.option(
    "--annotate", type=options.PATH, metavar="DIR", help="Write a copy with the names drawn on."
)
def watch(
    model: Path,
    source: str,
    as_json: bool,
    region: "Box | None",
    min_face: int,
    absence: float,
    annotate: Path | None,
) -> None:
    """Report each arrival and departure in a video, a stream or a camera's view.

    Changes to MODEL take effect at once. A live source is watched until Ctrl-C.

    \b
    Examples:
      facesieve watch people.sieve door.mp4 --annotate named/
      facesieve watch people.sieve rtsp://door.local/live --json
      facesieve watch people.sieve 0 --region 400,0,480,720 --min-face 100
    """
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # it would warn at each try to reconnect
    import numpy as np

    from facesieve.photos.footage import Footage
    from facesieve.progress import busy
    from facesieve.report.annotate import AnnotatedVideo, Copies
    from facesieve.store.live import LiveModel
    from facesieve.tasks.tracking.events import events_in
    from facesieve.tasks.tracking.watcher import Watcher

    if click.get_current_context().args:
        raise FacesieveError("There are too many arguments: give one model and one source.")
    live_model = LiveModel(model)
    watcher = Watcher(live_model.current(), region, min_face, absence)
    if not live_model.current().gallery.people:
        warn(f"Nobody is enrolled in {model}, so every visitor is a stranger.")
    copies = Copies(annotate) if annotate else None
    footage = Footage(int(source) if source.isdecimal() else source)

    with ExitStack() as stack:
        stack.enter_context(_stopping_on_sigterm())
        advance = stack.enter_context(busy("Watching", footage.n_frames))
        copy = None
        if copies:
            path = copies.unused(footage.name, ".mp4")
            copy = stack.enter_context(AnnotatedVideo(path, footage.frame_rate))

        def after_frame(time: float, frame: "Image") -> None:
            advance()
            if copy:
                copy.show(time, np.asarray(frame), watcher.in_view())

        events = events_in(footage, watcher, live_model.current, after_frame)
        try:
            for event in stack.enter_context(closing(events)):
                _print(event, as_json)
        except PhotoError as error:
            raise FacesieveError(f"Cannot read all of {footage.name}: {error}.") from error


@contextmanager
def _stopping_on_sigterm() -> Iterator[None]:
    """Take a service manager's signal as Ctrl-C, so that open visits and a copy are finished."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _print(event: "Event", as_json: bool) -> None:
    if isinstance(event.time, datetime):
        in_json: float | str = event.time.isoformat(timespec="milliseconds")
        in_text = f"{event.time:%Y-%m-%d %H:%M:%S}"
    else:
        minutes, tenths = divmod(round(10 * event.time), 600)
        in_json, in_text = event.time, f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
    if as_json:
        say_json(asdict(event) | {"time": in_json})
    else:
        say(f"{in_text}  visit {event.visit}  {event.person or 'A stranger'} {event.event}")
