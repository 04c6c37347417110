"""The main job from end to end, on ORL."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facesieve.cli import options
from facesieve.cli.output import say
from facesieve.errors import FacesieveError

if TYPE_CHECKING:
    from facesieve.photos.photo import Photo

# The task was fixed before it was first run: s1 to s30 are enrolled from their first photo.
_MEMBERS = [f"s{number}" for number in range(1, 31)]
_ENROLLED_SHOT = 1

_SMALLER_BUDGETS = (5, 10, 15, 25, 50)
_TO_TRY = (("s1", 6), ("s2", 6), ("s3", 6), ("s4", 6), ("s31", 6))  # the last is a stranger
_POSES = (("s1", 6), ("s1", 3), ("s1", 5))


@click.command(short_help="Try it all on the ORL faces.")
@click.option(
    "--out", type=options.PATH, default="facesieve-demo", metavar="DIR", help="Where to write."
)
def demo(out: Path) -> None:
    """Download the ORL faces, enrol 30 people from one photo each, and test on all the rest.

    The other ten people are strangers, who must stay unknown.

    \b
    Example:
      facesieve demo --out demo/
    """
    from facesieve.evaluation import evaluate
    from facesieve.recognizer import Recognizer
    from facesieve.report.pages import write_evaluation, write_selection

    (out / "try").mkdir(parents=True, exist_ok=True)
    photos = _orl_photos()
    model = out / "orl.sieve"
    orl_people = {person for person, _ in photos}
    if model.exists() and not set(Recognizer.load(model).people) <= orl_people:
        raise FacesieveError(
            f"{model} holds people that you enrolled, who would be lost: give another --out."
        )
    Recognizer.train(photos.values()).save(model, overwrite=True)
    say(f"Trained on {len(_MEMBERS)} photos of {len(_MEMBERS)} people.")
    for person, shot in _TO_TRY:
        _write_png(photos[person, shot], out / "try" / f"{person}-{shot}.png")

    evaluation = evaluate(photos.values(), budgets=_SMALLER_BUDGETS)
    _say_figures(evaluation.summary())
    cropped = dict(zip(photos, evaluation.photos, strict=True))
    write_selection(evaluation, [cropped[pose] for pose in _POSES], out / "selected.png")
    write_evaluation(evaluation, out / "report.html")
    say("The faces are AT&T Laboratories Cambridge's.")
    say(f"Wrote {model}, {out / 'selected.png'} and {out / 'report.html'}.")
    say("Now name some photos, of which s31's is a stranger's:")
    say(f"  facesieve identify {shlex.quote(str(model))} {shlex.quote(str(out / 'try'))}")


def _orl_photos() -> "dict[tuple[str, int], Photo]":
    """Every photo with its role, by person and shot."""
    from facesieve.datasets import fetch_orl
    from facesieve.photos.photo import Photo

    orl = fetch_orl()
    people = orl.target_names[orl.target].tolist()
    shots = orl.conditions["shot"].tolist()
    return {
        (person, shot): Photo(image, person, _role(person, shot))
        for image, person, shot in zip(orl.images, people, shots, strict=True)
    }


def _role(person: str, shot: int) -> str:
    if person not in _MEMBERS:
        return "stranger"
    return "train" if shot == _ENROLLED_SHOT else "probe"


def _write_png(photo: "Photo", path: Path) -> None:
    from PIL import Image

    from facesieve.files import replacing
    from facesieve.photos.decode import read_image

    with replacing(path) as draft:
        Image.fromarray(read_image(photo.source)).save(draft, "PNG")


def _say_figures(summary: dict[str, Any]) -> None:
    named = summary["open_set"]
    say(f"Rank-1 accuracy on {summary['probes']} held-out photos: {summary['rank1']:.1f}%.")
    say(
        f"Of those photos, {named['rightly_named']:.1f}% got the right name, and "
        f"{named['wrongly_named']:.1f}% a wrong one."
    )
    say(f"Of {summary['strangers']} strangers' photos, {named['strangers_named']:.1f}% got a name.")
