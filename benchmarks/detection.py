"""How often and how exactly faces are found, where that ends, and what it costs."""

import math
import time
from collections import defaultdict

import cv2
import numpy as np
from common import arguments, duration, show
from scipy.interpolate import LinearNDInterpolator

from facesieve.faces import networks
from facesieve.faces.detect import find_faces
from facesieve.photos.decode import read_image
from facesieve.photos.sources import labelled

EVERY = 10  # of MUCT's frontal photos, one in this many is turned, cut and timed
CLOSE = 0.15  # of the eye distance: a face is placed rightly if its eyes are this near
CUTS = (0.2, 0.3, 0.4, 0.5, 0.6)
YAWS = (0, 30, 45, 60, 75, 90)


def marked_eyes(photo):
    return np.array([photo.points["left_eye"], photo.points["right_eye"]])


def eye_error(faces, eyes):
    """The first face's mean eye error, as a share of the eye distance. NaN if there is none."""
    if not faces:
        return np.nan
    return np.linalg.norm(faces[0].eyes - eyes, axis=1).mean() / math.dist(*eyes)


def percent(hits):
    return f"{100 * np.mean(hits):.0f}%"


def show_accuracy(photos):
    groups = defaultdict(list)
    for photo in photos:
        faces = find_faces(read_image(photo.source))
        outcome = len(faces), eye_error(faces, marked_eyes(photo))
        for group in ("All", f"Camera {photo.conditions['camera']}"):
            groups[group].append(outcome)
    rows = []
    for group, outcomes in sorted(groups.items()):
        counts, errors = np.transpose(outcomes)
        median = f"{100 * np.nanmedian(errors):.1f}%"
        rows.append((group, len(counts), np.sum(counts == 0), np.sum(counts > 1), median))
    show("MUCT", ("Photos", "Count", "No face", "Several faces", "Median eye error"), rows)


def turned(image, eyes, degrees):
    """The photo turned anticlockwise on a canvas that holds it, and its eyes there."""
    height, width = image.shape[:2]
    side = math.ceil(math.hypot(height, width))
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += (side - width) / 2, (side - height) / 2
    return cv2.warpAffine(image, matrix, (side, side)), cv2.transform(eyes[None], matrix)[0]


def cut(image, face, edge, share):
    """The photo without this share of the face, and its eyes there."""
    low, high = face.mesh[:, :2].min(axis=0), face.mesh[:, :2].max(axis=0)
    left, top = np.maximum(low + share * (high - low), 0).astype(int)
    bottom = int(high[1] - share * (high[1] - low[1]))
    kept, shift = {
        "Side": (image[:, left:], (left, 0)),
        "Top": (image[top:], (0, top)),
        "Bottom": (image[:bottom], (0, 0)),
    }[edge]
    return kept.copy(), face.eyes - shift


def yawed(image, face, yaws):
    """The face alone, laid on its own mesh and turned sideways by each angle, on grey."""
    height, width = image.shape[:2]
    ys, xs = np.mgrid[:height, : width - 1 : 0.25].reshape(2, -1)  # dense, to leave few holes
    depths = LinearNDInterpolator(face.mesh[:, :2], face.mesh[:, 2])(xs, ys)
    ys, xs, depths = (values[~np.isnan(depths)] for values in (ys, xs, depths))
    colours = image[ys.astype(int), xs.astype(int)]
    for yaw in np.radians(yaws):
        seen = ((xs - face.centre[0]) + 1j * depths) * np.exp(1j * yaw)
        far_first = np.argsort(-seen.imag)
        columns = np.clip(seen.real + width / 2, 0, width - 1).astype(int)
        canvas = np.full_like(image, 110)
        canvas[ys[far_first].astype(int), columns[far_first]] = colours[far_first]
        yield cv2.medianBlur(canvas, 3)


def placed(cases):
    return percent([eye_error(find_faces(image), eyes) < CLOSE for image, eyes in cases])


def show_limits(images):
    pairs = [(image, find_faces(image)[0]) for image in images]
    rolls = range(0, 181, 45)
    rates = [placed(turned(image, face.eyes, roll) for image, face in pairs) for roll in rolls]
    header = ["Roll", *(f"{roll}°" for roll in rolls)]
    show(f"Turned in the picture's plane, {len(pairs)} photos", header, [["Placed", *rates]])

    rows = [
        [edge, *(placed(cut(*pair, edge, share) for pair in pairs) for share in CUTS)]
        for edge in ("Side", "Top", "Bottom")
    ]
    show("Cut by the edge: placed", ["Share cut off", *(f"{share:.0%}" for share in CUTS)], rows)

    found = [[bool(find_faces(view)) for view in yawed(*pair, YAWS)] for pair in pairs]
    rates = map(percent, np.transpose(found))
    show("Rendered in profile", ["Yaw", *(f"{yaw}°" for yaw in YAWS)], [["Found", *rates]])


def show_cost(images):
    def least_cpu_time(work):
        times = []
        for _ in range(5):
            start = time.process_time()
            for image in images:
                work(image)
            times.append(time.process_time() - start)
        return min(times) / len(images)

    def bare_networks(image):
        networks.blazeface(image[:128, :128], 0)
        networks.face_mesh(image[:192, :192])
        networks.face_mesh(image[:192, :192])

    bare, ours = least_cpu_time(bare_networks), least_cpu_time(find_faces)
    row = duration(bare), duration(ours), f"{ours / bare:.1f}×"
    show("One 480×640 portrait", ("Bare networks", "Detection", "Ratio"), [row])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    muct = labelled(arguments(__doc__).data / "muct")
    frontal = [photo for photo in muct if photo.conditions["camera"] == "a"]
    portraits = [read_image(photo.source) for photo in frontal[::EVERY]]
    show_accuracy(muct)
    show_limits(portraits)
    show_cost(portraits)
