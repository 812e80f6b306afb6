"""A cell is one study of a comparison: an objective, a sampler, a seed and a budget."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from optuna import pruners
from optuna.pruners import BasePruner

from optuna_meta.objectives import Objective
from optuna_meta.objectives.base import Direction
from optuna_meta.objectives.checks import check_choice, check_integer
from optuna_meta.studies.contenders import Contender
from optuna_meta.studies.fingerprint import Fingerprint, fingerprint
from optuna_meta.studies.problems import Problem

PRUNERS: dict[str, Callable[[], BasePruner]] = {
    "none": pruners.NopPruner,
    "median": pruners.MedianPruner,
    "hyperband": pruners.HyperbandPruner,
}


@dataclass(frozen=True, eq=False)
class Cell:
    """The plan of one study.

    Attributes:
        name: The study's name in the storage.
        definition: Fingerprints of the ``objective``, the ``sampler`` and the ``pruner``.
        first_trials: The parameters that the objective fixes in the first trials.
    """

    name: str
    problem: Problem
    contender: Contender
    pruner: BasePruner
    seed: int
    trials: int
    definition: dict[str, Fingerprint]
    first_trials: list[dict[str, Any]]

    @property
    def direction(self) -> Direction:
        return cast("Direction", self.definition["objective"]["direction"])


def plan_cells(
    problems: Sequence[Problem],
    contenders: Sequence[Contender],
    seeds: Iterable[int],
    trials: int,
    pruner: str | BasePruner = "none",
    prefix: str = "",
) -> list[Cell]:
    """Every combination, seed by seed. Each part is built once, so bad input shows at once."""
    check_integer("trials", trials, 1)
    if isinstance(pruner, str):
        check_choice("pruner", pruner, PRUNERS)
        pruner = PRUNERS[pruner]()
    settings = [contender.describe() for contender in contenders]
    cells = []
    for seed in seeds:
        for problem in problems:
            built = problem.build(seed)
            objective = problem.describe(built)
            first = built.first_trials()[:trials] if isinstance(built, Objective) else []
            for contender, sampler in zip(contenders, settings, strict=True):
                name = f"{prefix}{problem.label} / {contender.label} / seed {seed}"
                parts = {"objective": objective, "sampler": sampler, "pruner": fingerprint(pruner)}
                cells.append(Cell(name, problem, contender, pruner, seed, trials, parts, first))
    return cells
