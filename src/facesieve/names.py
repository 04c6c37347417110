"""When two spellings are one person's name."""

import unicodedata


def name_key(name: str) -> str:
    """What spellings share if they differ only in case, spacing or invisible characters."""
    visible = "".join(char for char in name if unicodedata.category(char) != "Cf")
    folded = unicodedata.normalize("NFC", visible.casefold())
    return " ".join(folded.split())
