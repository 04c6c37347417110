from .errors import FacesieveError
from .faces.face import Face
from .features.dense import dense_jets
from .features.gabor import GaborBank, jets_at
from .recognizer import Recognizer
from .report.records import to_frame
from .report.search_plot import plot_search
from .report.search_report import write_search
from .results import EnrolledPhoto, Event, FoundPhoto, Result, Verdict
from .selection.discriminant import DiscriminantPixelSelector
from .selection.filters import (
    CommonVectorSelector,
    FisherScoreSelector,
    FisherSubspaceSelector,
    FSDDSelector,
    LaplacianScoreSelector,
    SemiFisherSelector,
)
from .selection.fixed import LocalImageSelector, UniformSampler
from .selection.genetic import Evolution
from .selection.genetic_selector import GeneticSelector
from .selection.jet_search import evolve_jet_locations
from .selection.ridge import RidgeSelector
from .selection.wrappers import (
    BestIndividualSelector,
    KernelSelector,
    PlusMinusSelector,
    SequentialSelector,
    TabuSelector,
)
from .subspace import DCV, ERE, Fisherface
from .tasks.grouping.faces import GroupedFace, group

__all__ = [
    "DCV",
    "ERE",
    "BestIndividualSelector",
    "CommonVectorSelector",
    "DiscriminantPixelSelector",
    "EnrolledPhoto",
    "Event",
    "Evolution",
    "FSDDSelector",
    "Face",
    "FacesieveError",
    "FisherScoreSelector",
    "FisherSubspaceSelector",
    "Fisherface",
    "FoundPhoto",
    "GaborBank",
    "GeneticSelector",
    "GroupedFace",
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
    "group",
    "jets_at",
    "plot_search",
    "to_frame",
    "write_search",
]
