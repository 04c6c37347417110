"""Against Mosquitto, which each test starts on loopback."""

import getpass
import io
import json
import queue
import re
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import door
import paho.mqtt.client as paho
import pytest
from PIL import Image

from facesieve import Event, FacesieveError
from facesieve.mqtt import publisher
from facesieve.mqtt.messages import Messages
from facesieve.mqtt.publisher import Publisher

HOST = "127.0.0.1"
PICTURE = Image.new("RGB", (8, 8))


class Mosquitto:
    """A broker that keeps its clients' sessions over a restart."""

    def __init__(self, program, folder):
        self._program, self._folder = program, folder
        with socket.create_server((HOST, 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"mqtt://{HOST}:{self.port}"

    @contextmanager
    def running(self, settings="allow_anonymous true"):
        common = f"user {getpass.getuser()}\nlistener {self.port} {HOST}\npersistence true\n"
        (self._folder / "broker.conf").write_text(f"{common}{settings}\n")
        command = [self._program, "-c", "broker.conf"]
        with subprocess.Popen(command, cwd=self._folder, stderr=subprocess.PIPE) as process:
            try:
                assert any(b"running" in line for line in process.stderr)
                yield
            finally:
                process.terminate()

    @contextmanager
    def listener(self, name="listener"):
        """A client that is subscribed to everything, and puts what it hears in `heard`."""
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.heard, subscribed = queue.Queue(), queue.Queue()
        client.on_message = lambda client, data, message: client.heard.put(message)
        client.on_subscribe = lambda *details: subscribed.put(True)
        client.connect(HOST, self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            subscribed.get(timeout=20)
            yield client
        finally:
            client.disconnect()
            client.loop_stop()


@pytest.fixture
def broker(program, tmp_path):
    return Mosquitto(program("mosquitto"), tmp_path)


def until(condition, camera, has_picture=True):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        camera.keep_up(has_picture)
        time.sleep(0.01)


def hear(listener, last, camera=None, has_picture=True):
    """The messages up to the first whose payload is `last`, or whose topic ends so."""
    messages = []
    while not messages or last not in (messages[-1].payload, messages[-1].topic.split("/")[-1]):
        if camera:
            until(listener.heard.qsize, camera, has_picture)
        messages.append(listener.heard.get(timeout=20))
    return messages


def payloads(messages, topic):
    return [message.payload for message in messages if message.topic == topic]


def arrival(visit):
    return Event("arrived", visit, None, 0.0, 0.0, "stranger")


def test_a_visit_reaches_the_topics_that_were_announced(
    run, broker, household_file, visitor, tmp_path
):
    standing = visitor("s2", (0, 128, 96, 100), (1, 128, 96, 100))
    clip = door.write_clip(tmp_path / "door.mp4", [standing], 1, shape=(192, 256))
    options = ["--json", "--mqtt", broker.url, "--name", "Tür +/#"]
    with broker.running(), broker.listener() as listener:
        printed = run("watch", household_file, clip, *options).lines
        messages = hear(listener, b"offline")
        with broker.listener("latecomer") as latecomer:
            latecomer.publish("end", qos=1)
            retained = {message.topic for message in hear(latecomer, "end")}

    configs = {}
    for message in messages[:3]:
        match = re.fullmatch(r"homeassistant/(\w+)/[\w-]+/[\w-]+/config", message.topic, re.ASCII)
        configs[match[1]] = json.loads(message.payload)
    visit, sensor, image = (configs[kind] for kind in ("event", "sensor", "image"))
    events = [json.loads(each) for each in payloads(messages, visit["state_topic"])]
    types = [event.pop("event_type") for event in events]
    assert events == printed
    assert types == ["member", "left"]
    assert set(types) < set(visit["event_types"])
    assert visit["device"]["name"] == "Tür +/#"
    assert len({config["unique_id"] for config in configs.values()}) == 3
    assert payloads(messages, sensor["state_topic"])[-1] == b"s2"
    assert Image.open(io.BytesIO(payloads(messages, image["image_topic"])[-1])).format == "JPEG"
    assert payloads(messages, visit["availability_topic"]) == [b"online", b"offline"]
    assert {message.topic for message in messages} - retained == {visit["state_topic"]}


def test_names_that_differ_have_ids_that_differ():
    names = ["front door", "front_door", "front/door", "玄関", "裏口"]
    assert len({Messages(name).node for name in names}) == len(names)


def test_it_announces_itself_again_when_home_assistant_starts(broker):
    with broker.running(), broker.listener() as listener, Publisher(broker.url, "door") as camera:
        first = hear(listener, "availability", camera)
        listener.publish("homeassistant/status", "online")
        _, *again = hear(listener, "availability", camera)
    assert [(each.topic, each.payload) for each in again] == [
        (each.topic, each.payload) for each in first
    ]


def test_a_silent_camera_is_unavailable(broker, monkeypatch):
    monkeypatch.setattr(publisher, "SILENCE", 0.2)
    with broker.running(), broker.listener() as listener, Publisher(broker.url, "door") as camera:
        states = [
            hear(listener, "availability", camera, has_picture)[-1].payload
            for has_picture in (False, True, False)
        ]
    assert states == [b"offline", b"online", b"offline"]


def test_the_newest_events_wait_for_a_broker_that_is_down(broker, monkeypatch, caplog):
    monkeypatch.setattr(publisher, "MAX_WAITING", 3)
    with ExitStack() as stack:
        with broker.running(), broker.listener() as listener:
            camera = stack.enter_context(Publisher(broker.url, "door"))
            hear(listener, "availability", camera)
        until(lambda: "dropped" in caplog.text, camera)
        for visit in range(1, 6):
            camera.report(arrival(visit), PICTURE)
        with broker.running(), broker.listener() as listener:
            messages = [each for _ in range(3) for each in hear(listener, "visit", camera)]
            stack.close()
    visits = [json.loads(each)["visit"] for each in payloads(messages, "facesieve/door/visit")]
    assert visits == [3, 4, 5]


@pytest.mark.parametrize(
    ("is_trusted", "password", "warning"),
    [(True, "hunter2", ""), (True, "hunter3", "refuses"), (False, "hunter2", "certificate")],
)
def test_tls_and_a_password(
    broker, program, tmp_path, monkeypatch, caplog, is_trusted, password, warning
):
    certificate = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=broker"
    for name, arguments in {
        "openssl": f"{certificate} -addext subjectAltName=IP:{HOST}",
        "mosquitto_passwd": "-b -c passwords door hunter2",
    }.items():
        subprocess.run([program(name), *arguments.split()], cwd=tmp_path, check=True)
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    monkeypatch.setenv("FACESIEVE_MQTT_PASSWORD", password)
    monkeypatch.setattr(publisher, "FAREWELL", 0 if warning else 20)
    settings = "certfile cert.pem\nkeyfile key.pem\npassword_file passwords"
    with (
        broker.running(settings),
        Publisher(f"mqtts://door@{HOST}:{broker.port}", "door") as camera,
    ):
        camera.report(arrival(1), PICTURE)
        until(lambda: warning in caplog.text, camera)
    assert ("did not reach" in caplog.text) == bool(warning)
    assert "hunter" not in caplog.text


@pytest.mark.parametrize(
    "url", ["", HOST, f"http://{HOST}", f"mqtt://{HOST}:port", f"mqtt://door:hunter2@{HOST}:port"]
)
def test_a_bad_address_is_refused_and_not_repeated(run, household_file, url):
    (clip := household_file.with_name("door.mp4")).touch()
    errors = run("watch", household_file, clip, "--mqtt", url, status=2).stderr
    assert "not understood" in errors
    assert "hunter2" not in errors


def test_a_password_in_the_address_is_refused(broker):
    with pytest.raises(FacesieveError, match="set FACESIEVE_MQTT_PASSWORD"):
        Publisher(f"mqtt://door:hunter2@{HOST}:{broker.port}", "door")
