"""Which rows of a paper to run, at what scale, and how long that should take."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

lazy import pandas as pd

from optuna_meta.objectives.checks import check_choice, check_integer
from optuna_meta.studies.extras import require
from optuna_meta.studies.papers import PAPERS
from optuna_meta.studies.papers.experiment import Experiment, Row, Scale
lazy from optuna_meta.studies.formats import duration

_GP_SECONDS = 0.15
_SQLITE_SECONDS = 0.04


class Step(NamedTuple):
    """One row of an experiment, at the scale that it will run at."""

    experiment: Experiment
    row: Row
    scale: Scale

    @property
    def samplers(self) -> Sequence[str]:
        return self.scale.samplers or list(self.experiment.samplers)

    @property
    def is_function(self) -> bool:
        return self.scale.objective.startswith("function:")

    @property
    def has_papers_objective(self) -> bool:
        ours, full = self.scale, self.row.full
        return (ours.objective, ours.options) == (full.objective, full.options)

    @property
    def objective(self) -> str:
        options = (f"{name}={json.dumps(value)}" for name, value in self.scale.options.items())
        return " ".join([self.scale.objective, *options])

    @property
    def seconds(self) -> float:
        trial = self.scale.seconds + (0 if self.is_function else _SQLITE_SECONDS)
        models = _GP_SECONDS * ("gp" in self.samplers)
        return self.scale.trials * self.scale.seeds * (trial * len(self.samplers) + models)


@dataclass(frozen=True)
class Plan:
    """What `reproduce` will run. If ``is_altered``, a budget, seeds or data were replaced."""

    paper: str
    full: bool
    steps: list[Step]
    left_out: list[str]
    is_altered: bool = False

    @property
    def table(self) -> pd.DataFrame:
        """One line for each row of each experiment, with its expected seconds on one core."""
        return pd.DataFrame(
            {
                "experiment": step.experiment.name,
                "objective": step.objective,
                "samplers": " ".join(step.samplers),
                "trials": step.scale.trials,
                "seeds": step.scale.seeds,
                "seconds": step.seconds,
            }
            for step in self.steps
        )

    def __str__(self) -> str:
        scale = "the paper's scale" if self.full else "the default scale"
        scale = "a scale of your own" if self.is_altered else scale
        expected = duration(sum(step.seconds for step in self.steps))
        rest = f" Only --full runs {', '.join(self.left_out)}." if self.left_out else ""
        return f"{self.paper} at {scale}: expect about {expected} on one core.{rest}"


def plan_reproduction(
    paper: str,
    *,
    full: bool = False,
    only: Sequence[str] = (),
    trials: int | None = None,
    seeds: int | None = None,
    swap: Mapping[str, str] | None = None,
) -> Plan:
    """Return what `reproduce` would run with these arguments, without loading any data."""
    require("studies")
    check_choice("paper", paper, PAPERS)
    rows = {f"{e.name}/{row.label}": (e, row) for e in PAPERS[paper] for row in e.rows}
    only = [only] if isinstance(only, str) else only
    for name in only:
        check_choice("experiment", name, [*(e.name for e in PAPERS[paper]), *rows])
    given = {"trials": trials, "seeds": seeds}
    changes: dict[str, Any] = {k: check_integer(k, v, 1) for k, v in given.items() if v is not None}
    swap = swap or {}
    for name in swap:
        check_choice("objective to swap", name, {row.full.objective for _, row in rows.values()})
    steps, left_out = [], []
    for name, (experiment, row) in rows.items():
        if only and name not in only and experiment.name not in only:
            continue
        if scale := row.full if full else row.quick:
            objective = swap.get(scale.objective, scale.objective)
            steps.append(Step(experiment, row, replace(scale, objective=objective, **changes)))
        else:
            left_out.append(name)
    if not steps:
        raise ValueError(f"Only the full scale has {', '.join(left_out)}.")
    return Plan(paper, full, steps, left_out, is_altered=bool(changes or swap))
