"""One system from photo to name, on one thread. `detection.py` runs this in each one's environment.

Its input is JSON: the photos to enrol, and sets of photos. For each photo of each set it prints the
CPU seconds, and each face's box and whether it can be judged.
"""

import json
import logging
import sys
import time


def facesieve(gallery):
    import cv2

    from facesieve import Recognizer
    from facesieve.errors import NoFaceError

    logging.disable(logging.WARNING)
    cv2.setNumThreads(1)
    recognizer = Recognizer.train(gallery, [str(n) for n in range(len(gallery))])

    def identify(path):
        try:
            results = recognizer.identify(path)
        except NoFaceError:
            return []
        return [[*found.box, not getattr(found, "reason", None)] for found in results if found.box]

    return identify


def face_recognition(gallery, n_enlargements):
    import face_recognition as peer

    known = [peer.face_encodings(peer.load_image_file(path))[0] for path in gallery]

    def identify(path):
        image = peer.load_image_file(path)
        boxes = peer.face_locations(image, int(n_enlargements))
        for encoding in peer.face_encodings(image, boxes):
            peer.compare_faces(known, encoding)
        return [[left, top, right - left, low - top, True] for top, right, low, left in boxes]

    return identify


def timed(identify, path):
    start = time.process_time()
    faces = identify(path)
    return {"faces": faces, "seconds": time.process_time() - start}


if __name__ == "__main__":
    request = json.load(sys.stdin)
    system = {"facesieve": facesieve, "face_recognition": face_recognition}[sys.argv[1]]
    identify = system(request["gallery"], *sys.argv[2:])
    for paths in request["sets"].values():  # each size of photo has some setting up to do
        identify(paths[0])
    sets = request["sets"].items()
    json.dump({name: [timed(identify, path) for path in paths] for name, paths in sets}, sys.stdout)
