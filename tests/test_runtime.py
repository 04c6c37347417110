import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from facesieve import assets
from facesieve.runtime import Network

pytestmark = pytest.mark.usefixtures("downloads")


def test_threads_and_pickled_copies_give_the_same_outputs():
    network = Network(assets.fetch(assets.FACE_MESH))
    batches = np.random.default_rng(0).random((8, 1, 192, 192, 3), np.float32)
    in_turn = [network(batch)[0] for batch in batches]
    copy = pickle.loads(pickle.dumps(network))
    with ThreadPoolExecutor(4) as pool:
        at_once = [outputs[0] for outputs in pool.map(copy, batches)]
    assert not np.array_equal(in_turn[0], in_turn[1])
    np.testing.assert_array_equal(at_once, in_turn)


def test_the_runtime_adds_nothing_to_standard_error_and_loses_nothing():
    program = """
import os, numpy
from facesieve import assets, runtime
runtime.Network(assets.fetch(assets.FACE_MESH))(numpy.zeros((1, 192, 192, 3), "float32"))
with runtime._without_greeting():
    os.write(2, b"a warning")
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert run.stderr == b"a warning"
