"""Direction, constraints, pruned and failed trials and several objectives, as one order."""

import functools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from optuna_meta.engine.arrays import Floats, Ints
from optuna_meta.engine.member import Member, Tier
from optuna_meta.engine.schedule import Schedule


def rank(members: Iterable[Member]) -> list[Member]:
    """The members, best first."""
    # Of two equals the newer goes first, so that a search can drift across a plateau.
    ordered = sorted(members, key=lambda member: (member.outcome.score, -member.number))
    if not ordered or len(ordered[0].outcome.score.losses) == 1:
        return ordered
    feasible = [member for member in ordered if member.outcome.score.tier == Tier.FEASIBLE]
    if feasible:
        losses = finite_losses(feasible)
        fronts = _fronts(losses)
        order = np.lexsort([-_crowding(losses, fronts), fronts])
        ordered[: len(feasible)] = [feasible[index] for index in order]
    return ordered


def distinct(members: Iterable[Member]) -> list[Member]:
    """The first member of each configuration."""
    firsts: dict[object, Member] = {}
    for member in members:
        firsts.setdefault(member.key, member)
    return list(firsts.values())


def leaders(ranked: Sequence[Member]) -> Sequence[Member]:
    """The best member or, with several objectives, all that no other dominates."""
    feasible = [member for member in ranked if member.outcome.score.tier == Tier.FEASIBLE]
    if not feasible or len(feasible[0].outcome.score.losses) == 1:
        return ranked[:1]
    return ranked[: int((_fronts(finite_losses(feasible)) == 0).sum())]


def finite_losses(members: Sequence[Member]) -> Floats:
    """A row of losses for each member, with infinities moved to just past the finite values."""
    return bounded(np.array([member.outcome.score.losses for member in members]))


def bounded(values: Floats) -> Floats:
    """Each column with its infinities moved to just past its finite values."""
    finite = np.abs(values) < 1e150  # squares must not overflow either
    if finite.all():
        return values
    known = np.where(finite.any(axis=0), np.where(finite, values, np.nan), 0.0)
    low, high = np.nanmin(known, axis=0), np.nanmax(known, axis=0)
    margin = np.where(high > low, (high - low) / 10, np.abs(high) + 1)
    return np.clip(values, low - margin, high + margin)


class Judge(Schedule):
    """How an algorithm compares members while it chooses survivors."""

    def __init__(
        self, recent: Sequence[Member], elapsed: int, make_rng: Callable[[], np.random.Generator]
    ) -> None:
        self._recent, self.elapsed, self._make_rng = recent, elapsed, make_rng

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """The generation's randomness, the same whenever its survivors are worked out again."""
        return self._make_rng()

    def rank(self, members: Iterable[Member]) -> list[Member]:
        """The members, best first."""
        return rank(members)

    def better(self, first: Member, second: Member) -> Member:
        """The better of two members."""
        return self.rank([first, second])[0]

    def gaps(self, members: Sequence[Member], *, raw: bool = False) -> Floats:
        """How far each member's loss lies above the best of them.

        The unit is the spread of the recent results or, with ``raw``, the objective's own. Where
        losses do not tell the order (constraints, pruning, several objectives), ranks stand in.
        """
        if not all(map(_has_plain_loss, members)):
            ranked = rank({*members, *self._recent})
            places = np.array([ranked.index(member) for member in members])
            return np.asarray((places - places.min()) * 2 / len(ranked))
        losses = finite_losses([*members, *filter(_has_plain_loss, self._recent)])[:, 0]
        gaps = losses[: len(members)] - losses[: len(members)].min()
        ordered = np.sort(losses)
        spread = ordered[len(ordered) // 2] - ordered[0] or ordered[-1] - ordered[0] or 1.0
        return np.asarray(gaps if raw else gaps / spread)


def _has_plain_loss(member: Member) -> bool:
    score = member.outcome.score
    return score.tier == Tier.FEASIBLE and len(score.losses) == 1


def _fronts(losses: Floats) -> Ints:
    """Each row's non-dominated rank."""
    no_worse = functools.reduce(np.logical_and, (loss[:, None] <= loss for loss in losses.T))
    dominates = no_worse & ~no_worse.T
    fronts, left = np.zeros(len(losses), np.intp), np.ones(len(losses), bool)
    while left.any():
        left &= dominates[left].any(axis=0)
        fronts += left
    return fronts


def _crowding(losses: Floats, fronts: Ints) -> Floats:
    """The room around each row within its front; infinite at the front's ends."""
    room = np.zeros(len(losses))
    for loss in losses.T:
        order = np.lexsort([loss, fronts])
        front, value = fronts[order], loss[order]
        first, last = np.searchsorted(front, front), np.searchsorted(front, front, "right") - 1
        span = value[last] - value[first]
        gap = np.full(len(order), np.inf)
        inner = np.flatnonzero(front[:-2] == front[2:]) + 1
        gap[inner] = (value[inner + 1] - value[inner - 1]) / np.where(span, span, 1.0)[inner]
        room[order] += gap
    return room
