from functools import cache

import door
import pytest

from facesieve import Recognizer
from facesieve.datasets import fetch_orl
from facesieve.training.train import untrained


@pytest.fixture(scope="session")
def orl(downloads):
    """ORL's photos by person, from "s1" to "s40"."""
    faces = fetch_orl()
    names = faces.target_names[faces.target]
    return {str(person): faces.images[names == person] for person in faces.target_names}


@pytest.fixture(scope="session")
def visitor(orl):
    """A person of ORL on a route, in a photo that is never enrolled."""
    cut_out = cache(lambda person: door.cut_out(orl[person][2]))
    return lambda person, *route: door.Visitor(person, [cut_out(person)], route)


@pytest.fixture(scope="session")
def household_model(orl):
    recognizer = Recognizer(untrained())
    for person in ("s2", "s5"):
        recognizer.enroll(orl[person][:2], person)
    return recognizer.model


@pytest.fixture
def household(household_model):
    return Recognizer(household_model)


@pytest.fixture
def household_file(household, tmp_path):
    household.save(path := tmp_path / "people.sieve")
    return path
