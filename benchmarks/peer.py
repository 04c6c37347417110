"""`cv2.face` on the crops it is handed. `common.peer` runs this; it imports nothing of facesieve."""

import json
import sys
import time

import cv2
import numpy as np

task, arrays = sys.argv[1], np.load(sys.argv[2])
gallery, probes = (
    [cv2.equalizeHist(crop) for crop in arrays[key]] for key in ("gallery", "probes")
)
if task == "speed":
    cv2.setNumThreads(1)

figures = {}
for name in ("Eigen", "Fisher", "LBPH"):
    trains, predicts = [], []
    for _ in range(5 if task == "speed" else 1):
        recognizer, start = getattr(cv2.face, f"{name}FaceRecognizer").create(), time.perf_counter()
        recognizer.train(gallery, arrays["labels"].astype(np.int32))
        trains.append(time.perf_counter() - start)
        start = time.perf_counter()
        answers = [recognizer.predict(crop)[0] for crop in probes]
        predicts.append((time.perf_counter() - start) / len(probes))
    figures[name] = {"answers": answers, "train": min(trains), "predict": min(predicts)}
print(json.dumps(figures))
