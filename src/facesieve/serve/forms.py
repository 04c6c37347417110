"""Reading a request's form into memory, within limits, so that no photo reaches the disk."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from urllib.parse import parse_qsl

from fastapi import Request
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from facesieve.photos.photo import person_name
from facesieve.serve.replies import BusyError, RequestError

MAX_REQUEST_BYTES = 20_000_000
MAX_HELD_BYTES = 160_000_000  # of all the requests in hand
MAX_UPLOAD_SECONDS = 60
MAX_PARTS = 32  # files in one request, and as many other fields

_MAX_TEXT_BYTES = 64_000  # of a URL-encoded form

# The parser would print the bytes that it stumbles on, which may be a photo's.
logging.getLogger("python_multipart").addHandler(logging.NullHandler())


class Upload(NamedTuple):
    field: str
    content: bytes


@dataclass(frozen=True)
class Form:
    """A request's text fields by name, and its files in the order sent."""

    fields: Mapping[str, str]
    files: Sequence[Upload] = ()

    def image(self) -> bytes:
        """The file in the field `image`."""
        for upload in self.images():
            if upload.field == "image":
                return upload.content
        raise RequestError("No valid image file found", reason="the field must be named image")

    def images(self) -> Sequence[Upload]:
        """Every file, whatever its field. There is at least one."""
        if not self.files:
            raise RequestError("No valid image file found")
        return self.files

    def name(self, field: str) -> str:
        """The person's name in a field."""
        name = person_name(self.fields.get(field, ""))
        if not name:
            raise RequestError(f"{field} not specified")
        return name

    def flag(self, field: str) -> bool:
        return self.fields.get(field, "").lower() in ("true", "1")


class _InMemoryParser(MultiPartParser):
    spool_max_size = MAX_REQUEST_BYTES  # a larger file would go to a temporary one on disk


@dataclass(eq=False)
class _Arrival:
    """One request's bytes so far. It has a deadline until the last of them has come."""

    deadline: asyncio.Timeout | None
    n_bytes: int = 0
    is_dropped: bool = False


class FormReader:
    """Reads forms on the event loop, and bounds the bytes that they hold between them.

    A form may give its key after its files, so anyone can fill that room. The oldest unfinished
    uploads therefore make way for newer ones, and a stalled sender keeps nobody out.
    """

    def __init__(self) -> None:
        self._arrivals: list[_Arrival] = []  # the oldest first

    @asynccontextmanager
    async def reading(self, request: Request) -> AsyncIterator[Form]:
        """The request's form, whose bytes count as held until the block ends."""
        arrival = _Arrival(deadline := asyncio.timeout(MAX_UPLOAD_SECONDS))
        self._arrivals.append(arrival)
        try:
            form = await self._read(request, arrival, deadline)
            arrival.deadline = None
            yield form
        finally:
            self._arrivals.remove(arrival)

    async def _read(self, request: Request, arrival: _Arrival, deadline: asyncio.Timeout) -> Form:
        kind = request.headers.get("content-type", "").lower()
        chunks = partial(self._chunks, request, arrival)
        try:
            async with deadline:
                if kind.startswith("multipart/form-data"):
                    return await _multipart(request, chunks(MAX_REQUEST_BYTES))
                if kind.startswith("application/x-www-form-urlencoded"):
                    return await _urlencoded(chunks(_MAX_TEXT_BYTES))
        except (TimeoutError, ClientDisconnect):
            if arrival.is_dropped:
                raise BusyError from None
            message = f"The upload did not finish within {MAX_UPLOAD_SECONDS} seconds."
            raise RequestError(message, 408) from None
        except (MultiPartException, ValueError) as error:
            raise RequestError("The form cannot be read.", reason=str(error)) from None
        return Form({})

    async def _chunks(
        self, request: Request, arrival: _Arrival, limit: int
    ) -> AsyncGenerator[bytes, None]:
        """The body as it arrives. Its declared size is checked first, and then its true one."""
        _check_size(int(request.headers.get("content-length", 0)), limit)
        async for chunk in request.stream():
            arrival.n_bytes += len(chunk)
            _check_size(arrival.n_bytes, limit)
            self._make_room()
            if arrival.is_dropped:
                raise BusyError
            yield chunk

    def _make_room(self) -> None:
        """Drop unfinished uploads, the oldest first, until the rest fit."""
        held = [each for each in self._arrivals if each.n_bytes and not each.is_dropped]
        excess = sum(each.n_bytes for each in held) - MAX_HELD_BYTES
        for each in held:
            if excess > 0 and each.deadline:
                excess -= each.n_bytes
                each.is_dropped = True
                if not each.deadline.expired():
                    each.deadline.reschedule(0)


def _check_size(n_bytes: int, limit: int) -> None:
    if n_bytes > limit:
        raise RequestError(f"The request is larger than the limit of {limit:,} bytes.", 413)


async def _multipart(request: Request, chunks: AsyncGenerator[bytes, None]) -> Form:
    parser = _InMemoryParser(request.headers, chunks, max_files=MAX_PARTS, max_fields=MAX_PARTS)
    parts = await parser.parse()
    fields, files = {}, []
    for field, value in parts.multi_items():
        if isinstance(value, str):
            fields[field] = value
        else:
            files.append(Upload(field, await value.read()))
    await parts.close()
    return Form(fields, files)


async def _urlencoded(chunks: AsyncGenerator[bytes, None]) -> Form:
    """Read as UTF-8 even where it is not escaped, which is how `curl -d` sends a name."""
    body = b"".join([chunk async for chunk in chunks])
    return Form(dict(parse_qsl(body.decode(), errors="strict", max_num_fields=MAX_PARTS)))
