"""Configurations as the points that a kernel measures distances between."""

import numpy as np

from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.space import Space

_CHOICE_WEIGHT = 0.35  # two choices then lie half a range apart
_COARSENESS = 3  # a parameter with this many values spans half a range


class Features:
    """One feature for an ordered gene, and one for each choice of a categorical that was seen.

    Args:
        unit: The known configurations in the unit cube, with NaN for dormant genes.

    Attributes:
        owners: The gene that each feature belongs to.
    """

    def __init__(self, space: Space, unit: Floats) -> None:
        unordered = space.axes.unordered
        self._ordered = np.flatnonzero(~unordered)
        self._spans = 1 / (1 + _COARSENESS / space.axes.levels[self._ordered])
        self._choices = np.where(unordered, space.axes.levels, 1.0)
        genes: list[int] = []
        choices: list[float] = []
        for gene in np.flatnonzero(unordered).tolist():
            seen = np.unique(np.floor(unit[:, gene] * self._choices[gene]))
            # The last feature stands for any choice that was not seen.
            choices += [*seen[~np.isnan(seen)], -1]
            genes += [gene] * (len(choices) - len(genes))
        self._genes, self._seen = np.array(genes, np.intp), np.array(choices)
        self.owners = np.concatenate([self._ordered, self._genes])

    def of(self, unit: Floats) -> Floats:
        ordered = unit[:, self._ordered]
        ordered[np.isnan(ordered)] = 0.5
        ordered *= self._spans
        if not len(self._genes):
            return ordered
        chosen = np.floor(unit[:, self._genes] * self._choices[self._genes])
        hot = (chosen == self._seen).astype(float)
        rest = np.flatnonzero(self._seen < 0)
        matched = np.add.reduceat(hot, np.append(0, rest[:-1] + 1), axis=1)
        hot[:, rest] = ~np.isnan(chosen[:, rest]) - matched
        return np.hstack([ordered, hot * _CHOICE_WEIGHT])
