"""What serving costs, and whether eight clients or a kill can make the server lose anyone.

    python benchmarks/serve.py DATA

It starts `facesieve serve` on loopback and takes about two minutes. Linux only.
"""

import io
import itertools
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import requests
from common import arguments, show
from PIL import ExifTags, Image, ImageOps

from facesieve import Recognizer

N_CLIENTS = 8
LOAD_SECONDS = 60
N_KILLS = 10
N_TIMED = 300
HOUSEHOLD = 10


class Server:
    """A running `facesieve serve`."""

    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().split()[-1]

    def post(self, endpoint, image=None, client=requests, **fields):
        files = image and {"image": image}
        url = f"{self.url}/v1/vision/face/{endpoint}"
        return client.post(url, data=fields, files=files, timeout=120)

    def megabytes(self):
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


@contextmanager
def serving(model, log=subprocess.DEVNULL, api_key=""):
    command = [sys.executable, "-m", "facesieve", "serve", model, "--port", "0"]
    environment = os.environ | {"FACESIEVE_API_KEY": api_key}
    options = {"stdout": subprocess.PIPE, "stderr": log, "env": environment, "text": True}
    with subprocess.Popen(command, **options) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


def snapshots(data):
    """MUCT's frontal photos as 640×480 JPEGs, by person."""
    albums = {}
    for path in sorted((data / "muct").rglob("i???[a-z]a-*.jpg")):
        frame = ImageOps.pad(Image.open(path), (640, 480), color="grey")
        frame.save(jpeg := io.BytesIO(), "JPEG", quality=85)
        albums.setdefault(path.name[1:4], []).append(jpeg.getvalue())
    return albums


def overhead(albums, model):
    """Each snapshot goes to the library and to the server in turn, so both meet the same load."""
    photos = [photo for album in albums.values() for photo in album[1:]][:N_TIMED]
    with serving(model) as server, requests.Session() as session:
        for person in list(albums)[:HOUSEHOLD]:
            server.post("register", albums[person][0], userid=person).raise_for_status()
        ways = {
            "`Recognizer.identify`": Recognizer.load(model).identify,
            "Served, on an open connection": lambda photo: server.post("recognize", photo, session),
            "Served, on a new connection": lambda photo: server.post("recognize", photo),
        }
        times = {name: [] for name in ways}
        for photo in photos:
            for name, work in ways.items():
                start = time.perf_counter()
                answer = work(photo)
                times[name].append(time.perf_counter() - start)
                assert answer, name  # a response is false if it is an error
    medians = {name: np.median(taken) for name, taken in times.items()}
    library = medians["`Recognizer.identify`"]
    rows = [[name, f"{1000 * t:.1f} ms", f"{t / library:.2f}"] for name, t in medians.items()]
    show(f"{len(photos)} snapshots of 640×480", ["From JPEG to name", "Median", "Ratio"], rows)


def mix(server, albums, client, is_over):
    """Register once for every three recognitions, each time under a new name, until it is over.

    Gives the names that were acknowledged, and the count of each endpoint's statuses.
    """
    rng = random.Random(client)
    photos = [photo for album in albums.values() for photo in album]
    acknowledged, statuses = [], Counter()
    for step in itertools.takewhile(lambda _: not is_over(), itertools.count()):
        endpoint = "recognize" if step % 4 else "register"
        name = f"{client}-{step}"
        try:
            response = server.post(endpoint, rng.choice(photos), userid=name, force="true")
        except requests.RequestException:
            statuses[endpoint, "no reply"] += 1
            break
        statuses[endpoint, response.status_code] += 1
        if endpoint == "register" and response.ok:
            acknowledged.append(name)
    return acknowledged, statuses


@contextmanager
def clients(server, albums, label=""):
    """Keep the clients at work during the block. Afterwards, the two values hold their sums."""
    acknowledged, statuses, is_over = [], Counter(), False
    with ThreadPoolExecutor(N_CLIENTS) as pool:
        names = [f"{label}{number}" for number in range(N_CLIENTS)]
        jobs = [pool.submit(mix, server, albums, name, lambda: is_over) for name in names]
        try:
            yield acknowledged, statuses
        finally:
            is_over = True
    for job in jobs:
        names, counts = job.result()
        acknowledged += names
        statuses += counts


def lost(acknowledged, model):
    return len(set(acknowledged) - set(Recognizer.load(model).people))


def load(albums, model):
    megabytes = []
    with serving(model) as server, clients(server, albums) as (acknowledged, statuses):
        for _ in range(6):
            time.sleep(LOAD_SECONDS / 6)
            megabytes.append(f"{server.megabytes():.0f}")
    rows = [[f"`{name}`, status {status}", n] for (name, status), n in statuses.most_common()]
    rows.append(["Acknowledged and then lost", lost(acknowledged, model)])
    rows.append([f"Server's MB, every {LOAD_SECONDS // 6} s", ", ".join(megabytes)])
    show(f"{N_CLIENTS} clients for {LOAD_SECONDS} s", ["", "Count"], rows)


def large(albums, model):
    """Every client sends a photo at or past the limit, while one more sends snapshots."""
    snapshot, rows = next(iter(albums.values()))[0], []
    (sideways := Image.Exif())[ExifTags.Base.Orientation] = 6
    for kind, size, options in [
        ("WEBP", (11_833, 11_833), {"lossless": True, "method": 0}),
        ("WEBP", (5000, 5000), {"lossless": True, "method": 0}),
        ("JPEG", (8160, 6144), {"progressive": True, "subsampling": 0}),
    ]:
        Image.new("RGB", size, "teal").save(file := io.BytesIO(), kind, exif=sideways, **options)
        with serving(model) as server, ThreadPoolExecutor(N_CLIENTS) as pool:
            jobs = [
                pool.submit(server.post, "recognize", file.getvalue()) for _ in range(N_CLIENTS)
            ]
            others = [server.post("recognize", snapshot)]
            while wait(jobs, timeout=0.2).not_done:
                others.append(server.post("recognize", snapshot))
            rows.append(
                [
                    f"{kind}, {size[0] * size[1] / 1e6:.0f} megapixels",
                    ", ".join({str(job.result().status_code) for job in jobs}),
                    f"{server.peak_megabytes():.0f}",
                    f"{sum(response.ok for response in others)} of {len(others)}",
                    f"{max(response.elapsed.total_seconds() for response in others):.2f} s",
                ]
            )
    header = ["Photo", "Status", "Peak MB", "Snapshots answered", "Slowest"]
    show(f"{N_CLIENTS} large photos at once", header, rows)


def kills(albums, model):
    rng, everyone = random.Random(0), []
    for kill in range(N_KILLS):
        with serving(model) as server, clients(server, albums, f"{kill}-") as (acknowledged, _):
            time.sleep(rng.uniform(1, 2))
            server.process.kill()
        everyone += acknowledged
    row = [N_KILLS, len(everyone), lost(everyone, model)]
    show("SIGKILL under the same load", ["Kills", "Acknowledged", "Lost"], [row])


if __name__ == "__main__":
    albums = snapshots(arguments(__doc__).data)
    with tempfile.TemporaryDirectory() as folder:
        for part in (overhead, load, large, kills):
            part(albums, Path(folder, f"{part.__name__}.sieve"))
