"""Screening: which results and running trials the models see, and when they are built."""

import math

import numpy as np

from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.history import History
from optuna_meta.engine.member import Member
from optuna_meta.engine.outlook import Outlook
from optuna_meta.engine.ranges import DORMANT
from optuna_meta.engine.ranking import distinct
from optuna_meta.engine.record import Fit
from optuna_meta.engine.space import Space

# These bound the work for each trial. Their sum stays under 128, where OpenBLAS starts threads.
_CAPACITY, _PENDING = 100, 24


class Screen:
    """The screening of one trial's candidates. Nothing is built before the first of them."""

    def __init__(
        self,
        history: History,
        space: Space,
        number: int,
        rng: np.random.Generator,
        *,
        repeats: bool,
    ) -> None:
        self._history, self._space, self._number, self._rng = history, space, number, rng
        self._repeats = repeats
        self._outlook: Outlook | None = None

    @property
    def new_fit(self) -> Fit | None:
        return self._outlook.models.new_fit if self._outlook else None

    def promise_of_genes(self, genes: Floats) -> Floats:
        return self.promise(self._space.express(self._space.axes.from_unit(genes)))

    def promise(self, values: Floats) -> Floats:
        """Higher for a larger expected gain, a likelier feasible result, and no crash."""
        if self._outlook is None:
            members, pending = self._training_set(), self._to_unit(self._running())
            self._outlook = Outlook(
                self._history, self._space, members, pending, self._rng, repeats=self._repeats
            )
        return self._outlook.promise(self._to_unit(values))

    def _to_unit(self, values: Floats) -> Floats:
        return self._space.axes.to_unit(np.where(values == DORMANT, math.nan, values))

    def _training_set(self) -> list[Member]:
        """All results or, past the capacity, the best, a few from all along, and the newest."""
        members = self._history.members
        if len(members) <= _CAPACITY:
            return members
        best = self._history.lineage.elite[: _CAPACITY // 2]
        spaced = members[:: len(members) // (_CAPACITY // 5)]
        return distinct(best + spaced + members[: -_CAPACITY - 1 : -1])[:_CAPACITY]

    def _running(self) -> Floats:
        own = self._history.running.get(self._number)
        others = [each for each in self._history.recently_started() if each is not own]
        taken = [values for each in others if (values := each.claim | each.seen.values)]
        rows = [self._space.row(values) for values in taken[-_PENDING:]]
        return np.array(rows).reshape(-1, len(self._space.names))
