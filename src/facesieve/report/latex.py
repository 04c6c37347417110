"""Tables as LaTeX, for a document that loads the booktabs package."""

import re
from collections.abc import Iterable, Sequence

from facesieve.report.tables import Table

_ESCAPES = str.maketrans(
    {
        **{char: f"\\{char}" for char in "#$%&_{}"},
        **{char: f"{{{char}}}" for char in "[]*"},  # which a row's end would take for its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "²": "$^2$",
        "ν": r"$\nu$",
        "π": r"$\pi$",
        "\n": " ",
        "\r": " ",
    }
)
_MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
_OPENING_QUOTE = re.compile(r"(?<!\S)''")


def latex_tables(tables: Iterable[Table]) -> str:
    return "\n".join(map(_table, tables))


def _table(table: Table) -> str:
    columns = zip(table.header, *table.rows, strict=True)
    alignments = "".join("r" if _are_numbers(cells) else "l" for _, *cells in columns)
    caption = f"{table.title.rstrip('.')}. {table.note}" if table.note else table.title
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\toprule",
        _row(table.header),
        r"\midrule",
        *map(_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_escaped, cells)) + r" \\"


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(re.match(r"[-+]?\d|$", cell) for cell in cells)


def _escaped(text: str) -> str:
    return _OPENING_QUOTE.sub("``", _MINUS.sub("−", text).translate(_ESCAPES))
