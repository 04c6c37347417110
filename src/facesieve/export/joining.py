"""The C core's files joined into one header and one source, which are all that a user builds."""

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files

_LOCAL_INCLUDE = re.compile(r'^#include "(.+)"\n', re.MULTILINE)


def core_file(name: str) -> str:
    """The text of one of the files in `core/`."""
    return files("facesieve.export").joinpath("core", name).read_text("ascii")


def join_core(
    headers: Iterable[str], sources: Iterable[str], replacements: Mapping[str, str] | None = None
) -> tuple[str, str]:
    """Join files of the C core, putting each `#include "file"` in place where it first occurs.

    Parameters
    ----------
    headers : iterable of str
        The names of the public headers.
    sources : iterable of str
        The names of the source files, and of private headers that only appended tables need.
    replacements : mapping, optional
        Texts to use in place of some files, by their names.

    Returns
    -------
    header, source : str
        The texts of `facesieve.h` and `facesieve.c`. The source holds the private headers.

    Examples
    --------
    >>> header, source = join_core(["image.h"], ["pixels.c"])
    >>> "} fs_image;" in header, "} fs_image;" in source
    (True, False)
    """
    joined: set[str] = set()

    def expand(name: str) -> str:
        if name in joined:
            return ""
        joined.add(name)
        own_text = (replacements or {}).get(name) or core_file(name)
        text = _LOCAL_INCLUDE.sub(lambda include: expand(include[1]), own_text)
        return f"\n/* ======== {name} ======== */\n\n{text}"

    header = "".join(map(expand, headers))
    source = "".join(map(expand, sources))
    return header, f'#include "facesieve.h"\n\n#define FS_JOINED\n{source}'
