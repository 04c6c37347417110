"""What the benchmarks share: the data folder, timing, tables, and the `cv2.face` peer."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from facesieve.cli.output import say, say_table

HERE = Path(__file__).parent


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data", type=Path, help="the folder with orl/, muct/, yaleb/, lfw/ and protocols/"
    )
    return parser.parse_args()


def seconds(work, repeats=5, pick=np.median):
    """The median, or another `pick`, of the times of `work`, after one run to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(pick(times))


def duration(time_taken):
    scale, unit = next(
        (pair for pair in ((1, "s"), (1e-3, "ms")) if time_taken >= pair[0]), (1e-6, "µs")
    )
    return f"{time_taken / scale:.3g} {unit}"


def show(title, header, rows):
    say(title)
    say()
    say_table(header, [[str(cell) for cell in row] for row in rows])
    say()


def measured(script, *options):
    """Run a script's `--child` in a new process, and give the figures it prints."""
    return json.loads(
        subprocess.check_output([sys.executable, script, "--child", *map(str, options)])
    )


def report_child(**figures):
    """A child's figures, with its own peak memory. Linux only."""
    peak = next(
        line
        for line in Path("/proc/self/status").read_text().splitlines()
        if line.startswith("VmHWM")
    )
    print(json.dumps(figures | {"memory": f"{int(peak.split()[1]) * 1024 / 1e9:.2f} GB"}))


def peer(task, **arrays):
    """Run `peer.py` in an environment of its own, since opencv-contrib overwrites plain OpenCV."""
    home = HERE.parent / ".venv/peer"
    python = home / "bin/python"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "opencv-contrib-python-headless"], check=True
        )
        (home / "ready").touch()
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "arrays.npz"), **arrays)
        return json.loads(subprocess.check_output([python, HERE / "peer.py", task, path]))
