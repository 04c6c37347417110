"""Running the paper's experiments: Tables 1 to 5, and the budget sweep of Fig. 12."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import FunctionTransformer

from facesieve import metrics
from facesieve.arrays import Array, Floats
from facesieve.errors import FacesieveError
from facesieve.features.lighting import equalize
from facesieve.papers import data
from facesieve.papers.choi2012 import figures, published
from facesieve.papers.choi2012.protocols import PROTOCOLS, Protocol, Round
from facesieve.papers.choi2012.toy import make_toy
from facesieve.parallel import run_jobs
from facesieve.photos.sources import PathLike
from facesieve.progress import busy
from facesieve.report.tables import Study, Table
from facesieve.selection import filters
from facesieve.selection.discriminant import DiscriminantPixelSelector, grouped_mask
from facesieve.selection.fixed import LocalImageSelector, UniformSampler
from facesieve.subspace import DCV, ERE, Fisherface

ROUNDS = 10
_EXTRACTORS: dict[str, Any] = {"Fisherface": Fisherface, "DCV": DCV, "ERE": ERE}
_ROW_NAMES = {
    "full": "Full face",
    "local": "Local image",
    "sfs": '"SFS" (reconstructed)',
    "us": "Uniform sampling",
    "scs": '"SCS" (reconstructed)',
    "fsdd": "FSDD",
    "las": "Laplacian score",
    "sefs": "Semi-Fisher score",
    "proposed": "Proposed",
    "random": "Random half",
}


def reproduce(folder: PathLike, seed: int = 0, mask_from: PathLike | None = None) -> Study:
    """The experiments that the data set in `folder` allows. The mask never sees a tested person."""
    layout, albums = _albums(Path(folder))
    protocol = PROTOCOLS[layout]
    teachers, tested = protocol.divide(albums)
    source = f"{len(teachers)} other people"
    if mask_from is not None:
        other, teachers = _albums(Path(mask_from))
        if other == layout:
            raise FacesieveError(
                f"{mask_from} is {data.NAMES[layout]} too: give another data set for the mask, or none."
            )
        teachers, tested = (
            PROTOCOLS[other].divide(teachers)[0],
            tested if layout == "yale_b" else albums,
        )
        source = f"{len(teachers)} people of {data.NAMES[other]}"

    shape, rng = protocol.frame.shape, np.random.default_rng(seed)
    X, y = _table([reading for album in teachers for reading in album])
    with busy("Learning the masks"):
        images = {kind: selector.fit(X, y) for kind, selector in _selectors(protocol).items()}
    proposed = images["proposed"]
    sweep = {
        tenth: grouped_mask(proposed.score_map_, X.shape[1] * tenth // 10, 5).ravel()
        for tenth in range(1, 11)
    }
    jobs = [
        (protocol.draw(tested, rng), rng.permutation(X.shape[1]) < X.shape[1] // 2)
        for _ in range(ROUNDS)
    ]
    rounds = list(
        run_jobs(
            partial(_run_round, protocol, images, sweep), jobs, "Running rounds", prefer="threads"
        )
    )

    toy, tests = make_toy(seed), list(jobs[0][0].probes)
    found: dict[str, Any] = {
        "paper": "choi2012",
        "data": data.NAMES[layout],
        "selected_pixels": int(proposed.support_.sum()),
        "toy": [_toy_row(n, *toy.table_row(n)) for n in published.TOY_PSNR],
        "psnr": {"ours": round(_psnr(tested), 2), "published": published.PSNR[protocol.published]},
        "rank1": {test: _summarise(test, rounds) for test in tests},
        "sweep": {
            10 * tenth: round(np.mean([r[tests[0], tenth, "DCV"] for r in rounds]), 2)
            for tenth in sweep
        },
    }
    own = DiscriminantPixelSelector(image_shape=shape)
    pictures = figures.all_figures(
        proposed, toy, found, lambda: own.fit(*_table([r for a in tested for r in a])).mask_
    )
    setup = f"{len(tested)} people in {ROUNDS} rounds, with masks from {source}. {protocol.setup}"
    return Study(
        f"Choi 2012 on {data.NAMES[layout]}", setup, found, _tables(found, protocol), pictures
    )


def _albums(folder: Path) -> tuple[str, list[data.Album]]:
    found = data.recognise(folder, PROTOCOLS)
    protocol = PROTOCOLS[found.layout]
    return found.layout, protocol.arrange(found.read_albums(protocol.wanted, protocol.frame))


def _table(album: data.Album) -> tuple[Floats, Array]:
    crops = equalize(data.crops_of(album))
    return crops.reshape(len(crops), -1).astype(float), data.people_of(album)


def _selectors(protocol: Protocol) -> dict[str, Any]:
    frame = protocol.frame
    return {
        "full": FunctionTransformer(),
        "local": LocalImageSelector(frame.shape, frame.eye_row, frame.eye_gap),
        "sfs": filters.FisherSubspaceSelector(),
        "us": UniformSampler(image_shape=frame.shape),
        "scs": filters.CommonVectorSelector(),
        "fsdd": filters.FSDDSelector(),
        "las": filters.LaplacianScoreSelector(),
        "sefs": filters.SemiFisherSelector(),
        "proposed": DiscriminantPixelSelector(image_shape=frame.shape),
    }


def _run_round(
    protocol: Protocol, images: dict[str, Any], sweep: dict[int, Array], job: tuple[Round, Array]
) -> dict[tuple[str, str | int, str], float]:
    """Rank-1 in percent by (test, image type or tenths of the pixels, extractor)."""
    drawn, random_mask = job
    tables, names = zip(
        *map(_table, (drawn.train, drawn.gallery, *drawn.probes.values())), strict=True
    )
    reducers: dict[str | int, Any] = {kind: selector.transform for kind, selector in images.items()}
    reducers["random"] = partial(np.compress, random_mask, axis=1)
    reducers |= {tenth: partial(np.compress, mask, axis=1) for tenth, mask in sweep.items()}
    rates = {}
    for kind, reduce in reducers.items():
        train, gallery, *probes = map(reduce, tables)
        for (name, extractor), share in zip(_EXTRACTORS.items(), protocol.dimensions, strict=True):
            if kind in sweep and name != "DCV":
                continue
            project = (
                extractor(max(1, round(share * (len(set(names[0])) - 1))))
                .fit(train, names[0])
                .transform
            )
            for test, rows, truth in zip(drawn.probes, probes, names[2:], strict=True):
                nearest = pairwise_distances_argmin(project(rows), project(gallery))
                rates[test, kind, name] = 100 * float(np.mean(names[1][nearest] == truth))
    return rates


def _summarise(
    test: str, rounds: Sequence[dict[tuple[str, str | int, str], float]]
) -> dict[str, Any]:
    table: dict[str, Any] = {kind: {} for kind in _ROW_NAMES}
    for kind, row in table.items():
        for name, theirs in zip(
            _EXTRACTORS, published.RANK1[test].get(kind, [None] * 3), strict=True
        ):
            rates = [rates[test, kind, name] for rates in rounds]
            row[name] = {
                "ours": round(np.mean(rates), 2),
                "std": round(np.std(rates, ddof=1), 2),
                "published": theirs,
            }
    return table


def _psnr(albums: list[data.Album]) -> float:
    """Table 2: each person's other photos against their reference photo, leaving out exact copies."""
    tables = [_table(album)[0] for album in albums]
    return float(
        np.concatenate([metrics.psnr(X[(X[0] != X).any(axis=1)], X[0]) for X in tables]).mean()
    )


def _toy_row(n_pixels: int, white: int, psnr: float) -> dict[str, Any]:
    theirs = {
        "published_white": published.TOY_WHITE_PIXELS[n_pixels],
        "published_psnr": published.TOY_PSNR[n_pixels],
    }
    return {"pixels": n_pixels, "white": white, "psnr": round(psnr, 2)} | theirs


def _tables(found: dict[str, Any], protocol: Protocol) -> list[Table]:
    def cell(rate: dict[str, Any]) -> str:
        return f"{rate['ours']:.1f} ±{rate['std']:.1f}" + (
            f" [{rate['published']}]" if rate["published"] else ""
        )

    toy, psnr = found["toy"], found["psnr"]
    return [
        Table(
            "Table 1: the toy example [published]",
            ("Pixels kept", "White among them", "PSNR in dB"),
            [
                (
                    str(r["pixels"]),
                    f"{r['white']} [{r['published_white']}]",
                    f"{r['psnr']:.1f} [{r['published_psnr']}]",
                )
                for r in toy
            ],
        ),
        Table(
            f"Table 2: degree of variation [published for {protocol.published}]",
            ("Data", "Mean PSNR in dB"),
            [(found["data"], f"{psnr['ours']:.1f} [{psnr['published']}]")],
        ),
        *(
            Table(
                f"Tables 3 to 5: rank-1 in percent [published for {test}]",
                ("Image", *_EXTRACTORS),
                [(_ROW_NAMES[kind], *map(cell, row.values())) for kind, row in table.items()],
                f"The proposed mask has {found['selected_pixels']:,} pixels. ± is the spread over the rounds.",
            )
            for test, table in found["rank1"].items()
        ),
        Table(
            "Fig. 12: rank-1 with DCV by the share of pixels kept",
            [f"{share}%" for share in found["sweep"]],
            [[f"{rate:.1f}" for rate in found["sweep"].values()]],
        ),
    ]
