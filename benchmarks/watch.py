"""How well and how cheaply `watch` reports visits, on door clips made from MUCT.

The people are the 104 whom the muct-unseen protocol keeps out of training. Everyone is enrolled in
their first light and visits in another, turning between that light's three cameras.
"""

import argparse
import csv
import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import cv2
import door
import numpy as np
from common import show

from facesieve import Face, Recognizer
from facesieve.features.gabor import unit
from facesieve.observations import Observer
from facesieve.tasks.tracking.watcher import Watcher

HOUSEHOLD = 5
SMALL_FRAME = (360, 480)


class Muct:
    """The people of some roles, with their photos."""

    def __init__(self, data, roles):
        with (data / "protocols/muct-unseen.csv").open() as file:
            rows = list(csv.DictReader(file))
        self.people = sorted({row["person"] for row in rows if row["role"] in roles})
        self._folder = data / "muct/jpg"
        self.cut_outs = cache(self._cut_outs)

    def photos(self, person, light):
        """A person's three photos in their first (0) or last (-1) light, the frontal one first."""
        files = sorted(self._folder.glob(f"i{person}*"))
        return files[:3] if light == 0 else files[-3:]

    def household(self, members):
        """A recogniser that knows each member from one photo, and has learned nothing from it."""
        recognizer = Recognizer()
        recognizer.enroll([self.photos(person, 0)[0] for person in members], members, force=True)
        return recognizer

    def _cut_outs(self, person, light=-1):
        return [door.cut_out(photo) for photo in self.photos(person, light)]

    def groups(self, size):
        return [self.people[at : at + size] for at in range(0, len(self.people) - size + 1, size)]


def outcomes(visitors, events):
    """What became of each visit. An arrival belongs to a visitor who was in view at its time."""
    arrivals = [event for event in events if event.event == "arrived"]
    assert len(events) == 2 * len(arrivals)
    counts = Counter()
    for visitor in sorted(visitors, key=lambda visitor: visitor.person is None):
        during = [event for event in arrivals if visitor.start <= event.time <= visitor.end]
        own = [event for event in during if event.person == visitor.person]
        unnamed = [event for event in during if event.person is None]
        if not during:
            counts["Missed"] += 1
            continue
        counts["Right" if own else "Member unnamed" if unnamed else "Wrong name"] += 1
        arrivals.remove((own or unnamed or during)[0])
    return counts + Counter({"Surplus": len(arrivals)})


def visits(muct, folder):
    """Five members and two strangers in turn, with someone in view a third of the time."""
    in_turn = [(number, door.walk_up(5 + 15 * number, 5)) for number in range(HOUSEHOLD + 2)]
    show_outcomes({"One at a time": play(muct, folder, in_turn, seconds=105)})


def occlusions(muct, folder):
    """A member who passes behind a stranger, and a stranger who passes behind a pillar."""
    rightwards = [(2, 150, 350, 180), (7, 1130, 350, 180)]
    leftwards = [(2, 1130, 360, 200), (7, 150, 360, 200)]
    crossing = play(muct, folder, [(0, rightwards), (-1, leftwards)], seconds=8)
    pillar = play(muct, folder, [(-2, rightwards)], seconds=8, pillar=(540, 740))
    show_outcomes({"Two who cross": crossing, "Behind a pillar": pillar})


def play(muct, folder, parts, seconds, pillar=None):
    """The outcomes of one 720p clip for each group. A part is a place in the group and a route."""
    counts = Counter()
    for group in muct.groups(HOUSEHOLD + 2):
        members = group[:HOUSEHOLD]
        cast = [(group[place], route) for place, route in parts]
        visitors = [
            door.Visitor(person if person in members else None, muct.cut_outs(person), route)
            for person, route in cast
        ]
        clip = door.write_clip(folder / "door.mp4", visitors, seconds, pillar=pillar)
        counts += outcomes(visitors, list(muct.household(members).watch(clip)))
    return counts


def show_outcomes(scenes):
    columns = ["Right", "Member unnamed", "Wrong name", "Missed", "Surplus"]
    rows = [
        [scene, counts.total() - counts["Surplus"], *(counts[column] for column in columns)]
        for scene, counts in scenes.items()
    ]
    show("Visits, in households of five", ["Scene", "Visits", *columns], rows)


def standing(muct, person, seconds, light=-1):
    """The frames of someone who stands at the door, and steps nearer and further."""
    route = [(time, 240, 180, 150 + 40 * np.sin(time)) for time in range(seconds + 1)]
    visitor = door.Visitor(None, muct.cut_outs(person, light), route)
    return door.frames([visitor], seconds, rate=5, shape=SMALL_FRAME)


def strangers(muct, folder):
    """Everyone stands for 30 s before each household that is not theirs, in its members' light."""
    households = [muct.household(members) for members in muct.groups(HOUSEHOLD)]
    named, n_visits = Counter(), 0
    for person in muct.people:
        observer, frames = Observer(), standing(muct, person, 30, light=0)
        moments = [
            (time, observer.observe(households[0].model, time, frame)) for time, frame in frames
        ]
        vectors = np.array(
            [each.face.embedding for _, seen in moments for each in seen if not each.flaw]
        )
        for model in [each.model for each in households if person not in each.people]:

            def is_named(vectors, model=model):
                return model.matcher.margins([Face(embedding=each) for each in vectors]) > 0

            watcher = Watcher(model)
            events = [event for moment in moments for event in watcher.weigh(*moment)]
            events += watcher.finish()
            n_visits += 1
            named["One frame"] += is_named(vectors).mean()
            named["The best frame"] += is_named(vectors).any()
            named["The mean vector"] += is_named(unit(vectors.mean(axis=0))[None]).item()
            named["`watch`"] += any(event.person for event in events)
            named["(`watch` reports other than once)"] += len(events) != 2
    rows = [[rule, f"{100 * count / n_visits:.2f}%"] for rule, count in named.items()]
    show(f"{n_visits:,} strangers' visits of 30 s, at a rate of 1%", ["Judged by", "Named"], rows)


def enrolment(muct, folder):
    """Households enrolled from a photo or from a clip, and everyone's photos in another light."""
    rows = []
    for source in ("One photo", "A clip of 4 s"):
        n_templates, members, others = 0, [], []
        for group in muct.groups(HOUSEHOLD):
            recognizer = muct.household(group) if source == "One photo" else filmed(muct, group)
            n_templates += len(recognizer.model.gallery)
            for person in muct.people:
                names = [each.person for each in recognizer.identify(probes(muct, person))]
                if person in group:
                    members += [name == person for name in names]
                else:
                    others += [name is not None for name in names]
        each = n_templates / (HOUSEHOLD * len(muct.groups(HOUSEHOLD)))
        rows.append([source, f"{each:.1f}", f"{np.mean(members):.1%}", f"{np.mean(others):.2%}"])
    header = ["Enrolled from", "Templates a person", "Members named", "Strangers named"]
    show("Single photos in another light", header, rows)


def filmed(muct, members):
    recognizer = Recognizer()
    for person in members:
        recognizer.enroll_frames(standing(muct, person, 4, light=0), person, force=True)
    return recognizer


@cache
def probes(muct, person):
    return Recognizer().faces(muct.photos(person, -1))


def cpu(muct, folder, released=None):
    """Whole commands, start-up and decoding included, on 30 s of 720p at 25 frames a second."""
    members, stranger = muct.people[:HOUSEHOLD], muct.people[HOUSEHOLD]
    visitors = [
        door.Visitor(person, muct.cut_outs(person), door.walk_up(start, 5))
        for person, start in ((members[0], 5), (stranger, 20))
    ]
    clip = door.write_clip(folder / "door.mp4", visitors, 30, rate=25)
    with (folder / "members.csv").open("w") as file:
        rows = [(muct.photos(person, 0)[0].resolve(), person) for person in members]
        csv.writer(file).writerows([("path", "person"), *rows])
    commands = [("`watch`", "watch", None), ("`identify`", "identify", None)]
    commands += [("`identify` of 0.1.0", "identify", released)] if released else []
    seconds = {}
    for label, command, source in commands:
        model = folder / f"{len(seconds)}.sieve"
        cpu_seconds(source, "train", folder / "members.csv", "-o", model)
        seconds[label] = cpu_seconds(source, command, model, clip)
    rows = [
        [label, f"{taken:.1f} s", f"{taken / seconds['`watch`']:.1f}"]
        for label, taken in seconds.items()
    ]
    show("CPU time for 30 s of video", ["Command", "CPU time", "Times that of `watch`"], rows)


def cpu_seconds(source, *arguments):
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    command = [sys.executable, "-m", "facesieve", *map(str, arguments)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def memory(muct, folder):
    """An hour at two frames a second. One stranger never leaves, and others come twice a minute."""
    recognizer = muct.household(muct.people[:HOUSEHOLD])
    stays = [(0, 110, 180, 110), (3600, 110, 180, 110)]
    visitors = [door.Visitor(None, muct.cut_outs(muct.people[-1]), stays)]
    for number in range(120):
        route = [(30 * number + seconds, 350, 180, 130) for seconds in (10, 20)]
        visitors.append(door.Visitor(None, muct.cut_outs(muct.people[number % 10]), route))
    rows, events = [], []

    def frames():
        for time, frame in door.frames(visitors, 3601, rate=2, shape=SMALL_FRAME):
            if time in (300, 1200, 2400, 3600):
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                megabytes = pages * resource.getpagesize() / 1e6
                rows.append([f"{time / 60:.0f}", len(events), f"{megabytes:.0f} MB"])
            yield time, frame

    for event in recognizer.watch(frames()):
        if event.event == "arrived":
            events.append(event)
    show("Resident memory", ["Minutes", "Arrivals", "Memory"], rows)


def main():
    parts = {
        part.__name__: part for part in (memory, visits, occlusions, strangers, enrolment, cpu)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with muct/ and protocols/")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--released", type=Path, help="the src/ folder of release 0.1.0")
    parser.add_argument("--tuning", type=int, metavar="N", help="use N of the training people")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    muct = Muct(options.data, ["train"] if options.tuning else ["gallery", "stranger"])
    muct.people = muct.people[: options.tuning]
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            extra = [options.released] if name == "cpu" else []
            parts[name](muct, Path(folder), *extra)


if __name__ == "__main__":
    main()
