"""Face data sets as scikit-learn bunches.

A bunch holds:

- `images`, (n, h, w) of uint8, and `data`, the same as rows;
- `target`, each image's person as a number, and `target_names`;
- `paths`, and `eyes`, (n, 2, 2): the supplied (x, y) in each photo, or NaN;
- `conditions`: an array for each thing that the file names tell, such as the light.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from sklearn.utils import Bunch

from facesieve import assets, pipeline
from facesieve.errors import FacesieveError
from facesieve.faces.align import Frame
from facesieve.faces.face import crop_of
from facesieve.faces.framing import Framing
from facesieve.photos import sources
from facesieve.photos.decode import read_image
from facesieve.photos.folders import photo_files
from facesieve.photos.layouts import LAYOUTS
from facesieve.photos.mat import read_mat
from facesieve.photos.photo import Photo
from facesieve.photos.sources import PathLike
from facesieve.tasks.screening import common_proportion, usable

Shape = tuple[int, int]

_SHAPE = (120, 100)


def load_faces(
    source: PathLike | Sequence[Photo], shape: Shape = _SHAPE, align: str = "detect"
) -> Bunch:
    """Load your own photos as aligned crops.

    Parameters
    ----------
    source : path or sequence of Photo
        A folder with a subfolder a person, or a list with `path` and `person` columns.
    shape : (int, int)
        The crops' height and width.
    align : {"detect", "none"}
        Whether to find each face, or to resize each photo whole.

    Returns
    -------
    Bunch
        As this module describes. Photos that cannot be used are logged and left out.

    Examples
    --------
    >>> photos = [Photo(np.tri(80, 70), "s1")]
    >>> load_faces(photos, shape=(40, 35), align="none").data.shape
    (1, 1400)
    """
    cropped = usable(pipeline.crop_all(sources.labelled(source), Framing(Frame(shape), align)))
    common_proportion(cropped)
    photos = [each.photo for each in cropped]
    images = np.array([crop_of(each.face).pixels for each in cropped])
    names, target = np.unique([photo.person for photo in photos], return_inverse=True)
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
        eyes=np.array([_supplied_eyes(photo) for photo in photos]),
        conditions=conditions,
    )


def load_mat(path: PathLike, image_shape: Shape | None = None) -> Bunch:
    """Load a feature-selection benchmark from a MATLAB file.

    Parameters
    ----------
    path : path
        A `.mat` file that holds `X` and `Y`, or `fea` and `gnd`.
    image_shape : (int, int), optional
        The images' height and width, if they are not square.

    Returns
    -------
    Bunch
        `data`, `target`, and upright `images`, which is None for a plain table.

    Examples
    --------
    >>> import scipy.io, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     scipy.io.savemat(f"{folder}/set.mat", {"X": np.ones((2, 64)), "Y": [1, 2]})
    ...     load_mat(f"{folder}/set.mat").images.shape
    (2, 8, 8)
    """
    samples, target = read_mat(Path(path), image_shape)
    images = samples if samples.ndim == 3 else None
    return Bunch(data=samples.reshape(len(samples), -1), images=images, target=target)


def fetch_orl() -> Bunch:
    """Load ORL (AT&T Laboratories Cambridge), which is downloaded on first use.

    Returns
    -------
    Bunch
        Ten crops of 112 × 92 for each of 40 people, with the condition `shot`.

    Examples
    --------
    >>> fetch_orl().images.shape  # doctest: +SKIP
    (400, 112, 92)
    """
    photos = []
    for name, content in assets.orl_photos().items():
        path = Path(name)
        photos.append(Photo(content, path.parent.name, conditions={"shot": int(path.stem)}))
    return load_faces(photos, (112, 92), "none")


class _Loader(Protocol):
    def __call__(
        self, folder: PathLike, shape: Shape | None = None, align: str | None = None
    ) -> Bunch: ...


def _loader(layout: str, title: str, file_name: str) -> _Loader:
    """The function that loads one research data set."""

    def load(folder: PathLike, shape: Shape | None = None, align: str | None = None) -> Bunch:
        photos = LAYOUTS[layout].parse(Path(folder), photo_files(Path(folder)))
        if not photos:
            raise FacesieveError(
                f"No file in {folder} is named like {title}'s {file_name}: "
                "give the data set's own folder."
            )
        align = align or ("none" if LAYOUTS[layout].is_cropped(photos) else "detect")
        if shape is None and align == "none":
            height, width = read_image(photos[0].source).shape[:2]
            shape = height, width
        return load_faces(photos, shape or _SHAPE, align)

    load.__name__ = load.__qualname__ = f"load_{layout}"
    load.__doc__ = f"""Load {title} from your copy of it.

    Parameters
    ----------
    folder : path
        Holds, at any depth, files named like `{file_name}`.
    shape : (int, int), optional
        The crops' height and width. By default 120 × 100, or the photos' own if not aligned.
    align : {{"detect", "none"}}, optional
        By default a set that comes cropped stays as it is. Any other is aligned by its eye files,
        or by the detector where those are missing.

    Returns
    -------
    Bunch
        As this module describes.
    """
    return load


def _supplied_eyes(photo: Photo) -> list[tuple[float, float]]:
    """The eyes from left to right in the photo."""
    return sorted(photo.points.get(eye, (np.nan, np.nan)) for eye in ("left_eye", "right_eye"))


load_orl = _loader("orl", "ORL", "s1/1.pgm")
load_yale_a = _loader("yale_a", "Yale A", "subject01.happy")
load_yale_b = _loader("yale_b", "Yale B", "yaleB01_P00A+035E+40.pgm")
load_muct = _loader("muct", "MUCT", "i000qa-fn.jpg")
load_lfw = _loader("lfw", "LFW", "Name/Name_0001.jpg")
load_feret = _loader("feret", "FERET", "00001_930831_fa.ppm.bz2")
load_ar = _loader("ar", "AR", "m-001-1.bmp")
load_pie = _loader("pie", "CMU-PIE", "04000/ILLUM/27_06.ppm")
