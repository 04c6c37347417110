import numpy as np
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright
from synthetic import face, faces

from facesieve.evaluation import evaluate
from facesieve.photos.photo import Photo
from facesieve.report import plots
from facesieve.report.pages import write_evaluation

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


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_in_a_browser(evaluation, program, width, tmp_path):
    write_evaluation(evaluation, path := tmp_path / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page, events = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
        page.on("pageerror", lambda error: events.append(error))
        page.on("request", lambda request: events.append(request.url))
        page.goto(path.as_uri())
        assert events == [path.as_uri()]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert NAME in page.inner_text("body")
        assert "<b>gone.png" in page.inner_text("body")
        assert page.locator("td img").count() == 0
        for step, row in enumerate(evaluation.summary()["sweep"]):
            page.locator("#budget").fill(str(step))
            assert (
                page.locator("img[data-step]:visible").get_attribute("alt")
                == f"The {row['budget']} chosen locations"
            )
            assert (
                f"{row['learned']['rank1']:.1f}%"
                in page.locator("div[data-step]:visible b").inner_text()
            )


def test_photos_appear_only_when_asked(evaluation, tmp_path):
    write_evaluation(evaluation, path := tmp_path / "report.html", show_photos=True)
    assert path.read_text(encoding="utf-8").count("<td><img") == 2


def test_the_mean_of_a_household_is_not_shown(tmp_path):
    write_evaluation(
        evaluate(*faces(2, 2), align="none", splits=1), path := tmp_path / "report.html"
    )
    assert "so few faces is not shown" in path.read_text(encoding="utf-8")


def test_plots_draw_the_evaluations_figures_on_the_given_axes(evaluation):
    summary, (first, second) = evaluation.summary(), Figure().subplots(2)
    assert plots.plot_cmc(evaluation, ax=first) is first
    np.testing.assert_allclose(first.lines[0].get_ydata(), summary["cmc"], atol=0.01)
    learned = plots.plot_sweep(evaluation, ax=second).lines[0].get_ydata()
    np.testing.assert_allclose(
        learned, [row["learned"]["rank1"] for row in summary["sweep"]], atol=0.01
    )
