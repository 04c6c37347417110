"""The page, in Chromium."""

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from synthetic import face

from facesieve import Recognizer

MARKUP = "<img src=x onerror=alert(1)> & " + "W" * 60


@pytest.fixture(scope="module")
def browser(program, tmp_path_factory):
    """Its camera shows the synthetic person p3."""
    video = tmp_path_factory.mktemp("camera") / "p3.mjpeg"
    frame = cv2.resize(face(3, 7), (280, 320), interpolation=cv2.INTER_CUBIC)
    video.write_bytes(cv2.imencode(".jpg", np.dstack([frame] * 3))[1].tobytes() * 2)
    camera = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={video}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=camera)


@pytest.fixture
def visit(browser):
    """Open a server's page, which must raise no error and ask nothing of anyone else."""
    page, faults = browser.new_page(), []

    def opened(client, width=1280):
        ours = (client.url, "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(ours) or faults.append(sent.url))
        page.set_viewport_size({"width": width, "height": 740})
        page.goto(client.url)
        return page

    expect.set_options(timeout=20_000)
    yield opened
    page.close()
    assert faults == []


def as_file(content):
    return {"name": "photo", "mimeType": "application/octet-stream", "buffer": content}


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("the keyboard cannot reach it")


def press(page, name):
    tab_to(page, page.get_by_role("button", name=name, exact=True))
    page.keyboard.press("Enter")


def type_in(page, text):
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


@pytest.mark.parametrize("width", [1280, 320])
def test_enrol_rename_and_forget_by_keyboard(start, visit, orl, tmp_path, width):
    client = start(tmp_path / "new.sieve")
    page = visit(client, width)
    pair = np.hstack([orl[0, 0], orl[4, 0]])
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a photo")
    chooser.value.set_files(as_file(client.encoded(pair, "TIFF")))  # which no browser shows
    expect(page.locator("#boxes span")).to_have_text(["Unknown"] * 2)

    second = client.post("/page/look", pair)["faces"][1]
    picture = page.locator("#picture").bounding_box()
    box = page.locator("#boxes div").nth(1).bounding_box()
    scale = picture["width"] / pair.shape[1]
    assert box["x"] == pytest.approx(picture["x"] + scale * second["x_min"], abs=1)
    assert box["y"] == pytest.approx(picture["y"] + scale * second["y_min"], abs=1)
    is_inked = """(canvas, [points, width]) => points.map(([x, y]) => {
        const at = [x + 0.5, y + 0.5].map((length) => (length * canvas.width) / width);
        return canvas.getContext("2d").getImageData(...at, 1, 1).data[3] > 0;
    })"""
    points = [*second["locations"], [2, 2]]
    inked = page.locator("#locations").evaluate(is_inked, [points, pair.shape[1]])
    assert inked == [True] * 100 + [False]

    tab_to(page, page.get_by_label("Name of face 2"))
    type_in(page, MARKUP)
    expect(page.locator("#boxes span")).to_have_text(["Unknown", MARKUP])
    expect(page.locator("#people bdi")).to_have_text([MARKUP])
    assert page.locator("img").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    press(page, f"Rename {MARKUP}")
    type_in(page, "Zoë")
    expect(page.locator("#boxes span")).to_have_text(["Unknown", "Zoë"])
    assert Recognizer.load(client.model).people == ["Zoë"]

    press(page, "Forget Zoë")
    page.keyboard.press("Enter")  # Cancel has the focus
    assert client.post("list")["faces"] == ["Zoë"]
    press(page, "Forget Zoë")
    press(page, "Forget")
    expect(page.locator("#boxes span")).to_have_text(["Unknown"] * 2)
    assert Recognizer.load(client.model).people == []


def test_the_key_a_drop_and_refusals(start, visit, synthetic_model):
    client = start(synthetic_model, api_key="right")
    page = visit(client)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Incorrect api key")).to_be_visible()
    page.get_by_label("API key").fill("right")
    page.keyboard.press("Enter")
    expect(page.locator("#people li")).to_have_count(12)

    drop = """(bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "photo"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, list(b"no photo"))
    expect(page.locator("#status")).to_contain_text("not a JPEG")
    tiny = cv2.resize(face(30, 0), (14, 16), interpolation=cv2.INTER_AREA)
    page.evaluate(drop, list(client.encoded(tiny)))
    expect(page.locator("#faces")).to_contain_text("too small")

    page.evaluate(drop, list(client.encoded(face(3, 7))))
    expect(page.locator("#faces b")).to_have_text("p3")
    page.get_by_label("Name of face 1").fill("twin")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("it shows p3")
    page.click("#yes")
    expect(page.locator("#status")).to_contain_text("Enrolled twin")

    page.get_by_role("button", name="Rename twin").click()
    type_in(page, "P3")
    expect(page.get_by_role("dialog")).to_contain_text("one person")
    assert "twin" in Recognizer.load(client.model).people
    page.click("#yes")
    expect(page.locator("#people li")).to_have_count(12)
    assert len(Recognizer.load(client.model).photos["p3"]) == 4


def test_the_camera(client, visit):
    page = visit(client)
    page.get_by_role("button", name="Use the camera").click()
    expect(page.locator("#boxes span")).to_have_text("p3")
    track = page.evaluate_handle("document.querySelector('video').srcObject.getTracks()[0]")
    page.get_by_role("button", name="Take the photo").click()
    page.get_by_role("button", name="Add photo").click()
    expect(page.locator("#status")).to_contain_text("Enrolled p3")
    assert len(Recognizer.load(client.model).photos["p3"]) == 4
    assert track.evaluate("track => track.readyState") == "ended"
