"""The main job from end to end, on ORL."""

import shlex
from pathlib import Path

import click

from facesieve.cli import options
from facesieve.cli.output import say
from facesieve.errors import FacesieveError

_TO_TRY = ("s1/6", "s2/6", "s3/6", "s4/6")


@click.command()
@click.option(
    "--out", type=options.PATH, default="facesieve-demo", metavar="DIR", help="Where to write."
)
def demo(out: Path) -> None:
    """Download the ORL faces, train on half of them and name the other half.

    \b
    Example:
      facesieve demo --out demo/
    """

    from PIL import Image

    from facesieve.datasets import fetch_orl
    from facesieve.evaluation import evaluate
    from facesieve.photos.decode import read_image
    from facesieve.photos.photo import Photo
    from facesieve.recognizer import Recognizer
    from facesieve.report.pages import write_evaluation, write_selection

    (out / "try").mkdir(parents=True, exist_ok=True)
    orl, model = fetch_orl(), out / "orl.sieve"
    if model.exists() and not set(Recognizer.load(model).people) <= set(orl.target_names):
        raise FacesieveError(
            f"{model} holds people that you enrolled, who would be lost: give another --out."
        )
    photos = [
        Photo(image, str(orl.target_names[person]), "train" if shot <= 5 else "probe")
        for image, person, shot in zip(orl.images, orl.target, orl.conditions["shot"], strict=True)
    ]
    recognizer = Recognizer.train(photos)
    recognizer.save(model, overwrite=True)
    probes = [photo for photo in photos if photo.role == "probe"]
    answers = [
        (photo.person, faces[0])
        for photo, faces in zip(probes, recognizer.identify_each(probes), strict=True)
    ]
    ranked = sum(face.closest == person for person, face in answers)
    named = sum(face.person == person for person, face in answers)
    say(f"Trained on {len(photos) - len(probes)} photos of {len(recognizer.people)} people.")
    say(f"Rank-1 accuracy on {len(probes)} held-out photos: {100 * ranked / len(probes):.1f}%.")
    say(
        f"{named} of them were also sure enough to be named. The faces are AT&T Laboratories Cambridge's."
    )

    for photo, shot in zip(photos, orl.conditions["shot"], strict=True):
        if f"{photo.person}/{shot}" in _TO_TRY:
            Image.fromarray(read_image(photo.source)).save(
                out / "try" / f"{photo.person}-{shot}.png"
            )
    evaluation = evaluate(photos, sweep=True)
    write_selection(evaluation, out / "selected.png")
    write_evaluation(evaluation, out / "report.html")
    say(f"Wrote {model}, {out / 'selected.png'} and {out / 'report.html'}. Now try:")
    say(f"  facesieve identify {shlex.quote(str(model))} {shlex.quote(str(out / 'try'))}")
