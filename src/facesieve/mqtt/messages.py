"""What is said on which topic, including the announcements of Home Assistant's discovery."""

import io
import json
import re
import zlib
from collections.abc import Mapping
from typing import NamedTuple, get_args

from PIL import Image

from facesieve.results import Event, VisitStatus

ONLINE, OFFLINE = "online", "offline"
HOME_ASSISTANT_STATUS = "homeassistant/status"
EVENT_TYPES = [*get_args(VisitStatus), "left"]  # an arrival's type is its status

_MAX_STATE = 255  # characters that Home Assistant takes


class Message(NamedTuple):
    topic: str
    payload: str | bytes
    retain: bool = True


class Messages:
    """The messages of one camera. `node` is its name as an id."""

    def __init__(self, camera: str) -> None:
        self._camera = camera
        self.node = re.sub(r"[^a-zA-Z0-9_-]", "_", camera)
        if self.node != camera:  # two such names must not come out the same
            self.node += f"_{zlib.crc32(ascii(camera).encode()):08x}"

    def discovery(self) -> list[Message]:
        """The three entities, as parts of one device."""
        visit = {"state_topic": self._topic("visit"), "event_types": EVENT_TYPES}
        last_person = {"state_topic": self._topic("last_person")}
        snapshot = {"image_topic": self._topic("snapshot"), "content_type": "image/jpeg"}
        return [
            self._announcement("event", "visit", "Visit", visit),
            self._announcement("sensor", "last_person", "Last person", last_person),
            self._announcement("image", "snapshot", "Snapshot", snapshot),
        ]

    def availability(self, is_online: bool) -> Message:
        return Message(self._topic("availability"), ONLINE if is_online else OFFLINE)

    def visit(self, event: Event) -> Message:
        event_type = event.status if event.event == "arrived" else "left"
        payload = json.dumps({"event_type": event_type, **event.as_json()})
        return Message(self._topic("visit"), payload, retain=False)

    def last_person(self, event: Event) -> Message:
        state = (event.person or event.status)[:_MAX_STATE]
        return Message(self._topic("last_person"), state.encode(errors="replace"))

    def snapshot(self, picture: Image.Image) -> Message:
        jpeg = io.BytesIO()
        picture.save(jpeg, "JPEG", quality=90)
        return Message(self._topic("snapshot"), jpeg.getvalue())

    def _announcement(self, kind: str, part: str, name: str, own: Mapping[str, object]) -> Message:
        device = f"facesieve_{self.node}"
        config = {
            "name": name,
            "unique_id": f"{device}_{part}",
            "availability_topic": self._topic("availability"),
            "qos": 1,
            "device": {"identifiers": [device], "name": self._camera, "model": "facesieve watch"},
            "origin": {"name": "facesieve"},
            **own,
        }
        return Message(f"homeassistant/{kind}/{device}/{part}/config", json.dumps(config))

    def _topic(self, part: str) -> str:
        return f"facesieve/{self.node}/{part}"
