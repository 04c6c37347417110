"""Who is let in, what is refused, and what is never kept."""

import http.client
import json
import socket
import struct
import tempfile
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
import requests
from PIL import ImageFile
from synthetic import face

from facesieve.cli import serve as command
from facesieve.serve import app, connections, forms, memory, server, workers
from facesieve.store import storage

ENDPOINTS = [*app._READING, *app._WRITING]
FILE_HEADER = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'


def begin_upload(client, **headers):
    connection = http.client.HTTPConnection(*client.address, timeout=5)
    connection.putrequest("POST", "/v1/vision/face/recognize")
    connection.putheader("Content-Type", "multipart/form-data; boundary=b")
    for name, value in headers.items():
        connection.putheader(name.replace("_", "-"), value)
    connection.endheaders()
    return connection


def refusal(connection):
    response = connection.getresponse()
    assert json.load(response)["success"] is False
    connection.close()
    return response.status


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
@pytest.mark.parametrize("key", [[], ["--api-key", ""]])
def test_other_addresses_need_a_key(run, tmp_path, monkeypatch, host, key):
    monkeypatch.delenv("FACESIEVE_API_KEY", raising=False)
    monkeypatch.setattr(server, "listen", lambda *address: pytest.fail("it went on to listen"))
    result = run("serve", tmp_path / "new.sieve", "--host", host, *key, status=2)
    assert "FACESIEVE_API_KEY" in result.stderr
    assert not list(tmp_path.iterdir())


def test_failures_to_start_say_why(run, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in run("serve", tmp_path / "a.sieve", "--port", port, status=2).stderr
    assert "does not exist" in run("serve", tmp_path / "no/a.sieve", "--port", 0, status=2).stderr
    assert not list(tmp_path.iterdir())
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "notes.txt" in run("serve", notes, "--port", 0, status=2).stderr
    assert notes.read_text() == "mine"
    monkeypatch.setattr(command, "find_spec", lambda name: None)
    assert "'serve' extra" in run("serve", notes, status=2).stderr


def test_every_endpoint_needs_the_key(start, synthetic_model):
    client = start(synthetic_model, api_key="right")
    for path in ENDPOINTS:
        for key in ({}, {"api_key": "righ"}, {"api_key": "rïght"}):
            reply = client.post(path, face(0, 0), userid="p0", status=401, **key)
            assert reply == {"error": "Incorrect api key"}
    as_container = {"Host": "facesieve:5000"}
    assert len(client.post("list", api_key="right", headers=as_container)["faces"]) == 12


def test_other_sites_can_neither_read_nor_change(client):
    port = client.address[1]
    rebound = f"site.example:{port}"
    for headers in [
        {"Origin": "https://site.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": rebound, "Origin": f"http://{rebound}", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.site.example"},
        {"Host": "127.0.0.1.site.example"},
    ]:
        for path in ENDPOINTS:
            client.post(path, userid="p0", name="taken", headers=headers, status=403)
    assert requests.get(client.url, headers={"Host": rebound}).status_code == 403
    for host in (f"localhost:{port}", f"[::1]:{port}", "127.0.0.1"):
        ours = {"Host": host, "Origin": f"http://{host}"}
        assert "p0" in client.post("list", headers=ours)["faces"]
    assert "frame-ancestors 'none'" in requests.get(client.url).headers["Content-Security-Policy"]


def test_a_large_upload_is_refused_before_its_end(client, monkeypatch):
    assert refusal(begin_upload(client, Content_Length=forms.MAX_REQUEST_BYTES + 1)) == 413
    client.post("recognize", bytes(forms.MAX_REQUEST_BYTES), status=413)

    monkeypatch.setattr(forms, "MAX_REQUEST_BYTES", 50_000)
    undeclared = begin_upload(client, Transfer_Encoding="chunked")
    chunk = FILE_HEADER + bytes(50_000)
    undeclared.send(b"%x\r\n%s\r\n" % (len(chunk), chunk))
    assert refusal(undeclared) == 413


def test_stalled_uploads_delay_nobody_and_time_out(client, monkeypatch):
    monkeypatch.setattr(forms, "MAX_UPLOAD_SECONDS", 0.5)
    stalled = [begin_upload(client, Content_Length=10**7) for _ in range(workers.MAX_JOBS + 1)]
    assert client.names(face(3, 7)) == ["p3"]
    assert {refusal(connection) for connection in stalled} == {408}


def test_stalled_uploads_make_way_for_a_client_with_the_key(start, synthetic_model, monkeypatch):
    monkeypatch.setattr(forms, "MAX_HELD_BYTES", 90_000)
    client = start(synthetic_model, api_key="right")
    stalled = []
    for _ in range(3):
        stalled.append(begin_upload(client, Content_Length=10**7))
        stalled[-1].send(FILE_HEADER.ljust(29_900, b"x"))
        client.post("list", api_key="right")  # by now the server has those bytes
    assert client.names(face(3, 7), api_key="right") == ["p3"]
    assert refusal(stalled[0]) == 503
    for connection in stalled:
        connection.close()


def is_closed(connection):
    """Whether the server hangs up, after any reply, within the connection's timeout."""
    with connection:
        try:
            while connection.recv(4096):
                pass
        except (ConnectionResetError, TimeoutError) as error:
            return isinstance(error, ConnectionResetError)
    return True


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"POST /v1/vision/face HTTP/1.1\r\nHost: local",
        b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\nGET /",
        b"POST /nowhere HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nx",
    ],
    ids=["nothing", "half the headers", "half a second request", "half a refused body"],
)
def test_an_idle_connection_is_closed(client, sent, monkeypatch):
    monkeypatch.setattr(connections, "MAX_IDLE_SECONDS", 0.1)
    connection = socket.create_connection(client.address, timeout=3)
    connection.sendall(sent)
    assert is_closed(connection)


def test_stalled_connections_make_way_but_one_that_awaits_its_reply_stays(client, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 4)
    awaiting = http.client.HTTPConnection(*client.address, timeout=10)
    with storage.locked(client.model):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        awaiting.request("POST", "/v1/vision/face/delete", "userid=p0", form)
        client.post("list")
        stalled = [begin_upload(client, Content_Length=10**7) for _ in range(6)]
        assert client.names(face(3, 7)) == ["p3"]
        assert is_closed(stalled[0].sock)
    assert awaiting.getresponse().status == 200
    for connection in (awaiting, *stalled):
        connection.close()


def test_a_photo_past_the_limit_is_refused_from_its_header(client, monkeypatch):
    sides = (11_833 - 1) * (1 + (1 << 14))
    webp = b"RIFF\x1e\0\0\0WEBPVP8L\x11\0\0\0\x2f" + sides.to_bytes(17, "little")
    png, jpeg = client.encoded(face(0, 0)), bytearray(client.encoded(face(0, 0), "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 8000, 8000)
    chunk = b"IHDR" + struct.pack(">II", 6000, 6000) + png[24:29]
    large_header = png[8:12] + chunk + struct.pack(">I", zlib.crc32(chunk))
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda image: pytest.fail("it was decoded"))
    for content, reason in [
        (webp, "140.0 megapixels, and the server's limit for WEBP is 25.5"),
        (bytes(jpeg), "64.0 megapixels, and the server's limit for JPEG is 51"),
        (png[:8] + large_header + png[33:], "36.0 megapixels"),
        (png[:33] + large_header + png[33:], "larger than its header says"),
    ]:
        for path in ("recognize", "register", "/page/look"):
            assert reason in client.post(path, content, userid="new", status=400)["reason"]


def test_large_photos_take_turns_while_small_ones_pass(start, synthetic_model, monkeypatch):
    def hold(service, form):
        entered.release()
        assert finish.wait(10)
        return {}

    entered, finish = threading.Semaphore(0), threading.Event()
    large = face(0, 0).repeat(2, axis=0)
    monkeypatch.setitem(app._READING, "/hold", hold)
    monkeypatch.setattr(app.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(memory, "SMALL_BYTES", face(0, 0).size * memory._BYTES_A_PIXEL)
    monkeypatch.setattr(memory, "MAX_DECODED_BYTES", 3 * memory.SMALL_BYTES)
    client = start(synthetic_model)
    with ThreadPoolExecutor(8) as pool:
        sent = [pool.submit(client.post, "/hold", large) for _ in range(8)]
        assert entered.acquire(timeout=10)
        assert client.names(face(3, 7)) == ["p3"]
        assert not entered.acquire(timeout=0.2)
        finish.set()
    assert [each.result() for each in sent] == [{}] * 8


def test_the_bytes_in_hand_are_bounded_and_given_back(client, monkeypatch):
    monkeypatch.setattr(forms, "MAX_HELD_BYTES", 20_000)
    client.post("recognize", bytes(30_000), status=503)
    for _ in range(8):
        assert client.names(face(3, 7)) == ["p3"]


def test_overload_gets_503_while_recognition_goes_on(client, monkeypatch):
    monkeypatch.setattr(workers, "MAX_JOBS", 2)
    url = f"{client.url}/v1/vision/face/delete"
    with ThreadPoolExecutor(3) as pool, storage.locked(client.model):
        sent = [pool.submit(requests.post, url, {"userid": f"p{n}"}, timeout=10) for n in range(3)]
        refused = next(as_completed(sent)).result()
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert client.names(face(3, 7)) == ["p3"]
    assert sorted(each.result().status_code for each in sent) == [200, 200, 503]
    assert len(client.post("list")["faces"]) == 10


def test_a_large_photo_never_reaches_the_disk(client, monkeypatch):
    spilled = []
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda _: spilled.append(True))
    large = face(30, 0).repeat(20, axis=0).repeat(20, axis=1)
    size_before = client.model.stat().st_size
    client.post("register", client.encoded(large, "BMP"), userid="large")
    assert not spilled
    assert client.model.stat().st_size < size_before + 1000
    assert {path.name for path in client.model.parent.iterdir()} <= {
        "people.sieve",
        ".people.sieve.lock",
    }
