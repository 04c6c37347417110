"""How often and how exactly faces are found in MUCT, and what it costs beside the bare networks."""

import math
import time
from collections import defaultdict

import numpy as np
from common import arguments, duration, seconds, show

from facesieve.crops import Cropper
from facesieve.faces import networks
from facesieve.faces.detect import find_faces
from facesieve.parallel import run_jobs
from facesieve.photos.decode import read_image
from facesieve.photos.photo import Photo
from facesieve.photos.sources import labelled
from facesieve.training.jets import LearnedJets


def eye_error(photo):
    """The mean error of the two eyes, as a share of their distance. NaN if no face is found."""
    marks, faces = (
        np.array([photo.points["left_eye"], photo.points["right_eye"]]),
        find_faces(read_image(photo.source)),
    )
    return (
        np.linalg.norm(faces[0].eyes - marks, axis=1).mean() / math.dist(*marks)
        if faces
        else np.nan
    )


photos = labelled(arguments(__doc__).data / "muct")
groups = defaultdict(list)
wall, busy = time.perf_counter(), time.process_time()
for photo, error in zip(photos, run_jobs(eye_error, photos, "Detecting", "threads"), strict=True):
    for group in (
        "All",
        *(f"{key.capitalize()} {value}" for key, value in photo.conditions.items()),
    ):
        groups[group].append(error)
cores = (time.process_time() - busy) / (time.perf_counter() - wall)
rows = [
    (
        group,
        len(errors),
        f"{100 * np.mean(~np.isnan(errors)):.1f}%",
        f"{100 * np.nanmedian(errors):.1f}%",
    )
    for group, errors in sorted(groups.items())
]
show(f"MUCT, with {cores:.1f} cores busy", ("Photos", "Count", "Found", "Median eye error"), rows)

images, cropper = [read_image(photo.source) for photo in photos[::60]], Cropper(LearnedJets.frame)
small, large = images[0][:128, :128].copy(), images[0][:192, :192].copy()
bare = seconds(
    lambda: (networks.blazeface(small, 0), networks.face_mesh(large), networks.face_mesh(large)),
    100,
)
ours = seconds(lambda: [cropper.read(Photo(image)) for image in images]) / len(images)
show(
    "One 480×640 portrait",
    ("Bare networks", "Detected and aligned", "Ratio"),
    [(duration(bare), duration(ours), f"{ours / bare:.1f}×")],
)
