"""Listening on an address, and running the application there until it is stopped."""

import logging
import socket
from collections.abc import Callable

import numpy as np
import uvicorn

from facesieve import assets
from facesieve.errors import FacesieveError
from facesieve.serve.access import Access, is_loopback
from facesieve.serve.app import HEADERS, create_app
from facesieve.serve.connections import Connection
from facesieve.serve.memory import give_back_freed_memory
from facesieve.serve.service import Service

_SECONDS_TO_FINISH = 5  # that requests in hand are given, once the server is told to stop

log = logging.getLogger(__name__)


def serve(
    start: Callable[[], Service],
    host: str,
    port: int,
    api_key: str | None,
    on_ready: Callable[[str], None],
) -> None:
    """Serve what `start` gives. `on_ready` is given the server's URL once requests can be sent."""
    if not (api_key or is_loopback(host)):
        raise FacesieveError(
            f"Other machines could reach the host {host!r}, so it needs an API key: set "
            "FACESIEVE_API_KEY, or give --api-key."
        )
    give_back_freed_memory()
    with listen(host, port) as listener:
        service = start()
        _prepare(service)
        server = web_server(service, Access(api_key))
        on_ready(url_of(listener))
        with service.tidying():
            server.run([listener])


def web_server(service: Service, access: Access) -> uvicorn.Server:
    """Uvicorn with the application, set to log no request."""
    config = uvicorn.Config(
        create_app(service, access),
        http=Connection,
        ws="none",
        headers=list(HEADERS.items()),
        lifespan="off",
        server_header=False,
        access_log=False,
        log_level="error",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise FacesieveError(
            f"Cannot listen on {host}:{port} ({error.strerror}): try another --host or --port."
        ) from error
    # Without this, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _prepare(service: Service) -> None:
    """Fetch the networks now, so that a failure stops the command and not the first request."""
    model = service.model
    model.embedder(np.zeros((1, *model.framing.array_shape), np.uint8))
    if model.framing.align == "none":
        log.warning("This model finds no faces: each photo sent must be cropped to one.")
        return
    assets.fetch(assets.BLAZEFACE)
    assets.fetch(assets.FULL_RANGE)
    assets.fetch(assets.FACE_MESH)
