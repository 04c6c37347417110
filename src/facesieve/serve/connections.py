"""Closing the connections that only take up room. Uvicorn's own timer stops at the first byte."""

import asyncio
import math

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_IDLE_SECONDS = 20  # from connecting, or from a reply, until a request's headers are whole
MAX_CONNECTIONS = 200  # macOS lets a process open 256 files


class Connection(H11Protocol):
    """One that is closed if no request comes in time, or if a newer one needs its place."""

    _since = math.inf
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()
        if len(self.connections) > MAX_CONNECTIONS:
            ours = (each for each in self.connections if isinstance(each, Connection))
            waiting = [each for each in ours if each._is_idle() or each.cycle.more_body]
            min(waiting, key=lambda each: each._since)._drop()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _expect_request(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._since = self.loop.time()
        self._timer = self.loop.call_later(MAX_IDLE_SECONDS, self._drop_if_idle)

    def _is_idle(self) -> bool:
        """Whether the client has no request in hand, or is not reading its replies."""
        return self.cycle is None or self.cycle.response_complete or self.flow.write_paused

    def _drop_if_idle(self) -> None:
        if self._is_idle():
            self._drop()

    def _drop(self) -> None:
        self.connections.discard(self)  # at once, since more may connect before it is closed
        self.transport.abort()
