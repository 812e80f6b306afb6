"""MetaSampler: the papers' operators bred on a model of the history."""

from dataclasses import dataclass, field
from typing import override

import numpy as np

from optuna_meta.engine import Brood, Judge, Member, PopulationSampler, Turn, distinct

_PARENTS = 8
_ROUNDS = 2
_SHORTLIST = 6
_WIDTHS = (0.005, 0.4)


@dataclass(kw_only=True, eq=False)
class MetaSampler(PopulationSampler):
    """The sampler to use for the best result in few trials. It needs no budget and no settings.

    For each trial it breeds candidates from the best trials, lets them evolve on a Gaussian
    process of the history, and evaluates the most promising one. It takes ``seed``,
    ``allow_repeats`` and ``stop_when_exhausted``, as `optuna_meta.engine.PopulationSampler` does.
    """

    population_size: int = field(default=8, init=False, repr=False)
    screening: bool = field(default=True, init=False, repr=False)

    @property
    @override
    def brood_size(self) -> int:
        return 1

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        cube, rng = turn.cube, turn.rng
        parents = [turn.best, *population]
        pool = turn.genes(parents)
        count = 160
        picks = (rng.random((count, 2)) ** 2 * len(pool)).astype(np.intp)
        genes = self._mutate(cube.mix(pool[picks[:, 0]], pool[picks[:, 1]], count), turn)
        drawn = count // 5
        genes[:drawn] = cube.random(drawn)
        source = np.arange(count)
        promise = turn.promise(genes)
        for _ in range(_ROUNDS):
            top = np.argsort(-promise, kind="stable")[:_SHORTLIST]
            first, second = rng.choice(top, (2, count // 2))
            second = np.where(rng.random(len(first)) < 0.5, first, second)
            children = self._mutate(cube.mix(genes[first], genes[second], len(first)), turn)
            genes, source = np.vstack([genes, children]), np.append(source, source[first])
            promise = np.append(promise, turn.promise(children))
        top = np.argsort(-promise, kind="stable")[:16]
        return Brood(genes[top], "bred", parents, picks[source[top]])

    def _mutate(self, genes, turn):
        rng, count = turn.rng, len(genes)
        width = np.exp(rng.uniform(*np.log(_WIDTHS), (count, 1)))
        rate = turn.cube.size ** -rng.random((count, 1))
        return np.clip(turn.cube.mutate(genes, rate, width), 0, 1)

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        return distinct(judge.rank(population + newcomers))[:_PARENTS]
