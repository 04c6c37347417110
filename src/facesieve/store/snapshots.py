"""A folder of private pictures, one for each visit to a camera, which stays within its limits.

Each is a JPEG whose comment says what it shows, so that one write keeps both together. Its name
starts with the time in UTC, so names sort by age. Files with other names are never touched.
"""

import io
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from PIL import Image

from facesieve.errors import FacesieveError
from facesieve.files import write_file
from facesieve.results import VisitStatus

MAX_AGE = timedelta(days=30)
MAX_COUNT = 2000

_NAME = re.compile(r"visit-\d{8}T\d{6}\.\d{6}Z-\d+\.jpg")


@dataclass(frozen=True)
class Snapshot:
    """One visit's picture, which shows the visitor's head and can be enrolled as it is.

    `time` is when the visit began, with its time zone. `person` is the name that a member had then.
    """

    path: Path
    time: datetime
    camera: str
    status: VisitStatus
    person: str | None


def prepare(folder: Path) -> None:
    """Make the folder, for its owner alone, or refuse one in which nothing can be kept."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise FacesieveError(
            f"Cannot keep snapshots in {folder} ({error.strerror}): give another folder."
        ) from error
    if not os.access(folder, os.W_OK | os.X_OK):
        raise FacesieveError(f"{folder} is read-only: make it writable, or give another folder.")


def path_for(folder: Path, time: datetime, visit: int) -> Path:
    """Where the picture of a visit belongs, given its start and its number."""
    return folder / f"{_name_start(time)}-{visit}.jpg"


def save(snapshot: Snapshot, picture: Image.Image) -> None:
    """Write the picture, in the place of any earlier one of the same visit."""
    facts = {
        "time": snapshot.time.isoformat(),
        "camera": snapshot.camera,
        "status": snapshot.status,
        "person": snapshot.person,
    }
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=95, comment=json.dumps(facts))
    write_file(jpeg.getvalue(), snapshot.path, private=True, durable=False)


def recent(folder: Path, limit: int = 50) -> list[Snapshot]:
    """The newest snapshots, newest first. Damaged ones are left out."""
    readable = filter(None, (find(folder, name) for name in _names(folder)))
    return list(islice(readable, limit))


def find(folder: Path, name: str) -> Snapshot | None:
    """The snapshot with this file name, if there is one. The name may be anyone's text."""
    if not _NAME.fullmatch(name):
        return None
    path = folder / name
    try:
        with Image.open(path, formats=["JPEG"]) as picture:
            facts = json.loads(picture.info["comment"])
        time = datetime.fromisoformat(facts["time"])
        return Snapshot(path, time, facts["camera"], facts["status"], facts["person"])
    except (OSError, KeyError, TypeError, ValueError):
        return None


def prune(folder: Path) -> None:
    """Delete the snapshots that are older than `MAX_AGE`, and all but the newest `MAX_COUNT`."""
    oldest_kept = _name_start(datetime.now(UTC) - MAX_AGE)
    for place, name in enumerate(_names(folder)):
        if place >= MAX_COUNT or name < oldest_kept:
            (folder / name).unlink(missing_ok=True)  # another camera may share the folder


def _names(folder: Path) -> list[str]:
    """The snapshots' file names, newest first. A folder that is not yet made has none."""
    with suppress(FileNotFoundError):
        names = (path.name for path in folder.iterdir())
        return sorted(filter(_NAME.fullmatch, names), reverse=True)
    return []


def _name_start(time: datetime) -> str:
    return f"visit-{time.astimezone(UTC):%Y%m%dT%H%M%S.%f}Z"
