"""Biogeography-based optimisation, after Simon (2008)."""

from dataclasses import dataclass
from typing import Literal, override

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
from optuna_meta.samplers.survival import replace_all_but_elites


@dataclass(kw_only=True, eq=False)
class BBOSampler(PopulationSampler):
    """Biogeography-based optimisation: genes migrate from good habitats to poor ones.

    Besides the arguments of `optuna_meta.engine.PopulationSampler`:

    Args:
        elites: How many of the best habitats outlive a generation.
        mutation_probability: The chance that a gene mutates.
        mutation: ``"normal"`` takes a normal step; ``"reset"`` draws the gene anew.
        mutation_width: The deviation of a normal step, as a share of the range.
    """

    population_size: int = 6
    elites: int = 2
    mutation_probability: float = 0.2
    mutation: Literal["normal", "reset"] = "normal"
    mutation_width: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("elites", self.elites, 0, self.population_size - 1)
        check_float("mutation_probability", self.mutation_probability, 0, 1)
        check_choice("mutation", self.mutation, "normal", "reset")
        check_float("mutation_width", self.mutation_width, 0, above=True)

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        cube, size = turn.cube, len(population)
        place = turn.slot % size  # the population is ranked, best first
        immigration = place / max(size - 1, 1)
        emigration = np.arange(size - 1, -1, -1) if size > 1 else np.ones(1)
        wheel = np.cumsum(emigration) / emigration.sum()
        donors = np.searchsorted(wheel, cube.random(count))
        sources = np.where(cube.random(count) < immigration, donors, place)
        habitats = turn.genes(population)[sources, np.arange(cube.size)]
        if self.mutation == "normal":
            habitats = cube.mutate(habitats, self.mutation_probability, self.mutation_width)
        else:
            mutates = cube.random(count) < self.mutation_probability
            habitats = np.where(mutates, cube.random(count), habitats)
        picks = np.column_stack([np.full(count, place), sources])
        return Brood(habitats, "migration", population, picks)

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        return replace_all_but_elites(
            population, newcomers, judge, elites=self.elites, size=self.population_size
        )
