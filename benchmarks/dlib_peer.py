"""conda-forge's `face_recognition` on a face set, in an environment of its own.

Run as a script in that environment, it imports nothing of facesieve.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

HOME = Path(__file__).parent.parent / ".venv/dlib"
TOLERANCES = (0.6, 0.5)  # its default, and a stricter one


def python():
    """The peer's interpreter, which is installed on first use."""
    if not HOME.exists():
        packages = ["face_recognition", "setuptools<80"]  # its models need pkg_resources
        create = ["micromamba", "create", "-y", "-q", "-p", HOME, "-c", "conda-forge"]
        subprocess.run([*create, *packages], check=True)
    return HOME / "bin/python"


@cache
def encodings(faces, timed=0):
    """Each photo's `vectors`, NaN without a face. With `timed`, the `seconds` of so many photos."""
    from face_sets import CACHE

    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "timed.npz") if timed else CACHE / f"{faces.key} dlib.npz"
        if not output.exists():
            paths = "\n".join(photo.path for photo in faces.photos[: timed or None])
            command = [python(), __file__, output]
            one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
            subprocess.run(command, input=paths, text=True, check=True, env=one_thread)
        return dict(np.load(output))


def _encode(path):
    """The most central face. The photo is enlarged only if none is found, which is fastest."""
    import face_recognition

    image = face_recognition.load_image_file(path)
    boxes = face_recognition.face_locations(image, 0) or face_recognition.face_locations(image, 1)
    if not boxes:
        return np.full(128, np.nan)
    height, width = image.shape[:2]
    central = min(
        boxes, key=lambda box: np.hypot(box[0] + box[2] - height, box[1] + box[3] - width)
    )
    return face_recognition.face_encodings(image, [central])[0]


if __name__ == "__main__":
    paths = sys.stdin.read().splitlines()
    _encode(paths[0])
    vectors, times = [], []
    for path in paths:
        start = time.process_time()
        vectors.append(_encode(path))
        times.append(time.process_time() - start)
    np.savez(sys.argv[1], vectors=vectors, seconds=np.mean(times))
