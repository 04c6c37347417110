"""The door's recent visits for the page, from the folder that `watch --snapshots` fills."""

import logging
from contextlib import suppress
from pathlib import Path

from facesieve.errors import FacesieveError
from facesieve.serve.forms import Form
from facesieve.serve.page import seen_in
from facesieve.serve.replies import Reply, RequestError
from facesieve.serve.service import Service
from facesieve.store import snapshots
from facesieve.store.fields import fingerprint_of

MAX_LISTED = 24

log = logging.getLogger(__name__)


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be listed. `watch` may still have to make it."""
    try:
        snapshots.recent(folder, limit=1)
    except OSError as error:
        raise FacesieveError(
            f"Cannot list {folder} ({error.strerror}): give the folder of `watch --snapshots`."
        ) from error
    if not folder.exists():
        log.warning("%s does not exist yet: no visit is listed until `watch` makes it.", folder)


def recent(service: Service, form: Form) -> Reply:
    """The newest visits, or None without a folder. A new `stamp` calls for a new look."""
    if service.snapshots is None:
        return {"visits": None}
    fingerprint, visits = fingerprint_of(service.model).hex(), []
    for each in snapshots.recent(service.snapshots, MAX_LISTED):
        with suppress(FileNotFoundError):  # `watch` deletes old ones
            stamp = f"{each.path.stat().st_mtime_ns} {fingerprint}"
            when = each.time.isoformat()
            visits.append(
                {"file": each.path.name, "time": when, "camera": each.camera, "stamp": stamp}
            )
    return {"visits": visits}


def look(service: Service, form: Form) -> Reply:
    """What the page's `look` gives for one visit's picture."""
    snapshot = service.snapshots and snapshots.find(service.snapshots, form.fields.get("file", ""))
    if snapshot:
        with suppress(FileNotFoundError):
            return seen_in(snapshot.path.read_bytes(), service.model, form.flag("preview"))
    raise RequestError("That visit's picture is no longer there.")
