"""Servers on loopback, each on a thread of the test's own process."""

import io
import threading
from contextlib import ExitStack

import pytest
import requests
from PIL import Image
from synthetic import faces

from facesieve import Recognizer
from facesieve.datasets import fetch_orl
from facesieve.serve import server
from facesieve.serve.access import Access
from facesieve.serve.service import Service


class Client:
    def __init__(self, model, listener, service, access):
        self.model, self.service, self.access = model, service, access
        self.url = server.url_of(listener)
        self.address = listener.getsockname()

    @staticmethod
    def encoded(image, kind="PNG", **options):
        Image.fromarray(image).save(file := io.BytesIO(), kind, **options)
        return file.getvalue()

    def post(self, path, *images, status=200, headers=None, **fields):
        """The reply, which must have this status and the protocol's form."""
        files = [
            (f"image{number or ''}", each if isinstance(each, bytes) else self.encoded(each))
            for number, each in enumerate(images)
        ]
        url = self.url + (path if path.startswith("/") else f"/v1/vision/face/{path}")
        response = requests.post(url, data=fields, files=files, headers=headers, timeout=20)
        assert response.status_code == status, response.text
        reply = response.json()
        assert reply.pop("success") is (status == 200)
        assert ("error" in reply) is (status != 200)
        return reply

    def names(self, image, **fields):
        return [face["userid"] for face in self.post("recognize", image, **fields)["predictions"]]


@pytest.fixture
def start():
    with ExitStack() as stack:

        def started(model, api_key=None, snapshots=None):
            listener = stack.enter_context(server.listen("127.0.0.1", 0))
            service, access = Service(model, snapshots=snapshots), Access(api_key)
            web = server.web_server(service, access)
            thread = threading.Thread(target=web.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, web, "force_exit", True)
            stack.callback(setattr, web, "should_exit", True)
            return Client(model, listener, service, access)

        yield started


@pytest.fixture(scope="session")
def twelve_people():
    """The synthetic people p0 to p11, in a model that needs no detector."""
    recognizer = Recognizer.train(*faces(1, 3), align="none")
    recognizer.enroll(*faces(range(1, 12), 3))
    return recognizer.model


@pytest.fixture
def synthetic_model(twelve_people, tmp_path):
    Recognizer(twelve_people).save(path := tmp_path / "people.sieve")
    return path


@pytest.fixture
def client(start, synthetic_model):
    return start(synthetic_model)


@pytest.fixture(scope="session")
def orl(downloads):
    """(person, shot, height, width), at twice the size."""
    albums = fetch_orl().images.reshape(40, 10, 112, 92)
    return albums.repeat(2, axis=2).repeat(2, axis=3)
