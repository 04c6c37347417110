"""Real build systems accept what export writes."""

import json
import subprocess
from pathlib import Path

import numpy as np
from harness import STRICT

import facesieve.export
from facesieve import Recognizer, datasets
from facesieve.export import export_arduino
from facesieve.training.train import untrained

PACKAGING = Path(facesieve.export.__file__).with_name("packaging")
BOARD = Path(__file__).with_name("esp32_stand_in.h")
USES_THE_CORE = "fs_name(0)[0]"

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(door CXX)
add_subdirectory(library)
add_executable(door door.cpp)
target_link_libraries(door facesieve)
"""

# Debian has no 32-bit Arduino core, so this is the least that describes one.
ARDUINO_PLATFORM = """
name=Bare Cortex-M4
version=1.0.0
flags=-mcpu=cortex-m4 -Os -Wall -Wextra -Werror
compile={flags} {includes} "{source_file}"
recipe.preproc.macros=arm-none-eabi-g++ -xc++ {compile} -E -CC -o "{preprocessed_file_path}"
recipe.c.o.pattern=arm-none-eabi-gcc -c {compile} -o "{object_file}"
recipe.cpp.o.pattern=arm-none-eabi-g++ -c -fno-exceptions {compile} -o "{object_file}"
recipe.c.combine.pattern=arm-none-eabi-gcc {flags} -nostartfiles -e main {object_files} -lm \
-o "{build.path}/door.elf"
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_cpp_project_links_the_cmake_target(run, model_file, program, tmp_path):
    run("export", model_file, "--to", "c", "-o", tmp_path / "library")
    main = f"#include \"facesieve.h\"\nint main() {{ return {USES_THE_CORE} != 'p'; }}\n"
    write(tmp_path, {"CMakeLists.txt": CMAKE_PROJECT, "door.cpp": main})
    cmake = program("cmake")
    for command in ([cmake, "-B", "build"], [cmake, "--build", "build"], ["build/door"]):
        subprocess.run(command, cwd=tmp_path, check=True)


def test_arduinos_builder_finds_and_links_the_library(run, model_file, program, tmp_path):
    program("arm-none-eabi-g++")
    run("export", model_file, "--to", "arduino", "-o", tmp_path / "libraries/facesieve")
    files = {
        "hardware/bare/arm/platform.txt": ARDUINO_PLATFORM,
        "hardware/bare/arm/boards.txt": "m4.name=M4\nm4.build.core=bare\nm4.build.board=M4\n",
        "hardware/bare/arm/cores/bare/Arduino.h": "",
        "door/door.ino": f"#include <facesieve.h>\nint main() {{ return {USES_THE_CORE}; }}\n",
    }
    write(tmp_path, files)
    (tmp_path / "build").mkdir()
    command = [
        *(program("arduino-builder"), "-fqbn", "bare:arm:m4", "-build-path", tmp_path / "build"),
        *("-hardware", "/usr/share/arduino-builder", "-hardware", tmp_path / "hardware"),
        *("-tools", "/usr/bin", "-libraries", tmp_path / "libraries"),
    ]
    subprocess.run([*command, tmp_path / "door/door.ino"], check=True)
    assert b"fs_identify" in (tmp_path / "build/door.elf").read_bytes()


def test_the_two_manifests_agree():
    lines = (PACKAGING / "library.properties").read_text().splitlines()
    arduino = dict(line.split("=", 1) for line in lines)
    platformio = json.loads((PACKAGING / "library.json").read_text())
    assert (arduino["name"], arduino["version"]) == (platformio["name"], platformio["version"])
    assert platformio["description"] == f"{arduino['sentence']} {arduino['paragraph']}"


def test_the_sketch_reports_a_visit_once_and_its_visitors_outlast_a_reset(
    downloads, program, tmp_path
):
    orl = datasets.fetch_orl().images
    recognizer = Recognizer(untrained("jets", budget=32))
    recognizer.enroll(orl[20:23], "Ada")
    export_arduino(recognizer, tmp_path, finder=True)
    write(tmp_path, dict.fromkeys(["Preferences.h", "esp_camera.h", "esp_heap_caps.h"], ""))
    build = [program("c++"), "-xc++", "-std=c++11", *STRICT[1:], "-O1", "-I.", "-Isrc"]
    subprocess.run([*build, "-c", "src/facesieve.c"], cwd=tmp_path, check=True)
    sketch = ["-include", BOARD, "examples/NameFaces/NameFaces.ino", "-xnone", "facesieve.o"]
    subprocess.run([*build, *sketch, "-o", "sketch"], cwd=tmp_path, check=True)

    def see(photo, key=""):
        frames = [np.pad(photo, [(64, 64), (114 + shift, 114 - shift)]) for shift in (0, 9, 9, 9)]
        np.array(frames).tofile(tmp_path / "frames")
        return subprocess.check_output(["./sketch"], cwd=tmp_path, input=key, text=True)

    assert see(orl[23]) == "Ada\n"
    assert "already enrolled" in see(orl[20], "1")
    assert see(orl[50], "7") == "Enrolled visitor 7.\nvisitor 7\n"
    assert see(orl[54]) == "visitor 7\n"
    assert see(orl[54], "x") == "Forgot all visitors.\nunknown\n"
    assert "Apache License" in (tmp_path / "LICENSE-finder.txt").read_text()
