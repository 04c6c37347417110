"""Telling a stream's address from a path, so that no message repeats a password."""

import os
import re
from pathlib import Path

from facesieve.errors import FacesieveError

_ADDRESS = re.compile(r"[a-z][a-z0-9]+://", re.IGNORECASE)
_MAY_HOLD_A_PASSWORD = re.compile(r"\w\w:/|^[^/\\:]{2,}:.*@|\?.*=")


def is_address(source: str) -> bool:
    """Whether this is a stream's address, and not a file's path."""
    return bool(_ADDRESS.match(source))


def check_is_no_address(path: Path) -> None:
    """Refuse a mistyped or misplaced address, before a message about a missing file repeats it."""
    if not os.path.lexists(path) and _MAY_HOLD_A_PASSWORD.search(str(path)):
        raise FacesieveError(
            "An argument looks like an address where a file belongs. Only `watch` and `enroll` "
            "read streams: give the model first, and start the address with rtsp:// or http://."
        )
