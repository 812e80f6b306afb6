"""What an unfinished trial has taken, or is about to take."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from optuna.trial import FrozenTrial, TrialState

from optuna_meta.engine.observation import Key, Observation, key_of
from optuna_meta.engine.ranges import axes_of
from optuna_meta.engine.record import read_record
from optuna_meta.engine.space import Space
from optuna_meta.engine.storage import ENQUEUED_KEY


@dataclass(frozen=True, slots=True)
class Running:
    """A running or waiting trial: its parameters so far, its claim, and what was enqueued."""

    seen: Observation
    claim: dict[str, float]
    enqueued: dict[str, Any]
    is_waiting: bool
    _keys: frozenset[Key]

    @classmethod
    def of(cls, trial: FrozenTrial, before: Self | None) -> Self:
        record = read_record(trial)
        claim = record["claim"] if record else {}
        is_waiting = trial.state == TrialState.WAITING
        now = claim, len(trial.params), is_waiting
        if before and (before.claim, len(before.seen.values), before.is_waiting) == now:
            return before  # dead trials stay for ever, and must cost next to nothing
        seen = Observation.of(trial)
        seen.whole = False
        keys = frozenset(key_of(values) for values in (seen.values, claim) if values)
        return cls(seen, claim, trial.system_attrs.get(ENQUEUED_KEY, {}), is_waiting, keys)

    @property
    def is_blank(self) -> bool:
        return not self._keys and not self.enqueued

    def keys(self, space: Space) -> frozenset[Key]:
        if self.enqueued and not self.claim:
            return self._keys | {key_of(as_values(self.enqueued, space))}
        return self._keys

    def reserved(self, space: Space) -> list[Key]:
        """One way to finish a claim that was made before some of its parameters were known."""
        if not self.claim or self.claim.keys() >= space.rules.keys():
            return []
        expected = space.ranges(self.claim)
        if not any(allowed for name, allowed in expected.items() if name not in self.claim):
            return []
        pins = {name: value for name, value in self.claim.items() if name in space.rules}
        return list(space.keys(space.given({}, pins).configurations(1)))


def as_values(params: Mapping[str, Any], space: Space) -> dict[str, float]:
    """The user's parameters as numbers, less those that the space does not know."""
    values: dict[str, float] = {}
    for name in params.keys() & space.rules.keys():
        frame, value = space.rules[name].frame, params[name]
        if frame.choices:
            if names := [each for each in _spellings(value) if each in frame.choices]:
                values[name] = frame.choices.index(names[0])
        elif isinstance(value, Real):
            [values[name]] = axes_of((frame,)).as_given([float(value)])
    return values


def _spellings(value: Any) -> list[str]:
    """Optuna finds a choice by equality, so that 1 stands for 1.0."""
    if isinstance(value, Real) and float(value).is_integer():
        return [str(value), str(float(value)), str(int(float(value)))]
    return [str(value)]
