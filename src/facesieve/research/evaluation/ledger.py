"""What became of every file of an evaluation, and which photos the model got wrong."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from facesieve.names import STRANGER, name_key
from facesieve.pipeline import Reading
from facesieve.research.evaluation.splits import Split, content_of
from facesieve.research.evaluation.trials import Assessment

Outcome = Literal["misnamed", "stranger named", "missed"]
_BY_GRAVITY: Sequence[Outcome] = ("misnamed", "stranger named", "missed")


class Mistake(NamedTuple):
    """One thing that went wrong with a photo, in `times` of the splits, out of `tests` of it."""

    photo: Reading
    outcome: Outcome
    taken_for: str | None
    reason: str | None  # what is amiss with the photo itself, if anything
    times: int
    tests: int


def unfit(reading: Reading) -> str | None:
    """Why a file says nothing about recognition, and so has no part in any split."""
    if reading.is_unreadable:
        return str(reading.problem)
    if not reading.photo.person:
        return "it is in no person's subfolder"
    if name_key(reading.photo.person) == STRANGER and reading.photo.role != "stranger":
        return f"{STRANGER!r} is what strangers are called, so it is no one person"
    return None


@dataclass(frozen=True, eq=False)
class Ledger:
    """The photos of an evaluation and their splits.

    Paths are given from within `folder`, so that a report which is shared tells no more.
    """

    photos: Sequence[Reading]
    splits: Sequence[Split]
    folder: Path | None = None
    other_files: Sequence[str] = ()  # in the folder, and never taken for photos

    @classmethod
    def of(
        cls, source: Path | None, photos: Sequence[Reading], splits: Sequence[Split]
    ) -> "Ledger":
        """`source` is the folder or the list that the photos came from, if they did."""
        if source is None or not source.is_dir():
            return cls(photos, splits, source and source.parent)
        known = {each.photo.path for each in photos}
        files = (Path(parent, name) for parent, _, names in os.walk(source) for name in names)
        others = [path for path in files if str(path) not in known]
        return cls(photos, splits, source, sorted(_within(source, path) for path in others))

    def label(self, reading: Reading) -> str:
        """What a report calls a photo."""
        path, page = reading.photo.path, reading.photo.page
        label = reading.label if path is None else _within(self.folder, Path(path))
        return label if page is None else f"{label}, picture {page + 1}"

    def files(self) -> dict[str, Any]:
        """Four groups that add up to `total`. Each picture of a file of several counts as one."""
        tested = {each for split in self.splits for side in _tested(split) for each in side}
        enrolled = {each for split in self.splits for each in split.train + split.gallery}
        used = tested | enrolled
        originals = {content_of(each): each for each in self.photos if each in used}

        def why(reading: Reading) -> str:
            original = originals.get(content_of(reading))
            copy = original and f"it is a copy of {self.label(original)}"
            return unfit(reading) or copy or str(reading.problem or "its role gives it no part")

        left_out = [each for each in self.photos if each not in used]
        return {
            "total": len(self.photos) + len(self.other_files),
            "tested": len(tested),
            "never_tested": len(enrolled - tested),
            "left_out": [{"path": self.label(each), "reason": why(each)} for each in left_out],
            "not_photos": list(self.other_files),
        }

    def mistakes(self, assessments: Sequence[Assessment]) -> list[Mistake]:
        """Each photo that was ever missed or given a wrong name, the gravest first."""
        tests = Counter(each for split in self.splits for side in _tested(split) for each in side)
        found = Counter(
            mistake
            for split, assessment in zip(self.splits, assessments, strict=True)
            for mistake in _mistakes_in(split, assessment)
        )
        mistakes = [
            Mistake(photo, outcome, name, reason, times, tests[photo])
            for (photo, outcome, name, reason), times in found.items()
        ]
        return sorted(
            mistakes, key=lambda each: (_BY_GRAVITY.index(each.outcome), each.photo.number)
        )


def _tested(split: Split) -> tuple[list[Reading], list[Reading]]:
    """The probes and the strangers, in the order of an assessment's rows."""
    return split.probes, [each for each in split.strangers if each.faces]


def _mistakes_in(
    split: Split, scores: Assessment
) -> Iterator[tuple[Reading, Outcome, str | None, str | None]]:
    probes, strangers = _tested(split)
    for row, (photo, is_misnamed) in enumerate(zip(probes, scores.is_misnamed, strict=True)):
        if is_misnamed:
            yield photo, "misnamed", scores.people[scores.probes[row].argmax()], _fault(photo)
        elif scores.probe_margins[row] <= 0:
            is_enrolled = photo.photo.person in scores.people
            absent = None if is_enrolled else "no photo of this person could be enrolled"
            yield photo, "missed", None, _fault(photo) or absent
    for row, photo in enumerate(strangers):
        if scores.stranger_margins[row] > 0:
            name = scores.people[scores.strangers[row].argmax()]
            yield photo, "stranger named", name, _fault(photo)


def _fault(photo: Reading) -> str | None:
    return str(photo.problem) if photo.problem else photo.face.reason


def _within(folder: Path | None, path: Path) -> str:
    """The path from the folder or, if it lies elsewhere, only its own folder and name."""
    if folder and path.is_relative_to(folder) and ".." not in path.relative_to(folder).parts:
        return path.relative_to(folder).as_posix()
    return Path(path.parent.name, path.name).as_posix()
