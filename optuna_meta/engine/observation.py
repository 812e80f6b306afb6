"""A trial's parameters as numbers, and the key under which two configurations are the same."""

import math
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from optuna_meta.engine.ranges import Range, axes_of
from optuna_meta.engine.record import read_record

type Key = tuple[tuple[str, ...], bytes]
"""The sorted names of the active parameters, and their values."""


def key_of(values: Mapping[str, float]) -> Key:
    names = tuple(sorted(values))
    return names, array("d", [values[name] for name in names]).tobytes()


@dataclass(slots=True, eq=False)
class Observation:
    """What a trial asked for and what it got."""

    ranges: dict[str, Range]
    values: dict[str, float]
    whole: bool = True
    """False if the trial may have been cut off between two suggest calls."""

    @classmethod
    def of(cls, trial: FrozenTrial) -> Self:
        if not trial.params:
            return cls({}, {})
        # Sorted, because gRPC scrambles the order; both keys, because a read can be torn.
        params, distributions, record = trial.params, trial.distributions, read_record(trial)
        names = sorted(params.keys() & distributions.keys())
        ranges = {name: Range.of(distributions[name]) for name in names}
        claim = record["claim"] if record else {}
        given = [
            _choice_index(distributions[name], params[name], claim.get(name, -1))
            if allowed.choices
            else params[name]
            for name, allowed in ranges.items()
        ]
        values = [claim.get(name, math.nan) for name in names]
        if values != given:  # a claim is rounded already
            values = axes_of(tuple(ranges.values())).as_given(given)
        return cls(ranges, dict(zip(names, values, strict=True)))


def _choice_index(distribution: BaseDistribution, value: Any, claimed: float) -> float:
    assert isinstance(distribution, CategoricalDistribution)
    # Optuna stores the first equal choice, so that True reads back as 1. The claim tells which.
    if 0 <= claimed < len(distribution.choices) and distribution.choices[int(claimed)] == value:
        return claimed
    return distribution.to_internal_repr(value)
