"""A connection to a broker, which a thread of its own makes, and makes again when it drops."""

import logging
import os
import sys
import threading
from urllib.parse import unquote, urlsplit

from facesieve.errors import FacesieveError
from facesieve.mqtt.messages import HOME_ASSISTANT_STATUS, ONLINE, Message

try:
    import paho.mqtt.client as paho
    from paho.mqtt.enums import CallbackAPIVersion
    from paho.mqtt.reasoncodes import ReasonCode
except ModuleNotFoundError as error:
    raise FacesieveError(
        "MQTT needs paho-mqtt: install facesieve with its 'mqtt' extra."
    ) from error

PASSWORD = "FACESIEVE_MQTT_PASSWORD"

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE = 30  # seconds
_LONGEST_PAUSE = 10  # seconds between tries to connect

log = logging.getLogger(__name__)


class Broker:
    """No method but `close` waits for the network.

    Parameters
    ----------
    url : str
        mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS. The password comes from the environment.
    client_id : str
        The same at every start, so that a stale connection is ended before this one speaks.
    will : Message
        What the broker is to publish if the connection is lost.

    Attributes
    ----------
    has_new_listener : threading.Event
        Set whenever the broker or Home Assistant has just come, and may know nothing of us.
    """

    def __init__(self, url: str, client_id: str, will: Message) -> None:
        scheme, user, host, port = _parts(url)
        self.has_new_listener = threading.Event()
        self._is_connected = False
        self._problem: str | None = None  # that was last warned of
        self._n_sent = self._n_confirmed = 0  # each is counted by one thread
        self._client = paho.Client(CallbackAPIVersion.VERSION2, client_id)
        if scheme == "mqtts":
            self._client.tls_set()  # which checks the certificate, and the host's name in it
        if user:
            self._client.username_pw_set(user, os.environ.get(PASSWORD))
        self._client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        self._client.reconnect_delay_set(max_delay=_LONGEST_PAUSE)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = self._on_connect_fail
        self._client.on_disconnect = self._on_disconnect
        self._client.on_message = self._on_message
        self._client.on_publish = self._on_publish
        self._client.connect_async(host, port, _KEEPALIVE)
        self._client.loop_start()

    @property
    def is_ready(self) -> bool:
        """Whether it is connected, and has confirmed all that it was sent."""
        return self._is_connected and self._n_confirmed >= self._n_sent

    def publish(self, message: Message) -> None:
        """Send a message, again if need be, until the broker confirms it."""
        self._n_sent += 1
        self._client.publish(message.topic, message.payload, qos=1, retain=message.retain)

    def close(self) -> None:
        self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(
        self, client: paho.Client, data: object, flags: object, reason: ReasonCode, more: object
    ) -> None:
        if reason.is_failure:
            self._warn(f"refuses the connection ({reason}): check the user name and {PASSWORD}")
            return
        if self._problem:
            log.warning("The MQTT broker is back.")
        client.subscribe(HOME_ASSISTANT_STATUS)
        self.has_new_listener.set()
        self._is_connected, self._problem = True, None

    def _on_connect_fail(self, *details: object) -> None:
        self._warn(f"cannot be reached ({sys.exception()})")  # paho is handling that exception

    def _on_disconnect(self, *details: object) -> None:
        self._is_connected = False
        if not self._problem:
            self._warn("has dropped the connection")

    def _on_message(self, client: paho.Client, data: object, message: paho.MQTTMessage) -> None:
        if message.payload == ONLINE.encode():
            self.has_new_listener.set()

    def _on_publish(self, *details: object) -> None:
        self._n_confirmed += 1

    def _warn(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("The MQTT broker %s. Events wait for it.", problem)
        self._problem = problem


def _parts(url: str) -> tuple[str, str, str, int]:
    """The scheme, user, host and port. No error repeats the address, which may hold a password."""
    try:
        parts = urlsplit(url)
        port = parts.port or _PORTS[parts.scheme]
        is_sound = parts.scheme in _PORTS and parts.path in ("", "/")
        host = (parts.hostname or "").encode("idna").decode()
    except (KeyError, ValueError):
        is_sound, host = False, ""
    if not (is_sound and host):
        raise FacesieveError(
            "The broker's address is not understood: give mqtt://[USER@]HOST[:PORT], or mqtts://."
        )
    if parts.password is not None:
        raise FacesieveError(
            "The broker's address holds a password, which other users of this machine could see: "
            f"leave it out, and set {PASSWORD}."
        )
    return parts.scheme, unquote(parts.username or ""), host, port
