"""The paper's own figures."""

TOY_WHITE_PIXELS = {20: 13, 30: 17, 40: 18, 50: 20, 60: 20, 70: 20, 80: 20, 90: 20, 100: 20}
TOY_PSNR = {
    20: 19.1,
    30: 17.3,
    40: 15.9,
    50: 14.8,
    60: 13.8,
    70: 13.3,
    80: 12.6,
    90: 12.2,
    100: 11.6,
}
# The white pixels that were left out, as (column, row) from 1. None are from 50 pixels on.
TOY_MISSED = {
    20: [(9, 3), (6, 8), (6, 9), (7, 9), (9, 8), (10, 8), (10, 9)],
    30: [(9, 8), (10, 8), (10, 9)],
    40: [(10, 8), (10, 9)],
}
PSNR = {"FERET": 16.9, "CMU-PIE": 12.6, "Yale B": 12.4, "AR": 12.1}

# The rows of Tables 3 to 5, to which we add the last.
IMAGE_NAMES = {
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
_COLUMNS = ("FERET", "CMU-PIE", "Yale B", "AR test 1", "AR test 2")
_EXTRACTORS = ("Fisherface", "DCV", "ERE")
# Tables 3 to 5: rank-1 in percent, for each column and extractor.
_ROWS = {
    "full": (
        (93.0, 96.2, 95.8),
        (79.0, 89.2, 90.1),
        (87.5, 97.4, 95.0),
        (71.8, 70.6, 75.7),
        (66.2, 65.8, 70.1),
    ),
    "local": (
        (88.6, 92.5, 91.9),
        (79.7, 88.8, 90.2),
        (87.3, 96.1, 93.6),
        (70.0, 68.8, 75.3),
        (66.9, 66.1, 72.0),
    ),
    "sfs": (
        (93.3, 96.0, 95.7),
        (77.3, 89.6, 90.5),
        (88.0, 96.9, 94.7),
        (71.7, 70.5, 75.7),
        (66.6, 65.9, 70.5),
    ),
    "us": (
        (93.4, 96.5, 96.1),
        (78.3, 87.6, 89.2),
        (86.3, 96.7, 93.9),
        (72.5, 72.1, 76.5),
        (66.8, 67.4, 71.2),
    ),
    "scs": (
        (93.0, 96.2, 95.6),
        (76.5, 88.0, 89.3),
        (85.2, 97.0, 93.9),
        (70.7, 70.0, 74.7),
        (65.1, 65.7, 69.6),
    ),
    "fsdd": (
        (94.1, 96.4, 96.1),
        (79.4, 87.9, 87.5),
        (86.7, 97.9, 94.9),
        (73.6, 71.5, 77.1),
        (71.0, 69.6, 74.7),
    ),
    "las": (
        (92.0, 95.0, 94.7),
        (82.3, 90.8, 90.3),
        (91.7, 97.8, 97.9),
        (71.1, 68.9, 74.9),
        (65.6, 65.5, 70.2),
    ),
    "sefs": (
        (93.9, 96.4, 96.2),
        (77.7, 86.3, 87.0),
        (83.8, 97.0, 94.0),
        (72.6, 70.6, 76.2),
        (68.5, 67.1, 72.4),
    ),
    "proposed": (
        (94.1, 96.7, 96.4),
        (84.5, 91.9, 92.1),
        (91.1, 99.2, 96.9),
        (75.6, 74.3, 79.2),
        (73.4, 73.0, 77.7),
    ),
}


def rank1(test: str, image: str, extractor: str) -> float | None:
    """The published rate, or None for a data set or an image type that the paper lacks."""
    if test not in _COLUMNS or image not in _ROWS:
        return None
    return _ROWS[image][_COLUMNS.index(test)][_EXTRACTORS.index(extractor)]
