"""`cv2.face` on the crops it is handed. `common.peer` runs this, and it imports no facesieve."""

import json
import sys
import time

import cv2
import numpy as np


def tan_triggs(crop):
    """Gamma, a difference of Gaussians and contrast equalisation, with Tan and Triggs's values."""
    tone = crop.astype(np.float32) ** 0.2
    detail = cv2.GaussianBlur(tone, (0, 0), 1) - cv2.GaussianBlur(tone, (0, 0), 2)
    detail /= np.mean(np.abs(detail) ** 0.1) ** 10 + 1e-12
    detail /= np.mean(np.minimum(np.abs(detail), 10) ** 0.1) ** 10 + 1e-12
    return np.rint(127.5 * (1 + np.tanh(detail / 10))).astype(np.uint8)


def run(name, gallery, labels, probes, repeats):
    trains, predicts = [], []
    for _ in range(repeats):
        recognizer = getattr(cv2.face, f"{name}FaceRecognizer").create()
        start = time.perf_counter()
        recognizer.train(gallery, labels)
        trained = time.perf_counter()
        answers = [recognizer.predict(crop)[0] for crop in probes]
        trains.append(trained - start)
        predicts.append((time.perf_counter() - trained) / len(probes))
    return {"answers": answers, "train": min(trains), "predict": min(predicts)}


task, arrays = sys.argv[1], np.load(sys.argv[2])
preparations = {"": cv2.equalizeHist}
if task == "speed":
    cv2.setNumThreads(1)
else:
    preparations = {
        " equalised": cv2.equalizeHist,
        " with Tan-Triggs": tan_triggs,
        " raw": np.array,
    }

figures = {}
for label, prepare in preparations.items():
    gallery, probes = (list(map(prepare, arrays[key])) for key in ("gallery", "probes"))
    for name in ("Eigen", "Fisher", "LBPH"):
        labels = arrays["labels"].astype(np.int32)
        figures[name + label] = run(name, gallery, labels, probes, 5 if task == "speed" else 1)
print(json.dumps(figures))
