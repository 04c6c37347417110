"""The models that the package carries for training to start from. See docs/methods.md."""

from functools import cache
from importlib.resources import files

from facesieve.model.format import from_bytes
from facesieve.model.model import Model


@cache
def packaged(recipe: str, align: str) -> Model:
    name = f"{recipe}-{align}.prior"
    return from_bytes((files("facesieve") / "priors" / name).read_bytes(), name)
