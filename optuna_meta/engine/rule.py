"""When one parameter is asked for, and with which range."""

import copy
import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np

from optuna_meta.engine.ranges import DORMANT, Range

type Condition = tuple[float, ...]

_NEIGHBOURS = 64  # bounds the work of a guess


class Rule:
    """A table from the values of a parameter's parents to its range, or to ``None`` if dormant.

    Attributes:
        parents: The parameters that decide it. There are none if it is the same in every trial.
        frame: The range that its gene spans: the smallest that covers all those in the table.
    """

    def __init__(self, frame: Range, parents: tuple[str, ...] = (), nominal: bool = False) -> None:
        self.frame, self.parents = frame, parents
        self.table: dict[Condition, Range | None] = {}
        self.has_one_range = True
        self._nominal = nominal  # a categorical parent has no nearest value
        self._can_sleep = False

    @classmethod
    def always(cls, allowed: Range) -> Self:
        rule = cls(allowed)
        rule.add((), allowed)
        return rule

    @classmethod
    def always_within(cls, ranges: Iterable[Range]) -> Self:
        """For a parameter that follows no rule that the trials show."""
        rule = cls.always(functools.reduce(Range.covering, ranges))
        rule.has_one_range = False
        return rule

    @property
    def is_plain(self) -> bool:
        return not self.parents and not self._can_sleep

    @property
    def guesses_blindly(self) -> bool:
        """Whether it counts as dormant under any choice of its parents that was not seen."""
        return self._nominal and self._can_sleep

    def condition(self, values: Mapping[str, float]) -> Condition:
        return tuple([values.get(parent, DORMANT) for parent in self.parents])

    def add(self, condition: Condition, allowed: Range | None) -> None:
        self.table[condition] = allowed
        if allowed is None:
            self._can_sleep = True
        elif allowed != self.frame:
            self.frame, self.has_one_range = self.frame.covering(allowed), False

    def extended(self, condition: Condition, allowed: Range) -> Self:
        """A copy with one more entry."""
        rule = copy.copy(self)
        rule.table = self.table.copy()
        rule.add(condition, allowed)
        return rule

    def would_guess_wrong(self, condition: Condition, actual: Range | None) -> bool:
        return condition not in self.table and self._guess([condition]) != [actual]

    def predict(self, conditions: Sequence[Condition]) -> list[Range | None]:
        """The range under each condition: exact if that has been seen, else a guess."""
        unseen = [condition for condition in conditions if condition not in self.table]
        if not unseen:
            return [self.table[each] for each in conditions]
        guesses = dict(zip(unseen, self._guess(unseen), strict=True))
        return [self.table.get(each, guesses.get(each)) for each in conditions]

    def _guess(self, conditions: list[Condition]) -> list[Range | None]:
        if self.guesses_blindly:
            return [None] * len(conditions)
        known = list(itertools.islice(reversed(self.table), _NEIGHBOURS))
        new, old = (np.nan_to_num(np.array(each), neginf=-1e100) for each in (conditions, known))
        nearest = np.abs(new[:, None] - old).sum(axis=2).argmin(axis=1)
        return [self.table[known[index]] for index in nearest]
