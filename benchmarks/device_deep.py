"""`deep` in C: whom it names in grey LFW frames, its time beside ONNX Runtime's, and its size."""

import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
from common import HERE, arguments, duration, show
from device import SCENE, Device, request
from device_costs import COSTS, costs, firmware_input
from device_households import N_ON_DEVICE, enrolled_on_device, first_faces
from face_sets import held_out
from harness import NATIVE, Host
from households import households, rates

from facesieve import Recognizer, datasets
from facesieve.export import export_c, export_onnx
from facesieve.photos.decode import read_image, to_grey

MODELS = [("mbf", 49), ("mbf", 15), ("mfn", 49)]  # the network and its budget
N_TURNS = 4  # ours and the peer's take turns, so that a busy spell slows them alike


def forty_people(data, network, budget):
    orl = datasets.load_orl(data / "orl")
    first = orl.conditions["shot"] == 1
    return Recognizer.train(orl.images[first], orl.target[first], network=network, budget=budget)


def show_households(data, recognizers, folder):
    faces, rows = held_out(data, "LFW"), []
    frames = [request(SCENE, to_grey(read_image(photo.source))) for photo in faces.photos]
    drawn = households(faces, 1, number=N_ON_DEVICE)
    for key, recognizer in recognizers.items():
        device = Device(Recognizer(recognizer.model.emptied), folder, flags=NATIVE, finder=True)
        seen = first_faces(device, frames)
        rows.append(
            (*key, rates(faces, drawn, enrolled_on_device(device, faces.names, seen, seen)))
        )
    title = f"{N_ON_DEVICE} LFW households, enrolled on the device from one grey photo each"
    show(title, ("Network", "Budget", "Members named / strangers named"), rows)


def peer_time(session, crops):
    times = []
    for crop in crops:
        start = time.process_time()
        session.run(["vector"], {"crop": crop[None]})
        times.append(time.process_time() - start)
    return min(times)


def show_speed(data, recognizers, folder):
    options, rows = onnxruntime.SessionOptions(), []
    options.intra_op_num_threads = 1
    for key, recognizer in recognizers.items():
        crop = recognizer.crops(data / "orl/s1/2.pgm")
        _, source, *_ = export_c(recognizer, folder)
        host = Host([source, HERE / "timing.c"], folder, [*NATIVE, "-DROUNDS=10"])
        session = onnxruntime.InferenceSession(export_onnx(recognizer, folder / "a.onnx"), options)
        turns = [
            (peer_time(session, crop.repeat(10, 0)), host.run(crop.tobytes()).laps.min())
            for _ in range(N_TURNS)
        ]
        theirs, ours = np.min(turns, axis=0)
        rows.append((*key, duration(theirs), duration(ours), f"{theirs / ours:.2f}×"))
    header = ("Network", "Budget", "ONNX Runtime, to a vector", "C, to a name", "C is faster by")
    show(f"From a crop on one thread, at {' '.join(NATIVE)}", header, rows)


def show_sizes(data, recognizers, folder):
    given = firmware_input(data)
    rows = [
        (*key, "yes" if finder else "no", *costs(recognizer, finder, given, folder))
        for key, recognizer in recognizers.items()
        for finder in (False, True)
    ]
    title = "From a frame to a name on a Cortex-M4, with one photo each of 40 people"
    show(title, ("Network", "Budget", "Finder", *COSTS), rows)


if __name__ == "__main__":
    logging.getLogger("facesieve").setLevel(logging.ERROR)
    data = arguments(__doc__).data
    trained = {key: forty_people(data, *key) for key in MODELS}
    with tempfile.TemporaryDirectory() as name:
        for table in (show_speed, show_sizes, show_households):
            table(data, trained, Path(name))
