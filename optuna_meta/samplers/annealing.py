"""Simulated annealing."""

import math
from dataclasses import dataclass, field
from typing import override

from optuna_meta.engine import (
    Brood,
    Judge,
    Member,
    PopulationSampler,
    Turn,
    check_float,
    check_int,
)

_FINAL_HEAT = 0.1


@dataclass(kw_only=True, eq=False)
class AnnealingSampler(PopulationSampler):
    """Simulated annealing: a walk that accepts a worse point less and less readily.

    Temperature and step cool geometrically to a tenth. Besides the arguments of
    `optuna_meta.engine.PopulationSampler`, less ``population_size``:

    Args:
        n_trials: The length of the cooling. After it, the walk is heated again.
        n_startup_trials: The random points, of which the best is the start.
        temperature: The first temperature, in units of the spread of the recent losses.
        step_size: The first deviation of a step, as a share of the range.
        mutation_probability: The chance that a step moves a given gene.
    """

    population_size: int = field(init=False, repr=False)
    n_trials: int = 100
    n_startup_trials: int = 10
    temperature: float = 0.3
    step_size: float = 0.3
    mutation_probability: float = 0.3

    _smallest_population = 1

    def __post_init__(self) -> None:
        check_int("n_startup_trials", self.n_startup_trials, 1)
        self.population_size = self.n_startup_trials
        super().__post_init__()
        check_int("n_trials", self.n_trials, 1)
        check_float("temperature", self.temperature, 0, above=True)
        check_float("step_size", self.step_size, 0, above=True)
        check_float("mutation_probability", self.mutation_probability, 0, 1, above=True)

    @property
    @override
    def brood_size(self) -> int:
        return 1

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        width = self.step_size * _FINAL_HEAT ** turn.progress(self.n_trials)
        here = turn.genes(population).repeat(count, axis=0)
        return Brood(turn.cube.mutate(here, self.mutation_probability, width), "step", population)

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        challenger = judge.rank(newcomers)[0]
        if not population or challenger.slot is None or challenger.has_failed:
            return judge.rank([*population, challenger])[:1]
        rise = judge.gaps([population[0], challenger])[1]
        temperature = self.temperature * _FINAL_HEAT ** judge.progress(self.n_trials)
        accepted = judge.rng.random() < math.exp(-rise / temperature)  # Metropolis
        return [challenger] if accepted else list(population)
