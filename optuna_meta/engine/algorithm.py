"""What an algorithm has to provide, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from optuna_meta.engine.arrays import Floats, Ints
from optuna_meta.engine.cube import Cube
from optuna_meta.engine.judge import Judge
from optuna_meta.engine.member import Member
from optuna_meta.engine.schedule import Schedule
from optuna_meta.engine.space import Space


@dataclass(slots=True)
class Brood:
    """Candidates for one trial. The engine clips them to the cube and evaluates one.

    Attributes:
        genes: One candidate to a row. Without screening, the first untried one is taken.
        operator: What made them, as shown in the ``meta:operator`` attr: one name, or one each.
        parents: The members that they were bred from. A member that the child may replace goes
            first.
        picks: For each candidate, its parents' positions in ``parents``, if these differ; -1
            for none.
    """

    genes: Floats
    operator: str | Sequence[str]
    parents: Sequence[Member] = ()
    picks: Ints | None = None

    def origin_of(self, row: int) -> tuple[str, list[int]]:
        """A candidate's operator, and the trial numbers of its parents."""
        picks = range(len(self.parents)) if self.picks is None else self.picks[row].tolist()
        operator = self.operator if isinstance(self.operator, str) else self.operator[row]
        return operator, list(
            dict.fromkeys(self.parents[pick].number for pick in picks if pick >= 0)
        )


@dataclass(slots=True)
class Turn(Schedule):
    """The trial that is to be proposed.

    Attributes:
        slot: Its place in its generation, from 0 up to the brood size.
        elapsed: The trials that the algorithm spent before this generation.
        best: The best member so far; with several objectives, one drawn from the front.
        rng: The trial's randomness.
        cube: The genes, and moves among them.
        promise: How promising the screening model finds each row of genes; higher is better.
    """

    slot: int
    elapsed: int
    best: Member
    rng: np.random.Generator
    cube: Cube
    promise: Callable[[Floats], Floats]
    _space: Space

    def genes(self, members: Sequence[Member]) -> Floats:
        """A row for each member. A gene that a member never had is drawn at random."""
        genes = np.array([member.in_cube(self._space)[0] for member in members])
        missing = np.isnan(genes)
        return np.where(missing, self.rng.random(genes.shape), genes) if missing.any() else genes


class Algorithm[Individual = Member](ABC):
    """The two things that an algorithm does. It keeps no state: the population is passed in.

    Attributes:
        first_candidates: How many to ask `propose` for at first, when there is no screening.
    """

    population_size: int
    first_candidates = 8

    @property
    def brood_size(self) -> int:
        """The trials in each generation after the first."""
        return self.population_size

    @abstractmethod
    def propose(self, population: list[Individual], turn: Turn, count: int) -> Brood:
        """Breed ``count`` candidates for a slot.

        The population is never empty, but it can be short while results are still out.
        """

    @abstractmethod
    def survive(
        self, population: list[Individual], newcomers: list[Member], judge: Judge
    ) -> list[Individual]:
        """The next population, as a new list.

        The population is empty at first. There is at least one newcomer. Besides this
        generation's children they include late results and trials that the user brought.
        """
