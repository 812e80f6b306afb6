"""Decides what the text in a CSV file's columns means: numbers, dates or categories."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_NO_NUMBER = {"", "?", "-", "--", ".", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_NO_NUMBER |= {"\N{EN DASH}", "\N{EM DASH}", "#div/0!", "#value!"}
_MOSTLY = 0.9  # A column with this share of numbers is numeric, and the rest are mistakes.
_MANY_NUMBERS = 20  # More different numbers than this are unlikely to be names of categories.
_NO_LABEL = {"?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N"}
_DAYS = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y-%m-%d", "%d-%b-%Y"]
_DAYS += [day.replace("%Y", "%y") for day in _DAYS]
_DAYS += ["%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def warn(message: str) -> None:
    """Warn about the data, at the line that built the objective."""
    warnings.warn(message, skip_file_prefixes=(str(Path(__file__).parent),))


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping} '\u2019]\d{{3}})+|\d+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+(?! ?%))?"
    sign = r"(?:[+-]?[$€£]? ?|[$€£] ?[+-])"
    return re.compile(rf"{sign}{digits} ?[%$€£]?|[+-]?inf", re.IGNORECASE)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_DIGITS_ONLY = {
    mark: str.maketrans(f"{mark}\N{MINUS SIGN}", ".-", f"{grouping} '\u2019$€£%")
    for mark, grouping in (".,", ",.")
}


def _number(text: str, mark: str) -> float:
    if not _NUMBER[mark].fullmatch(text.replace("\N{MINUS SIGN}", "-")):
        return np.nan
    digits = text.translate(_DIGITS_ONLY[mark])
    return float(digits + "e-2" if text.endswith("%") else digits)


def is_number(text: str) -> bool:
    """Whether the text is a number under either decimal mark."""
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def is_unambiguous(column: pd.Series[Any]) -> bool:
    """Whether pandas read numbers that cannot all be like 1.234, which may mean 1234."""
    if column.dtype.kind not in "if":
        return False
    size = column.abs()
    return bool(((size >= 1000) | size.between(0, 1, "neither") | (size.round(3) < size)).any())


class _Column:
    """A column's distinct texts, read as numbers under either decimal mark."""

    def __init__(self, cells: pd.Series[Any]) -> None:
        self.cells = cells.cat.remove_unused_categories()
        self.texts: list[str] = self.cells.cat.categories.tolist()
        self.codes = self.cells.cat.codes.to_numpy()
        self.is_filled = np.array([text.casefold() not in _NO_NUMBER for text in self.texts], bool)
        self.readings = {
            mark: np.array([_number(text, mark) for text in self.texts]) for mark in _NUMBER
        }
        self.marks = {mark for mark in _NUMBER if not self._unreadable(mark).any()}

    def numbers(self, mark: str | None) -> NDArray[np.float64] | None:
        """Return the values under the file's decimal mark, or None for a column of text."""
        if not self.marks:
            self._report_stray_text()
            return None
        if len(self.marks) == 1:
            [mark] = self.marks
        differs = self.is_filled & (self.readings["."] != self.readings[","])
        if mark is None and differs.any():
            raise ValueError(
                f"{self._first(differs)} may have a decimal mark or a thousands separator. "
                "Set decimal to '.' or ','."
            )
        return self.readings[mark or "."][self.codes]

    def dates(self) -> pd.Series[Any] | None:
        """Return the cells as dates, if one format fits them all."""
        texts = pd.Series(self.texts).where(self.is_filled)
        example = texts.dropna().iloc[0]
        times = [time for time in _TIMES if time.count(":") == example.count(":")]
        fits = [
            dates
            for form in (day + time for day in _DAYS for time in times)
            if pd.notna(pd.to_datetime(example, format=form, errors="coerce"))
            and (dates := pd.to_datetime(texts, format=form, errors="coerce")).count()
            == texts.count()
        ]
        if not all(dates.equals(fits[0]) for dates in fits):
            raise ValueError(
                f"{self._first(self.is_filled)} may have the day, month or year first. "
                "Write dates as 2024-01-31."
            )
        return fits[0].take(self.codes).set_axis(self.cells.index) if fits else None

    def categories(self) -> pd.Series[Any]:
        """Return the text in one letter case, with NaN for empty cells."""
        folded = np.array([text.casefold() or None for text in self.texts], dtype=object)
        return pd.Series(folded[self.codes], index=self.cells.index)

    def labels(self) -> pd.Series[Any]:
        """Return a target's text, where merging 'a' with 'A' could merge two real classes."""
        if (gaps := np.array([text in _NO_LABEL for text in self.texts])).any():
            raise ValueError(
                f"{self._first(gaps)} looks like a missing target. Fill in or remove such rows, "
                "or rename the label if it is a class."
            )
        folded = pd.Index(self.texts).str.casefold().str.removesuffix(".")
        if (clashes := folded.duplicated()).any():
            raise ValueError(
                f"{self._first(clashes)} differs from another label only in letter case or a "
                "full stop. Spell them alike, or rename one if they are two classes."
            )
        return self.categories()

    def _unreadable(self, mark: str) -> NDArray[np.bool]:
        return np.asarray(self.is_filled & np.isnan(self.readings[mark]))

    def _report_stray_text(self) -> None:
        is_number = ~np.isnan(self.readings["."]) | ~np.isnan(self.readings[","])
        stray = min(map(self._unreadable, _NUMBER), key=np.count_nonzero)
        if is_number[self.codes].sum() >= _MOSTLY * self.is_filled[self.codes].sum():
            raise ValueError(
                f"{self._first(stray)} is not a number like the rest of its column. "
                "Correct or empty that cell."
            )
        if is_number.sum() > _MANY_NUMBERS:
            warn(
                f"{self._first(stray)} is not a number, so the column's numbers are read as text, "
                "in alphabetical order. Correct or empty such cells if they are amounts."
            )

    def _first(self, among: NDArray[np.bool]) -> str:
        cell = int(np.argmax(among[self.codes]))
        row, text = self.cells.index[cell], self.cells.iloc[cell]
        return f"{text!r} in row {row}, column {self.cells.name!r},"


def parse_columns(
    cells: pd.DataFrame, target: str, decimal: str | None, separator: str
) -> pd.DataFrame:
    """Return the columns as numbers, dates or text, less those that are wholly empty."""
    given = [column for _, column in cells.items()]
    columns = {i: _Column(column) for i, column in enumerate(given) if column.dtype == "category"}
    # Columns that can be read only one way settle those like 1.234, which can be read in two.
    seen = {mark for column in columns.values() if len(column.marks) == 1 for mark in column.marks}
    if decimal is None and len(seen) == 1:
        [decimal] = seen
    elif decimal is None and separator == ",":
        decimal = "."

    parsed: list[pd.Series[Any]] = []
    for i, cell_column in enumerate(given):
        if (column := columns.get(i)) is None:
            parsed.append(cell_column)
            continue
        name = str(column.cells.name)
        if name != target and not any(column.texts):
            continue
        if (numbers := column.numbers(decimal)) is not None:
            values = pd.Series(numbers, index=cells.index)
        elif name == target:
            values = column.labels()
        else:
            dates = column.dates()
            values = column.categories() if dates is None else dates
        parsed.append(values.rename(name))
    return pd.concat(parsed, axis=1)
