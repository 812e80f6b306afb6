"""How an algorithm compares members while it chooses survivors."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.member import Member, Tier
from optuna_meta.engine.ranking import distinct, finite_losses, rank
from optuna_meta.engine.schedule import Schedule


@dataclass
class Judge(Schedule):
    """An order and a scaled loss, whatever the direction, constraints and objectives.

    Attributes:
        elapsed: The trials that the algorithm spent before the generation that is to open.
    """

    elapsed: int
    _recent: Sequence[Member]
    _front: Sequence[Member]  # empty with one objective
    _make_rng: Callable[[], np.random.Generator]

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """The generation's randomness, the same whenever its survivors are worked out again."""
        return self._make_rng()

    def rank(self, members: Iterable[Member]) -> list[Member]:
        """The members, best first."""
        if not self._front:
            return rank(members)
        # Beside the whole front, so that a small population goes where that is still thin.
        members = list(members)
        ranked = rank(distinct([*members, *self._front]), self.rng)
        places = {member.key: place for place, member in enumerate(ranked)}
        return sorted(members, key=lambda member: places[member.key])

    def better(self, first: Member, second: Member) -> Member:
        """The better of two members."""
        return self.rank([first, second])[0]

    def gaps(self, members: Sequence[Member], *, raw: bool = False) -> Floats:
        """How far each member's loss lies above the best of them.

        The unit is the spread of the recent results or, with ``raw``, the objective's own. Where
        losses do not tell the order (constraints, pruning, several objectives), ranks stand in.
        """
        if not all(map(_has_plain_loss, members)):
            ranked = [each.key for each in self.rank(distinct([*members, *self._recent]))]
            places = np.array([ranked.index(member.key) for member in members])
            return np.asarray((places - places.min()) * 2 / len(ranked))
        losses = finite_losses([*members, *filter(_has_plain_loss, self._recent)])[:, 0]
        gaps = losses[: len(members)] - losses[: len(members)].min()
        ordered = np.sort(losses)
        spread = ordered[len(ordered) // 2] - ordered[0] or ordered[-1] - ordered[0] or 1.0
        return np.asarray(gaps if raw else gaps / spread)


def _has_plain_loss(member: Member) -> bool:
    score = member.outcome.score
    return score.tier == Tier.FEASIBLE and len(score.losses) == 1
