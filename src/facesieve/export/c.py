"""A model and its gallery as C99: the joined core, the model's tables, and what builds them."""

import re
import zlib
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from types import ModuleType

from facesieve.embedders.lattice import LatticeEmbedder
from facesieve.embedders.onnx_network import OnnxEmbedder
from facesieve.errors import FacesieveError
from facesieve.export import lattice_tables
from facesieve.export.encoder_tables import SAMPLERS
from facesieve.export.joining import core_file, join_core
from facesieve.export.tables import encoders_of, model_tables, sizes_of
from facesieve.files import replacing, write_file
from facesieve.model import Model
from facesieve.photos.sources import PathLike
from facesieve.recognizer import Recognizer

_MARK = (
    "Written by facesieve export. Exporting again replaces this file, unless this line is removed."
)
_COMMENTS = {"/* {} */\n": (".h", ".c", ".ino"), "# {}\n": ("CMakeLists.txt", ".properties")}
_ESSENTIAL = ("facesieve.h", "facesieve.c", "example.c")  # the other files only support these
_TALLEST_CROP = 256  # so that the sum of a column fits 16 bits
_SOURCES = (
    *("pixels.c", "source.c", "vectors.c", "blank.c", "quality.c", "encoder.c", "face.c"),
    *("codec.c", "cosine.c", "scorer.c", "gallery.c", "saving.c", "recognizer.c"),
)
_SCENE = ("scene.c", "motion.c", "watch.c")  # what joins the finder to the recogniser


def export_c(recognizer: Recognizer, folder: PathLike, *, finder: bool = False) -> list[Path]:
    """Write a header, a source file, an example program and a CMake file.

    The source holds the gallery, so only its owner may read it.

    Parameters
    ----------
    recognizer : Recognizer
        The model, and the people to build in.
    folder : path
        Where to write. It is made if need be.
    finder : bool, default False
        Whether to add the face finder, so that C can start from a whole frame.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> [path.name for path in export_c(recognizer, model_path.parent / "faces")]
    ['facesieve.h', 'facesieve.c', 'example.c', 'CMakeLists.txt']
    """
    header, source, licences = _library(recognizer.model, finder)
    texts = {"facesieve.h": header, "facesieve.c": source}
    texts |= {name: _packaged(name) for name in ("example.c", "CMakeLists.txt")}
    return _write(Path(folder), texts | licences)


def export_arduino(recognizer: Recognizer, folder: PathLike, *, finder: bool = False) -> list[Path]:
    """Write a library for the Arduino IDE and PlatformIO, with a sketch for the ESP32-CAM.

    Parameters
    ----------
    recognizer : Recognizer
        The model, and the people to build in.
    folder : path
        The library's own folder. It is made if need be.
    finder : bool, default False
        Whether to add the face finder, which the sketch needs.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> [path.name for path in export_arduino(recognizer, model_path.parent / "facesieve")]
    ['facesieve.h', 'facesieve.c', 'library.properties', 'library.json', 'NameFaces.ino']
    """
    header, source, licences = _library(recognizer.model, finder)
    texts = {"src/facesieve.h": header, "src/facesieve.c": source}
    texts |= {name: _packaged(name) for name in ("library.properties", "library.json")}
    texts["examples/NameFaces/NameFaces.ino"] = _packaged("NameFaces.ino")
    return _write(Path(folder), texts | licences)


def _library(model: Model, has_finder: bool) -> tuple[str, str, dict[str, str]]:
    """The header, the source, and any licence files by their names."""
    if model.framing.graph:
        raise FacesieveError(
            "This model's locations follow each photo's face graph, which C does not read: "
            "train with --sampling lattice, or with another recipe."
        )
    if model.framing.shape[0] > _TALLEST_CROP:
        raise FacesieveError(
            f"This model's crops are {model.framing.shape[0]} pixels high, and C reads at most "
            f"{_TALLEST_CROP}: train it again with one of the four recipes."
        )
    if isinstance(model.embedder, OnnxEmbedder):
        raise FacesieveError(
            "This model's network is your own ONNX file, which C cannot run: "
            "train with --network mbf or mfn, or export --to onnx."
        )
    samplers = [type(encoder.sampler) for encoder in encoders_of(model)]
    sources = [*_SOURCES, *(name for kind in samplers for name in SAMPLERS[kind].sources)]
    public_header, tables, licences = "recognizer.h", "", {}
    if isinstance(model.embedder, LatticeEmbedder):
        sources += lattice_tables.SOURCES
        licences["LICENSE-network.txt"] = lattice_tables.licence_text()
    if has_finder:
        finder = _finder_for(model)
        sources += [*finder.SOURCES, *_SCENE]
        public_header, tables = "watch.h", finder.finder_tables()
        licences["LICENSE-finder.txt"] = finder.licence_text()
    own_sizes = {"sizes.h": _sizes_header(sizes_of(model, has_finder))}
    header, source = join_core([public_header], sources, own_sizes)
    return *_paired(header, source + model_tables(model, has_finder) + tables), licences


def _finder_for(model: Model) -> ModuleType:
    if model.framing.align == "none":
        raise FacesieveError(
            "This model reads ready-made crops, so the finder cannot cut them for it: "
            "train with --align detect, or leave out --finder."
        )
    try:
        from facesieve.export import finder
    except ImportError as error:
        raise FacesieveError(
            "Converting the face finder needs tflite: install facesieve with its 'finder' extra."
        ) from error
    return finder


def _paired(header: str, source: str) -> tuple[str, str]:
    """Keep the source from compiling with another header, such as a killed export could leave."""
    checksum = f"{zlib.crc32(header.encode()):#x}"
    check = f"""
#if FS_HEADER_CHECKSUM != {checksum}
#error "facesieve.h and facesieve.c are of different exports: export the model again."
#endif
"""
    return f"{header}\n#define FS_HEADER_CHECKSUM {checksum}\n", source + check


def _sizes_header(sizes: dict[str, int]) -> str:
    _, after_first_line = core_file("sizes.h").split("\n", 1)
    return re.sub(r"(FS_\w+) \d+", lambda macro: f"{macro[1]} {sizes[macro[1]]}", after_first_line)


def _packaged(name: str) -> str:
    return files("facesieve.export").joinpath("packaging", name).read_text("ascii")


def _write(folder: Path, texts: dict[str, str]) -> list[Path]:
    """Write the files, but replace only those that still carry the mark."""
    paths = {folder / name: _mark_for(name) + text for name, text in texts.items()}
    users_own = [path for path in paths if path.exists() and not _is_marked(path)]
    for path in users_own:
        if path.name in _ESSENTIAL:
            raise FacesieveError(
                f"{path} is not an exported file and would be lost: give another folder."
            )
        del paths[path]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    _replace_together({path: text.encode("ascii") for path, text in paths.items()})
    return list(paths)


def _replace_together(contents: dict[Path, bytes]) -> None:
    """Write every draft before any takes its place. If one then cannot, put the others back."""
    earlier = {path: path.read_bytes() for path in contents if path.exists()}
    try:
        with ExitStack() as drafts:
            for path, content in contents.items():
                draft = drafts.enter_context(replacing(path, private=path.name == "facesieve.c"))
                draft.write_bytes(content)
    except BaseException:
        for path in contents:
            if path not in earlier:
                path.unlink(missing_ok=True)
            elif path.read_bytes() != earlier[path]:
                write_file(earlier[path], path)
        raise


def _mark_for(name: str) -> str:
    """The first line of an exported file, or nothing if its format has no comments."""
    return "".join(form.format(_MARK) for form, ends in _COMMENTS.items() if name.endswith(ends))


def _is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK.encode() in file.readline(200)
