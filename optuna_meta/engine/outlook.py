"""How promising a candidate is, by cheap models of the history."""

import functools
from collections.abc import Callable

import numpy as np

from optuna_meta.engine.acquisition import VolumeGain, log_chance_below_zero, log_improvement
from optuna_meta.engine.arrays import Bools, Floats
from optuna_meta.engine.features import Features
from optuna_meta.engine.gaussian_process import GaussianProcess, Sample
from optuna_meta.engine.history import History
from optuna_meta.engine.member import Member, Tier
from optuna_meta.engine.models import Models
from optuna_meta.engine.space import Space
from optuna_meta.engine.targets import Warp, model_losses, model_margins

_PESSIMISM = 0.85  # where an unexplored place is expected, from the mean (0) to the worst (1)
# Once there are this many results, three trials in four go where the prediction is best. By then
# the best score is partly luck, and only long shots are expected to improve on it.
_SETTLED, _SETTLED_PER_PARAMETER = 10, 5
_ROOM = 0.05  # between workers that look for a feasible point, as a share of each range
# A crash tells the model of the losses nothing, so a gain beyond the edge never stops tempting.
_CRASH_AVERSION = 8

type Term = Callable[[Floats], Floats]


class Outlook:
    """A model of the losses and, where the history calls for them, of constraints and crashes."""

    def __init__(
        self,
        history: History,
        space: Space,
        members: list[Member],
        pending: Floats,
        rng: np.random.Generator,
        *,
        repeats: bool,
    ) -> None:
        unit = np.array([member.in_cube(space)[1] for member in members])
        self._features, self._members, self._rng = Features(space, unit), members, rng
        self._points, self._pending = self._features.of(unit), self._features.of(pending)
        self._repeats = repeats
        past_start = len(history.members) - _SETTLED - _SETTLED_PER_PARAMETER * len(space.names)
        # Running trials leave the prediction as it is, so that greedy workers would all meet.
        self._is_greedy = past_start > 0 and past_start % 4 > 0 and not (repeats or len(pending))
        self._tiers = np.array([member.outcome.score.tier for member in members])
        self.models = Models(history.fit, len(history.members), space.names, self._features.owners)
        try:
            self._terms = [*self._gain(), *self._feasibility(), *self._safety()]
        except np.linalg.LinAlgError:
            self._terms = []  # the algorithm's own order then decides

    def promise(self, unit: Floats) -> Floats:
        points = self._features.of(unit)
        total = sum((term(points) for term in self._terms), np.zeros(len(points)))
        if self._repeats:
            return total
        # Breeding on the model would otherwise settle on the best point already known.
        known = self._known
        return np.where([each in known for each in self._fingerprints(points)], -np.inf, total)

    @functools.cached_property
    def _known(self) -> set[float]:
        return set(self._fingerprints(np.vstack([self._points, self._pending])))

    @staticmethod
    def _fingerprints(points: Floats) -> list[float]:
        """A number for each point, with weights that no two grid points can share a sum of."""
        return list((points * np.sin(1 + np.arange(points.shape[1]))).sum(axis=1).tolist())

    def _select(self, rows: Bools) -> tuple[list[Member], Sample]:
        members = [self._members[row] for row in np.flatnonzero(rows)]
        counts = np.array([member.outcome.count for member in members], dtype=float)
        return members, Sample(self._points[rows], counts)

    def _gain(self) -> list[Term]:
        ran, feasible = self._tiers != Tier.FAILED, self._tiers == Tier.FEASIBLE
        if not ran.any() or (not feasible.any() and (self._tiers == Tier.INFEASIBLE).any()):
            return [self._apart] if len(self._pending) else []  # a feasible point comes first
        members, sample = self._select(ran)
        losses = model_losses(members)
        # Like a running trial, a crash leaves nothing to be learnt by going there again.
        unknown = np.vstack([self._points[~ran], self._pending])
        model = self.models.latest("loss", sample, unknown)
        warp = _likeliest_warp(losses, model)
        targets = warp.apply(losses)
        if self.models.refit("loss", sample, targets):
            model = self.models.latest("loss", sample, unknown)
        model.condition(
            targets,
            prior=targets.mean(axis=0) * (1 - _PESSIMISM) + targets.max(axis=0) * _PESSIMISM,
        )

        rivals = feasible[ran] if feasible.any() else np.ones(len(members), bool)
        # A score that can be measured again is noisy, and the model's view of it is the better.
        reached = model.predict(sample.points)[0] if self._repeats else targets
        # Running trials are believed to come out as predicted.
        reached = np.vstack([reached[rivals], model.predict(self._pending)[0]])
        if losses.shape[1] > 1:
            return [self._volume_gain(model, warp, warp.undo(reached), losses)]

        def improvement(points: Floats) -> Floats:
            mean, deviation = model.predict(points, with_noise=not self._repeats)
            if self._is_greedy:
                deviation = np.full_like(mean, targets.std() / 2 or 1.0)
            return _tempered(log_improvement(reached.min(), mean, deviation)[:, 0])

        return [improvement]

    def _apart(self, points: Floats) -> Floats:
        """A steep cost for coming near a running trial."""
        gaps = np.square(points[:, None] - self._pending).mean(axis=2).min(axis=1) ** 0.5
        return np.asarray(-1e6 * np.maximum(_ROOM - gaps, 0.0))

    def _volume_gain(
        self, model: GaussianProcess, warp: Warp, reached: Floats, losses: Floats
    ) -> Term:
        volume = VolumeGain(reached, losses.max(axis=0) + np.ptp(losses, axis=0) / 10, self._rng)
        daring = self._rng.uniform(-1, 1)  # more would chase the corners of the space

        def gain(points: Floats) -> Floats:
            mean, deviation = model.predict(points)
            return _tempered(volume.log_gain(warp.undo(mean - daring * deviation)))

        return gain

    def _feasibility(self) -> list[Term]:
        margins = np.array([member.outcome.margin for member in self._members], dtype=float)
        if not (margins > 0).any():
            return []
        members, sample = self._select(~np.isnan(margins))
        return [self._chance("constraint", sample, model_margins(members))]

    def _safety(self) -> list[Term]:
        failed = self._tiers == Tier.FAILED
        if not failed.any():
            return []
        _, sample = self._select(np.ones(len(failed), bool))
        is_safe = self._chance("crash", sample, np.where(failed, 1.0, -1.0)[:, None])
        return [lambda points: _CRASH_AVERSION * is_safe(points)]

    def _chance(self, name: str, sample: Sample, targets: Floats) -> Term:
        """The log of the chance that the target is below zero."""
        self.models.refit(name, sample, targets)
        model = self.models.latest(name, sample, self._pending[:0])
        model.condition(targets, prior=targets.mean(axis=0))
        return lambda points: log_chance_below_zero(*model.predict(points))[:, 0]


def _tempered(log_gain: Floats) -> Floats:
    """The same order. But a gain that is merely less tiny is no reason to break a constraint."""
    return np.arcsinh(log_gain)


def _likeliest_warp(losses: Floats, model: GaussianProcess) -> Warp:
    warps = Warp.options(losses)
    options = warps.apply(losses)
    misfit = model.misfit(np.hstack(list(options - options.mean(axis=1, keepdims=True))))
    stretch = options.sum(axis=1)  # minus the log of the warp's slope
    return warps.chosen((misfit.reshape(stretch.shape) + stretch).argmin(axis=0))
