"""Reads a CSV file as people save it: any usual separator, title rows and blank rows."""

import csv
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from optuna_meta.objectives.checks import check_choice, hint
from optuna_meta.objectives.csv_cells import is_number, is_unambiguous, parse_columns
from optuna_meta.objectives.uci import Labelled

MAX_BYTES = 2 * 10**9
_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 100


class _Header(NamedTuple):
    separator: str
    row: int  # Counted from 1, as in a spreadsheet.
    names: list[str]


def read_csv(
    path: Path, target: object, encoding: str, decimal: str | None, ignore: Sequence[str] = ()
) -> Labelled:
    """Return the file's features and target, indexed by row number."""
    if not isinstance(target, str) or not target.strip():
        raise ValueError(f"{path} needs a target: the name of the column to predict.")
    if decimal is not None:
        check_choice("decimal mark", decimal, (".", ","))
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:g} GB.")
    try:
        header = _find_header(path, target, encoding)
        target = next(name for name in header.names if _folded(name) == _folded(target))
        mark = decimal or ("," if header.separator == ";" else ".")
        cells = _read_cells(path, header, encoding, mark, target)
        for name in set(ignore) & set(header.names) - {target}:
            cells[name] = 0.0  # The caller drops it, so nothing in it is a fault.
        if (cells.select_dtypes("number") % 1 > 0).any(axis=None):
            decimal = mark
        frame = parse_columns(cells, target, decimal, header.separator)
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as CSV in UTF-8, or set "
            "encoding (such as 'cp1252' or 'utf-16')."
        ) from error
    except (ValueError, LookupError, csv.Error) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from error
    return frame, frame.pop(target)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _find_header(path: Path, target: str, encoding: str) -> _Header:
    """The header is the early row with most words that names the target, under any separator."""
    with path.open(encoding=encoding, newline="") as file:
        lines = [line.removeprefix("\ufeff") for line in islice(file, _LINES_SEARCHED)]
    rows = [
        _Header(separator, row, [name.strip() for name in names])
        for separator in _SEPARATORS
        for row, names in enumerate(
            csv.reader(lines, delimiter=separator, skipinitialspace=True), start=1
        )
    ]
    rows = [row for row in rows if sum(map(bool, row.names)) > 1]
    if not rows:
        raise ValueError("found no columns separated by commas, semicolons, tabs or bars.")
    naming = [row for row in rows if _folded(target) in map(_folded, row.names)]
    header = max(naming or rows, key=lambda row: sum(name[:1].isalpha() for name in row.names))
    if not naming:
        raise ValueError(f"no column is named {target!r}. {hint(target, header.names)}")
    if [_folded(name) for name in header.names].count(_folded(target)) > 1:
        raise ValueError(f"more than one column is named {target!r}.")
    return header


def _read_cells(path: Path, header: _Header, encoding: str, mark: str, target: str) -> pd.DataFrame:
    """Return features that are plainly numbers as floats, and all other columns as text.

    Pandas parses numbers far faster than `parse_columns`, which reads each distinct text.
    """

    def read(**options: Any) -> pd.DataFrame:
        # Python translates the line ends: pandas miscounts skipped rows that end in a lone CR.
        with path.open(encoding=encoding) as file:
            frame: pd.DataFrame = pd.read_csv(
                file,
                sep=header.separator,
                header=None,  # Read as data, the header sets the width that no row may exceed.
                skiprows=header.row - 1,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                **options,
            )
        return frame

    gaps = {
        i: ["", "?", "NA", "NaN", *([] if is_number(name) else [name])]
        for i, name in enumerate(header.names)
    }
    cells = read(na_values=gaps, decimal=mark, low_memory=False)
    as_text = [
        i for i, name in enumerate(header.names) if name == target or not is_unambiguous(cells[i])
    ]
    for i, column in read(usecols=as_text, dtype="category", na_filter=False).items():
        cells[i] = _tidied(column)
    cells.index += header.row

    is_empty = cells.isna() | (cells == "")
    # Joined files repeat the header, whose names read as NaN above a column of floats.
    is_header = (cells.isna() | (cells == cells.iloc[0])).all(axis=1)
    is_named = [*map(bool, header.names)]  # The others are a row index or margin notes.
    is_data = ~is_header & ~is_empty.loc[:, is_named].all(axis=1)
    return cells.set_axis(header.names, axis=1).loc[is_data, is_named]


def _tidied(column: pd.Series[Any]) -> pd.Series[Any]:
    texts = column.cat.categories.astype(str).str.normalize("NFKC").str.strip()
    codes, distinct = pd.factorize(texts)
    tidy = pd.Categorical.from_codes(codes[column.cat.codes], distinct)
    return pd.Series(tidy, index=column.index)
