"""When two spellings are one person's name."""

import unicodedata
from collections.abc import Iterable

STRANGER = "unknown"  # what output calls a face with no name, so nobody may have it

_JOINERS = "\u200c\u200d"
_VIRAMA = 9  # the combining class of the sign that joins Indic consonants
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"  # which draw nothing


def name_key(name: str) -> str:
    """What spellings share if they differ only in case, spacing or invisible characters.

    Parameters
    ----------
    name : str
        A person's name, as someone typed it.

    Returns
    -------
    str
        Text to compare names by, and never to show. It is empty if nothing in the name is visible.

    Examples
    --------
    >>> name_key("Ann  Lee") == name_key("ann lee\\u200b")
    True
    """
    visible = "".join(char for place, char in enumerate(name) if _shows(name, place))
    folded = unicodedata.normalize("NFD", visible).casefold()
    folded = folded.replace("i\u0307", "i")  # what the Turkish capital İ folds to
    return " ".join(unicodedata.normalize("NFC", folded).split())


def one_spelling(names: Iterable[str]) -> dict[str, str]:
    """For each name, the spelling that stands for all with its key: the first tidy one."""
    spellings = list(dict.fromkeys(names))
    chosen: dict[str, str] = {}
    for name in sorted(spellings, key=_is_untidy):
        chosen.setdefault(name_key(name), name)
    return {name: chosen[name_key(name)] for name in spellings}


def _is_untidy(name: str) -> bool:
    return not name.isprintable() or "  " in name


def _shows(name: str, place: int) -> bool:
    """Whether the character at this place changes how the name looks."""
    char = name[place]
    if char in _JOINERS:
        return _changes_shape(name[:place], name[place + 1 :])
    is_control = unicodedata.category(char) in ("Cc", "Cf") and not char.isspace()
    is_selector = "VARIATION SELECTOR" in unicodedata.name(char, "")
    return not (is_control or is_selector or char in _BLANK_LETTERS)


def _changes_shape(before: str, after: str) -> bool:
    """Whether a joiner shows here: after an Indic virama, or between Arabic-script letters."""
    if before and unicodedata.combining(before[-1]) == _VIRAMA:
        return True
    letters_before = [char for char in before if not unicodedata.combining(char)]
    neighbours = [*letters_before[-1:], *after[:1]]
    return [unicodedata.bidirectional(char) for char in neighbours] == ["AL", "AL"]
