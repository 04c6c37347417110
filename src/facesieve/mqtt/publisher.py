"""One camera's visits on their way to a broker, which may be down."""

import logging
import math
import time
from collections import deque
from contextlib import AbstractContextManager

from PIL import Image

from facesieve.mqtt.broker import Broker
from facesieve.mqtt.messages import Message, Messages
from facesieve.results import Event

MAX_WAITING = 200  # events, beyond which the oldest are dropped
SILENCE = 10.0  # seconds without a picture, after which the camera is unavailable
FAREWELL = 3.0  # seconds for which the last events may wait for the broker

log = logging.getLogger(__name__)


class Publisher(AbstractContextManager["Publisher"]):
    """Publishes from the caller's thread, and waits for the broker only as its block ends."""

    def __init__(self, url: str, camera: str) -> None:
        self._messages = Messages(camera)
        client_id = f"facesieve-{self._messages.node}"
        self._broker = Broker(url, client_id, will=self._messages.availability(False))
        self._waiting = deque[list[Message]](maxlen=MAX_WAITING)  # an item for each event
        self._retained = {message.topic: message for message in self._messages.discovery()}
        self._last_visit = 0
        self._last_picture = -math.inf  # its time

    def report(self, event: Event, picture: Image.Image) -> None:
        """Publish an event. The picture and name go first, so that they are there to be shown."""
        self._last_visit = max(self._last_visit, event.visit)
        messages = [self._messages.visit(event)]
        if event.visit == self._last_visit:
            messages[:0] = self._messages.snapshot(picture), self._messages.last_person(event)
        self._waiting.append(messages)
        self._send()

    def keep_up(self, has_picture: bool) -> None:
        """Send what is due. Call this at each frame, and now and then while there is none."""
        if has_picture:
            self._last_picture = time.monotonic()
        self._send()

    def __exit__(self, *exception: object) -> None:
        self._last_picture = -math.inf
        deadline = time.monotonic() + FAREWELL
        while not self._send() and time.monotonic() < deadline:
            time.sleep(0.02)
        self._broker.close()
        if self._waiting:
            log.warning("%d event(s) did not reach the MQTT broker.", len(self._waiting))

    def _send(self) -> bool:
        """Hand on what is due if the broker is ready, and say whether it now has everything."""
        if not self._broker.is_ready:
            return False
        is_watching = time.monotonic() - self._last_picture < SILENCE
        if self._broker.has_new_listener.is_set():
            self._broker.has_new_listener.clear()
            self._publish(list(self._retained.values()))
        while self._waiting:
            self._set_available(True)  # Home Assistant shows no event of an unavailable entity
            self._publish(self._waiting.popleft())
        self._set_available(is_watching)
        return self._broker.is_ready

    def _set_available(self, is_online: bool) -> None:
        message = self._messages.availability(is_online)
        if self._retained.get(message.topic) != message:
            self._publish([message])

    def _publish(self, messages: list[Message]) -> None:
        for message in messages:
            self._broker.publish(message)
            if message.retain:
                self._retained[message.topic] = message
