"""The command that reports who came and when."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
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

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP")  # Windows lacks the last


def _region(ctx: click.Context, param: click.Parameter, text: str | None) -> "Box | None":
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise click.BadParameter("give four whole numbers, such as 400,0,480,720.") from None
    return x, y, width, height


# Click would repeat a surplus argument in its message, and that may be an address with a password.
@click.command(
    short_help="Report who arrives and leaves in a video or stream.",
    context_settings={"allow_extra_args": True},
)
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
@click.option(
    "--snapshots",
    type=options.PATH,
    metavar="DIR",
    help="Keep each visit's best picture, for 30 days.",
)
@click.option(
    "--mqtt", metavar="URL", help="Tell Home Assistant, through mqtt[s]://[USER@]HOST[:PORT]."
)
@click.option("--name", metavar="CAMERA", help="What events call this camera.")
def watch(
    model: Path,
    source: str,
    as_json: bool,
    region: "Box | None",
    min_face: int,
    absence: float,
    annotate: Path | None,
    snapshots: Path | None,
    mqtt: str | None,
    name: str | None,
) -> None:
    """Report each arrival and departure in a video, a stream or a camera's view.

    Changes to MODEL take effect at once. A live source is watched until Ctrl-C, and with
    --snapshots or --mqtt it is waited for. The broker's password is FACESIEVE_MQTT_PASSWORD.

    \b
    Examples:
      facesieve watch people.sieve door.mp4 --annotate named/
      facesieve watch people.sieve rtsp://door.local/live --snapshots visits/ --json
      facesieve watch people.sieve rtsp://door.local/live --mqtt mqtt://hub.local --name door
      facesieve watch people.sieve 0 --region 400,0,480,720 --min-face 100
    """
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # it would warn at each try to reconnect
    import numpy as np

    from facesieve.photos.footage import Footage
    from facesieve.progress import busy
    from facesieve.report.annotate import AnnotatedVideo, Copies
    from facesieve.store.live import LiveModel
    from facesieve.tasks.tracking.lookout import Lookout
    from facesieve.tasks.tracking.watcher import Watcher

    if click.get_current_context().args:
        raise FacesieveError("There are too many arguments: give one model and one source.")
    live_model = LiveModel(model)
    watcher = Watcher(live_model.current(), region, min_face, absence)
    if not live_model.current().gallery.people:
        warn(f"Nobody is enrolled in {model}, so no visitor can be named.")
    copies = Copies(annotate) if annotate else None
    is_service = mqtt is not None or snapshots is not None
    footage = Footage(int(source) if source.isdecimal() else source, wait=is_service)
    lookout = Lookout(footage, watcher, live_model.current, name, snapshots)

    with ExitStack() as stack:
        stopping = stack.enter_context(_stop_requests())
        advance = stack.enter_context(busy("Watching", footage.n_frames))
        copy = publisher = None
        if mqtt is not None:
            from facesieve.mqtt.publisher import Publisher

            publisher = stack.enter_context(Publisher(mqtt, lookout.camera))
        if copies:
            path = copies.unused(footage.name, ".mp4")
            copy = stack.enter_context(AnnotatedVideo(path, footage.frame_rate))

        def after_frame(time: float, frame: "Image | None") -> None:
            advance()
            if copy and frame is not None:
                copy.show(time, np.asarray(frame), watcher.in_view())
            if publisher:
                publisher.keep_up(has_picture=frame is not None)
            if stopping.is_set():
                raise KeyboardInterrupt

        try:
            for event, head in stack.enter_context(closing(lookout.notices(after_frame))):
                if publisher:
                    publisher.report(event, head.picture())
                with suppress(OSError) if stopping.is_set() else nullcontext():  # hung up on
                    _print(event, as_json)
        except PhotoError as error:
            raise FacesieveError(f"Cannot read all of {footage.name}: {error}.") from error


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Note the signals that ask for an end, so that it comes between two frames and loses nothing.

    One that is ignored, as SIGHUP is under nohup, stays so.
    """
    stopping = threading.Event()
    with ExitStack() as stack:
        for number in signal.Signals:
            if number.name in _STOPS and signal.getsignal(number) != signal.SIG_IGN:
                earlier = signal.signal(number, lambda *details: stopping.set())
                stack.callback(signal.signal, number, earlier)
        yield stopping


def _print(event: "Event", as_json: bool) -> None:
    if as_json:
        say_json(event.as_json())
        return
    who = event.person or ("A stranger" if event.status == "stranger" else "Someone")
    doubt = f" (unsure: {event.reason})" if event.reason else ""
    picture = f"  {event.snapshot}" if event.snapshot else ""
    say(f"{_time_text(event.time)}  visit {event.visit}  {who} {event.event}{doubt}{picture}")


def _time_text(time: float | datetime) -> str:
    if isinstance(time, datetime):
        return f"{time:%Y-%m-%d %H:%M:%S}"
    minutes, tenths = divmod(round(10 * time), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
