"""Learn where in a face the identity lies, keep only those places, and recognise people from them.

Names are imported on first use, so that recognition never pays for scikit-learn or Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facesieve.errors import FacesieveError
    from facesieve.features.dense import dense_jets
    from facesieve.features.gabor import GaborBank, jets_at
    from facesieve.recognizer import Recognizer, Result, Verdict
    from facesieve.selection.discriminant import DiscriminantPixelSelector
    from facesieve.selection.filters import (
        CommonVectorSelector,
        FisherScoreSelector,
        FisherSubspaceSelector,
        FSDDSelector,
        LaplacianScoreSelector,
        SemiFisherSelector,
    )
    from facesieve.selection.fixed import LocalImageSelector, UniformSampler
    from facesieve.selection.genetic import Evolution
    from facesieve.selection.jet_search import evolve_jet_locations
    from facesieve.selection.ridge import RidgeSelector
    from facesieve.selection.wrappers import (
        BestIndividualSelector,
        GeneticSelector,
        KernelSelector,
        PlusMinusSelector,
        SequentialSelector,
        TabuSelector,
    )
    from facesieve.subspace import DCV, ERE, Fisherface

__all__ = [
    "DCV",
    "ERE",
    "BestIndividualSelector",
    "CommonVectorSelector",
    "DiscriminantPixelSelector",
    "Evolution",
    "FSDDSelector",
    "FacesieveError",
    "FisherScoreSelector",
    "FisherSubspaceSelector",
    "Fisherface",
    "GaborBank",
    "GeneticSelector",
    "KernelSelector",
    "LaplacianScoreSelector",
    "LocalImageSelector",
    "PlusMinusSelector",
    "Recognizer",
    "Result",
    "RidgeSelector",
    "SemiFisherSelector",
    "SequentialSelector",
    "TabuSelector",
    "UniformSampler",
    "Verdict",
    "dense_jets",
    "evolve_jet_locations",
    "jets_at",
]

# Searched in this order, the light ones first.
_HOMES = (
    "errors",
    "features.gabor",
    "recognizer",
    "subspace",
    "selection.discriminant",
    "selection.filters",
    "selection.fixed",
    "selection.ridge",
    "selection.wrappers",
    "selection.jet_search",
    "features.dense",
)


def __getattr__(name: str) -> object:
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
