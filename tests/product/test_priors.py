"""Starting from a prior, and learning as far as the photos warrant."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from synthetic import embedded, face, faces, listed, write_folder

from facesieve import FacesieveError, Recognizer
from facesieve.datasets import fetch_orl
from facesieve.embedders.occlusion import zones_of
from facesieve.faces.framing import Framing
from facesieve.features.graph import uniform_subset
from facesieve.model import Settings
from facesieve.photos.photo import Photo
from facesieve.store.format import to_bytes
from facesieve.store.mean_faces import FRAME, SHEET
from facesieve.store.priors import packaged
from facesieve.training.recipe import LabelledCrops
from facesieve.training.train import recipe_for, untrained

BOTH = pytest.mark.parametrize("recipe", ["jets", "spots"])


def test_the_priors_are_small_and_hold_nobody():
    kinds = [(recipe, align) for recipe in ("jets", "spots") for align in ("detect", "none")]
    names = [SHEET, *(f"{recipe}-{align}.prior" for recipe, align in kinds)]
    assert sum(len((files("facesieve") / "priors" / name).read_bytes()) for name in names) < 3e6
    assert not any(len(packaged(*kind).gallery) for kind in kinds)


@BOTH
@pytest.mark.parametrize("align", ["detect", "none"])
def test_a_crop_and_its_mirror_image_have_one_vector(recipe, align):
    embedder, crops = untrained(recipe, align).embedder, faces(3, 1)[0]
    np.testing.assert_allclose(embedder(crops[:, :, ::-1].copy()), embedder(crops), atol=1e-4)


@BOTH
@pytest.mark.parametrize("budget", [1, 7, None, 288])
def test_one_photo_is_enough_at_any_budget(recipe, budget):
    photo = listed([face(0, 0)])
    recognizer = Recognizer.train(photo, "one", recipe=recipe, budget=budget)
    assert recognizer.identify(photo)[0].closest == "one"
    assert recognizer.info()["locations"] == (budget or {"jets": 100, "spots": 32}[recipe])


@BOTH
def test_enrolling_says_when_a_model_could_never_name_the_person(recipe, caplog, downloads):
    photo = [fetch_orl().images[0]]
    assert Recognizer.train(photo, "one", recipe=recipe).identify(photo)[0].person == "one"
    assert not caplog.text
    strict = Recognizer.train(photo, "one", recipe=recipe, budget=1, false_match_rate=1e-6)
    assert strict.identify(photo)[0].person is None
    assert "one is enrolled, but this model would not name" in caplog.text


@BOTH
def test_more_locations_than_the_default_do_not_lower_the_threshold(recipe):
    few, usual, many = (untrained(recipe, budget=n).matcher.threshold for n in (8, None, 200))
    assert few > usual == many


@BOTH
@pytest.mark.parametrize(
    ("zone", "rows"), [(1, slice(19, 37)), (2, slice(41, 80))], ids=["eyes", "mouth"]
)
def test_a_covered_zone_is_muted_and_the_face_is_still_named(recipe, zone, rows, downloads):
    model, orl = untrained(recipe), fetch_orl().images
    bare = Recognizer(model).crops(orl[::20])
    covered = bare.copy()
    covered[:, rows] = 20 if zone == 1 else 190
    embedder = model.embedder
    is_in_zone = (embedder.occlusion.zones == zone).all(axis=1)
    whole, part = (
        embedder.occlusion.visibility(embedder.sampler(each)) for each in (bare, covered)
    )
    assert whole.mean() > 0.9
    assert part[:, is_in_zone].mean() < 0.1
    verdicts = map(model.matcher.verify, embedded(model, covered), embedded(model, bare))
    assert np.mean([verdict.same for verdict in verdicts]) >= {"jets": 0.9, "spots": 0.65}[recipe]


def test_a_prior_of_ones_own_passes_its_covers_on_to_locations_that_it_lacks():
    images, names = faces(12, 2)
    own = untrained("spots")
    own = replace(own, provenance=replace(own.provenance, prior_weight=0))
    recipe = recipe_for(Settings("spots"), "detect", own)
    embedder = recipe.fit(LabelledCrops(images, np.array(names)), own.framing).embedder
    is_known = (embedder.sampler.locations[:, None] == own.embedder.sampler.locations).all(2).any(1)
    assert not is_known.all()
    assert (embedder.occlusion.zones == zones_of(embedder.sampler.locations, 80)).all()
    assert (embedder.occlusion.weights.any(axis=1) == is_known).all()


@BOTH
def test_fewer_than_ten_people_leave_no_trace_once_forgotten(recipe):
    def emptied(people):
        recognizer = Recognizer.train(*faces(people, 2), recipe=recipe, align="none")
        for person in recognizer.people:
            recognizer.forget(person)
        return to_bytes(recognizer.model), recognizer.info()["learned_from"]

    assert emptied(9) == emptied([40]) == (emptied(9)[0], 0)
    assert emptied(10)[1] == 10


@BOTH
def test_enrolling_afterwards_gives_the_model_that_training_does(trained, recipe):
    later = Recognizer.train(*faces(12, 3), recipe=recipe, align="none", enroll=False)
    later.enroll(*faces(12, 3))
    assert to_bytes(later.model) == to_bytes(trained(recipe).model)


@BOTH
def test_the_learned_locations_beat_a_grid_where_identity_lies_in_one_place(recipe):
    images, names = faces(42, 3)
    accidents = faces(range(100, 226), 1)[0]
    accidents[:, 30:50, 23:47] = images[:, 30:50, 23:47]
    settings = Settings(recipe, budget=2)
    taught = LabelledCrops(accidents[:90], np.array(names[:90]))
    study = recipe_for(settings, "none", None).study(taught, Framing(FRAME, "none"))

    def rank1(choice):
        model = study.draft(choice)
        model = model.enrolling(names[90::3], embedded(model, accidents[90::3]))
        probes = embedded(model, [*accidents[91::3], *accidents[92::3]])
        closest = model.matcher.similarities(probes).argmax(axis=1)
        return np.mean(closest == np.tile(range(12), 2))

    assert (np.abs(study.candidates[study.choose(2)] - (40, 35)) <= 12).all()
    assert rank1(study.choose(2)) >= max(0.9, rank1(uniform_subset(study.candidates, 2)) + 0.2)


def test_photos_with_only_their_eyes_listed_give_a_model_without_a_pose():
    eyes = {"left_eye": (13, 25), "right_eye": (56, 25)}
    by_eyes = Recognizer.train([Photo(face(0, 0), points=eyes)], "one").model
    by_landmarks = Recognizer.train(listed([face(0, 0)]), "one").model
    assert by_eyes.framing.mean_face is None
    assert by_landmarks.framing.mean_face
    assert by_eyes.matcher.threshold > by_landmarks.matcher.threshold


def test_two_eyes_are_marked_down_where_the_model_follows_the_pose():
    recognizer = Recognizer.train(listed([face(0, 0)]), "one")
    eyes = {"left_eye": (18, 28), "right_eye": (51, 28)}
    probe = Photo(face(0, 0), points=eyes)
    (as_if_posed,) = recognizer.identify(embedded(recognizer.model, recognizer.crops([probe])))
    score = recognizer.identify([probe])[0].score
    widening = recognizer.model.calibration.rule.widening(2)
    assert widening > 1.2
    assert score == pytest.approx(as_if_posed.score / widening, rel=1e-3)


def test_a_model_of_ones_own_serves_as_a_prior(trained, run, tmp_path):
    own = trained("spots", prior="none")
    own.save(tmp_path / "own.sieve")
    photos, model = write_folder(tmp_path / "photos", [50, 51], 1), tmp_path / "new.sieve"
    options = ["--recipe", "spots", "--align", "none", "--prior", tmp_path / "own.sieve"]
    run("train", photos, "-o", model, *options)
    grown = Recognizer.load(model)
    assert grown.people == ["p50", "p51"]
    assert [each.person for each in grown.identify(faces([50, 51, 0], [4])[0])] == [
        *grown.people,
        None,
    ]
    assert np.vecdot(grown.embed(face(7, 7)), own.embed(face(7, 7))) > 0.999
    assert grown.info()["learned_from"] == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "jets"}, "The prior is a spots model"),
        ({"align": "detect"}, "with --align none"),
        ({"budget": 33}, "from 1 to 32"),
        ({"recipe": "choi2012"}, "leave out --prior"),
    ],
)
def test_a_prior_that_does_not_fit_is_refused(trained, options, message):
    settings = {"recipe": "spots", "align": "none", "prior": trained("spots")} | options
    with pytest.raises(FacesieveError, match=message):
        Recognizer.train(*faces(4, 2), **settings)


def test_a_spots_model_of_format_1_is_no_prior():
    old = Path(__file__).parents[1] / "model/format-1/spots.model"
    with pytest.raises(FacesieveError, match="train it again"):
        Recognizer.train(*faces(2, 1), recipe="spots", align="none", prior=old)
