"""Numbers and tables as text, for terminals, pages and spreadsheets."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))
_UNWRAPPED = 400


def number(value: Any, digits: int = 5) -> str:
    """A cell as text: empty if it is missing."""
    if not isinstance(value, float):
        return str(value)
    if 10**digits <= abs(value) < 1e6:
        return f"{value:.0f}"
    return "" if math.isnan(value) else f"{value:.{digits}g}"


def setting(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in params.items())


def duration(seconds: float) -> str:
    unit, length = next(((u, n) for u, n in _UNITS if seconds >= 2 * n), ("seconds", 1))
    return f"{math.ceil(seconds / length):,} {unit}"


def as_text(table: pd.DataFrame) -> str:
    """A table for a terminal, without its empty columns. No cell is ever cut or read as markup."""
    cells = table.map(number)
    cells = cells.loc[:, (cells != "").any()]
    columns = (Column(Text(str(name))) for name in cells.columns)
    drawn = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
    for row in cells.itertuples(index=False):
        drawn.add_row(*map(Text, row))
    console = Console(width=_UNWRAPPED, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        console.print(drawn)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table whose text no spreadsheet takes for a formula."""

    def defused(cell: Any) -> Any:
        is_risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_risky else cell

    texts = table.select_dtypes(exclude=["number", "bool"]).map(defused)
    table.assign(**{str(name): texts[name] for name in texts}).to_csv(path, index=False)
