"""The recipe of a deep network. It learns nothing from users' photos, and works from one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np

from facesieve.arrays import Bytes, Floats, Ints
from facesieve.embedders.base import Embedder
from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.layers import CROP_SIDE, N_CELLS
from facesieve.embedders.trunks import NETWORKS, trunk_of
from facesieve.errors import FacesieveError
from facesieve.faces.framing import Framing
from facesieve.features.gabor import unit
from facesieve.matching.calibration import Calibration
from facesieve.matching.codec import Codec
from facesieve.matching.cosine import PlainCosine
from facesieve.matching.gallery import Gallery
from facesieve.model import Model, Provenance, Settings
from facesieve.photos.digest import digest_of
from facesieve.photos.photo import Photo
from facesieve.pipeline import Found
from facesieve.store import priors
from facesieve.training.recipe import LabelledCrops, Recipe, Study

TEMPLATE_BYTES = 256
DEFAULT_NETWORK = "mbf"

_FEWEST_TO_MEASURE_ON = 10  # people
_ENOUGH_TO_MEASURE_ON = 500  # photos
_GROUP_RATE = 0.003  # set on lfw-dev, FairFace's `dev` and the protocols' `train` rows
_NEAR_RATE = 0.075  # set on drawn clips of MUCT's training people and lfw-dev
_CAUTIOUS = 0.5  # for three people at 1%. Among FairFace's children, a plain MBF needs 0.36.
_HOUSEHOLD_IN_DECILES = 3  # above the median: one stranger in 300 reaches 2.1 in a normal tail


class DeepRecipe(Recipe):
    """Its option `network` is a name in `NETWORKS`, or the path of an ONNX file."""

    unit = "locations"
    default_budget = N_CELLS
    option_names = ("network",)

    def __init__(self, settings: Settings, align: str, prior: Model | None) -> None:
        if prior is not self.packaged_prior(align):
            raise FacesieveError(
                "The deep recipe starts from its network, and learns nothing: leave out --prior."
            )
        network = settings.options.get("network", DEFAULT_NETWORK)
        settings = replace(settings, options={**settings.options, "network": Path(network).name})
        super().__init__(settings, align, prior)
        self.own_network: Embedder | None = None
        self.start = priors.packaged("deep", network if network in NETWORKS else DEFAULT_NETWORK)
        if network in NETWORKS:
            trunk_of(NETWORKS[network].sha256)  # so that a download fails before any work
        else:
            self.own_network = _own_network(Path(network), settings.budget)

    @classmethod
    def packaged_prior(cls, align: str) -> Model:
        return priors.packaged("deep", DEFAULT_NETWORK)

    @property
    def max_budget(self) -> int:
        return 1 if self.own_network else N_CELLS

    @property
    def min_people(self) -> int:
        return 1

    def framing(self, photos: Sequence[Photo]) -> tuple[Framing, Found]:
        return replace(self.start.framing, align=self.align), {}

    def study(self, faces: LabelledCrops, framing: Framing) -> Study:
        calibration = replace(self.start.calibration, near_rate=_NEAR_RATE, group_rate=_GROUP_RATE)
        start = replace(
            self.start, settings=self.settings, framing=framing, calibration=calibration
        )
        if self.own_network:
            return OwnNetworkStudy(start, self.own_network, faces)
        return LatticeStudy(start)


class LatticeStudy(Study):
    """The candidates are the prior's cells, in the order of their worth."""

    def __init__(self, prior: Model) -> None:
        self._prior = prior
        self._embedder = cast(LatticeEmbedder, prior.embedder)
        self._lattices = Memo(trunk_of(self._embedder.network).lattices)
        self.candidates = self._embedder.locations

    def choose(self, budget: int) -> Ints:
        return np.arange(budget)

    def merit(self) -> Floats:
        return np.linspace(1, 0, N_CELLS)

    def model(self, choice: Ints) -> Model:
        """Its threshold is that of the learned choice of this size."""
        spreads = np.asarray(self._prior.provenance.spreads)[len(choice) - 1]
        fitted = cast(PlainCosine, self._prior.calibration.rule)
        rule = replace(fitted, spread=float(spreads[0]), gains=spreads[0] / spreads)
        return replace(
            self._prior,
            embedder=replace(self._embedder, cells=self._embedder.cells[choice]),
            calibration=replace(self._prior.calibration, rule=rule),
            provenance=Provenance(),
        )

    def draft(self, choice: Ints) -> Model:
        model = self.model(choice)
        return replace(model, embedder=_Drafted(**vars(model.embedder), lattices=self._lattices))


class OwnNetworkStudy(Study):
    """A network that is used whole, with a threshold that the photos may raise but not lower.

    They are seldom of children, among whom every network's strangers score highest.
    """

    candidates = np.full((1, 2), CROP_SIDE // 2)

    def __init__(self, prior: Model, embedder: Embedder, faces: LabelledCrops) -> None:
        codec = Codec.within(embedder.length, TEMPLATE_BYTES)
        sample = faces[np.arange(len(faces))[:: 1 + len(faces) // _ENOUGH_TO_MEASURE_ON]]
        self._model = replace(
            prior,
            embedder=embedder,
            codec=codec,
            calibration=_calibration(prior.calibration, embedder, sample),
            gallery=Gallery.empty(codec.n_bytes),
            provenance=Provenance(),
        )

    def choose(self, budget: int) -> Ints:
        return np.zeros(1, dtype=int)

    def merit(self) -> Floats:
        return np.ones(1)

    def model(self, choice: Ints) -> Model:
        return self._model


class Memo:
    """A function of crops that works on each only once."""

    def __init__(self, function: Callable[[Bytes], Floats]) -> None:
        self._function = function
        self._known: dict[bytes, Floats] = {}

    def __call__(self, crops: Bytes) -> Floats:
        keys = [digest_of(crop.tobytes()) for crop in crops]
        for key, crop in zip(keys, crops, strict=True):
            if key not in self._known:
                self._known[key] = self._function(crop[None])[0]
        return np.array([self._known[key] for key in keys])


@dataclass(frozen=True, eq=False)
class _Drafted(LatticeEmbedder):
    """One of many choices that are compared on the same crops, and share their lattices."""

    lattices: Memo = field(kw_only=True)

    def __call__(self, crops: Bytes) -> Floats:
        return self.join(self.lattices(crops))


def _own_network(path: Path, budget: int | None) -> Embedder:
    from facesieve.training.onnx_graph import embedder_from

    embedder = embedder_from(path)
    if budget is not None:
        raise FacesieveError(
            f"The network {path} is used whole: leave out --budget, or take mbf or mfn."
        )
    return embedder


def _calibration(prior: Calibration, embedder: Embedder, faces: LabelledCrops) -> Calibration:
    """The prior's tail, moved up to be cautious, or as far as the photos' strangers reach.

    Such a network's cosines are not centred, so it gets no gallery offset, and no lone margin.
    """
    prior = replace(prior, lone_margin=0)
    reach, spread = math.atanh(_CAUTIOUS), prior.rule.spread
    if faces.n_people > 1:
        vectors = unit(embedder(faces.crops))
        cosines = (vectors @ vectors.T)[faces.labels[:, None] != faces.labels]
        # By deciles, so that a few misfiled photos do not count.
        middle, high = np.arctanh(np.quantile(np.clip(cosines, -0.999, 0.999), [0.5, 0.9]))
        reach = max(reach, middle + _HOUSEHOLD_IN_DECILES * (high - middle))
    start = prior.tail_start + (reach - math.atanh(prior.threshold(3))) / spread
    people = faces.n_people if faces.n_people >= _FEWEST_TO_MEASURE_ON else 0
    rule = PlainCosine(spread, np.ones(1, np.float32))
    return replace(prior, rule=rule, people=people, tail_start=float(start))
