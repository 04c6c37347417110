"""The `.mat` feature-selection benchmarks of scikit-feature and Deng Cai."""

import math
from pathlib import Path

import numpy as np

from facesieve.arrays import Array
from facesieve.errors import FacesieveError
from facesieve.photos.photo import person_name


def read_mat(path: Path, image_shape: tuple[int, int] | None = None) -> tuple[Array, Array]:
    """The samples and their labels: upright images (n, h, w) if they are images, and otherwise rows.

    Without `image_shape`, rows are square images if their length is a square and their values lie in 0-255.
    """
    from scipy import io, sparse

    try:
        content = io.loadmat(path, appendmat=False)
        rows, labels = (content[key] for key in (("X", "Y") if "X" in content else ("fea", "gnd")))
    except Exception as error:  # the reader raises many kinds on a foreign file
        raise FacesieveError(
            f"{path} is not a MATLAB 5 file with X and Y, or fea and gnd ({error})."
        ) from error
    if labels.size != rows.shape[0]:
        raise FacesieveError(
            f"{path} has {rows.shape[0]} rows but {labels.size} labels: save one label for each row."
        )
    if labels.dtype == object:  # a cell array
        labels = np.array([person_name(label) for label in labels.ravel()])
    rows, side = rows.toarray() if sparse.issparse(rows) else rows, math.isqrt(rows.shape[1])
    if (
        image_shape is None
        and side >= 8
        and side**2 == rows.shape[1]
        and 0 <= rows.min() <= rows.max() <= 255
    ):
        image_shape = (side, side)
    if image_shape is None:
        return rows, labels.ravel()
    if math.prod(image_shape) != rows.shape[1]:
        raise FacesieveError(
            f"image_shape={image_shape} does not hold the {rows.shape[1]} columns of {path}."
        )
    return np.ascontiguousarray(
        rows.reshape(-1, *image_shape[::-1]).transpose(0, 2, 1)
    ), labels.ravel()
