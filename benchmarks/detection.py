"""How often and how exactly faces are found, and at what cost, beside `face_recognition`."""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import dlib_peer
import numpy as np
from common import HERE, duration, show
from PIL import Image

from facesieve.faces.detect import find_faces
from facesieve.photos.decode import read_image
from facesieve.photos.sources import labelled

EVERY = 25  # of MUCT's frontal photos, one in this many is turned, cut and timed
CLOSE = 0.15  # of the eye distance: a face is placed rightly if its eyes are this near
CUTS = (0.2, 0.3, 0.4, 0.5)
N_LARGE = 2  # 12-megapixel photos of each kind
TIMED = ("A 480×640 portrait", "A 150×150 portrait", "12 MP, one face", "12 MP, no face", "No face")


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
    found = [find_faces(read_image(photo.source)) for photo in photos]
    counts = np.array([len(faces) for faces in found])
    errors = list(map(eye_error, found, map(marked_eyes, photos)))
    row = len(counts), np.sum(counts == 0), np.sum(counts > 1), f"{np.nanmedian(errors):.1%}"
    show("MUCT", ("Photos", "No face", "Several faces", "Median eye error"), [row])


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


def large_photos(scenes, portraits, folder):
    """Scenes enlarged to 4000×3000, with a camera's grain, and any portrait given."""
    grain = np.random.default_rng(0).integers(6, size=(3000, 4000, 1), dtype=np.uint8)
    for scene, portrait in zip(scenes, portraits, strict=False):
        photo = Image.open(scene).convert("RGB").resize((4000, 3000))
        if portrait:
            photo.paste(Image.open(portrait).resize((960, 1280)), (1500, 900))
        path = Path(folder, f"{scene.stem}-{bool(portrait)}.jpg")
        Image.fromarray(np.minimum(photo, 250) + grain).save(path, quality=90)
        yield path


def photo_sets(data, portraits, folder):
    scenes = sorted(data.glob("no-faces/*"))
    wide = [path for path in scenes if Image.open(path).width >= 600][:N_LARGE]
    return {
        "Groups": sorted(data.glob("groups/*.jpg")),
        "No face": scenes,
        "Masks": sorted(data.glob("masks/*/*.jpg")),
        "Profiles": sorted(data.glob("cfp/*/profile_01.jpg")),
        "A 480×640 portrait": portraits,
        "A 150×150 portrait": sorted(data.glob("lfw-dev/*/*.jpg"))[::EVERY],
        "12 MP, one face": list(large_photos(wide, portraits, folder)),
        "12 MP, no face": list(large_photos(wide, [None] * N_LARGE, folder)),
    }


def run_systems(gallery, sets, released):
    """What `detectors.py` prints for each system. All run at once, under the same load."""
    peer = dlib_peer.python()
    systems = {
        "Ours": (sys.executable, ["facesieve"], {}),
        "`face_recognition`": (peer, ["face_recognition", "1"], {}),
        "The same, not enlarging": (peer, ["face_recognition", "0"], {}),
    }
    if released:
        systems["Release 0.1.0"] = sys.executable, ["facesieve"], {"PYTHONPATH": str(released)}
    request = json.dumps({"gallery": gallery, "sets": sets}, default=str)

    def run(system):
        python, words, variables = system
        variables = os.environ | variables | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        command = [python, HERE / "detectors.py", *words]
        return json.loads(subprocess.check_output(command, input=request.encode(), env=variables))

    with ThreadPoolExecutor(len(systems)) as pool:
        return dict(zip(systems, pool.map(run, systems.values()), strict=True))


def marked_found(data, paths, answers):
    """For each photo, whether each marked box holds the centre of a face of about its size."""
    with (data / "groups/boxes.csv").open() as file:
        _, *rows = csv.reader(file)

    def is_found(faces, left, top, right, bottom):
        return any(
            left < x + width / 2 < right
            and top < y + height / 2 < bottom
            and 1 / 3 < width / (right - left) < 3
            for x, y, width, height, _ in faces
        )

    return [
        [is_found(answer["faces"], *map(float, box)) for name, *box in rows if name == path.name]
        for path, answer in zip(paths, answers, strict=True)
    ]


def show_found(data, sets, results):
    """Photos at even places in sorted order set the constants, so the others also stand alone."""
    for title, part in (("All photos", np.s_[:]), ("The half that set no constant", np.s_[1::2])):
        rows = []
        for system, answers in results.items():
            groups = np.concatenate(marked_found(data, sets["Groups"], answers["Groups"])[part])
            false = [face[-1] for answer in answers["No face"][part] for face in answer["faces"]]
            masks = [bool(answer["faces"]) for answer in answers["Masks"][part]]
            profiles = [bool(answer["faces"]) for answer in answers["Profiles"]]
            rates = map(percent, (groups, masks, profiles))
            rows.append((system, *rates, len(false), sum(false)))
        show(title, ("Found", "Groups", "Masks", "Profiles", "False faces", "Usable ones"), rows)


def show_cost(results):
    rows = []
    for name in TIMED:
        ours, *others = (
            np.mean([answer["seconds"] for answer in answers[name]]) for answers in results.values()
        )
        rows.append((name, duration(ours), *(f"{other / ours:.1f}×" for other in others)))
    show("CPU time from photo to name, and how much longer others take", ("Photo", *results), rows)


def main(data, released, parts):
    cv2.setNumThreads(1)
    muct = labelled(data / "muct")
    portraits = [photo.source for photo in muct if photo.conditions["camera"] == "a"][::EVERY]
    if "peers" in parts:
        with tempfile.TemporaryDirectory() as folder:
            sets = photo_sets(data, portraits, folder)
            results = run_systems(portraits[:5], sets, released)
        show_found(data, sets, results)
        show_cost(results)
    if "limits" in parts:
        show_accuracy(muct[::5])
        show_limits([read_image(path) for path in portraits])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with groups/, masks/, muct/ and others")
    parser.add_argument("--released", type=Path, help="the src/ folder of release 0.1.0")
    every_part = ["peers", "limits"]
    parser.add_argument("--parts", nargs="+", choices=every_part, default=every_part)
    main(**vars(parser.parse_args()))
