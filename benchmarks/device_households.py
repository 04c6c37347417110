"""Whom the C export names in MUCT households, from 240×320 grey frames."""

import logging
import math
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import arguments, show
from device import EYES, LANDMARKS, SCENE, VECTOR, Device, request
from face_sets import held_out
from harness import NATIVE
from households import households, rates

from facesieve import Recognizer
from facesieve.faces.detect import find_faces
from facesieve.faces.face import LANDMARK_ROWS
from facesieve.photos.decode import read_image, to_grey
from facesieve.training.train import untrained

WIDTH, HEIGHT = 240, 320
NOISE = 0.03  # the standard deviation of each coordinate, as a share of the eye distance
N_ON_DEVICE, N_BUILT_IN = 300, 15  # households


def frame_of(photo):
    grey = to_grey(read_image(photo.source))
    return cv2.resize(grey, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def noisy_landmarks(frames):
    """Five points of the mesh that Python finds in each frame, with noise."""
    rng = np.random.default_rng(0)
    for frame in frames:
        face = find_faces(frame)[0]
        noise = NOISE * math.dist(*face.eyes) * rng.standard_normal((5, 2))
        yield face.points[LANDMARK_ROWS] + noise


def first_faces(device, requests):
    """The reply for each request's most prominent face, by the request's number."""
    return {reply.number: reply for reply in device.ask(requests)[::-1]}


def again(reply, person=-1):
    vector = reply.vector.view(np.uint8)[None]
    return request(VECTOR, vector, [reply.flaw, reply.n_landmarks], person=person)


def enrolled_on_device(device, names, to_enrol, to_probe):
    """C enrols and names the faces that it described before. A frame with no face gets no name."""

    def name_them(enrolled, tested):
        people = list(dict.fromkeys(names[enrolled]))
        rows = [row for row in enrolled if row in to_enrol]
        asked = [again(to_enrol[row], people.index(names[row])) for row in rows]
        found = [row for row in tested if row in to_probe]
        replies = device.ask(asked + [again(to_probe[row]) for row in found])[len(asked) :]
        pairs = zip(found, replies, strict=True)
        given = {row: people[reply.closest] for row, reply in pairs if reply.known}
        return np.array([given.get(row, "") for row in tested])

    return name_them


def built_in(faces, frames, folder):
    """Python trains on the household's photos, and its export names the frames."""

    def name_them(enrolled, tested):
        recognizer = Recognizer.train([faces.photos[row] for row in enrolled])
        device = Device(recognizer, folder, flags=NATIVE, finder=True)
        replies = first_faces(device, [request(SCENE, frames[row]) for row in tested])
        given = {i: recognizer.people[each.closest] for i, each in replies.items() if each.known}
        return np.array([given.get(i, "") for i in range(len(tested))])

    return name_them


def main(data, folder):
    faces = held_out(data, "MUCT")
    frames = list(map(frame_of, faces.photos))
    pairs = list(zip(frames, noisy_landmarks(frames), strict=True))
    drawn, columns = households(faces, 3, number=N_ON_DEVICE), []
    for recipe in ("jets", "spots"):
        device = Device(Recognizer(untrained(recipe)), folder, flags=NATIVE, finder=True)
        mesh = first_faces(device, [request(SCENE, frame) for frame in frames])
        five = first_faces(device, [request(LANDMARKS, frame, marks) for frame, marks in pairs])
        eyes = first_faces(device, [request(EYES, frame, marks[:2]) for frame, marks in pairs])
        ways = [(mesh, mesh), (five, five), (mesh, five), (eyes, eyes)]
        namers = [enrolled_on_device(device, faces.names, *way) for way in ways]
        columns.append([rates(faces, drawn, namer) for namer in namers])
    labels = ["The finder", "Five landmarks", "Five, but enrolled by the finder", "Two eyes"]
    title = f"Members named / strangers named, in {N_ON_DEVICE} households enrolled on the device"
    show(title, ("Faces placed by", "jets", "spots"), zip(labels, *columns, strict=True))

    drawn = households(faces, 3, number=N_BUILT_IN)
    sizes = [sum(len(household[part]) for household in drawn) for part in (1, 2)]
    row = (*sizes, rates(faces, drawn, built_in(faces, frames, folder)))
    header = ("Members' frames", "Strangers' frames", "jets")
    show(f"The same in {N_BUILT_IN} households trained in Python and built in", header, [row])


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as name:
        main(arguments(__doc__).data, Path(name))
