"""Results as the numbers that a model is trained on."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from optuna_meta.engine.arrays import Floats, Ints
from optuna_meta.engine.member import Member, Tier
from optuna_meta.engine.ranking import finite_losses

# The warp's offset, in units of the way from the best loss to the lower quartile. A small one
# magnifies the differences among the best results; a large one is nearly linear.
_OFFSETS = np.array([0.1, 0.3, 1, 3, 10])
_OUTLYING = 1e4
_FARTHEST = 50  # a wilder prediction could overflow when the warp is undone


def model_losses(members: Sequence[Member]) -> Floats:
    """A finite row for each member. Pruned ones follow the median complete one, in their order."""
    pruned = np.array([member.outcome.score.tier == Tier.PRUNED for member in members])
    if not pruned.any():
        return _tamed(finite_losses(members))
    losses = np.zeros((len(members), len(members[0].outcome.score.losses)))
    start: Floats | float = 0.0
    span: Floats | float = 1.0
    if not pruned.all():
        known = _tamed(finite_losses(list(itertools.compress(members, ~pruned))))
        losses[~pruned], start = known, np.median(known, axis=0)
        span = np.where(np.ptp(known, axis=0) > 0, np.ptp(known, axis=0), np.abs(start) + 1)
    scores = [member.outcome.score[2:] for member in itertools.compress(members, pruned)]
    ordered = sorted(scores)
    places = np.array([[bisect.bisect_right(ordered, score) / len(scores)] for score in scores])
    losses[pruned] = start + span * places**2
    return losses


def _tamed(losses: Floats) -> Floats:
    """Pull in the outliers, each of which would make all other differences look small."""
    if len(losses) < 8:
        return losses
    second, middle, upper = np.sort(losses, axis=0)[[1, len(losses) // 2, 3 * len(losses) // 4]]
    low = np.where(middle > second, second - 10 * (middle - second), -np.inf)
    high = np.where(upper > second, upper + _OUTLYING * (upper - second), np.inf)
    return np.minimum(np.maximum(losses, low), high)


def model_margins(members: Sequence[Member]) -> Floats:
    """A column of the largest constraint values, with their signs kept and their tails drawn in."""
    margins = np.array([[member.outcome.margin] for member in members], dtype=float)
    largest = np.abs(margins[np.isfinite(margins)]).max(initial=0.0) or 1.0
    margins = np.clip(margins, -largest, largest)
    scale = np.median(np.abs(margins[margins != 0]))
    # A constraint that is only ever 0 or a violation should still lean to the feasible side.
    feasible = margins if margins.min() < 0 else -scale
    return np.asarray(np.arcsinh(np.where(margins > 0, margins, feasible) / scale))


@dataclass(frozen=True, slots=True)
class Warp:
    """The map ``log((loss - best) / unit + offset)``, for each objective."""

    best: Floats
    unit: Floats
    offset: Floats

    @classmethod
    def options(cls, losses: Floats) -> Self:
        """All the warps to choose from, along a first axis."""
        best = losses.min(axis=0)
        above = np.sort(losses - best, axis=0)
        smallest = np.where(above > 0, above, np.inf).min(axis=0)  # for a plateau at the best
        unit = np.where(np.isfinite(smallest), np.maximum(above[len(above) // 4], smallest), 1.0)
        return cls(best, unit, _OFFSETS[:, None, None])

    def chosen(self, options: Ints) -> Warp:
        return Warp(self.best, self.unit, self.offset[options, 0, 0])

    def apply(self, losses: Floats) -> Floats:
        return np.log((losses - self.best) / self.unit + self.offset)

    def undo(self, warped: Floats) -> Floats:
        return (np.exp(np.minimum(warped, _FARTHEST)) - self.offset) * self.unit + self.best
