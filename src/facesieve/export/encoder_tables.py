"""An encoder as the `fs_encoder` of core/model.h."""

from typing import NamedTuple

import numpy as np

from facesieve.arrays import Array, Floats
from facesieve.embedders import samplers
from facesieve.embedders.local import LocalEmbedder
from facesieve.embedders.occlusion import Occlusion
from facesieve.embedders.samplers import Jets, Pixels, PlainJets, Sampler, Spots, TwoSided
from facesieve.errors import FacesieveError
from facesieve.export.literals import NULL, Definitions, literal, struct, whole_numbers
from facesieve.export.pose_tables import define_view
from facesieve.features import lighting, spots
from facesieve.features.gabor import GaborBank
from facesieve.features.weights import quantised

_UNREACHED = 1e30
BLOCK = 16  # FS_BLOCK


class SamplerCode(NamedTuple):
    """The files of the core that a sampler needs, and its two functions."""

    sources: tuple[str, ...]
    prepare: str
    sample: str


SAMPLERS = {
    Pixels: SamplerCode(("equalised.c",), "fs_prepare_equalised", "fs_sample_equalised"),
    PlainJets: SamplerCode(
        ("contrast.c", "jets.c"), "fs_prepare_plain_jets", "fs_sample_plain_jet"
    ),
    Jets: SamplerCode(("contrast.c", "jets.c"), "fs_prepare_jets", "fs_sample_jet"),
    Spots: SamplerCode(("spots.c",), NULL, "fs_sample_spot"),
}

_FULL_CONTRAST = 4095  # FS_FULL_CONTRAST
_LARGEST_TONE = 2**14 - 1  # so that two of them add within 16 bits
_TAPS_SUM = 2**15
_LARGEST_KERNEL_SUM = 65000  # so that a part's product with 16-bit pixels fits 32 bits


def define_encoder(out: Definitions, name: str, encoder: LocalEmbedder, quadrant: int) -> str:
    """Define an encoder's tables, and give its initialiser. `quadrant` is FS_QUADRANT_ROOM."""
    if encoder.nuisance is not None and encoder.projection is not None:
        raise FacesieveError(
            "This model has both nuisance axes and a projection, which no recipe gives and C does "
            "not read: train it again."
        )
    mixing = None if encoder.mixing is None else encoder.mixing.transpose(0, 2, 1)
    projection = None if encoder.projection is None else encoder.projection.T
    return struct(
        sampler=_sampler(out, name, encoder.sampler, quadrant),
        n_locations=len(encoder.sampler.locations),
        width=encoder.width,
        length=encoder.length,
        locations=out.array("int16_t", f"{name}_LOCATIONS", encoder.sampler.locations),
        mixing=define_weights(out, f"{name}_MIXING", mixing),
        offset=out.array("float", f"{name}_OFFSET", encoder.offset),
        gains=out.array("float", f"{name}_GAINS", encoder.gains),
        reach=float(encoder.reach or _UNREACHED),
        nuisance=define_weights(out, f"{name}_NUISANCE", encoder.nuisance),
        projection=out.array("float", f"{name}_PROJECTION", projection),
        view=define_view(out, f"{name}_VIEW", encoder.view) if encoder.view else NULL,
        covers=_define_covers(out, f"{name}_COVERS", encoder.occlusion)
        if encoder.occlusion
        else NULL,
    )


def _define_covers(out: Definitions, name: str, covers: Occlusion) -> str:
    return out.struct(
        "fs_covers",
        name,
        zones=out.array("uint8_t", f"{name}_ZONES", covers.zones),
        weights=define_weights(out, f"{name}_WEIGHTS", covers.weights),
        biases=out.array("float", f"{name}_BIASES", covers.biases),
        clear_evidence=covers.clear_evidence,
        least_bare=covers.least_visible,
    )


def define_weights(out: Definitions, name: str, weights: Floats | None) -> str:
    """An `fs_weights` with a step for each item of the first axis, and rows along the last."""
    if weights is None or not weights.size:
        return literal([0, 0, NULL, NULL])
    whole, steps = quantised(weights)
    rows = whole.reshape(-1, whole.shape[-1])
    rows = np.pad(rows, [(0, 0), (0, -rows.shape[1] % BLOCK)])
    with_spare_block = np.pad(rows.ravel(), (0, BLOCK))  # a run may start anywhere in the last row
    tables = out.array("int8_t", name, with_spare_block), out.array("float", f"{name}_STEPS", steps)
    return literal([*rows.shape, *tables])


def _sampler(out: Definitions, name: str, sampler: Sampler, quadrant: int) -> str:
    jets = spot_tables = NULL
    if isinstance(sampler, Spots):
        spot_tables = _define_spots(out, f"{name}_SPOTS", sampler)
    if isinstance(sampler, Jets | PlainJets):
        jets = _define_jets(out, f"{name}_JETS", sampler, quadrant)
    mirroring = None
    if isinstance(sampler, TwoSided) and sampler.symmetric:
        mirroring = np.column_stack(sampler.mirroring).astype(int)
    _, prepare, sample = SAMPLERS[type(sampler)]
    return struct(
        prepare=prepare,
        sample=sample,
        depth=sampler.depth,
        jets=jets,
        spots=spot_tables,
        mirroring=out.array("int16_t", f"{name}_MIRRORING", mirroring),
    )


def _define_spots(out: Definitions, name: str, sampler: Spots) -> str:
    log, log_step = whole_numbers(spots.LOG)
    # A pattern has unit length and 49 cells, so at this scale its products fit 32 bits.
    patterns, pattern_step = whole_numbers(np.pad(spots.PATTERNS, [(0, 0), (0, 0), (0, 1)]), 4000)
    return out.struct(
        "fs_spots",
        name,
        log=out.array("int16_t", f"{name}_LOG", log),
        softness=sampler.softness / log_step,
        patterns=out.array("int16_t", f"{name}_PATTERNS", patterns),
        pattern_step=pattern_step,
    )


def _define_jets(out: Definitions, name: str, sampler: Jets | PlainJets, quadrant: int) -> str:
    jets = sampler if isinstance(sampler, Jets) else None
    waves, gain = _waves(sampler.bank, quadrant)
    return out.struct(
        "fs_jets",
        name,
        n_frequencies=sampler.bank.n_frequencies,
        n_orientations=sampler.bank.n_orientations,
        waves=out.array("fs_wave", f"{name}_WAVES", waves),
        step=1 / (gain * _FULL_CONTRAST),
        lighting=_define_lighting(out, f"{name}_LIGHTING", jets.contrast) if jets else NULL,
        n_signed=jets.n_signed if jets else 0,
        phase_weight=jets.phase_weight if jets else 0.0,
        silence=samplers.SILENCE,
    )


def _waves(bank: GaborBank, quadrant: int) -> tuple[list[tuple[object, ...]], float]:
    """Each `fs_wave`, and the gain at which their products are rounded to whole numbers."""
    downs, acrosses, dc_shares = bank.factors
    downs, acrosses = _outwards(downs, quadrant), _outwards(acrosses, quadrant)
    envelopes = np.abs(downs[:, :, None] * acrosses[:, None, :])
    bounds = envelopes * (1 + np.abs(dc_shares))[:, None, None]
    gain = min(_LARGEST_KERNEL_SUM / bounds.sum(axis=(1, 2)).max(), 32767 / bounds.max())
    is_kept = 2 * (np.arange(len(bank)) % bank.n_orientations) <= bank.n_orientations
    downs, acrosses = downs[is_kept] * gain**0.5, acrosses[is_kept] * gain**0.5
    fields = downs.real, downs.imag, acrosses.real, acrosses.imag, dc_shares[is_kept]
    return list(zip(*fields, strict=True)), gain


def _outwards(factors: Array, quadrant: int) -> Array:
    """Factors from their centre on, which is halved because folding counts it twice."""
    half = factors[..., factors.shape[-1] // 2 :]
    outwards = np.zeros((*half.shape[:-1], quadrant), complex)
    outwards[..., : half.shape[-1]] = half
    outwards[..., 0] /= 2
    return outwards


def _define_lighting(out: Definitions, name: str, contrast: lighting.LocalContrast) -> str:
    centred = contrast.tones - contrast.tones.max() / 2
    gamma, tone_step = whole_numbers(centred, _LARGEST_TONE)
    fine, coarse, neighbourhood = (
        _define_blur(out, f"{name}_TAPS_{number}", sigma)
        for number, sigma in enumerate(contrast.sigmas)
    )
    return out.struct(
        "fs_lighting",
        name,
        gamma=out.array("int16_t", f"{name}_GAMMA", gamma),
        fine=fine,
        coarse=coarse,
        neighbourhood=neighbourhood,
        floor_share=contrast.floor_share,
        floor=contrast.floor / tone_step,
        knee=float(contrast.knee),
    )


def _define_blur(out: Definitions, name: str, sigma: float) -> str:
    taps = lighting.gaussian_taps(sigma)
    reach = len(taps) // 2
    whole = np.rint(taps[reach:] * _TAPS_SUM).astype(int)
    whole[0] = _TAPS_SUM - 2 * whole[1:].sum()  # so that a flat region has no detail at all
    return literal([reach, out.array("int16_t", name, whole)])
