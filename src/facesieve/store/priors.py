"""The models that the package carries for training to start from. See docs/methods.md."""

from functools import cache
from importlib.resources import files

from facesieve.model import Model
from facesieve.store.format import from_bytes


@cache
def packaged(recipe: str, kind: str) -> Model:
    """`kind` is an alignment, or for `deep` a network."""
    name = f"{recipe}-{kind}.prior"
    return from_bytes((files("facesieve") / "priors" / name).read_bytes(), name)
