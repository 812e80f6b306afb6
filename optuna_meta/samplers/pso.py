"""Particle swarm optimisation."""

from dataclasses import dataclass
from typing import NamedTuple, override

import numpy as np

from optuna_meta.engine import Brood, Judge, Member, PopulationSampler, Turn, check_float


class Particle(NamedTuple):
    """Its velocity is the step from ``previous`` to ``position``."""

    previous: Member
    position: Member
    best: Member


@dataclass(kw_only=True, eq=False)
class PSOSampler(PopulationSampler[Particle]):
    """Particle swarm optimisation: each particle is drawn to its own best and to the swarm's.

    Besides the arguments of `optuna_meta.engine.PopulationSampler`:

    Args:
        inertia: The share of its velocity that a particle keeps. Eq. 4 as printed has 1.
        social: The pull toward the swarm's best (alpha).
        cognitive: The pull toward the particle's own best (beta).
    """

    inertia: float = 0.7298
    social: float = 1.496
    cognitive: float = 1.496

    def __post_init__(self) -> None:
        super().__post_init__()
        check_float("inertia", self.inertia, 0, 1)
        check_float("social", self.social, 0)
        check_float("cognitive", self.cognitive, 0)

    @override
    def propose(self, population: list[Particle], turn: Turn, count: int) -> Brood:
        cube, particle = turn.cube, population[turn.slot % len(population)]
        previous, position, own_best, swarm_best = turn.genes([*particle, turn.best])
        social, cognitive = self.social * cube.random(count), self.cognitive * cube.random(count)
        velocity = (  # Eq. 4
            self.inertia * (position - previous)
            + social * (swarm_best - position)
            + cognitive * (own_best - position)
        )
        moved = position + velocity  # Eq. 5
        if cube.unordered.any():
            # For a categorical the three terms are chances: to change again, or to copy a best.
            restless = np.tile(self.inertia / 2 * cube.offset(previous, position), (count, 1))
            pulled = cube.toward(cube.shift(position, restless), own_best, cognitive / 2)
            moved = np.where(cube.unordered, cube.toward(pulled, swarm_best, social / 2), moved)
        return Brood(moved, "flight", [particle.position, particle.best, turn.best])

    @override
    def survive(
        self, population: list[Particle], newcomers: list[Member], judge: Judge
    ) -> list[Particle]:
        swarm, strangers = list(population), []
        for member in newcomers:
            if member.slot is None or member.slot >= len(swarm):
                strangers.append(member)
                continue
            _, position, best = swarm[member.slot]
            swarm[member.slot] = Particle(position, member, judge.better(best, member))
        for member in judge.rank(strangers)[: self.population_size]:
            at_rest = Particle(member, member, member)
            if len(swarm) < self.population_size:
                swarm.append(at_rest)
                continue
            bests = [particle.best for particle in swarm]
            worst = judge.rank([*bests, member])[-1]
            if worst is not member:
                swarm[bests.index(worst)] = at_rest
        return swarm
