"""Face data sets as scikit-learn bunches.

A bunch holds `images` (n, h, w) of uint8, `data` (the same as rows), `target` (numbers), `target_names`,
`paths`, `eyes` (n, 2, 2: the supplied (x, y) in each photo, or NaN) and `conditions` (an array for each).

Each loader takes the data set's folder and, optionally, the crops' `shape` and `align`. ORL and Yale B come
cropped, and by default stay as they are. The others are aligned to 120 × 100 by their eye files, or by the
detector where those are missing.
"""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.utils import Bunch

from facesieve import assets
from facesieve.crops import Cropper, common_proportion, usable
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame
from facesieve.photos import sources
from facesieve.photos.decode import read_image
from facesieve.photos.folders import photo_files
from facesieve.photos.layouts import LAYOUTS
from facesieve.photos.mat import read_mat
from facesieve.photos.photo import Photo
from facesieve.photos.sources import PathLike

Shape = tuple[int, int]


def load_faces(
    source: PathLike | Sequence[Photo], shape: Shape = (120, 100), align: str = "detect"
) -> Bunch:
    """Your own photos: a folder with a subfolder a person, or a CSV list."""
    readings = usable(Cropper(Frame(shape), align).read_all(sources.labelled(source)))
    common_proportion(readings)
    photos, images = [r.photo for r in readings], np.array([r.cuts[0].crop for r in readings])
    names, target = np.unique([photo.person for photo in photos], return_inverse=True)
    eyes = [
        sorted(p.points.get(eye, (np.nan, np.nan)) for eye in ("left_eye", "right_eye"))
        for p in photos
    ]
    conditions = {
        key: np.array([photo.conditions.get(key) for photo in photos])
        for key in photos[0].conditions
    }
    return Bunch(
        data=images.reshape(len(images), -1),
        images=images,
        target=target,
        target_names=names,
        paths=[photo.path for photo in photos],
        eyes=np.array(eyes),
        conditions=conditions,
    )


def load_mat(path: PathLike, image_shape: Shape | None = None) -> Bunch:
    """A `.mat` benchmark: `data`, `target`, and upright `images`, or None for a plain table."""
    samples, target = read_mat(Path(path), image_shape)
    return Bunch(
        data=samples.reshape(len(samples), -1),
        images=samples if samples.ndim == 3 else None,
        target=target,
    )


def fetch_orl() -> Bunch:
    """ORL's 400 crops of 112 × 92 (AT&T Laboratories Cambridge), downloaded on first use."""
    photos = [
        Photo(
            np.asarray(Image.open(io.BytesIO(content))),
            Path(name).parent.name,
            conditions={"shot": int(Path(name).stem)},
        )
        for name, content in assets.orl_photos().items()
    ]
    return load_faces(photos, (112, 92), "none")


def _load(
    layout: str, folder: PathLike, shape: Shape | None = None, align: str | None = None
) -> Bunch:
    photos = LAYOUTS[layout].parse(Path(folder), photo_files(Path(folder)))
    if not photos:
        raise FacesieveError(
            f"No file in {folder} is named as {layout} names them: give the data set's own folder."
        )
    align = align or ("none" if LAYOUTS[layout].cropped else "detect")
    height, width = shape or (
        read_image(photos[0].source).shape[:2] if align == "none" else (120, 100)
    )
    return load_faces(photos, (height, width), align)


load_orl = partial(_load, "orl")
load_yale_a = partial(_load, "yale_a")
load_yale_b = partial(_load, "yale_b")
load_muct = partial(_load, "muct")
load_lfw = partial(_load, "lfw")
load_feret = partial(_load, "feret")
load_ar = partial(_load, "ar")
load_pie = partial(_load, "pie")
