"""How promising a candidate is, by cheap models of the history."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy import special

from optuna_meta.engine import gaussian_process
from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.features import Features
from optuna_meta.engine.gaussian_process import GaussianProcess
from optuna_meta.engine.history import History
from optuna_meta.engine.member import Member, Tier
from optuna_meta.engine.ranges import DORMANT
from optuna_meta.engine.ranking import distinct
from optuna_meta.engine.record import Fit
from optuna_meta.engine.space import Space
from optuna_meta.engine.targets import warped_losses

_CAPACITY = 110  # results in a model; bounds the work for each trial
_PENDING = 16
_REFIT_GROWTH, _REFIT_LATEST = (
    0.12,
    24,
)  # share of the results, and at most this many

type Term = Callable[[Floats], Floats]


class Screen:
    """The models for one trial, built on first use.

    Attributes:
        new_fit: The hyperparameters, if this trial fitted them. Its record then keeps them, so
            that every process starts the next fit from the same place.
    """

    def __init__(self, history: History, space: Space, number: int, rng: np.random.Generator):
        self._history, self._space, self._number, self._rng = history, space, number, rng
        self.new_fit: Fit | None = None

    def promise_of_genes(self, genes: Floats) -> Floats:
        space = self._space
        return self.promise(space.express(space.axes.from_unit(genes)))

    def promise(self, values: Floats) -> Floats:
        """The log of the expected improvement times the chance of a feasible result."""
        terms, unit = self._terms, self._to_unit(values)
        points = self._features.of(unit)
        total = sum((term(points) for term in terms), np.zeros(len(values)))
        return total

    def _to_unit(self, values: Floats) -> Floats:
        return self._space.axes.to_unit(np.where(values == DORMANT, math.nan, values))

    @functools.cached_property
    def _terms(self) -> list[Term]:
        members = self._training_set()
        unit = np.array([member.in_cube(self._space)[1] for member in members])
        self._features = Features(self._space, unit)
        points = self._features.of(unit)
        others = [
            self._space.row(each.claim | each.seen.values)
            for each in self._history.recently_started()
            if each is not self._history.running[self._number] and (each.claim or each.seen.values)
        ]
        rows = np.array(others[-_PENDING:]).reshape(-1, len(self._space.names))
        self._pending = self._features.of(self._to_unit(rows))
        try:
            terms = [
                each(members, points) for each in (self._gain, self._safety, self._feasibility)
            ]
        except np.linalg.LinAlgError:
            return []  # the algorithm's own order then decides
        return [term for term in terms if term]

    def _training_set(self) -> list[Member]:
        """All results or, past the capacity, the best, the newest and a few from all along."""
        members = self._history.members
        if len(members) <= _CAPACITY:
            return members
        best = self._history.lineage.elite[: _CAPACITY // 2]
        spaced = members[:: len(members) // (_CAPACITY // 5)]
        return distinct(best + spaced + members[: -_CAPACITY - 1 : -1])[:_CAPACITY]

    def _gain(self, members: Sequence[Member], points: Floats) -> Term | None:
        rows = [row for row, member in enumerate(members) if not member.has_failed]
        members, points = [members[row] for row in rows], points[rows]
        options, stretch = warped_losses(members)
        if not np.ptp(options[0], axis=0).any():
            options = options + 0

        def standard(t):
            return t - t.mean(axis=0)

        hyper = self._stored("loss")
        model = GaussianProcess(points, self._features.owners, hyper, self._pending)
        count, objectives = options[0].shape
        flat = np.hstack(options)
        cost = model.misfit(flat - flat.mean(axis=0)).reshape(len(options), -1) - stretch
        targets = options[cost.argmin(axis=0), :, np.arange(objectives)].T
        if self._is_due("loss"):
            model = self._fitted("loss", points, targets - targets.mean(axis=0))
        q = 1.0
        model.condition(targets, targets.mean(axis=0) * (1 - q) + q * targets.max(axis=0))
        feasible = np.array([member.outcome.score.tier == Tier.FEASIBLE for member in members])
        if not feasible.any() and any(m.outcome.score.tier == Tier.INFEASIBLE for m in members):
            return None  # first find a feasible point
        known = points[feasible] if feasible.any() else points
        believed = model.predict(np.vstack([known, self._pending]))[0]
        if objectives == 1:
            best = believed.min()
            return lambda candidates: _log_improvement(best, *model.predict(candidates))[:, 0]
        raise NotImplementedError

    def _safety(self, members: Sequence[Member], points: Floats) -> Term | None:
        return None

    def _feasibility(self, members: Sequence[Member], points: Floats) -> Term | None:
        return None

    def _is_due(self, name: str) -> bool:
        fit = self._history.fit
        if fit is None or name not in fit["models"]:
            return True
        wait = min(_REFIT_GROWTH * fit["results"], _REFIT_LATEST)
        return abs(len(self._history.members) - fit["results"]) >= wait

    def _stored(self, name: str) -> Floats:
        fit = self._history.fit
        stored = fit["models"].get(name, {}) if fit else {}
        start = gaussian_process.prior_mean(len(self._space.names))
        return np.array(
            [stored.get(key, each) for key, each in zip(self._keys, start, strict=True)]
        )

    @property
    def _keys(self) -> list[str]:
        return [*(f"scale:{name}" for name in self._space.names), "noise"]

    def _fitted(self, name: str, points: Floats, targets: Floats) -> GaussianProcess:
        owners = self._features.owners
        hyper = gaussian_process.fit(points, owners, targets, self._stored(name))
        fit = self.new_fit or self._history.fit
        models = (fit["models"] if fit else {}) | {
            name: dict(zip(self._keys, hyper.tolist(), strict=True))
        }
        self.new_fit = Fit(results=len(self._history.members), models=models)
        return GaussianProcess(points, owners, hyper, self._pending)


def _log_improvement(best: float, mean: Floats, deviation: Floats) -> Floats:
    """The log of the expected improvement, which keeps its order where that underflows."""
    z = np.clip((best - mean) / deviation, -1e4, 25)
    tail = 1 + z * math.sqrt(math.pi / 2) * special.erfcx(-z / math.sqrt(2))
    deviation = np.maximum(deviation, (best - mean) / 25)
    return np.asarray(np.log(deviation * np.maximum(tail, 1e-300)) - z**2 / 2)
