"""The `.mat` feature-selection benchmarks of scikit-feature and Deng Cai."""

import math
from pathlib import Path

import numpy as np

from facesieve.arrays import Array
from facesieve.errors import FacesieveError
from facesieve.photos.photo import person_name

_LEAST_SIDE = 8  # pixels; a shorter row is a table's


def read_mat(path: Path, image_shape: tuple[int, int] | None = None) -> tuple[Array, Array]:
    """The samples and their labels: upright images (n, h, w) if they are images, or else rows.

    Without `image_shape`, rows are images if their length is a square and they lie in 0-255.
    """
    rows, labels = _variables(path)
    n_rows, n_columns = rows.shape
    if len(labels) != n_rows:
        raise FacesieveError(
            f"{path} has {n_rows} rows but {len(labels)} labels: save one label for each row."
        )
    image_shape = image_shape or _square_shape(rows)
    if image_shape is None:
        return rows, labels
    height, width = image_shape
    if height * width != n_columns:
        raise FacesieveError(
            f"image_shape={image_shape} does not hold the {n_columns} columns of {path}."
        )
    by_column = rows.reshape(n_rows, width, height)
    return np.ascontiguousarray(by_column.transpose(0, 2, 1)), labels


def _variables(path: Path) -> tuple[Array, Array]:
    from scipy import io, sparse

    try:
        content = io.loadmat(path, appendmat=False)
        keys = ("X", "Y") if "X" in content else ("fea", "gnd")
        rows, labels = (content[key] for key in keys)
    except MemoryError:
        raise
    except Exception as error:  # the reader raises many kinds on a foreign file
        raise FacesieveError(
            f"{path} is not a MATLAB 5 file with X and Y, or fea and gnd ({error})."
        ) from error
    if labels.dtype == object:  # a cell array
        labels = np.array([person_name(label) for label in labels.ravel()])
    return rows.toarray() if sparse.issparse(rows) else rows, labels.ravel()


def _square_shape(rows: Array) -> tuple[int, int] | None:
    side = math.isqrt(rows.shape[1])
    is_square = side >= _LEAST_SIDE and side**2 == rows.shape[1]
    return (side, side) if is_square and rows.min() >= 0 and rows.max() <= 255 else None
