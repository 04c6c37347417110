"""Trials: faces that meet small galleries, kept as signs so that any weights can score them.

A *cell* holds the trials of one group, for one number of people and of photos a person.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from prior_groups import Group, other_groups, ready_made_groups

from facesieve.features.gabor import unit
from facesieve.matching.calibration import Calibration
from facesieve.matching.normaliser import Signs

GALLERIES = (1, 2, 3, 10)  # people
DRAWS = 4  # of everyone's album
MOST_TRIALS = 30_000  # of each kind in a cell


class Trials(NamedTuple):
    """Each is of one face with the closest person of one gallery."""

    signs: Signs
    squared_lengths: np.ndarray  # of the sum of that person's templates
    n_photos: int
    n_people: int

    @property
    def count(self):
        return len(self.squared_lengths)

    def scores(self, rule):
        likeness = rule.mean_cosine(self.n_photos, self.squared_lengths)
        return rule.score(self.signs, likeness)


class Cell(NamedTuple):
    label: str
    group: Group
    calibration: Calibration  # of the model that gave the signs
    strangers: Trials
    members: Trials

    @property
    def is_goal(self):
        """Few groups have more than three photos of anyone, so those would weigh too much."""
        return self.group.is_goal and self.members.n_photos <= 3 and self.members.count > 0


class Draw(NamedTuple):
    """The faces of one circle (n), each beside every album (m)."""

    signs: Signs  # (n, m)
    squared_lengths: np.ndarray  # (m,)
    is_own: np.ndarray  # (n, m)
    is_enrolled: np.ndarray  # (n,)

    def tables(self, n_people, rng):
        """The strangers' trials and the members', with a column for each."""
        albums = rng.permutation(len(self.squared_lengths))
        galleries = albums[len(albums) % n_people :].reshape(-1, n_people)
        cosines = self.signs.cosine[:, galleries]
        closest = galleries[np.arange(len(galleries)), cosines.argmax(axis=2)]
        cosine, *others, is_right = (
            np.take_along_axis(each, closest, axis=1) for each in (*self.signs[:-1], self.is_own)
        )
        to_others = (cosines.sum(axis=2) - cosine) / n_people
        is_member = self.is_own[:, galleries].any(axis=2)
        cosine[is_member & ~is_right] = -1
        table = np.stack([cosine, *others, to_others, self.squared_lengths[closest]])
        return table[:, ~is_member], table[:, is_member & ~self.is_enrolled[:, None]]


def read_groups(model, data):
    """Each group's label, the group, and its vectors, names and circles.

    The model's own people are left out. Under `--align none`, crops with level eyes stand for
    well-made ones.
    """
    aligned = replace(model.framing, align="detect")
    ready_made = ready_made_groups(data, model.framing.align)
    for groups, framing in (ready_made, model.framing), (other_groups(data), aligned):
        for label, group in groups.items():
            crops, names, circles = group.read(framing)
            rows = ~np.isin(names, model.gallery.people)
            yield label, group, (unit(model.embedder(crops[rows])), names[rows], circles[rows])


def cells_of(model, groups):
    """`groups` are what `read_groups` gives."""
    rng, cells = np.random.default_rng(0), []
    for label, group, faces in groups:
        for n_photos in group.albums:
            for trials in _trials_by_gallery(model, faces, n_photos, rng):
                cells.append(Cell(label, group, model.calibration, *trials))
    return cells


def _trials_by_gallery(model, faces, n_photos, rng):
    """The strangers' trials and the members', for each size of gallery that the faces can fill."""
    draws = list(_draws(model, *faces, n_photos))
    for n_people in GALLERIES:
        tables = [each.tables(n_people, rng) for each in draws if len(each.is_own.T) > n_people]
        if tables:
            yield [_trials(kind, n_photos, n_people, rng) for kind in zip(*tables, strict=True)]


def _trials(tables, n_photos, n_people, rng):
    table = np.hstack(tables)
    sample = rng.permutation(table.shape[1])[:MOST_TRIALS]
    *signs, squared_lengths = table[:, sample].astype(np.float32, order="C")
    return Trials(Signs(*signs), squared_lengths, n_photos, n_people)


def _draws(model, vectors, names, circles, n_photos):
    rng = np.random.default_rng(0)
    needs_stand_ins = n_photos > 1 and len(set(names)) == len(names)
    for circle in np.unique(circles).repeat(DRAWS):
        rows = rng.permutation(np.flatnonzero(circles == circle))
        if needs_stand_ins:
            albums = _look_alikes(vectors, rows[::2], n_photos)
            rows = rows[1::2]
        else:
            albums = _albums(names, rows, n_photos)
        if len(albums) > 1:
            templates = model.codec.unpack(model.codec.pack(vectors[albums.ravel()]))
            totals = templates.reshape(*albums.shape, -1).sum(axis=1)
            signs = model.calibration.rule.signs(vectors[rows], unit(totals), np.inner)
            is_own = names[rows, None] == names[albums[:, 0]]
            yield Draw(signs, np.vecdot(totals, totals), is_own, np.isin(rows, albums))


def _albums(names, rows, n_photos):
    """(people, n_photos): the first rows of each person who has enough."""
    people = [rows[names[rows] == name] for name in np.unique(names[rows])]
    return np.array([own[:n_photos] for own in people if len(own) >= n_photos])


def _look_alikes(vectors, rows, n_photos):
    """Where each person has one photo, those who are most like them stand in for more."""
    return rows[np.argsort(-vectors[rows] @ vectors[rows].T)[:, :n_photos]]
