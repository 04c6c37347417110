"""DeepStack's protocol, as its clients use it."""

import base64
import logging
from dataclasses import replace

import cv2
import numpy as np
import pytest
import requests
from deepstack.core import DeepstackException, DeepstackFace, get_recognized_faces
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from synthetic import face, faces

from facesieve import Recognizer
from facesieve.faces.detect import find_faces
from facesieve.serve import page
from facesieve.serve.deepstack import confidence
from facesieve.serve.service import read_upload
from facesieve.training.train import untrained

CORNERS = {"x_min", "y_min", "x_max", "y_max"}
DEFAULT_LIMITS = (0.4, 0.45, 0.6, 0.67, 0.8)  # of Double Take, the client, DeepStack and HA


def test_the_real_client_from_a_missing_model(start, orl, tmp_path):
    server = start(tmp_path / "new.sieve", api_key="sécret")
    deepstack = DeepstackFace(*server.address, api_key="sécret")
    pair = np.hstack([orl[0, 2], orl[4, 0]])
    snapshot = server.encoded(pair, "JPEG", quality=90)
    assert deepstack.get_registered_faces() == []
    assert [each["userid"] for each in deepstack.recognize(snapshot)] == ["unknown"] * 2

    assert deepstack.register("Zoë", server.encoded(orl[0, 0])) == "face added"
    assert deepstack.register("zoë", server.encoded(orl[0, 6])) == "face updated"
    assert deepstack.get_registered_faces() == ["Zoë"]
    assert len(Recognizer.load(server.model).photos["Zoë"]) == 2

    named, stranger = sorted(deepstack.recognize(snapshot), key=lambda each: each["x_min"])
    assert set(named) == {"userid", "confidence", *CORNERS}
    assert (stranger["userid"], stranger["confidence"]) == ("unknown", 0)
    assert get_recognized_faces([named, stranger])["Zoë"] >= 80
    detected = deepstack.detect(snapshot)
    assert [set(each) for each in detected] == [{"confidence", *CORNERS}] * 2
    for each in detected:
        assert 0 <= each["x_min"] < each["x_max"] <= pair.shape[1]
        assert 0 <= each["y_min"] < each["y_max"] <= pair.shape[0]
    assert deepstack.recognize(server.encoded(np.zeros((48, 64), np.uint8))) == []

    crowd = server.post("register", pair, userid="both", api_key="sécret", status=400)
    assert "2 faces" in crowd["error"]
    with pytest.raises(DeepstackException, match="401"):
        DeepstackFace(*server.address).recognize(snapshot)


def test_a_photo_is_read_upright(client):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert client.names(client.encoded(np.rot90(face(3, 7)), "JPEG", exif=exif)) == ["p3"]


def test_the_answers_are_the_librarys(client):
    images, _ = faces(range(8, 16), [7])
    expected = [each.person or "unknown" for each in Recognizer.load(client.model).identify(images)]
    assert (expected[:2], expected[4:]) == (["p8", "p9"], ["unknown"] * 4)
    assert [client.names(image)[0] for image in images] == expected


def test_a_large_jpeg_gives_the_librarys_face_and_is_known_again(start, orl, tmp_path):
    client = start(tmp_path / "new.sieve")
    photo = client.encoded(
        cv2.resize(orl[0, 0], (2701, 3289), interpolation=cv2.INTER_CUBIC), "JPEG"
    )
    with Recognizer.edit(client.model) as recognizer:
        (own,) = recognizer.faces(photo)
        recognizer.enroll(own, "Ann")
    (seen,) = client.post("/page/look", photo)["faces"]
    assert base64.b64decode(seen["record"]) == own.to_bytes()
    assert seen["verdict"]["enrolled"]["name"] == "Ann"
    assert seen["y_min"] == own.box[1]
    assert seen["x_max"] <= 2701


@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(0, 1))
def test_every_default_limit_gives_the_models_decision(score, other, threshold):
    for each in (score, threshold, np.nextafter(threshold, 2)):
        scaled = confidence(each, threshold, each > threshold)
        assert 0 <= scaled <= 1
        assert {scaled >= limit for limit in DEFAULT_LIMITS} == {each > threshold}
    low, high = sorted([score, other])
    assert confidence(low, threshold, low > threshold) <= confidence(
        high, threshold, high > threshold
    )


def test_min_confidence_takes_names_away_and_gives_none(client):
    sure = client.post("recognize", face(3, 7))["predictions"][0]["confidence"]
    assert client.names(face(3, 7), min_confidence=sure) == ["p3"]
    assert client.names(face(3, 7), min_confidence=sure + 0.001) == ["unknown"]
    assert client.names(face(30, 0), min_confidence=0) == ["unknown"]


def test_match(client):
    assert client.post("match", face(30, 0), face(30, 1))["similarity"] >= 0.8
    assert client.post("match", face(30, 0), face(31, 1))["similarity"] < 0.4


def test_delete(client):
    for _ in range(2):  # Double Take deletes people whom it never managed to register
        assert client.post("delete", userid="P3") == {}
    assert "p3" not in client.post("list")["faces"]
    assert client.names(face(3, 7)) == ["unknown"]
    assert len(Recognizer.load(client.model).people) == 11


def test_deepstacks_errors(client):
    image, blank = face(30, 0), np.zeros((80, 70), np.uint8)
    truncated = client.encoded(image, "JPEG")[:700]
    before = client.model.read_bytes()
    for endpoint, images, fields, error in [
        ("", [], {}, "No valid image file found"),
        ("recognize", [], {"image": "text"}, "No valid image file found"),
        ("recognize", [b""], {}, "invalid image"),
        ("recognize", [b"/etc/hostname"], {}, "invalid image"),
        ("recognize", [truncated], {}, "invalid image"),
        ("recognize", [b"P5 20000 20000 255 "], {}, "invalid image"),
        ("recognize", [image], {"min_confidence": "high"}, "Invalid value for min_confidence"),
        ("recognize", [image], {"min_confidence": "nan"}, "Invalid value for min_confidence"),
        ("", [image], {"min_confidence": 60}, "min_confidence cannot be greater than 1"),
        ("register", [], {"userid": "a"}, "No valid image file found"),
        ("register", [image], {"userid": " \u200b"}, "userid not specified"),
        ("register", [blank], {"userid": "a"}, "no face detected"),
        ("register", [image, b"text"], {"userid": "a"}, "invalid image"),
        ("match", [image], {}, "expected two image files, only one found"),
        ("match", [image] * 3, {}, "only two images allowed"),
        ("match", [image, blank], {}, "no face found"),
        ("delete", [], {}, "userid not specified"),
    ]:
        assert client.post(endpoint, *images, status=400, **fields)["error"] == error
    assert client.model.read_bytes() == before


def test_other_mistakes_get_the_protocols_form(client):
    client.post("/v1/vision/detection", face(0, 0), status=404)
    assert requests.get(f"{client.url}/v1/vision/face/list").json()["success"] is False
    for kind, body in [
        ("multipart/form-data", b"no boundary"),
        ("multipart/form-data; boundary=b", b"not a part"),
        ("multipart/form-data; boundary=b", b"--b\r\nContent-Type: x\r\n\r\n\r\n--b--"),
        ("application/x-www-form-urlencoded", b"userid=%ff"),
        ("application/json", b'{"userid": "p0"}'),
    ]:
        url = f"{client.url}/v1/vision/face/delete"
        response = requests.post(url, data=body, headers={"Content-Type": kind})
        assert (response.status_code, response.json()["success"]) == (400, False)
    for name in ("Unknown", "n" * 201):
        client.post("register", face(30, 0), userid=name, status=400)
    assert len(client.post("list")["faces"]) == 12


def test_a_refused_photo_comes_with_its_reason(client, caplog):
    tiny = cv2.resize(face(30, 0), (14, 16), interpolation=cv2.INTER_AREA)
    assert "too small" in client.post("register", tiny, userid="new", status=400)["error"]
    assert "too small" in client.post("recognize", tiny)["predictions"][0]["reason"]
    assert "too small" in client.post("match", face(30, 1), tiny, status=400)["error"]

    with caplog.at_level(logging.WARNING, "facesieve"):
        refusal = client.post("register", face(3, 7), userid="new", status=400)
    assert "shows p3" in refusal["error"]
    assert "shows p3" in caplog.text

    partly = client.post("register", face(30, 1), face(3, 7), face(30, 2), userid="new")
    assert partly["skipped"] == [{"image": 2, "reason": "it shows p3, who is already enrolled"}]
    assert len(Recognizer.load(client.model).photos["new"]) == 2
    forced = client.post("register", face(3, 7), userid="twin", force="true")
    assert forced == {"message": "face added"}


def test_a_name_is_the_same_however_it_is_sent(client):
    name = 'Zoë "李" <b>'
    client.post("register", face(30, 0), userid=name)
    assert client.names(face(30, 1)) == [name]
    unescaped = {"Content-Type": "application/x-www-form-urlencoded"}
    url = f"{client.url}/v1/vision/face/delete"
    requests.post(url, data=f"userid={name}".encode(), headers=unescaped)
    assert name not in client.post("list")["faces"]


@pytest.mark.parametrize("graph", [False, True])
def test_locations_on_a_models_eyes_fall_on_the_photos(orl, graph):
    model = untrained()
    framing = replace(model.framing, graph=graph, mean_face=None) if graph else model.framing
    eyes = framing.window_centres[:2] if graph else np.rint(framing.frame.eyes[:, ::-1])
    sampler = replace(model.embedder.sampler, locations=eyes.astype(int))
    model = replace(model, framing=framing, embedder=replace(model.embedder, sampler=sampler))
    photo = np.ascontiguousarray(np.rot90(np.pad(orl[0, 2], [(60, 0), (120, 0)])))
    (found,) = read_upload(cv2.imencode(".png", photo)[1].tobytes(), model)[0].faces
    assert page._locations(found.crop, model) == pytest.approx(find_faces(photo)[0].eyes, abs=5)
