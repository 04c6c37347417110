import numpy as np
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright
from synthetic import face, faces

from facesieve.evaluation import evaluate
from facesieve.photos.photo import Photo
from facesieve.report import pages, plots
from facesieve.report.answer import next_steps
from facesieve.report.pages import write_evaluation
from facesieve.report.tables import headline_table

NAME = '<img src=x onerror="document.title=1">$\\frac{$ {{ 7 * 7 }}' + "w" * 80


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    photos = [
        Photo(image, NAME if name == "p0" else name, "train")
        for image, name in zip(*faces(6, 2), strict=True)
    ]
    photos += [Photo(face(i, 5), f"p{i}", "probe") for i in range(1, 6)] + [
        Photo(face(9, 0), "other", "stranger")
    ]
    photos += [
        Photo(face(1, 6), NAME, "probe"),
        Photo(tmp_path_factory.getbasetemp() / "<b>gone.png", "p1", "probe"),
    ]
    return evaluate(photos, recipe="spots", align="none", budgets=[2, 16])


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="module")
def report(evaluation, tmp_path_factory):
    return write_evaluation(evaluation, tmp_path_factory.mktemp("report") / "report.html")[0]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_the_page_in_a_browser(evaluation, report, browser, width, scheme):
    size, events = {"width": width, "height": 800}, []
    page = browser.new_page(viewport=size, color_scheme=scheme, offline=True)
    page.on("pageerror", lambda error: events.append(error))
    page.on("request", lambda request: events.append(request.url))
    page.goto(report.as_uri())
    assert [event for event in events if not event.startswith("data:")] == [report.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert "right name 83.3% of the time, someone else's 16.7%" in page.inner_text(".answer")
    assert f"{NAME} was taken for p1" in page.inner_text("body")
    assert "<b>gone.png" in page.inner_text("body")
    assert page.locator("img").count() == 0

    drawings = page.locator(".drawing:visible")
    assert drawings.evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")
    assert page.locator(".charts [id^=legend]").count() == page.locator(".charts svg").count() == 5
    lettering = page.locator(".drawing:visible text").evaluate_all("""all => all.map(text => {
        const { fill, fontSize } = getComputedStyle(text);
        const { a, b } = text.getScreenCTM();
        return [fill, parseFloat(fontSize) * Math.hypot(a, b)];
    })""")
    ink = page.evaluate("getComputedStyle(document.body).color")
    assert (int(ink[4:].split(",")[0]) > 128) == (scheme == "dark")
    assert {fill for fill, _ in lettering} == {ink}
    assert min(pixels for _, pixels in lettering) >= 11

    for step, row in enumerate(evaluation.summary()["sweep"]):
        page.locator("#budget").fill(str(step))
        shown = page.locator("[data-step]:visible")
        label = shown.locator(".drawing").get_attribute("aria-label")
        assert label == f"The {row['budget']} chosen locations"
        assert f"{row['learned']['rank1']:.1f}%" in shown.locator("b").inner_text()


def test_the_page_gives_no_path_away(report, tmp_path_factory):
    assert str(tmp_path_factory.getbasetemp()) not in report.read_text(encoding="utf-8")


def test_photos_appear_only_when_asked(evaluation, tmp_path):
    write_evaluation(evaluation, path := tmp_path / "report.html", show_photos=True)
    assert path.read_text(encoding="utf-8").count('<img src="data:') == 3  # a pair, and its probe


def test_a_household_is_drawn_as_a_sketch_that_shows_nobody():
    one, other = (evaluate(*faces(two, 2), align="none", splits=1) for two in ([0, 1], [2, 3]))
    sketch = pages._mean_face(one, show_photos=False)
    np.testing.assert_array_equal(sketch, pages._mean_face(other, show_photos=False))
    columns, rows = np.rint(one.frame.eyes).astype(int).T
    assert sketch[rows, columns].max() < np.median(sketch)


def test_what_is_read_on_both_sides_is_drawn_on_both(evaluation):
    split, ax = evaluation.comparisons[0], Figure().subplots()
    pages._plot_merit(split.mean_face, split, ax)
    heat = np.asarray(ax.images[-1].get_array())
    assert np.corrcoef(heat.ravel(), heat[:, ::-1].ravel())[0, 1] > 0.95


@pytest.mark.parametrize(("people", "has_rank5"), [(5, False), (6, True)])
def test_rank5_is_given_only_if_it_could_fail(evaluation, people, has_rank5):
    rows = headline_table(evaluation.summary() | {"people": people}).rows
    assert any(row[0] == "Rank-5" for row in rows) == has_rank5


def test_the_advice_follows_from_what_went_wrong(evaluation):
    summary = evaluation.summary()
    assert next_steps(summary)[0].startswith("1 photo got someone else's name")
    missed = {"path": "a.jpg", "person": "Ann", "outcome": "missed", "reason": None}
    summary["mistakes"] = [missed, missed | {"person": "Bo", "reason": "no face found"}]
    summary["open_set"]["strangers_named"] = 5
    strangers, unclear, recipe, doubted, _ = next_steps(summary)
    assert "--recipe deep" in recipe
    assert recipe not in next_steps(summary | {"recipe": "deep"})
    assert "--false-match-rate, as to 0.001" in strangers
    assert unclear.startswith("1 missed photo had no clear face")
    assert doubted.endswith("most missed: Ann.")


def test_plots_draw_the_evaluations_figures_on_the_given_axes(evaluation):
    summary, (first, second) = evaluation.summary(), Figure().subplots(2)
    assert plots.plot_cmc(evaluation, ax=first) is first
    np.testing.assert_allclose(first.lines[0].get_ydata(), summary["cmc"], atol=0.01)
    learned = plots.plot_sweep(evaluation, ax=second).lines[0].get_ydata()
    np.testing.assert_allclose(
        learned, [row["learned"]["rank1"] for row in summary["sweep"]], atol=0.01
    )
