import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from synthetic import face, faces

from facesieve import FacesieveError, Recognizer
from facesieve.matching import gallery
from facesieve.store.format import to_bytes
from facesieve.training import train
from facesieve.training.recipe import LabelledCrops

# A face network sees no face in synthetic patterns, so tests/deep has its own.
EVERY_RECIPE = pytest.mark.parametrize("recipe", [name for name in train.RECIPES if name != "deep"])


@EVERY_RECIPE
def test_people_are_named_and_strangers_are_not(trained, recipe):
    images, names = faces(12, [8, 9])
    results = trained(recipe).identify(images)
    assert [result.closest for result in results] == names
    assert (
        np.mean([result.person == name for result, name in zip(results, names, strict=True)]) > 0.6
    )
    assert (
        np.mean(
            [
                result.status == "match"
                for result in trained(recipe).identify(faces(range(100, 200), 1)[0])
            ]
        )
        < 0.05
    )


@EVERY_RECIPE
def test_blanks_and_noise_are_never_named_even_if_enrolled(trained, recipe):
    rng, recognizer = np.random.default_rng(0), trained(recipe)
    noise = [
        rng.integers(top, size=shape, dtype=np.uint8)
        for top in (256, 9)
        for shape in ((80, 70), (112, 92), (640, 560))
    ]
    recognizer.model = recognizer.model.enrolling(["noise"], recognizer.faces(noise[2]))
    blanks = [np.full((80, 70), level, np.uint8) for level in (0, 128, 255)]
    assert {result.status for result in recognizer.identify(noise)} <= {"unknown", "no_face"}
    wall, grains = 100 + np.indices((80, 70))[1] + rng.normal(size=(80, 70)), noise[0][:32, :28]
    assert {result.status for result in recognizer.identify([*blanks, wall, grains])} == {"no_face"}
    assert recognizer.identify(noise[2])[0].closest is None
    with pytest.raises(FacesieveError, match="only noise"):
        recognizer.verify(noise[2], noise[2])


def test_enrolling_and_forgetting(trained):
    recognizer = trained("jets")
    before = recognizer.info()
    assert recognizer.enroll(*faces(range(50, 80), 1)) == 30
    assert recognizer.enroll(face(50, 0), "p50") == 0  # a photo counts once
    assert recognizer.identify(face(50, 1))[0].person == "p50"
    assert recognizer.info()["threshold"] > before["threshold"]
    assert recognizer.info()["verify_threshold"] == before["verify_threshold"]
    for person in range(50, 80):
        recognizer.forget(f"p{person}")
    assert recognizer.identify(face(50, 1))[0].status == "unknown"
    assert recognizer.info() == before


@EVERY_RECIPE
def test_verify_is_symmetric(trained, recipe):
    verify = trained(recipe).verify
    assert verify(face(1, 5), face(1, 6))
    assert not verify(face(1, 5), face(2, 5))
    assert verify(face(1, 5), face(2, 5)).score == pytest.approx(
        verify(face(2, 5), face(1, 5)).score, abs=1e-5
    )


def test_every_form_of_array_gives_the_same_answer(trained):
    image = face(3, 7)
    forms = [
        image,
        np.dstack([image] * 3),
        image / 255,
        image.astype(np.uint16) * 257,
        image.repeat(2, 0).repeat(2, 1),
        Image.fromarray(image).convert("CMYK"),
    ]
    assert len({(result.person, result.score) for result in trained().identify(forms)}) == 1


@pytest.mark.parametrize("people", [1, 2, 5])
def test_a_household_with_one_photo_each(people):
    recognizer = Recognizer.train(*faces(people, 1), align="none")
    assert [r.person for r in recognizer.identify(faces(people + 1, [1])[0])] == [
        *faces(people, 1)[1],
        None,
    ]


@EVERY_RECIPE
@pytest.mark.filterwarnings("error")
def test_unequal_counts_duplicates_and_constant_pixels_train(recipe):
    images, names = faces(10, 3)
    images[1], images[:, :20] = images[0], 0
    kept = np.delete(np.arange(30), [3, 4, 6])
    recognizer = Recognizer.train(
        images[kept], np.array(names)[kept], recipe=recipe, align="none", budget=20
    )
    assert [result.closest for result in recognizer.identify(images[kept])] == [
        names[i] for i in kept
    ]


@pytest.mark.parametrize("search", ["bif", "sbs", "plus-minus", "genetic"])
def test_gokberks_searches_with_two_photos_a_person(search):
    recognizer = Recognizer.train(
        *faces(4, 2), recipe="gokberk2003", align="none", search=search, budget=3
    )
    assert recognizer.info()["locations"] == 3
    assert [result.closest for result in recognizer.identify(faces(4, [3])[0])] == faces(4, 1)[1]


def test_the_seed_fixes_the_model():
    first, again, other = (
        to_bytes(Recognizer.train(*faces(6, 2), recipe="spots", align="none", seed=seed).model)
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_spots_never_read_the_rest_of_the_crop(trained):
    recognizer, image = trained("spots"), face(2, 6)
    read = recognizer.model.footprint
    scrambled = np.where(
        read, image, np.random.default_rng(0).integers(256, size=image.shape, dtype=np.uint8)
    )
    assert recognizer.identify(scrambled) == recognizer.identify(image)
    assert recognizer.info()["pixels_read"] == read.sum() < 0.7 * image.size


def test_a_large_set_is_sampled_by_whole_people(monkeypatch):
    monkeypatch.setattr(train, "MAX_LEARNED_FROM", 30)
    images, names = faces(8, 7)
    sample = train.sample_of(LabelledCrops(images, np.array(names)), seed=0)
    assert np.bincount(sample.labels).tolist() == [5] * 6


def test_a_full_gallery_is_refused_before_any_photo_is_read(trained, monkeypatch):
    monkeypatch.setattr(gallery, "MAX_TEMPLATES", 37)
    with pytest.raises(FacesieveError, match="more than the 37"):
        trained().enroll(["missing.png", "absent.png"], "name")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "spots", "prior": "none"}, "at least 4 people"),
        ({"recipe": "choi2012", "budget": 12_001}, "1 to 12000, the largest that fits"),
        ({"recipe": "gokberk2003", "sampling": "graph", "budget": 31}, "1 to 30"),
        ({"recipe": "gokberk2003", "sampling": "graph", "search": "genetic"}, "only go together"),
        ({"recipe": "eigen"}, "jets, deep, spots"),
        ({"search": "sfs"}, "takes no search"),
        ({"false_match_rate": 5}, "give 0.01"),
        ({"seed": None}, "such as 0"),
        ({"names": np.eye(3)}, "has 3 values"),
        ({"names": pd.Series(["a", "b", None], dtype="string")}, "name is empty"),
        ({"names": ["a"]}, "3 photos but 1 names"),
        ({"names": None}, "no names"),
        ({"names": ["a", None, np.nan]}, "name is empty"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(FacesieveError, match=message):
        Recognizer.train(faces(3, 1)[0], **{"names": ["a", "b", "c"], "align": "none"} | options)


def test_crops_of_other_proportions_are_refused(trained):
    with pytest.raises(FacesieveError, match="200×80"):
        trained().enroll(cv2.resize(face(0, 0), (200, 80)), "wide")


def test_one_face_under_two_names_is_pointed_out(caplog):
    Recognizer.train([face(1, 0), face(1, 0)], ["x", "y"], align="none")
    assert "x and y have the same photo" in caplog.text
    assert "image 0, of x, also matches y" in caplog.text


@pytest.mark.parametrize("name", ["p0", "again"])
def test_a_misfiled_photo_is_pointed_out(name, caplog):
    images, names = faces(4, 3)
    Recognizer.train(images, names, recipe="spots", align="none")
    assert not caplog.text
    Recognizer.train([*images, face(1, 5)], [*names, name], recipe="spots", align="none")
    assert f"image 12, of {name}, also matches p1" in caplog.text


def test_misfiled_photos_and_copies_cost_the_others_nothing():
    images, names = faces(12, 3)
    muddled = Recognizer.train(
        [*images, *faces([1], [5, 6])[0], *images[:2]],
        [*names, "p0", "again", "copy", "p5"],
        align="none",
    )
    probes, truth = faces([2, 3, 4, *range(6, 12)], [8, 9])
    results = muddled.identify(probes)
    assert [result.closest for result in results] == truth
    usual = Recognizer.train(images, names, align="none").identify(probes)
    unnamed = [sum(result.person is None for result in each) for each in (results, usual)]
    assert unnamed[0] <= unnamed[1] + 1 < 5


def test_a_person_enrolled_under_several_names_is_still_named(trained):
    recognizer = trained("jets")
    recognizer.enroll(face(50, 0), "a")
    recognizer.enroll(faces([50], [1, 2, 3])[0], ["b", "c", "d"], force=True)
    assert recognizer.identify(face(50, 9))[0].person in set("abcd")


@pytest.mark.parametrize(
    "names", [[1.0, 2.0], np.array([[1], [2]]), np.array([b"1", b"2"]), [[" 1"], ["2"]]]
)
def test_names_as_tables_hold_them(names):
    assert Recognizer.train(faces(2, 1)[0], names, align="none").people == ["1", "2"]
