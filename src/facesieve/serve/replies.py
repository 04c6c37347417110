"""What the server answers with: JSON that has `success`, and `error` if that is false."""

import json
from typing import Any, TypeAlias

from fastapi import Response

Reply: TypeAlias = dict[str, Any]


class RequestError(Exception):
    """A request cannot be served. `details` are further fields of the reply."""

    def __init__(self, error: str, status: int = 400, **details: object) -> None:
        super().__init__(error)
        self.status = status
        self.details = details

    def response(self) -> Response:
        reply = {"success": False, "error": str(self), **self.details}
        return as_json(reply, self.status)


class BusyError(RequestError):
    """The server has all the work that it can finish soon."""

    def __init__(self) -> None:
        super().__init__("The server is busy: try again in a moment.", 503)

    def response(self) -> Response:
        response = super().response()
        response.headers["Retry-After"] = "1"
        return response


def as_json(reply: Reply, status: int = 200) -> Response:
    """The reply in ASCII, since a name taken from a folder may not be valid Unicode."""
    return Response(json.dumps(reply, allow_nan=False), status, media_type="application/json")
