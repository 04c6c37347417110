"""How well and how cheaply `watch` reports visits, on real clips of five people.

`--tuning` takes drawn clips of development people instead. Constants are set on those alone.
"""

import argparse
import csv
import itertools
import resource
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import cv2
import door
from common import show

from facesieve import Recognizer
from facesieve.observations import Observer
from facesieve.photos.footage import Footage
from facesieve.photos.video import VideoReader
from facesieve.tasks.tracking.portraits import of_footage
from facesieve.tasks.tracking.watcher import Watcher

RECIPES = ("deep", "jets")
HOUSEHOLD = 3
N_LAPS = 4
NIGHT = "hue=s=0,lutyuv=y=val/2,noise=c0s=12:c0f=t"
CONDITIONS = {"Original": None, "CRF 33": "-crf 33", "Night": f"-vf {NIGHT} -crf 28"}
SHAPE = (480, 640)  # of the real clips
MARGIN = 0.2  # of the width on each side, where bystanders are; the visitor stands in the middle


def ffmpeg(source, options, target, before=""):
    if not target.exists():
        reading = ["-v", "error", *before.split(), "-i", source]
        writing = [*options.split(), "-threads", "1", "-preset", "veryfast", target]
        subprocess.run(["ffmpeg", *reading, *writing], check=True)
    return target


def real_clips(data):
    """Each person's clips."""
    return {each.name: sorted(each.glob("*.mkv")) for each in sorted(data.glob("clips/*/"))}


def drawn_clips(data, folder, name, n_people):
    """Two clips of each person, with faces from 50 to 110 pixels high: two lights, or two days."""
    photos = defaultdict(list)
    if name == "muct":
        with (data / "protocols/muct-unseen.csv").open() as file:
            people = {row["person"] for row in csv.DictReader(file) if row["role"] == "train"}
        for person in sorted(people):
            files = sorted(data.glob(f"muct/jpg/i{person}*"))
            photos[person] = [files[:3], files[-3:]]
    else:
        for path in sorted(data.glob("lfw-dev/*/*.jpg")):
            photos[path.parent.name].append([path])
    people = [person for person in photos if len(photos[person]) > 1][:n_people]
    clips = defaultdict(list)
    for person, size in zip(people, itertools.cycle([50, 65, 80, 110])):
        for number, sitting in enumerate(photos[person][:2]):
            clips[person].append(path := folder / f"{person}-{number}.mp4")
            if not path.exists():
                route = [(0, 300, 150, size), (2, 340, 150, size)]
                visitor = door.Visitor(person, [door.cut_out(each) for each in sitting], route)
                door.write_clip(path, [visitor], 2, shape=SHAPE)
    return clips


def households(clips):
    """Each trio of five people, with the clip of each that is enrolled. The clips take turns."""
    people = list(clips)
    for start in range(0, len(people) - 4, 5):
        for turn, members in enumerate(
            itertools.combinations(people[start : start + 5], HOUSEHOLD)
        ):
            enrolled = {person: clips[person][turn % len(clips[person])] for person in members}
            yield enrolled, people[start : start + 5]


@cache
def empty_model(recipe):
    return Recognizer(recipe=recipe).model


@cache
def portraits(recipe, clip):
    """The faces that `enroll` takes from a clip."""
    readings = of_footage(empty_model(recipe), Footage(clip), "someone")
    return [reading.face for reading in readings if reading.faces]


@cache
def observed(recipe, clip):
    """Each observed frame's time and observations, which are the same for every household."""
    observer, frames = Observer(), VideoReader(clip).timed()
    moments = [(at, observer.observe(empty_model(recipe), at, frame)) for at, frame in frames]
    return [(at, seen) for at, seen in moments if seen is not None]


def arrivals(model, moments):
    watcher = Watcher(model)
    notices = [notice for moment in moments for notice in watcher.weigh(*moment)]
    return [event for event, _ in notices + watcher.finish() if event.event == "arrived"]


def outcome(events, name):
    """What became of a visit by the member with this name, or by a stranger if that is None."""
    own = [event for event in events if MARGIN < event.box[0] / SHAPE[1] < 1 - MARGIN]
    if any(event.person and (event.person != name or event not in own) for event in events):
        return "Wrong name"
    if name and any(event.status == "stranger" for event in own):
        return "Member called a stranger"
    if len(own) != 1:
        return "Split" if own else "Missed"
    if own[0].status == "unsure":
        return "Member unsure" if name else "Stranger unsure"
    return "Right"


def outcomes(clips, recipe, seen_as):
    """Every clip that is not enrolled, before each household. `seen_as` gives a clip's copy."""
    for enrolled, people in households(clips):
        model = empty_model(recipe)
        for person, clip in enrolled.items():
            faces = portraits(recipe, clip)
            model = model.enrolling([person] * len(faces), faces) if faces else model
        for person in people:
            name = person if person in model.gallery.people else None
            for clip in clips[person]:
                if clip != enrolled.get(person):
                    events = arrivals(model, observed(recipe, seen_as(clip)))
                    yield name, outcome(events, name)


def visits(clips, folder, recipes):
    columns = ["Right", "Member unsure", "Stranger unsure", "Member called a stranger"]
    columns += ["Wrong name", "Split", "Missed"]
    rows = []
    for recipe, (condition, options) in itertools.product(recipes, CONDITIONS.items()):

        def seen_as(clip, condition=condition, options=options):
            copy = folder / f"{condition}-{clip.parent.name}-{clip.stem}.mp4"
            return ffmpeg(clip, options, copy) if options else clip

        names, results = zip(*outcomes(clips, recipe, seen_as), strict=True)
        counts, n_strangers = Counter(results), names.count(None)
        row = [recipe, condition, len(names) - n_strangers, n_strangers]
        rows.append(row + [counts[column] for column in columns])
    header = ["Recipe", "Video", "Members' visits", "Strangers' visits", *columns]
    show(f"Visits, in households of {HOUSEHOLD}", header, rows)


def stream(clips, folder):
    """All clips in a row as H.264 at 720p and ten frames a second, so someone is always in view."""
    playlist = folder / "playlist.txt"
    paths = itertools.chain.from_iterable(itertools.zip_longest(*clips.values()))
    playlist.write_text("".join(f"file '{path.resolve()}'\n" for path in paths if path))
    options = "-vf fps=10,scale=1280:960,crop=1280:720:0:0"
    return ffmpeg(playlist, options, folder / "stream.mp4", before="-f concat -safe 0")


def endurance(clips, folder, recipes):
    """Laps of one video in one run, with decoding and snapshots. Linux only."""
    video, rows = stream(clips, folder), []
    seconds = VideoReader(video).n_frames / 10

    def frames(recipe):
        for lap in range(1, N_LAPS + 1):
            start = time.process_time()
            yield from VideoReader(video)
            n_streams = seconds / (time.process_time() - start)
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            megabytes = pages * resource.getpagesize() / 1e6
            rows.append([recipe, lap, f"{n_streams:.1f}", f"{megabytes:.0f} MB"])

    for recipe in recipes:
        recognizer = Recognizer(recipe=recipe)
        for person in list(clips)[:HOUSEHOLD]:
            recognizer.enroll(portraits(recipe, clips[person][0]), person)
        list(recognizer.watch(frames(recipe), frame_rate=10, snapshots=folder / "visits"))
    header = ["Recipe", "Lap", "Streams that a core follows", "Resident memory"]
    show(f"Laps of {seconds:.0f} s at 720p", header, rows)


def main():
    parts = {part.__name__: part for part in (endurance, visits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with clips/")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--recipes", choices=RECIPES, nargs="+", default=RECIPES)
    parser.add_argument("--tuning", choices=["muct", "lfw-dev"], help="draw clips of these people")
    parser.add_argument("--people", type=int, default=40, help="how many, with --tuning")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.tuning:
            clips = drawn_clips(options.data, folder, options.tuning, options.people)
        else:
            clips = real_clips(options.data)
        for part in options.only:
            parts[part](clips, folder, options.recipes)


if __name__ == "__main__":
    main()
