"""Taking back a change to the gallery, while keeping what other writers have done since."""

import secrets
import threading
from dataclasses import dataclass, replace
from statistics import mode
from time import monotonic

import numpy as np

from facesieve.matching.gallery import Gallery
from facesieve.model import Model
from facesieve.serve.replies import RequestError
from facesieve.store.fields import fingerprint_of

UNDO_SECONDS = 120  # which is also how long the server holds a forgotten template

_MAX_HELD = 64  # changes

Key = tuple[int, bytes]  # a template's id, and its photo's digest


@dataclass(frozen=True, eq=False)
class Change:
    """What one request did, template by template."""

    kind: object  # what a model must share with the changed one to read its templates
    added: frozenset[Key]
    removed: frozenset[Key]
    earlier: Gallery  # the rows that were removed or got another name, as they were
    stayed: dict[str, list[Key]]  # the other templates of those rows' people

    @classmethod
    def between(cls, before: Model, after: Model) -> "Change":
        old, new = _owners(before.gallery), _owners(after.gallery)
        is_kept = np.array([new.get(key) == person for key, person in old.items()], dtype=bool)
        earlier = before.gallery.without(is_kept)
        stayed: dict[str, list[Key]] = {person: [] for person in earlier.people}
        for key, person in old.items():
            if person in stayed and new.get(key) == person:
                stayed[person].append(key)
        added, removed = frozenset(new.keys() - old), frozenset(old.keys() - new)
        return cls(_kind(before), added, removed, earlier, stayed)

    def undone(self, model: Model) -> Model:
        """The model without this change. Whoever was forgotten since then stays forgotten."""
        if _kind(model) != self.kind:
            raise RequestError("The model was trained again, so this can no longer be undone.")
        now, then = _owners(model.gallery), _owners(self.earlier)
        homes = {person: self._name_now(person, now) for person in self.stayed}
        # A removed row returns unless it is enrolled again, and a moved one unless it is gone.
        returning = {
            key: home
            for key, person in then.items()
            if (home := homes[person]) and (key in self.removed) != (key in now)
        }
        is_leaving = np.array([key in self.added or key in returning for key in now], dtype=bool)
        if not returning and not is_leaving.any():
            raise RequestError("Later changes have left nothing to undo.")
        rest = model.gallery.without(is_leaving)
        rows = self.earlier.without(np.array([key not in returning for key in then], dtype=bool))
        names = [rest.spelling(name) for name in returning.values()]
        return replace(model, gallery=rest.restoring(names, rows))

    def _name_now(self, person: str, now: dict[Key, str]) -> str | None:
        """What a person is called after any renaming, or None if they have been forgotten."""
        if not self.stayed[person]:
            return person
        names = [now[key] for key in self.stayed[person] if key in now]
        return mode(names) if names else None


class History:
    """The changes that can still be undone, by the token that the page was given for each."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._changes: dict[str, tuple[float, Change]] = {}  # with deadlines, the oldest first

    def record(self, before: Model, after: Model) -> str:
        token, change = secrets.token_urlsafe(), Change.between(before, after)
        with self._lock:
            self._changes[token] = (monotonic() + UNDO_SECONDS, change)
        self.expire()
        return token

    def get(self, token: str) -> Change:
        self.expire()
        with self._lock:
            if token not in self._changes:
                raise RequestError("It is too late to undo this.")
            return self._changes[token][1]

    def drop(self, token: str) -> None:
        with self._lock:
            self._changes.pop(token, None)

    def expire(self) -> None:
        with self._lock:
            newest = list(self._changes.items())[-_MAX_HELD:]
            self._changes = {token: held for token, held in newest if held[0] > monotonic()}


def _owners(gallery: Gallery) -> dict[Key, str]:
    """Whose each template is, row by row."""
    keys = zip(gallery.ids.tolist(), map(bytes, gallery.digests), strict=True)
    return {key: gallery.people[owner] for key, owner in zip(keys, gallery.owners, strict=True)}


def _kind(model: Model) -> object:
    return fingerprint_of(model), model.codec
