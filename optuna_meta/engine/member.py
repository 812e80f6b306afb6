"""A finished trial as an algorithm sees it, and what its configuration has scored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.observation import Key
from optuna_meta.engine.space import Space


class Tier(IntEnum):
    FEASIBLE = 0
    INFEASIBLE = 1
    PRUNED = 2
    FAILED = 3


class Score(NamedTuple):
    """One trial's result. With one objective, the smaller tuple is the better."""

    tier: Tier
    violation: float
    shortfall: float  # minus the step that a pruned trial reached
    losses: tuple[float, ...]

    @classmethod
    def of(cls, trial: FrozenTrial, signs: Sequence[float], constraints: Sequence[float]) -> Self:
        unknown = (math.inf,) * len(signs)
        if trial.state == TrialState.FAIL:
            return cls(Tier.FAILED, 0.0, 0.0, unknown)
        violation = sum(max(value, 0.0) for value in constraints)
        if trial.state == TrialState.COMPLETE:
            losses = tuple(sign * value for sign, value in zip(signs, trial.values, strict=True))
            return cls(Tier.INFEASIBLE if violation else Tier.FEASIBLE, violation, 0.0, losses)
        step = trial.last_step
        if step is None or math.isnan(trial.intermediate_values[step]):
            return cls(Tier.PRUNED, violation, math.inf, unknown)
        return cls(Tier.PRUNED, violation, -step, (signs[0] * trial.intermediate_values[step],))


@dataclass(slots=True)
class Outcome:
    """The score that all trials of one configuration share: the mean of those that got furthest.

    Attributes:
        margin: The largest constraint value, which is at most zero when feasible.
    """

    score: Score
    margin: float | None
    count: int = 1

    def add(self, score: Score, margin: float | None) -> None:
        if score[:3] < self.score[:3]:
            self.score, self.margin, self.count = score, margin, 1
        elif score[:3] == self.score[:3]:
            self.count += 1
            pairs = zip(self.score.losses, score.losses, strict=True)
            means = ((old * (self.count - 1) + new) / self.count for old, new in pairs)
            losses = tuple(math.inf if math.isnan(mean) else mean for mean in means)
            self.score = score._replace(losses=losses)


@dataclass(slots=True, eq=False)
class Member:
    """A finished trial.

    Attributes:
        number: The trial's number.
        key: Equal for two members with the same configuration.
        parents: The numbers of the trials that it was bred from.
        slot: Its place in its generation, or ``None`` if the algorithm did not breed it.
    """

    number: int
    key: Key
    parents: Sequence[int]
    slot: int | None
    outcome: Outcome
    values: dict[str, float]
    hidden_genes: dict[str, float]  # dormant or unrounded
    _cached: tuple[object, object, Floats] | None = field(default=None, repr=False)

    @property
    def has_failed(self) -> bool:
        """Whether the objective raised an exception or returned NaN."""
        return self.outcome.score.tier == Tier.FAILED

    def in_cube(self, space: Space) -> Floats:
        """Two rows: its genes and its configuration. NaN stands for a parameter that it lacks."""
        cached = self._cached
        if not cached or cached[0] is not space.axes or cached[1] != space.names:
            rows = [
                space.row(each, math.nan) for each in (self.values | self.hidden_genes, self.values)
            ]
            unit = np.minimum(np.maximum(space.axes.to_unit(np.array(rows)), 0.0), 1.0)
            cached = self._cached = space.axes, space.names, unit
        return cached[2]
