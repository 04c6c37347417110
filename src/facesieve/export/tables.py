"""A model as C: the macros of core/sizes.h, and the `fs_model` of core/model.h."""

import math
import zlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from facesieve.arrays import Bytes
from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.local import LocalEmbedder
from facesieve.embedders.samplers import Jets, Pixels, PlainJets, Spots
from facesieve.export.encoder_tables import BLOCK, define_encoder, define_weights
from facesieve.export.lattice_tables import define_lattice, planned_trunk
from facesieve.export.literals import NULL, Definitions, literal, string, struct
from facesieve.export.pose_tables import define_framing
from facesieve.faces import quality
from facesieve.faces.framing import Framing
from facesieve.faces.quality import Flaw
from facesieve.features import lighting
from facesieve.matching.calibration import Calibration
from facesieve.matching.cosine import PlainCosine
from facesieve.matching.normaliser import Normaliser
from facesieve.model import Model

FLAWS = (None, Flaw.FEATURELESS, Flaw.SMALL, Flaw.BLURRED, Flaw.COVERED)  # as in `fs_flaw`
_LANES = 8


def encoders_of(model: Model) -> list[LocalEmbedder]:
    embedders = [model.embedder, model.ranker] if model.ranker else [model.embedder]
    return [embedder for embedder in embedders if isinstance(embedder, LocalEmbedder)]


def _reach(model: Model) -> int:
    """How many pixels to each side the widest blur reads."""
    samplers = [each.sampler for each in encoders_of(model)]
    sigmas = [
        sigma for each in samplers if isinstance(each, Jets) for sigma in each.contrast.sigmas
    ]
    return max((len(lighting.gaussian_taps(sigma)) // 2 for sigma in sigmas), default=0)


def sizes_of(model: Model, has_finder: bool) -> dict[str, int]:
    """The value of each macro in core/sizes.h."""
    encoders, framing = encoders_of(model), model.framing
    samplers = [encoder.sampler for encoder in encoders]
    shapes = [encoder.view.shape if encoder.view else framing.shape for encoder in encoders]
    banks = [sampler.bank for sampler in samplers if isinstance(sampler, Jets | PlainJets)]
    quadrant = max((bank.size // 2 + 1 for bank in banks), default=0)
    widest = max(width for _, width in [framing.shape, *shapes])
    depths = [max(encoder.sampler.depth, encoder.width) for encoder in encoders]
    works = [_work_room(model, encoder, quadrant) for encoder in encoders]
    if isinstance(model.embedder, LatticeEmbedder):
        trunk, plan = planned_trunk(model.embedder.network)
        depths, works = [trunk.layers[-1].channels], [plan.length]
    ranks = [len(encoder.nuisance) for encoder in encoders if encoder.nuisance is not None]
    rooms = {
        "FS_RANKING_ROOM": model.gallery.ranking.shape[1],
        "FS_WORK_ROOM": max(works),
        "FS_NODE_ROOM": framing.mean_face.depth.size if framing.mean_face and has_finder else 0,
        "FS_ROW_ROOM": _rounded_up(widest, _LANES),
        "FS_FEATURE_ROOM": _rounded_up(max(depths), BLOCK),
        "FS_RANK_ROOM": _rounded_up(max([1, *ranks]), BLOCK),
        "FS_CONDITION_ROOM": len(_normaliser(model).conditions),
        "FS_KERNEL_ROOM": max(map(len, banks), default=0),
        "FS_QUADRANT_ROOM": quadrant,
        "FS_REACH_ROOM": _reach(model),
    }
    return {
        "FS_HEIGHT": framing.shape[0],
        "FS_WIDTH": framing.shape[1],
        "FS_CHANNELS": 3 if framing.colour else 1,
        "FS_LENGTH": model.codec.length,
        "FS_TEMPLATE_BYTES": model.codec.n_bytes,
        "FS_PEOPLE": len(model.gallery.people),
        "FS_RANKER": int(model.ranker is not None),
        "FS_DEEP": int(isinstance(model.embedder, LatticeEmbedder)),
        "FS_FINDER": int(has_finder),
        **{name: max(room, 1) for name, room in rooms.items()},
    }


def model_tables(model: Model, has_finder: bool) -> str:
    """C that defines `fs_builtin_model`, to follow the joined core."""
    out, codec = Definitions(), model.codec
    quadrant = sizes_of(model, has_finder)["FS_QUADRANT_ROOM"]
    reasons = [string(flaw.value) if flaw else NULL for flaw in FLAWS]
    encoders = {
        name: out.constant("fs_encoder", name, define_encoder(out, name, encoder, quadrant))
        for name, encoder in zip(("ENCODER", "RANKER"), encoders_of(model), strict=False)
    }
    lattice, rule = NULL, model.calibration.rule
    if isinstance(model.embedder, LatticeEmbedder) and isinstance(rule, PlainCosine):
        lattice = define_lattice(out, model.embedder, rule)
    fields = struct(
        framing=define_framing(out, model.framing, _holds_crop(model), has_finder),
        quality=_define_quality(out, model.framing),
        encoder=encoders.get("ENCODER", NULL),
        lattice=lattice,
        ranker=encoders.get("RANKER", NULL),
        codec=(codec.length, codec.bits, codec.n_bytes, codec.level_width),
        calibration=_define_calibration(out, model),
        gallery=(out.array("fs_entry", "ENTRIES", _entries(model)), len(model.gallery)),
        n_people=len(model.gallery.people),
        names=out.array("const char *", "NAMES", map(string, model.gallery.people)),
        reasons=out.array("const char *", "REASONS", reasons),
        fingerprint=f"{_fingerprint(model):#x}u",
    )
    heading = "\n/* ======== the model ======== */\n"
    return f"{heading}{out.text}\nconst fs_model fs_builtin_model = {fields};\n"


def _work_room(model: Model, encoder: LocalEmbedder, quadrant: int) -> int:
    """The 16-bit values that an encoder prepares, and those that the crop takes meanwhile."""
    sampler = encoder.sampler
    crop = -(-math.prod(model.framing.shape) // 2) if _holds_crop(model) else 0
    if not isinstance(sampler, Jets | PlainJets):
        return crop + (256 if isinstance(sampler, Pixels) else 0)
    kernels = 2 * len(sampler.bank) * _rounded_up(quadrant**2, _LANES)
    if isinstance(sampler, PlainJets):
        return kernels + crop
    height, width = encoder.view.shape if encoder.view else model.framing.shape
    stride = _rounded_up(width, _LANES)
    plane, ring = height * stride, (2 * _reach(model) + 1) * stride
    if encoder is model.embedder:  # the last to read the crop, so its kernels may replace it
        return plane + max(ring + crop, kernels)
    return plane + max(ring, kernels) + crop


def _holds_crop(model: Model) -> bool:
    """Spots read each pixel about once, so they can do without the crop's memory."""
    return any(each.view or not isinstance(each.sampler, Spots) for each in encoders_of(model))


def _rounded_up(count: int, multiple: int) -> int:
    return count + -count % multiple


def _define_quality(out: Definitions, framing: Framing) -> str:
    height, width = framing.frame.shape
    lines, limits = quality.scan_rows(height), framing.limits
    return struct(
        n_lines=quality.N_LINES,
        first_line=lines.start,
        line_step=lines.step,
        roughness_lag=quality.roughness_lag(width),
        sharpness_lag=quality.sharpness_lag(width),
        min_variance=float(quality.MIN_VARIANCE),
        max_roughness=float(limits.max_roughness),
        min_sharpness=float(limits.min_sharpness),
        min_height=float(limits.min_height),
        min_curvature=quality.MIN_CURVATURE,
        n_cells=quality.N_CELLS,
        plain_levels=limits.plain_levels + 1e-3,  # so that a tie survives single precision
        plain_share=float(limits.plain_share),
        eye_line=quality.EYE_LINE,
        first_mouth_line=quality.MOUTH_LINES.start,
        last_mouth_line=quality.MOUTH_LINES.stop - 1,
        hidden_eye_cells=limits.hidden_eye_cells,
        hidden_mouth_cells=limits.hidden_mouth_cells,
        shadow=limits.shadow,
    )


def _normaliser(model: Model) -> Normaliser:
    """A plain cosine has none, and C then reads only the spread."""
    rule = model.calibration.rule
    if isinstance(rule, Normaliser):
        return rule
    empty = Calibration.naming_nobody(model.codec).normaliser
    return replace(empty, spread=rule.spread, gallery_weight=rule.gallery_weight)


def _define_calibration(out: Definitions, model: Model) -> str:
    calibration, rule = model.calibration, _normaliser(model)
    cohort = [_entry(model, template) for template in rule.cohort.templates]
    return struct(
        spread=rule.spread,
        conditions=define_weights(out, "CONDITIONS", rule.conditions),
        cohort=(out.array("fs_entry", "COHORT", cohort), len(cohort)),
        part_length=model.codec.length // rule.n_parts,
        tail_factor=math.exp(calibration.tail_start / calibration.tail_slope),
        tail_slope=calibration.tail_slope,
        lone_factor=math.exp(calibration.lone_margin / calibration.tail_slope),
        usual_density=rule.usual_density,
        cohort_weight=rule.cohort_weight,
        condition_weight=rule.condition_weight,
        condition_slack=rule.condition_slack,
        sitting_weight=rule.sitting_weight,
        assumed_likeness=rule.assumed_likeness,
        assumed_pairs=rule.assumed_pairs,
        gallery_weight=rule.gallery_weight,
        landmark_widening=rule.landmark_widening if model.framing.mean_face else 0.0,
        false_match_rate=calibration.false_match_rate,
        clear_rate=calibration.clear_rate,
    )


def _entries(model: Model) -> list[str]:
    gallery, entries = model.gallery, []
    for person in range(len(gallery.people)):
        rows = gallery.rows(person)
        total = model.codec.unpack(gallery.templates[rows]).sum(axis=0)
        density, sum_length = float(_normaliser(model).cohort.density(total)), math.hypot(*total)
        offset = float(gallery.offsets[rows].mean())
        for template, ranking in zip(gallery.templates[rows], gallery.ranking[rows], strict=True):
            entries.append(_entry(model, template, person, offset, density, sum_length, ranking))
    return entries


def _entry(
    model: Model,
    template: Bytes,
    person: int = 0,
    offset: float = 0.0,
    density: float = 0.0,
    sum_length: float = 1.0,
    ranking: Iterable[float] = (),
) -> str:
    length = np.linalg.norm(model.codec.levels(template[None]))
    packed = "{" + ",".join(map(str, template.tolist())) + "}"
    return literal((person, offset, density, length, sum_length, list(ranking) or [0], packed))


def _fingerprint(model: Model) -> int:
    """A checksum of what gives a saved gallery's templates and numbers their meaning."""
    frame = model.framing.frame
    facts = [*frame.shape, frame.eye_row, frame.eye_gap, model.codec.bits]
    parts = [np.array([*facts, len(model.gallery.people)]), _normaliser(model).cohort.templates]
    for encoder in encoders_of(model):
        steps = encoder.mixing, encoder.offset, encoder.gains, encoder.nuisance, encoder.projection
        parts += [encoder.sampler.locations, *(step for step in steps if step is not None)]
    if isinstance(lattice := model.embedder, LatticeEmbedder):
        parts += [np.sort(lattice.cells), lattice.means, lattice.projection]
    return zlib.crc32(b"".join(part.astype("<f4").tobytes() for part in parts))
