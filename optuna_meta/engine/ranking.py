"""Direction, constraints, pruned and failed trials and several objectives, as one order."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np

from optuna_meta.engine.arrays import Floats, Ints
from optuna_meta.engine.member import Member, Tier


def rank(members: Iterable[Member], rng: np.random.Generator | None = None) -> list[Member]:
    """The members, best first. With ``rng``, room on a front is a chance to come first."""
    # Of two equals the newer goes first, so that a search can drift across a plateau.
    ordered = sorted(members, key=lambda member: (member.outcome.score, -member.number))
    if not ordered or len(ordered[0].outcome.score.losses) == 1:
        return ordered
    feasible = [member for member in ordered if member.outcome.score.tier == Tier.FEASIBLE]
    if feasible:
        losses = finite_losses(feasible)
        fronts = _fronts(losses)
        room = _crowding(losses, fronts)
        if rng:
            # A few parents chosen strictly by room would be the ends of the front every time.
            widest = room[np.isfinite(room)].max(initial=1e-9)
            room = np.minimum(room, widest) * rng.random(len(room))
        order = np.lexsort([-room, fronts])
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
