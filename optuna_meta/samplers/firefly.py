"""The firefly algorithm, and its exploitation- and exploration-enhanced form."""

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
    check_float,
    check_int,
)
from optuna_meta.samplers.survival import replace_all_but_elites
from optuna_meta.samplers.walk import walk_around_best


@dataclass(kw_only=True, eq=False)
class FASampler(PopulationSampler):
    """The firefly algorithm: each firefly moves toward every brighter one, with decaying noise.

    Besides the arguments of `optuna_meta.engine.PopulationSampler`:

    Args:
        n_trials: The trials over which the noise decays. After them it starts again.
        attractiveness: The share of the way that a firefly goes at distance zero (beta0).
        absorption: How fast attraction fades with distance in the unit cube (gamma).
        noise: The first width of the uniform noise (alpha), as a share of the range.
        noise_decay: The share of the noise that is left after ``n_trials`` (Eq. 21).
    """

    population_size: int = 5
    n_trials: int = 100
    attractiveness: float = 0.5
    absorption: float = 0.3
    noise: float = 0.8
    noise_decay: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("n_trials", self.n_trials, 1)
        check_float("attractiveness", self.attractiveness, 0, 1)
        check_float("absorption", self.absorption, 0)
        check_float("noise", self.noise, 0)
        check_float("noise_decay", self.noise_decay, 0, 1, above=True)

    @property
    @override
    def brood_size(self) -> int:
        return self.population_size - 1  # the brightest does not move

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        cube, swarm = turn.cube, population[: turn.slot + 2]  # ranked, so the last is the mover
        *brighter, here = turn.genes(swarm)
        alpha = self.noise * self.noise_decay ** turn.progress(self.n_trials)  # Eq. 21
        moved = np.tile(here, (count, 1))
        for other in brighter:
            distance = cube.distance(moved, other)[:, None]  # Eq. 17
            beta = self.attractiveness * np.exp(-self.absorption * distance**2)
            noise = alpha * (cube.random(count) - 0.5)
            moved = cube.shift(cube.toward(moved, other, beta), noise)  # Eq. 20
        return Brood(moved, "attraction", [swarm[-1], swarm[0]])

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        return replace_all_but_elites(
            population, newcomers, judge, elites=1, size=self.population_size
        )


@dataclass(kw_only=True, eq=False)
class E3FASampler(FASampler):
    """E3-FA: a firefly may walk around the best instead, and the dimmest are drawn anew.

    It takes the arguments of `FASampler`, and these:

    Args:
        walk_probability: The chance that a firefly walks rather than follows (the paper's p).
        step_size: The first deviation of the walk (sigma), as a share of the range.
        replaced_share: The share of the population that is replaced by random fireflies.
    """

    walk_probability: float = 0.5
    step_size: float = 0.2
    replaced_share: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_float("walk_probability", self.walk_probability, 0, 1)
        check_float("step_size", self.step_size, 0, above=True)
        check_float("replaced_share", self.replaced_share, 0, 1)

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        replaced = math.ceil(self.replaced_share * self.population_size - 1e-9)
        if turn.slot >= max(self.brood_size - replaced, 1):
            return Brood(turn.cube.random(count), "random")  # Eq. 16
        if turn.rng.random() >= self.walk_probability:
            return super().propose(population, turn, count)
        walker = population[min(turn.slot + 1, len(population) - 1)]
        return walk_around_best(
            walker, turn, count, step_size=self.step_size, n_trials=self.n_trials
        )
