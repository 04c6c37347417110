"""Who a visitor is, with the false-match rate held for the whole visit.

The model's threshold allows a stranger one try. Two things keep a long visit to that allowance:

- A visit's score is the mean of its best observations' scores against one person. Those are
  chosen by their quality and never by their score, so the mean is as high as one's on average, and
  varies less. Neither the best score nor the score of the mean vector has that property.
- A visit is tried at most five times, and each try has its own share of the rate. The shares sum
  to 1, so the chance that any try names a stranger is at most the rate.
"""

from collections import Counter
from typing import NamedTuple

from facesieve.matching.matcher import Matcher
from facesieve.results import VisitStatus
from facesieve.tasks.tracking.visits import N_FAIR, Visit

GLANCES = (3, 10, 20)  # the amounts of evidence after which an early try may name a member
GLANCE_SHARE = 0.1
SETTLED_SHARE = 0.6  # the try once the view has stopped improving, which reports any visitor
PATIENCE = 3.0  # seconds for which it must have stopped

_TOO_FEW = "too few frames show the face well"
_UNSTEADY = "the face looks too different from frame to frame; give it more light"
_TOO_ALIKE = "the model can neither name the face nor rule out every member"


class Verdict(NamedTuple):
    status: VisitStatus
    person: str | None = None
    score: float | None = None
    reason: str | None = None


class Trial:
    """The tries of one visit. `verdict` is None until there is one to report."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._unspent = 1.0  # of the false-match rate
        self.verdict: Verdict | None = None

    @property
    def person(self) -> str | None:
        return self.verdict.person if self.verdict else None

    def go_on(self, matcher: Matcher) -> None:
        """After an observation, try the visit if that is due."""
        visit = self._visit
        if self.verdict:
            return
        if len(visit.times) >= N_FAIR and visit.latest.time - visit.improved >= PATIENCE:
            self.verdict = self._try(matcher, SETTLED_SHARE)
        elif visit.is_latest_evidence and visit.n_evidence in GLANCES:
            glance = self._try(matcher, GLANCE_SHARE)
            self.verdict = glance if glance.person else None

    def close(self, matcher: Matcher) -> None:
        """As the visit ends, give someone who has no name a last try."""
        if not self.person:
            self.verdict = self._try(matcher, self._unspent)

    def review(self, matcher: Matcher) -> None:
        """Ask a changed model again, since it may have renamed or forgotten the person."""
        if self.person:
            self.verdict = judge(self._visit, matcher, share=1)

    def _try(self, matcher: Matcher, share: float) -> Verdict:
        if self._visit.faces:
            self._unspent -= share
        return judge(self._visit, matcher, share)


def judge(visit: Visit, matcher: Matcher, share: float) -> Verdict:
    """What the visit's best observations show, at this share of the false-match rate."""
    if not visit.faces:
        return Verdict("unsure", reason=_why_unclear(visit))
    match = matcher.match_track(visit.faces, share)
    if match.person:
        return Verdict("member", match.person, match.score)
    if not visit.is_fair:
        return Verdict("unsure", None, match.score, _why_unclear(visit))
    if not visit.is_consistent:
        return Verdict("unsure", None, match.score, _UNSTEADY)
    if matcher.may_be_enrolled(visit.faces):
        return Verdict("unsure", None, match.score, _TOO_ALIKE)
    return Verdict("stranger", None, match.score)


def _why_unclear(visit: Visit) -> str:
    causes = Counter(seen.flaw or seen.weakness or _TOO_FEW for seen in visit.best)
    return causes.most_common(1)[0][0]
