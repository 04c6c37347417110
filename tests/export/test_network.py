"""The network core against floats, and its versions for each chip against one another."""

from dataclasses import replace

import numpy as np
import pytest
from harness import CHECKED, NATIVE, CortexM4, Host
from numpy.lib.stride_tricks import sliding_window_view

from facesieve.export.arena import plan_arena
from facesieve.export.joining import join_core
from facesieve.export.layers import Kernel, Layer, Network
from facesieve.export.literals import Definitions
from facesieve.export.network_tables import SOURCES, define_network

SIDE = 60
PROGRAM = """
#include "harness.h"
int harness_main(const uint8_t *input, size_t size) {
    static int16_t arena[%d];
    const fs_layer *last = &NET_LAYERS[sizeof NET_LAYERS / sizeof *NET_LAYERS - 1];
    const int height = NET_LAYERS[0].side, width = (int)size / height / 3;
    const fs_image image = {input, width, height, 3 * width, FS_RGB888};
    const fs_window window = {{0, 0}, {1, 0}};
    const fs_pass pass = {&NET, width, height, FS_BORDER_BLACK, FS_UNIT_GAIN, arena};
    fs_run_network(&pass, &image, &window);
    for (int y = 0; y < last->side; y++)
        harness_write(fs_row(&pass, last, y), 2 * fs_extent(&pass, last, width) * last->channels);
    return 0;
}
"""


def random_kernel(rng, shape, gain=1.0, is_linear=False):
    weights = gain * rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))
    slopes = np.ones(shape[0]) if is_linear else rng.uniform(-0.5, 1, shape[0])
    return Kernel(weights, rng.normal(0, 300, shape[0]), slopes)


@pytest.fixture(scope="module")
def layers():
    """Every kind of layer, with channels and sides that fill no whole slice, strip or chunk."""
    rng = np.random.default_rng(0)

    def block(side, inputs, outputs, source, stride=1, is_linear=False, **others):
        filters = random_kernel(rng, (inputs, 3, 3, 1), is_linear=not is_linear)
        kernel = random_kernel(rng, (outputs, 1, 1, inputs), is_linear=is_linear)
        return Layer(side, outputs, source, 3, stride, 1, kernel, filters, **others)

    return [
        Layer(SIDE, 3),
        Layer(30, 24, 0, 5, 2, 1, random_kernel(rng, (24, 5, 5, 3), gain=0.5)),
        block(30, 24, 40, 1, shortcut=1),
        Layer(15, 40, 2, 2, 2),
        block(15, 40, 48, 2, stride=2, shortcut=3),
        Layer(15, 136, 4, 1, kernel=random_kernel(rng, (136, 1, 1, 48)), is_narrow=True),
        block(15, 136, 136, 5, is_linear=True, shortcut=5, is_narrow=True),
        Layer(15, 8, 6, 1, kernel=random_kernel(rng, (8, 1, 1, 136), is_linear=True)),
    ]


def in_floats(layers, image):
    def activated(sums, kernel):
        values = sums + kernel.biases
        return np.where(values < 0, kernel.slopes * values, values).clip(-(2**15), 2**15)

    outputs = [128.0 * image - 16320]
    for layer in layers[1:]:
        source = outputs[layer.source]
        padded = np.pad(source, [(layer.padding, layer.size)] * 2 + [(0, 0)])
        squares = sliding_window_view(padded, (layer.size, layer.size), (0, 1))
        patches = squares[: len(source) : layer.stride, : source.shape[1] : layer.stride]
        if layer.kernel is None:
            outputs.append(patches.max(axis=(3, 4)))
            continue
        if filters := layer.depthwise:
            sums = np.einsum("yxcij,cij->yxc", patches, filters.weights[..., 0])
            patches = activated(sums, filters)[..., None, None]
        sums = np.tensordot(patches, layer.kernel.weights, ([3, 4, 2], [1, 2, 3]))
        if layer.shortcut:
            sums[..., : layers[layer.shortcut].channels] += outputs[layer.shortcut]
        outputs.append(activated(sums, layer.kernel))
    return outputs[-1]


def build(layers, folder, board=Host, flags=CHECKED):
    header, source = join_core(["image.h"], SOURCES)
    out, plan = Definitions(), plan_arena(layers)
    define_network(out, Network("NET", layers, black=-16320), plan)
    (folder / "facesieve.h").write_text(header)
    (folder / "net.c").write_text(source + out.text + PROGRAM % plan.length)
    program = board([folder / "net.c"], folder, flags)
    return lambda image: np.frombuffer(program.run(image.tobytes()).output, "<i2")


@pytest.fixture(scope="module")
def image():
    return np.random.default_rng(1).integers(0, 256, (SIDE, SIDE, 3), np.uint8)


@pytest.fixture(scope="module")
def plain(program, layers, tmp_path_factory):
    program("cc")
    return build(layers, tmp_path_factory.mktemp("net"), flags=[*CHECKED, "-DFS_PORTABLE"])


@pytest.mark.parametrize("width", [SIDE, 20])
def test_integers_follow_floats_even_on_a_narrower_input(plain, layers, image, width):
    expected = in_floats(layers, image[:, :width]).ravel()
    assert np.linalg.norm(plain(image[:, :width]) - expected) < 0.04 * np.linalg.norm(expected)


def test_activations_saturate(program, layers, image, tmp_path):
    program("cc")
    first = layers[1].kernel
    loud = replace(first, weights=first.weights * 3, biases=first.biases * 100)
    layers = [layers[0], replace(layers[1], kernel=loud)]
    outputs, expected = build(layers, tmp_path)(image), in_floats(layers, image).ravel()
    assert np.mean(np.abs(expected) == 2**15) > 0.1
    assert np.abs(outputs - expected).max() < 1000


def test_this_computers_own_instructions_give_the_same_answers(plain, layers, image, tmp_path):
    native = build(layers, tmp_path, flags=NATIVE)
    assert np.array_equal(native(image), plain(image))


def test_a_cortex_m4s_give_the_same_answers(program, plain, layers, image, tmp_path):
    program("arm-none-eabi-gcc"), program("qemu-system-arm")
    assert np.array_equal(build(layers, tmp_path, CortexM4, ["-O2"])(image), plain(image))


def test_under_esp_idf_a_run_pauses_for_the_watchdog(program, layers, image, tmp_path):
    (tmp_path / "freertos").mkdir()
    (tmp_path / "freertos/FreeRTOS.h").touch()
    pause = '#include "harness.h"\n#define vTaskDelay(ticks) harness_write("..", 2 * ticks)\n'
    (tmp_path / "freertos/task.h").write_text(pause)
    program("cc")
    wide = Layer(30, 512, 1, 1, kernel=random_kernel(np.random.default_rng(0), (512, 1, 1, 24)))
    back = Layer(30, 64, 2, 1, kernel=random_kernel(np.random.default_rng(0), (64, 1, 1, 512)))
    layers = [*layers[:2], wide, back]
    outputs = build(layers, tmp_path, flags=["-O1", "-DESP_PLATFORM"])(image)
    n_pauses = len(outputs) - 30 * 30 * 64
    assert n_pauses == 1 + Network("NET", layers, 0).multiply_adds // 2**24 > 1
