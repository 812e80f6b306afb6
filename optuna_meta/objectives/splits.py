"""Seeded, stratified splits into training, validation and test rows."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

DEFAULT_SPLIT = (0.6, 0.2, 0.2)


class Split[Part](NamedTuple):
    """One thing for each of the three parts of a data set."""

    train: Part
    validation: Part
    test: Part


def check_shares(split: Sequence[float]) -> list[float]:
    """Return the three shares as floats, if they describe a split."""
    shares = [float(share) for share in split]
    if len(shares) != 3 or min(shares[:2]) <= 0 or shares[2] < 0:
        raise ValueError(
            f"split needs training, validation and test shares, of which only the last may be 0, "
            f"not {split!r}."
        )
    if not math.isclose(sum(shares), 1):
        raise ValueError(f"The shares in split must add up to 1, not {sum(shares):g}.")
    return shares


def split_rows(strata: NDArray[Any], shares: Sequence[float], seed: int) -> Split[NDArray[np.intp]]:
    """Return the row numbers of each part, with every stratum spread evenly over them.

    Any prefix of a part is stratified too. A stratum's first row goes to training, so a class
    too rare for all three parts is no error, as it is in scikit-learn's splitters.
    """
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    grouped = shuffled[np.argsort(strata[shuffled], kind="stable")]
    _, starts, counts = np.unique(strata[grouped], return_index=True, return_counts=True)
    rank = np.arange(len(strata)) - np.repeat(starts, counts)
    position = np.where(rank == 0, 0, (rank + 0.5) / np.repeat(counts, counts))
    order = grouped[np.argsort(position, kind="stable")]

    cuts = np.rint(np.cumsum(shares[:2]) / sum(shares) * len(order)).astype(int)
    parts = Split(*np.split(order, cuts))
    for name, rows, share in zip(Split._fields, parts, shares, strict=True):
        if share > 0 and len(rows) < 2:
            raise ValueError(
                f"{len(order)} examples are too few: the split leaves {len(rows)} for {name}."
            )
    return parts


def digest(*arrays: NDArray[Any]) -> str:
    """Return a SHA-256 of the arrays' shapes and values."""
    sha = hashlib.sha256()
    for array in arrays:
        sha.update(repr(array.shape).encode())
        sha.update(np.ascontiguousarray(array).reshape(-1).data)
    return sha.hexdigest()
