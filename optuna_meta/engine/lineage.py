"""The fold of results into generations."""

import functools
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from optuna_meta.engine.algorithm import Algorithm
from optuna_meta.engine.judge import Judge
from optuna_meta.engine.member import Member
from optuna_meta.engine.randomness import Randomness
from optuna_meta.engine.ranking import distinct, leaders, rank
from optuna_meta.engine.schedule import Calendar

_ELITE = 64
_RECENT = 32
_RETURNING = 0.25  # members of the front, for each trial of a generation


class Lineage:
    """An algorithm's population, as of the newest generation that has opened.

    A result of the open generation waits for the next. Any other joins at once: the survivors
    are then chosen again, from the same starting point.

    Attributes:
        population: What the algorithm breeds from.
        elite: The best configurations that have joined, best first.
        leaders: The best one or, with several objectives, those on the front.
        joined: How many results have joined.
    """

    def __init__(self, algorithm: Algorithm[Any], randomness: Randomness) -> None:
        self._algorithm, self._randomness = algorithm, randomness
        self.calendar = Calendar(int(algorithm.population_size), int(algorithm.brood_size))
        self._generation = 0
        self._previous: list[Any] = []
        self._newcomers: list[Member] = []
        self._waiting: list[Member] = []
        self._recent: deque[Member] = deque(maxlen=_RECENT)
        self._settled = 0  # how many of the newcomers the population reflects
        self.population: list[Any] = []
        self.elite: list[Member] = []
        self.leaders: Sequence[Member] = []
        self.joined = 0

    def open(self, generation: int) -> None:
        """Bring the population up to date for a trial of this generation."""
        if generation > self._generation:
            self._settle()
            self._generation, self._previous = generation, self.population
            self._newcomers, self._waiting, self._settled = self._waiting, [], 0
        self._settle()

    def add(self, member: Member, generation: int | None) -> None:
        (self._waiting if generation == self._generation else self._newcomers).append(member)
        # A long history from elsewhere is ranked in pieces, as fronts take quadratic time.
        keep = max(_ELITE, 2 * self._algorithm.population_size)
        if len(self._newcomers) > 4 * keep:
            self.joined += len(self._newcomers) - self._settled - keep
            self._newcomers, self._settled = distinct(rank(self._newcomers))[:keep], 0

    def _settle(self) -> None:
        news = self._newcomers[self._settled :]
        if not news:
            return
        self._settled = len(self._newcomers)
        self.joined += len(news)
        self._recent.extend(news)
        self.elite = rank(distinct(self.elite + news))[:_ELITE]
        make_rng = functools.partial(self._randomness.for_survival, self._generation)
        self.leaders = leaders(self.elite)
        front = self.leaders if len(self.leaders) > 1 else []
        judge = Judge(self.calendar.start_of(self._generation), self._recent, front, make_rng)
        newcomers = self._newcomers + self._returning(front, judge)
        self.population = self._algorithm.survive(self._previous, newcomers, judge)

    def _returning(self, front: Sequence[Member], judge: Judge) -> list[Member]:
        """A few members of the front, which is too large for a population to hold."""
        if not front:
            return []
        count = judge.rng.binomial(self._algorithm.brood_size, _RETURNING)
        return [replace(member, slot=None, parents=()) for member in judge.rank(front)[:count]]
