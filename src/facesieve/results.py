"""What a `Recognizer` answers with."""

from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Literal

# The strangers whom a search of any size may be expected to name. A choice, and not tuned.
MAX_WRONG = 0.5

VisitStatus = Literal["member", "stranger", "unsure"]


@dataclass(frozen=True)
class Result:
    """One face, or one photo that has none.

    Attributes
    ----------
    path : str or None
        The photo's file, if it has one.
    status : {"match", "unknown", "no_face", "unreadable"}
        What came of it.
    person : str or None
        The name if the status is "match". Act on this.
    closest : str or None
        The nearest person, even below the threshold. A blank or noise crop has none.
    score : float or None
        From -1 to 1, and higher when more alike.
    box : tuple of int or None
        The face's (x, y, width, height) in the upright photo.
    reason : str or None
        Why the photo gave no face, or why its face cannot be judged.

    Examples
    --------
    >>> Result("door.jpg", "unknown", closest="s1", score=0.05).person or "unknown"
    'unknown'
    """

    path: str | None
    status: Literal["match", "unknown", "no_face", "unreadable"]
    person: str | None = None
    closest: str | None = None
    score: float | None = None
    box: tuple[int, int, int, int] | None = None
    reason: str | None = None


@dataclass(frozen=True)
class FoundPhoto:
    """A photo that shows the person who was sought.

    Attributes
    ----------
    path : str or None
        The photo's file, if it has one.
    person : str
        The name, as it is enrolled.
    score : float
        Of the photo's surest face, as in `Result`.
    box : tuple of int
        That face's (x, y, width, height) in the upright photo.
    page : int or None
        The picture's number from 0, in a file of several.

    Examples
    --------
    >>> FoundPhoto("party.jpg", "s1", 0.4, (40, 30, 90, 90)).path
    'party.jpg'
    """

    path: str | None
    person: str
    score: float
    box: tuple[int, int, int, int]
    page: int | None = None


@dataclass(frozen=True)
class Verdict:
    """Whether two photos show one person. It is true or false as `same` is.

    Attributes
    ----------
    same : bool
        Whether the score beats the threshold.
    score, threshold : float
        From -1 to 1, and higher when more alike.

    Examples
    --------
    >>> bool(Verdict(False, score=0.02, threshold=0.08))
    False
    """

    same: bool
    score: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same


@dataclass(frozen=True)
class EnrolledPhoto:
    """What a model keeps of a photo, beside its template.

    Attributes
    ----------
    file : str or None
        The file's name without its folder, or None if the photo came from memory.
    enrolled : datetime.date or None
        The day of enrolment, if the model knows it.
    id : int or None
        The template's number, which stays the same for as long as it is enrolled.

    Examples
    --------
    >>> EnrolledPhoto("1.png", date(2026, 5, 1)).enrolled.isoformat()
    '2026-05-01'
    """

    file: str | None
    enrolled: date | None
    id: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Event:
    """The start or the end of one person's visit.

    Attributes
    ----------
    event : {"arrived", "left"}
        Each visit has one of each.
    visit : int
        The visit's number, from 1.
    person : str or None
        The name, if the status is "member".
    time : float or datetime.datetime
        When the face was first or last seen: in seconds, or by the clock for a live source.
    score : float or None
        The mean score of the visit's best observations, or None if there is none to give.
    status : {"member", "stranger", "unsure"}
        "stranger" only if clear views rule out every member.
    reason : str or None
        Why the status is "unsure".
    box : tuple of int or None
        The face's (x, y, width, height) in the frame at `time`.
    camera : str or None
        The source's name.
    snapshot : str or None
        The path of the visit's best picture, if snapshots are kept.

    Examples
    --------
    >>> event = Event("arrived", 1, None, time=2.4, score=0.03, status="stranger")
    >>> event.person or event.status
    'stranger'
    """

    event: Literal["arrived", "left"]
    visit: int
    person: str | None
    time: float | datetime
    score: float | None
    status: VisitStatus = "unsure"
    reason: str | None = None
    box: tuple[int, int, int, int] | None = None
    camera: str | None = None
    snapshot: str | None = None

    def as_json(self) -> dict[str, object]:
        """Give the fields as `watch --json` prints them.

        Returns
        -------
        dict
            With a time of day in ISO 8601, and `snapshot` only if there is one.

        Examples
        --------
        >>> Event("left", 1, "s1", time=2.4, score=0.3, status="member").as_json()["time"]
        2.4
        """
        fields = asdict(self)
        if isinstance(self.time, datetime):
            fields["time"] = self.time.isoformat(timespec="milliseconds")
        if self.snapshot is None:
            del fields["snapshot"]
        return fields
