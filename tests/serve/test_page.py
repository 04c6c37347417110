"""The page, in Chromium."""

from datetime import UTC, date, datetime

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from synthetic import face, save

from facesieve import Recognizer
from facesieve.store import snapshots

DESKTOP, PHONE = 1280, 320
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

    def opened(client, width=DESKTOP):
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


def as_file(content, name="photo.png"):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def choose(page, client, image):
    page.set_input_files("#files", as_file(client.encoded(image)))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("the keyboard cannot reach it")


def press(page, name):
    tab_to(page, button(page, name))
    page.keyboard.press("Enter")


def type_in(field, text):
    field.fill(text)
    field.press("Enter")


def expect_notice(page, text, kind="#news"):
    expect(page.locator(f"{kind} p")).to_contain_text(text)
    expect(page.locator(kind)).to_be_in_viewport(ratio=1)


def files_of(client):
    albums = Recognizer.load(client.model).photos
    return {person: [photo.file for photo in album] for person, album in albums.items()}


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_name_a_group_and_mend_it(start, visit, orl, tmp_path, width):
    client = start(tmp_path / "new.sieve")
    page = visit(client, width)
    pair = np.hstack([orl[0, 0], orl[4, 0]])
    with page.expect_file_chooser() as chooser:
        press(page, "Choose photos")
    chooser.value.set_files(as_file(client.encoded(pair, "TIFF"), "a.tif"))  # no browser shows it
    labels = page.locator("#boxes span")
    expect(labels).to_have_text(["Unknown"] * 2)

    second = max(client.post("/page/look", pair)["faces"], key=lambda each: each["x_min"])
    picture = page.locator("#picture").bounding_box()
    box = page.locator("#boxes i").nth(1).bounding_box()
    scale = picture["width"] / pair.shape[1]
    assert box["x"] == pytest.approx(picture["x"] + scale * second["x_min"], abs=1)
    assert box["y"] == pytest.approx(picture["y"] + scale * second["y_min"], abs=1)
    is_inked = """(canvas, [points, width]) => points.map(([x, y]) => {
        const at = [x + 0.5, y + 0.5].map((length) => (length * canvas.width) / width);
        return canvas.getContext("2d").getImageData(...at, 1, 1).data[3] > 0;
    })"""
    points = [*second["locations"], [2, 2]]
    inked = page.locator("#locations").evaluate(is_inked, [points, pair.shape[1]])
    assert inked == [True] * len(second["locations"]) + [False]

    left, right = (page.get_by_label(f"Name for a.tif, face {number}") for number in (1, 2))
    left.fill("still typing")
    type_in(right, MARKUP)
    expect(labels).to_have_text(["Unknown", MARKUP])
    expect(left).to_have_value("still typing")
    expect(page.locator("#names option")).to_have_attribute("value", MARKUP)
    expect(button(page, f"This is {MARKUP}")).to_be_visible()
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    type_in(right, "Bea")
    expect_notice(page, f"Moved the photo from {MARKUP} to Bea.")
    assert files_of(client) == {"Bea": ["a.tif"]}
    right.press("Enter")
    expect_notice(page, "Bea already has this photo.")
    expect(button(page, "Undo")).to_be_hidden()

    tab_to(page, page.locator("#people summary"))
    page.keyboard.press("Enter")
    expect(page.locator("#people ul")).to_contain_text(f"{date.today():%Y}")
    press(page, "Forget Bea")
    page.keyboard.press("Enter")  # Cancel has the focus
    assert client.post("list")["faces"] == ["Bea"]
    press(page, "Forget Bea")
    press(page, "Forget")
    expect_notice(page, "Forgot Bea.")
    expect(labels).to_have_text(["Unknown"] * 2)
    assert files_of(client) == {}
    press(page, "Undo")
    expect(labels).to_have_text(["Unknown", "Bea"])
    assert files_of(client) == {"Bea": ["a.tif"]}


def test_labels_stay_inside_the_picture(client, visit):
    page = visit(client, PHONE)
    outside = """async () => {
        const { showOnStage } = await import("./stage.js");
        const at = (x, y) => ({ x_min: x, x_max: x + 20, y_min: y, y_max: y + 20, locations: [] });
        showOnStage({ width: 900, height: 400, faces: [at(0, 0), at(880, 50), at(880, 380)] });
        const frame = document.querySelector("#frame").getBoundingClientRect();
        return [...document.querySelectorAll("#boxes span")].map((label) => {
            const { left, right, top } = label.getBoundingClientRect();
            const isOut = left < frame.left - 1 || right > frame.right + 1 || top < frame.top - 1;
            return isOut || label.scrollWidth > label.clientWidth;
        });
    }"""
    assert page.evaluate(outside) == [False] * 3


def test_a_dropped_folder_is_enrolled_under_one_name(client, visit, tmp_path):
    folder = tmp_path / "Dee"
    for shot in range(4):
        save(face(30, shot), folder / f"{shot}.png")
    save(face(31, 0), folder / "odd.png")
    save(face(3, 7), folder / "p3.png")
    save(cv2.resize(face(30, 5), (14, 16), interpolation=cv2.INTER_AREA), folder / "tiny.png")
    (folder / "notes.txt").write_text("no photo")
    (folder / ".DS_Store").write_text("hidden")
    with (folder / "film.mov").open("wb") as film:
        film.truncate(25_000_000)
    page = visit(client)
    expect(page.locator("#people > li")).to_have_count(12)
    devtools = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 99, "y": 99, "data": dragged})

    expect(page.locator("#status")).to_have_text("7 faces in 9 files.")
    expect(page.locator("#left-out li")).to_contain_text(["larger than 20 MB", "not a JPEG"])
    expect(page.locator(".face", has_text="tiny.png")).to_contain_text("too small")
    button(page, "Enrol 6 photos").click()
    expect_notice(page, "Enrolled 5 photos of Dee. Left out 1 photo. See the note beside 2 faces.")
    expect(page.locator(".face", has_text="p3.png")).to_contain_text("Not enrolled: it shows p3")
    odd = page.locator(".face", has_text="odd.png")
    expect(odd).to_contain_text("unlike the other photos of Dee")
    button(odd, "Remove from the model").click()
    expect(odd).not_to_contain_text("unlike")

    page.locator("#people summary", has_text="Dee").click()
    button(page, "Remove 2.png").click()
    expect(page.locator("#people ul bdi")).to_have_text(["3.png", "1.png", "0.png"])
    assert files_of(client)["Dee"] == ["0.png", "1.png", "3.png"]


def test_a_twin_is_asked_about_and_a_merge_is_undone(client, visit):
    page = visit(client)
    choose(page, client, face(3, 7))
    type_in(page.get_by_label("Name for photo.png"), "twin")
    expect(page.get_by_role("dialog")).to_contain_text("It shows p3")
    page.click("#yes")
    expect(page.locator(".warning")).to_contain_text("also matches p3")
    before = files_of(client)

    page.locator("#people summary", has_text="twin").click()
    type_in(page.get_by_label("New name for twin"), "P3")
    expect(page.get_by_role("dialog")).to_contain_text("one person")
    assert files_of(client) == before
    page.click("#yes")
    expect_notice(page, "Merged twin into p3.")
    expect(page.locator(".warning")).to_be_empty()
    assert len(files_of(client)["p3"]) == 4
    button(page, "Undo").click()
    expect_notice(page, "Undone.")
    assert files_of(client) == before


def test_failures_are_told_on_screen_for_as_long_as_they_hold(start, visit, synthetic_model):
    client = start(synthetic_model, api_key="right")
    page = visit(client, PHONE)
    type_in(page.get_by_label("API key"), "wrong")
    expect(page.get_by_text("does not accept the key")).to_be_visible()
    type_in(page.get_by_label("API key"), "right")
    expect(page.locator("#people > li")).to_have_count(12)

    choose(page, client, face(30, 0))
    name = page.get_by_label("Name for photo.png")
    type_in(name, " ")
    expect_notice(page, "Type a name first.", "#problem")
    page.route("**/page/*", lambda route: route.abort())
    type_in(name, "Ann")
    expect_notice(page, "does not answer", "#problem")
    page.unroute("**/page/*")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#problem")).to_be_hidden()

    page.locator("#people summary", has_text="p9").click()
    button(page, "Forget p9").click()
    client.post("delete", userid="p9", api_key="right")
    page.click("#yes")
    expect_notice(page, "p9 is no longer enrolled.", "#problem")
    expect(page.locator("#news")).to_be_hidden()

    vars(client.access)["api_key"] = "another"  # as if the server were restarted with it
    page.evaluate("document.querySelector('.face form').requestSubmit()")
    type_in(page.get_by_label("API key"), "another")
    expect_notice(page, "Enrolled 1 photo of Ann.")

    held = []
    page.route("**/page/look", lambda route: held.append(route))
    choose(page, client, face(31, 0))
    expect(page.locator("progress")).to_be_visible()
    expect(page.locator(".face")).to_have_count(0)


def test_the_camera(client, visit):
    page = visit(client)
    page.evaluate("""() => {
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        window.streams = [];
        navigator.mediaDevices.getUserMedia = (wish) => streams[streams.push(open(wish)) - 1];
    }""")
    are_on = """async () => {
        const all = await Promise.all(streams);
        await new Promise((resolve) => setTimeout(resolve));  // the page has its turn first
        return all.map((stream) => stream.active);
    }"""
    page.locator("#camera").dblclick()
    assert page.evaluate(are_on) == [False]

    button(page, "Use the camera").click()
    expect(page.locator("#boxes span")).to_have_text("p3")
    assert page.evaluate(are_on) == [False, True]
    button(page, "Take the photo").click()
    button(page, "Enrol").click()
    expect_notice(page, "Enrolled 1 photo of p3.")
    assert files_of(client)["p3"][-1].startswith("camera")
    assert page.evaluate(are_on) == [False, False]


def test_a_visitor_is_named_with_one_tap(start, visit, synthetic_model, tmp_path):
    now = datetime.now(UTC)
    stranger = snapshots.Snapshot(
        snapshots.path_for(tmp_path, now, 1), now, "door", "stranger", None
    )
    snapshots.save(stranger, Image.fromarray(face(30, 0)))
    client = start(synthetic_model, snapshots=tmp_path)
    page = visit(client, PHONE)
    card = page.locator("#visits .face")
    expect(card).to_contain_text("door")
    closest = card.locator(".offer bdi").inner_text()
    card.locator(".offer").click()
    expect(card.locator("b")).to_have_text(closest)
    assert files_of(client)[closest][-1] == stranger.path.name
