"""The web application: which address does what, and the steps that every request goes through."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TypeAlias

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from facesieve.errors import FacesieveError
from facesieve.serve import deepstack, edits, page, visits
from facesieve.serve.access import Access
from facesieve.serve.forms import Form, FormReader
from facesieve.serve.memory import Memory, bytes_needed
from facesieve.serve.replies import Reply, RequestError, as_json
from facesieve.serve.service import Service
from facesieve.serve.workers import Workers

Action: TypeAlias = Callable[[Service, Form], Reply]
Endpoint: TypeAlias = Callable[[Request], Awaitable[Response]]

_READING: dict[str, Action] = {
    "/v1/vision/face": deepstack.detect,
    "/v1/vision/face/recognize": deepstack.recognize,
    "/v1/vision/face/match": deepstack.match,
    "/v1/vision/face/list": deepstack.list_faces,
    "/page/look": page.look,
    "/page/judge": page.judge,
    "/page/people": page.people,
    "/page/photos": page.photos,
    "/page/visits": visits.recent,
    "/page/visit": visits.look,
}
_WRITING: dict[str, Action] = {
    "/v1/vision/face/register": deepstack.register,
    "/v1/vision/face/delete": deepstack.delete,
    "/page/enrol": edits.enrol,
    "/page/rename": edits.rename,
    "/page/forget": edits.forget,
    "/page/undo": edits.undo,
}
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_MAX_READERS = 4  # threads

# The page loads nothing from elsewhere, runs no inline script, and cannot be framed.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger(__name__)


def create_app(service: Service, access: Access) -> FastAPI:
    """The application. Changes have a thread of their own, so a locked file delays no reading."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)  # its own docs load outside scripts
    app.add_exception_handler(RequestError, _failure)
    app.add_exception_handler(HTTPException, _failure)
    forms = FormReader()
    memory = Memory()
    measurer = Workers(1, memory)  # of photos' headers
    readers = Workers(min(os.cpu_count() or 1, _MAX_READERS), memory)
    writer = Workers(1, memory)

    def posting(action: Action, workers: Workers) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            access.check_host(request.headers)
            access.check_site(request.headers)
            try:
                async with forms.reading(request) as form:
                    access.check_key(form.fields.get("api_key", ""))
                    n_bytes = await measurer.run(partial(bytes_needed, form)) if form.files else 0
                    return await workers.run(partial(_answer, action, service, form), n_bytes)
            except asyncio.CancelledError:
                return RequestError("The server is stopping.", 503).response()

        return endpoint

    def getting(file: Traversable) -> Endpoint:
        content = file.read_bytes()
        media_type = _MEDIA_TYPES.get(file.name.rpartition(".")[2])

        async def endpoint(request: Request) -> Response:
            access.check_host(request.headers)
            return Response(content, media_type=media_type)

        return endpoint

    for actions, workers in ((_READING, readers), (_WRITING, writer)):
        for path, action in actions.items():
            for spelling in (path, f"{path}/"):  # clients use both
                app.add_route(spelling, posting(action, workers), ["POST"])
    static = files("facesieve.serve") / "static"
    app.add_route("/", getting(static / "index.html"), ["GET"])
    for file in static.iterdir():
        app.add_route(f"/{file.name}", getting(file), ["GET"])
    return app


def _answer(action: Action, service: Service, form: Form) -> Response:
    """The action's reply. Whatever goes wrong, it has the protocol's form."""
    try:
        return as_json({"success": True, **action(service, form)})
    except RequestError as error:
        return error.response()
    except FacesieveError as error:  # the model's file or the disk, and not the request
        log.warning("%s", error)
        return RequestError(str(error), 500).response()
    except Exception as error:
        log.error("Unexpected %s in %s (%s).", type(error).__name__, action.__name__, error)
        return RequestError("An error occurred on the server.", 500).response()


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        remedy = "this server takes POST requests to /v1/vision/face and the endpoints under it"
        error = RequestError(f"{error.detail}: {remedy}.", error.status_code)
    assert isinstance(error, RequestError)
    return error.response()
