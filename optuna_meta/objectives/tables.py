"""Turns any table into the numbers that a forest is trained on."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from optuna_meta.objectives.checks import check_choice, hint
from optuna_meta.objectives.csv_cells import warn
from optuna_meta.objectives.csv_file import read_csv
from optuna_meta.objectives.uci import UCI_TABLES, Labelled

type Task = Literal["classification", "regression"]

MAX_CELLS = 500_000_000
MAX_CLASSES = 1000
_SURELY_CLASSES = 20  # Up to this many different whole numbers are read as labels.
_ROWS_PER_STRATUM = 20


class Table(NamedTuple):
    """Features, with NaN for an empty cell, and a target of class numbers or real values."""

    features: NDArray[np.float32]
    target: NDArray[Any]


def load_table(
    data: Any, target: Any, task: Task | None, ignore: Sequence[str], **csv_options: Any
) -> tuple[Table, Task]:
    """Read, check and encode a built-in table, a CSV file, a DataFrame or an array."""
    if task is not None:
        check_choice("task", task, ("classification", "regression"))
    ignore = [str(name) for name in ignore]  # An array's columns are named by position.
    frame, labels = _labelled(data, target, csv_options | {"ignore": ignore})
    names = [str(name) for name in frame.columns]
    for name in ignore:
        check_choice("column to ignore", name, names)
    frame = frame.loc[:, [name not in ignore for name in names]]
    if frame.empty:
        raise ValueError(f"The data has {len(frame)} rows and {frame.shape[1]} feature columns.")
    if frame.size > MAX_CELLS:
        raise ValueError(f"The data has {frame.size:,} cells; the limit is {MAX_CELLS:,}.")

    if types.infer_dtype(labels) != "string":  # Text such as "007" stays a label.
        labels = _numeric_if_possible(labels)
    target_values = _numbers(labels)
    task, encoded_target = _encode_target(labels, target_values, task)
    features = np.empty(frame.shape, dtype=np.float32)
    for i, (_, column) in enumerate(frame.items()):
        features[:, i] = _encode_feature(column, target_values)
    return Table(features, encoded_target), task


def strata(target: NDArray[Any], task: Task) -> NDArray[Any]:
    """Return the groups that a split spreads evenly: classes, or bands of a real target."""
    if task == "classification":
        return target
    return np.searchsorted(np.sort(target), target) // _ROWS_PER_STRATUM


def _labelled(data: Any, target: Any, csv_options: dict[str, Any]) -> Labelled:
    if isinstance(data, str) and data in UCI_TABLES:
        if target is not None:
            raise ValueError(f"{data} has its own target: pass none.")
        return UCI_TABLES[data]()
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        if not path.is_file():
            advice = "" if path.suffix else f" {hint(str(data), UCI_TABLES)}"
            raise FileNotFoundError(f"No file or built-in table is named {str(data)!r}.{advice}")
        return read_csv(path, target, **csv_options)

    if np.ndim(data) != 2 or hasattr(data, "toarray"):
        raise ValueError("data must be a name, a CSV file, a DataFrame or a dense 2-D array.")
    frame = pd.DataFrame(data, copy=False).infer_objects()
    if target is None:
        raise ValueError("Pass target: a column's name, or one value for each row.")
    if np.ndim(target) == 0:
        if list(frame.columns).count(target) != 1:
            advice = hint(str(target), [str(name) for name in frame.columns])
            raise ValueError(f"The data needs exactly one target column {target!r}. {advice}")
        return frame.drop(columns=target), frame[target]
    if np.shape(target) != (len(frame),):
        raise ValueError(
            f"The data has {len(frame)} rows, but target's shape is {np.shape(target)}."
        )
    return frame, pd.Series(target).infer_objects()


def _is_text(column: pd.Series[Any]) -> bool:
    return column.dtype == object or isinstance(column.dtype, pd.StringDtype)


def _numeric_if_possible(column: pd.Series[Any]) -> pd.Series[Any]:
    """Convert numbers kept as objects or text, such as a database's Decimals: 10 follows 9."""
    if _is_text(column):
        with suppress(ValueError, TypeError):
            return pd.to_numeric(column)
    return column


def _numbers(column: pd.Series[Any]) -> NDArray[np.float64]:
    """Return numbers as they are, and other values as ranks, which are all that a tree needs."""
    if types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        if (too_large := np.abs(values) > np.finfo(np.float32).max).any():
            row = column.index[too_large][0]
            raise ValueError(f"Column {column.name!r} is infinite or too large in row {row}.")
        return values
    is_text = _is_text(column)
    codes, distinct = pd.factorize(column, sort=not is_text)
    ranks = np.arange(len(distinct))
    if is_text:
        texts = np.array([str(value).casefold() for value in distinct], dtype=object)
        ranks = np.argsort(np.argsort(texts, kind="stable"))
    return np.append(ranks, np.nan)[codes]  # An empty cell has the code -1.


def _encode_feature(column: pd.Series[Any], target: NDArray[np.float64]) -> NDArray[np.float64]:
    values = _numbers(_numeric_if_possible(column))
    leak = f"gives the answer away: leave it out with ignore=[{str(column.name)!r}]."
    if np.array_equal(values, target):
        warn(f"Column {column.name!r} is a copy of the target, so it {leak}")
    elif len(values) > 2 and (np.diff(values) == 1).all():
        warn(f"Column {column.name!r} numbers the rows. If they are sorted by target, it {leak}")
    return values


def _encode_target(
    labels: pd.Series[Any], values: NDArray[np.float64], task: Task | None
) -> tuple[Task, NDArray[Any]]:
    name = "The target" if labels.name is None else f"The target {labels.name!r}"
    if (empty := np.isnan(values)).any():
        raise ValueError(
            f"{name} is empty in row {labels.index[empty][0]} ({empty.sum()} in all). "
            "Fill in or remove those rows."
        )
    distinct, classes = np.unique(values, return_inverse=True)
    if len(distinct) == 1:
        raise ValueError(f"{name} has a single class or value, {labels.iloc[0]}: it needs two.")
    is_numeric = types.is_numeric_dtype(labels)
    if task is None:
        task = _infer_task(name, distinct, len(values)) if is_numeric else "classification"
    if task == "regression":
        if not is_numeric:
            raise ValueError(f"{name} holds text, such as {labels.iloc[0]!r}: regression cannot.")
        if math.isclose(values[-1], values[:-1].sum(), rel_tol=1e-4) and values[-1] != 0:
            warn(
                f"{name} in the last row is the sum of the other rows. Remove that row if it "
                "holds totals: it would swamp the score."
            )
        return task, values
    if len(distinct) > min(MAX_CLASSES, max(2, len(values) // 2)):
        raise ValueError(
            f"{name} has {len(distinct)} classes in {len(values)} rows. The limit is "
            f"{MAX_CLASSES} classes, with two rows a class on average."
        )
    return task, classes


def _infer_task(name: str, distinct: NDArray[np.float64], rows: int) -> Task:
    if (distinct % 1 != 0).any() or len(distinct) > min(MAX_CLASSES, rows // 2):
        return "regression"
    if len(distinct) <= _SURELY_CLASSES:
        return "classification"
    if distinct[0] in (0, 1) and (np.diff(distinct) == 1).all():
        raise ValueError(
            f"{name} holds the whole numbers {distinct[0]:g} to {distinct[-1]:g}, which may be "
            "labels or amounts. Set task to 'classification' or 'regression'."
        )
    return "regression"
