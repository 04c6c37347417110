"""From labelled photos to a trained model with their people enrolled."""

from collections.abc import Sequence
from dataclasses import replace

from facesieve import pipeline
from facesieve.errors import FacesieveError
from facesieve.matching.gallery import check_room
from facesieve.model import MARK_SIZE, Model
from facesieve.photos import sources
from facesieve.photos.photo import Photo
from facesieve.photos.sources import Names, Photos
from facesieve.pipeline import Reading
from facesieve.tasks.enrolment import enrol
from facesieve.tasks.screening import common_proportion, judged, under_one_name, usable
from facesieve.training.recipe import LabelledCrops, Recipe
from facesieve.training.train import train


def trained(recipe: Recipe, photos: list[Photo], false_match_rate: float, enrols: bool) -> Model:
    """The recipe's model. A list's roles say which photos teach, and which are enrolled."""
    teaching = set(sources.to_learn_from(photos))
    enrolling = set(sources.to_enrol(photos) if enrols else ())
    wanted = [photo for photo in photos if photo in teaching or photo in enrolling]
    check_room(len(wanted))
    recipe.check_people(len({photo.person for photo in teaching}))

    framing, found = recipe.framing(wanted)
    readings = usable([judged(each) for each in pipeline.crop_all(wanted, framing, found)])
    framing = replace(framing, proportion=common_proportion(readings))
    training_set = under_one_name([each for each in readings if each.photo in teaching])
    if not training_set:
        raise FacesieveError("None of the 'train' photos can be used: see the reasons above.")
    model = train(recipe, LabelledCrops.of(training_set), framing).at_rate(false_match_rate)
    if model.provenance.own_people > (recipe.prior.provenance.own_people if recipe.prior else 0):
        taught = {each.photo.person for each in training_set}
        model = _marking(model, [each for each in readings if each.photo.person in taught])

    gallery = pipeline.embed_first([each for each in readings if each.photo in enrolling], model)
    return enrol(model, gallery) if gallery else model


def tagged_photos(photos: Photos, names: Names | None, align: str) -> list[Photo]:
    """A record for each face that the photos' tags name."""
    from facesieve.photos.sidecars import tagged

    if names is not None:
        raise FacesieveError("The names come from the tags: give no others.")
    if align == "none":
        raise FacesieveError("Tags mark faces within whole photos: train with --align detect.")
    return tagged(sources.files(photos))


def _marking(model: Model, readings: Sequence[Reading]) -> Model:
    """The model, knowing these photos as those of people whom it learned from."""
    marks = model.provenance.photos | {each.face.digest[:MARK_SIZE] for each in readings}
    return replace(model, provenance=replace(model.provenance, photos=marks))
