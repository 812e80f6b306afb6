"""MetaSampler: the papers' operators, bred on a model of the history."""

from dataclasses import dataclass, field
from typing import override

import numpy as np

from optuna_meta.engine import Brood, Floats, Judge, Member, PopulationSampler, Turn, distinct

_FIRST_DESIGN = 7
_PARENTS = 8
_ROUNDS = 2
_SHORTLIST = 6
_NARROWEST, _WIDEST = 0.005, 0.4  # mutation widths, as shares of the range


@dataclass(kw_only=True, eq=False)
class MetaSampler(PopulationSampler):
    """The sampler to use for the best result in few trials. It needs no budget and no settings.

    For each trial it breeds candidates from the best trials, lets them evolve on a Gaussian
    process of the history, and evaluates the most promising one. It takes ``seed``,
    ``allow_repeats`` and ``stop_when_exhausted``, as `optuna_meta.engine.PopulationSampler` does.
    """

    population_size: int = field(default=_FIRST_DESIGN, init=False, repr=False)
    screening: bool = field(default=True, init=False, repr=False)

    @property
    @override
    def brood_size(self) -> int:
        return 1

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        rng, parents = turn.rng, [turn.best, *population]
        bred, drawn = count // 2, count // 8
        # The better a parent, the more often it is picked.
        picks = (rng.random((bred, 2)) ** 2 * len(parents)).astype(np.intp)
        pool = turn.genes(parents)
        children = _children(pool[picks[:, 0]], pool[picks[:, 1]], turn)
        genes = np.vstack([children, turn.cube.random(drawn)])
        promise, ancestor = turn.promise(genes), np.arange(len(genes))

        for _ in range(_ROUNDS):
            shortlist = np.unique(-promise, return_index=True)[1][:_SHORTLIST]
            first, second = shortlist[rng.integers(len(shortlist), size=(2, count // 3))]
            second = np.where(rng.random(len(first)) < 0.5, first, second)
            children = _children(genes[first], genes[second], turn)
            genes, ancestor = np.vstack([genes, children]), np.append(ancestor, ancestor[first])
            promise = np.append(promise, turn.promise(children))

        finalists = np.argsort(-promise, kind="stable")[: count // 16]
        origins = ancestor[finalists]
        picks = np.vstack([picks, np.full((drawn, 2), -1)])[origins]
        operators = ["crossover" if origin < bred else "random" for origin in origins]
        return Brood(genes[finalists], operators, parents, picks)

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        return distinct(judge.rank(population + newcomers))[:_PARENTS]  # as SDSGA selects


def _children(first: Floats, second: Floats, turn: Turn) -> Floats:
    """Crossover, then anything from a GA's mutation of one gene to EE-TGA's walk in all."""
    cube, count = turn.cube, len(first)
    width = _WIDEST * (_NARROWEST / _WIDEST) ** turn.rng.random((count, 1))
    rate = cube.size ** -turn.rng.random((count, 1))
    return np.clip(cube.mutate(cube.mix(first, second, count), rate, width), 0, 1)
