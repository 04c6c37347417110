"""The development photos, as groups of people whom a rule must tell apart."""

from dataclasses import dataclass, field
from functools import cache

import face_sets
import numpy as np
import spoil

from facesieve.faces.face import pixels_of

ALLOWED = 1  # times the stated rate, in each of some two hundred cells
ALLOWED_IF_POOR = 2

_FRAMINGS = {}


@dataclass(frozen=True, eq=False)
class Group:
    """People meet only those of their *circle*, who share the photo conditions named in `alike`.

    The fit names as many members as it can of `is_goal` groups.
    """

    faces: face_sets.FaceSet
    alike: tuple[str, ...] = ()
    allowed: float = ALLOWED
    is_goal: bool = False
    albums: tuple[int, ...] = (1, 3, 9)  # photos a person
    rates: tuple[float, ...] = (0.01, 0.001)  # at which each of its cells is held
    rows: np.ndarray | slice = field(default_factory=lambda: slice(None))

    def read(self, framing):
        """The crops that can be judged, their people's names, and their circles."""
        faces = np.array(face_sets.cropped(self.faces, _first_alike(framing)))
        rows = [row for row in np.arange(len(faces))[self.rows] if not faces[row].flaw]
        names = [face_sets.LOOK_ALIKES.get(name, name) for name in self.faces.names[rows]]
        circles = [self._circle(self.faces.photos[row]) for row in rows]
        return pixels_of(faces[rows]), np.array(names), np.array(circles)

    def _circle(self, photo):
        conditions = dict(photo.conditions)
        if "azimuth" in conditions:
            conditions["side"] = np.sign([conditions["azimuth"], conditions["elevation"]])
        return str([conditions[name] for name in self.alike])


def is_taught(photo):
    """Whether a photo of `fairface/train` may teach a prior. The other children help the fit."""
    number, age = int(photo.source.stem), photo.conditions["age"]
    return number % 2 == 0 and (age in face_sets.UNDER_20 or number % 3 == 0)


@cache
def ready_made_groups(data, align):
    """Those that serve as crops just as they are. Yale B's are too tight to be a goal otherwise."""
    orl, yale = (face_sets.development(data, name) for name in ("ORL", "Yale B"))
    return {
        "ORL": Group(orl, is_goal=True),
        "Yale B": Group(yale, is_goal=align == "none"),
        "Yale B, one lamp": Group(yale, ("azimuth", "elevation"), ALLOWED_IF_POOR),
        "Yale B, lamps on one side": Group(yale, ("subset", "side"), ALLOWED_IF_POOR),
    }


@cache
def other_groups(data):
    """Those in which the faces must first be found."""
    muct, children = face_sets.development(data, "MUCT"), _untaught_children(data)
    together = face_sets.in_group_photos(data)
    men = [photo.person for photo in muct.photos if "-m" in photo.source.name]
    are_infants = np.array([photo.conditions["age"] == "0-2" for photo in children.photos])
    groups = {label: Group(faces) for label, faces in face_sets.fairface_groups(data).items()}
    groups |= {
        "Children of one origin": Group(children, ("origin",)),
        "Infants": Group(children, rows=are_infants),
        "lfw-dev": Group(face_sets.whole(data, "lfw-dev"), is_goal=True),
        "LFW": Group(face_sets.development(data, "LFW"), is_goal=True),
        "MUCT": Group(muct),
        # Most faces are tiny. Stand-ins from one photo would be an album of its light alone.
        "One group photo": Group(together, ("light",), ALLOWED_IF_POOR, albums=(1,)),
    }
    for label, faces in {"one lamp": muct, "filmed": spoil.filmed(data, muct)}.items():
        are_men = np.isin(faces.names, men)
        groups[f"MUCT's men, {label}"] = Group(faces, ("light",), rows=are_men)
        groups[f"MUCT's women, {label}"] = Group(faces, ("light",), rows=~are_men)
    for kind in spoil.KINDS:
        groups[kind] = Group(spoil.spoilt(data, kind, muct), ("light",), ALLOWED_IF_POOR)
    return groups


def _first_alike(framing):
    """The first framing that cut as this one does, whose crops are cached."""
    mesh = framing.mean_face and framing.mean_face.mesh.tobytes()
    key = (framing.frame, framing.align, framing.graph, framing.limits, mesh)
    return _FRAMINGS.setdefault(key, framing)


def _untaught_children(data):
    photos = [
        photo
        for photo in face_sets.fairface_photos(data, "train")
        if photo.conditions["age"] in face_sets.CHILDREN and not is_taught(photo)
    ]
    return face_sets.FaceSet.of("FairFace untaught children", photos, True, True)
