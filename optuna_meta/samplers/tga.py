"""The tree growth algorithm, and its exploitation-enhanced form."""

import math
from dataclasses import dataclass
from typing import override

import numpy as np

from optuna_meta.engine import (
    Brood,
    Judge,
    Member,
    PopulationSampler,
    Turn,
    check_choice,
    check_float,
    check_int,
)
from optuna_meta.samplers.walk import walk_around_best


@dataclass(kw_only=True, eq=False)
class TGASampler(PopulationSampler):
    """The tree growth algorithm: four groups of trees, each with its own move.

    The trees outside the first two groups are replaced by random ones (N3). Besides the
    arguments of `optuna_meta.engine.PopulationSampler`:

    Args:
        best_share: The share of the trees that search locally (N1).
        competing_share: The share that move toward their two nearest neighbours (N2).
        seedling_share: The new trees bred from the best, as a share of the population (N4).
        reduction_rate: Theta of Eq. 6.
        neighbour_weight: The weight of the nearest neighbour, lambda of Eq. 9.
        literal: Follow Eqs. 6 and 10 as printed. They then scale and add positions, so that
            the search depends on where the origin lies.
    """

    population_size: int = 5
    best_share: float = 0.6
    competing_share: float = 0.2
    seedling_share: float = 0.2
    reduction_rate: float = 0.8
    neighbour_weight: float = 0.5
    literal: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_float("best_share", self.best_share, 0, 1, above=True)
        check_float("competing_share", self.competing_share, 0, round(1 - self.best_share, 12))
        check_float("seedling_share", self.seedling_share, 0)
        check_float("reduction_rate", self.reduction_rate, 0, above=True)
        check_float("neighbour_weight", self.neighbour_weight, 0, 1)
        check_choice("literal", self.literal, True, False)

    @property
    def _best_trees(self) -> int:  # N1
        return max(round(self.best_share * self.population_size), 1)

    @property
    def _growing_trees(self) -> int:  # N1 + N2
        competing = round(self.competing_share * self.population_size)
        return min(self._best_trees + competing, self.population_size)

    @property
    @override
    def brood_size(self) -> int:
        return self.population_size + round(self.seedling_share * self.population_size)

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        tree = population[turn.slot % len(population)]  # the population is ranked, best first
        if turn.slot < self._best_trees:
            return self._search_locally(tree, population, turn, count)
        if turn.slot < self._growing_trees:
            return self._compete(tree, population[: self._growing_trees], turn, count)
        if turn.slot < self.population_size:
            return Brood(turn.cube.random(count), "random")
        masked = turn.cube.mix(turn.genes([turn.best]), turn.cube.random(count), count)
        return Brood(masked, "mask", [turn.best])

    def _search_locally(
        self, tree: Member, population: list[Member], turn: Turn, count: int
    ) -> Brood:
        cube = turn.cube
        factor = 1 / self.reduction_rate + turn.rng.random((count, 1))  # Eq. 6
        if self.literal:
            here = turn.genes([tree])
            return Brood(cube.shift(here, (factor - 1) * (here - cube.origin)), "growth", [tree])
        if tree.key != turn.best.key:
            here, best = turn.genes([tree, turn.best])
            return Brood(cube.toward(here, best, factor - 1), "growth", [tree, turn.best])
        # The best tree has no better one to grow toward, so it grows away from another.
        rival = population[turn.rng.integers(1, max(len(population), 2)) % len(population)]
        here, there = turn.genes([tree, rival])
        moved = cube.shift(here, (factor - 1) * cube.offset(there, here))
        return Brood(moved, "growth", [tree, rival])

    def _compete(self, tree: Member, forest: list[Member], turn: Turn, count: int) -> Brood:
        cube, genes = turn.cube, turn.genes([tree, *forest])
        here, others = genes[0], genes[1:]
        distances = cube.distance(here, others)  # Eq. 7
        order = np.argsort(np.where(distances > 0, distances, np.inf), kind="stable")  # Eq. 8
        first, second = order[0], order[1 if np.count_nonzero(distances) > 1 else 0]
        nearest = np.tile(others[first], (count, 1))
        between = cube.toward(nearest, others[second], 1 - self.neighbour_weight)  # Eq. 9
        angle = turn.rng.random((count, 1))
        if self.literal:
            moved = cube.shift(here, angle * (between - cube.origin))  # Eq. 10
        else:
            moved = cube.toward(here, between, angle)
        return Brood(moved, "competition", [tree, forest[first], forest[second]])

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        growing = {tree.number: tree for tree in population[: self._growing_trees]}
        planted = []
        for child in newcomers:
            grew = child.slot is not None and child.slot < self._growing_trees
            if grew and (parent := child.parents[0]) in growing:
                growing[parent] = judge.better(growing[parent], child)  # greedy acceptance
            else:
                planted.append(child)
        # The worst trees go, as far as their replacements are in.
        forest = [*growing.values(), *planted]
        forest += population[self._growing_trees :][: max(self.population_size - len(forest), 0)]
        return judge.rank(forest)[: self.population_size]


@dataclass(kw_only=True, eq=False)
class EETGASampler(TGASampler):
    """EE-TGA: the first 40% of the best trees walk around the very best, with a shrinking step.

    It takes the arguments of `TGASampler`, and these:

    Args:
        n_trials: The trials over which the step shrinks to zero. After them it starts again.
        step_size: The first deviation of the walk (sigma), as a share of the range.
    """

    n_trials: int = 100
    step_size: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("n_trials", self.n_trials, 1)
        check_float("step_size", self.step_size, 0, above=True)

    @override
    def _search_locally(
        self, tree: Member, population: list[Member], turn: Turn, count: int
    ) -> Brood:
        if turn.slot >= math.ceil(self._best_trees * 2 / 5):
            return super()._search_locally(tree, population, turn, count)
        return walk_around_best(tree, turn, count, step_size=self.step_size, n_trials=self.n_trials)
