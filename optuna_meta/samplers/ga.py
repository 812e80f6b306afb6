"""The elitist genetic algorithm, and SDSGA, which differs from it in selection."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal, override

import numpy as np

from optuna_meta.engine import (
    Brood,
    Floats,
    Judge,
    Member,
    PopulationSampler,
    Turn,
    check_choice,
    check_float,
    check_int,
    distinct,
)


@dataclass(kw_only=True, eq=False)
class _GeneticSampler(PopulationSampler):
    """The parents stay and their children fill the population, so only parents are kept."""

    parent_share: float = 0.3
    crossover_probability: float = 0.6
    mutation_probability: float = 0.1
    mutation: Literal["normal", "reset"] = "normal"
    mutation_width: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_float("parent_share", self.parent_share, 0, 1, above=True)
        check_float("crossover_probability", self.crossover_probability, 0, 1)
        check_float("mutation_probability", self.mutation_probability, 0, 1)
        check_choice("mutation", self.mutation, "normal", "reset")
        check_float("mutation_width", self.mutation_width, 0, above=True)

    @property
    def _parent_count(self) -> int:
        count = round(self.parent_share * self.population_size)
        return min(max(count, 1), self.population_size - 1)

    @property
    @override
    def brood_size(self) -> int:
        return self.population_size - self._parent_count

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        rng, size = turn.rng, len(population)
        first = rng.integers(size, size=count)
        other = (first + rng.integers(1, max(size, 2), size=count)) % size
        crossed = rng.random(count) < self.crossover_probability
        second = np.where(crossed, other, first)
        parents = turn.genes(population)
        children = self._mutate(parents[first], parents[second], turn)
        operators = ["crossover" if each else "mutation" for each in crossed.tolist()]
        return Brood(children, operators, population, np.column_stack([first, second]))

    def _mutate(self, first: Floats, second: Floats, turn: Turn) -> Floats:
        cube, count = turn.cube, len(first)
        children = cube.mix(first, second, count)
        if self.mutation == "normal":
            return cube.mutate(children, self.mutation_probability, self.mutation_width)
        # Every other child draws between its parents' genes, where these differ.
        between = cube.toward(first, second, cube.random(count))
        mutant = np.where((first != second) & (turn.slot % 2 == 1), between, cube.random(count))
        return np.where(cube.random(count) < self.mutation_probability, mutant, children)

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        return self._select(judge.rank(population + newcomers), judge)

    @abstractmethod
    def _select(self, ranked: list[Member], judge: Judge) -> list[Member]: ...


@dataclass(kw_only=True, eq=False)
class GASampler(_GeneticSampler):
    """The elitist genetic algorithm with roulette selection, which SDSGA improves on.

    It takes the arguments of `SDSGASampler`, and these:

    Args:
        elites: How many of the best individuals are parents for certain.
        selection: ``"roulette"`` draws the other parents with weight ``1 / (1 + gap)``, where the
            gap to the best loss is scaled to the recent results. ``"raw_roulette"`` leaves the
            gap in the objective's unit. ``"truncation"`` takes the best, duplicates too (Eq. 3).
    """

    elites: int = 1
    selection: Literal["roulette", "raw_roulette", "truncation"] = "roulette"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("elites", self.elites, 0, self._parent_count)
        check_choice("selection", self.selection, "roulette", "raw_roulette", "truncation")

    @override
    def _select(self, ranked: list[Member], judge: Judge) -> list[Member]:
        if self.selection == "truncation":
            return ranked[: self._parent_count]
        ranked = ranked[: self.population_size]  # a warm start can bring many more
        weights = 1 / (1 + judge.gaps(ranked, raw=self.selection == "raw_roulette"))
        spins = self._parent_count - self.elites
        drawn = judge.rng.choice(len(ranked), spins, p=weights / weights.sum())
        return ranked[: self.elites] + [ranked[index] for index in drawn]


@dataclass(kw_only=True, eq=False)
class SDSGASampler(_GeneticSampler):
    """The genetic algorithm with deterministic selection: the best unique individuals breed.

    Besides the arguments of `optuna_meta.engine.PopulationSampler`:

    Args:
        parent_share: The share of the population that stays on as parents (P).
        crossover_probability: The chance that a child has two parents (Pc).
        mutation_probability: The chance that a gene mutates.
        mutation: ``"normal"`` takes a normal step. ``"reset"`` draws the gene anew or, in every
            other child, between its parents' genes.
        mutation_width: The deviation of a normal step, as a share of the range.
    """

    mutation_probability: float = 0.2

    @override
    def _select(self, ranked: list[Member], judge: Judge) -> list[Member]:
        return distinct(ranked)[: self._parent_count]  # Algorithm 1
