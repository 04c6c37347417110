"""The command that writes a model for a device."""

from pathlib import Path

import click

from facesieve.cli import options
from facesieve.cli.output import check_output, say


@click.command()
@options.model
@click.option(
    "--to",
    "target",
    type=click.Choice(["c", "arduino", "onnx"]),
    required=True,
    help="C99 sources, an Arduino and PlatformIO library, or an ONNX graph.",
)
@click.option(
    "--finder", is_flag=True, help="Add the face finder to C, so that it can read whole frames."
)
@click.option(
    "-o", "--output", type=options.PATH, required=True, help="A folder, or a file for ONNX."
)
def export(model: Path, target: str, finder: bool, output: Path) -> None:
    """Write MODEL for a device.

    \b
    Examples:
      facesieve export tiny.sieve --to c -o firmware/faces
      facesieve export people.sieve --to arduino --finder -o Arduino/libraries/facesieve
      facesieve export people.sieve --to onnx -o faces.onnx
    """
    from facesieve.export import export_arduino, export_c, export_onnx
    from facesieve.recognizer import Recognizer

    if target == "onnx" and finder:
        raise click.UsageError("--finder goes with --to c or --to arduino, not with onnx.")
    recognizer = Recognizer.load(model)
    if target == "onnx":
        check_output(output, [".onnx"])
        written = [export_onnx(recognizer, output)]
    else:
        write = export_c if target == "c" else export_arduino
        written = write(recognizer, output, finder=finder)
    say(f"Wrote {', '.join(map(str, written))}.")
    if target == "arduino" and not finder:
        say("The example sketch needs the face finder: add --finder if you mean to use it.")
