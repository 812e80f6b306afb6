"""A finished study, reduced to the numbers that reports need."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from optuna.distributions import CategoricalDistribution
from optuna.search_space import intersection_search_space
from optuna.trial import FrozenTrial, TrialState

from optuna_meta.engine import Floats
from optuna_meta.studies.ledger import BUDGETS, ERROR, RESULT, SECONDS, Ledger
lazy from optuna_meta.studies.formats import number, setting


def score_of(trial: FrozenTrial) -> float:
    """The value of a trial that completed within its constraints, and else NaN."""
    if trial.state != TrialState.COMPLETE:
        return math.nan
    is_feasible = all(value <= 0 for value in trial.constraints.values())
    return float(trial.values[0]) if is_feasible else math.nan


def best_first(trials: list[FrozenTrial], direction: str) -> list[FrozenTrial]:
    """The trials that have a score. Of two equals, the earlier leads."""
    scored = [trial for trial in trials if not math.isnan(score_of(trial))]
    return sorted(scored, key=score_of, reverse=direction == "maximize")


def setting_of(trial: FrozenTrial) -> tuple[tuple[str, Any], ...]:
    return tuple(sorted(trial.params.items()))


@dataclass(frozen=True, eq=False)
class Run:
    """One study's evaluations, in order.

    Attributes:
        sampler_class: The name of the sampler's class.
        scores: NaN where a trial failed, was pruned or broke a constraint.
        errors: How often the objective raised each error.
        randomly_sampled: The parameters that CMA-ES left to random sampling.
        budgets: Each budget that the study has had.
    """

    objective: str
    sampler: str
    sampler_class: str
    seed: int
    direction: str
    metric: str
    scores: Floats
    sampler_seconds: Floats
    objective_seconds: Floats
    best_params: dict[str, Any]
    test_score: float
    repeats: int
    pruned: int
    errors: Counter[str]
    randomly_sampled: list[str]
    budgets: list[int]

    @classmethod
    def of(cls, ledger: Ledger) -> Self:
        cell, trials, attrs = ledger.cell, ledger.evaluations, ledger.attrs
        ranked = best_first(trials, cell.direction)
        seconds = np.array([trial.user_attrs.get(SECONDS, (0.0, 0.0)) for trial in trials])
        settings = [setting_of(trial) for trial in trials if trial.params]
        failed = [trial for trial in trials if trial.state == TrialState.FAIL]
        sampler_class = cell.definition["sampler"]["class"]
        test_score = attrs.get(RESULT, {}).get("test")
        return cls(
            objective=cell.problem.label,
            sampler=cell.contender.label,
            sampler_class=sampler_class,
            seed=cell.seed,
            direction=cell.direction,
            metric=cell.definition["objective"]["metric"],
            scores=np.array([score_of(trial) for trial in trials]),
            sampler_seconds=seconds[:, 0],
            objective_seconds=seconds[:, 1],
            best_params=ranked[0].params if ranked else {},
            test_score=math.nan if test_score is None else test_score,
            repeats=len(settings) - len(set(settings)),
            pruned=sum(trial.state == TrialState.PRUNED for trial in trials),
            errors=Counter(trial.user_attrs[ERROR] for trial in failed),
            randomly_sampled=_beyond_cmaes(trials) if sampler_class == "CmaEsSampler" else [],
            budgets=attrs[BUDGETS],
        )

    @property
    def sign(self) -> int:
        """What turns a score into a loss."""
        return -1 if self.direction == "maximize" else 1

    @cached_property
    def best_so_far(self) -> Floats:
        return np.asarray(self.sign * np.fmin.accumulate(self.sign * self.scores))

    @property
    def best(self) -> float:
        return float(self.best_so_far[-1])

    @property
    def loss(self) -> float:
        """The best score as a loss; infinite if no trial has a score."""
        return math.inf if math.isnan(self.best) else self.sign * self.best

    @cached_property
    def clock(self) -> Floats:
        """The time spent by the end of each trial."""
        return np.cumsum(self.sampler_seconds + self.objective_seconds)

    def trials_to(self, score: float) -> float:
        """How many trials it took to do at least this well; infinite if it never did."""
        reached = np.flatnonzero(self.sign * self.best_so_far <= self.sign * score)
        return float(reached[0] + 1) if len(reached) else math.inf

    def describe_best(self) -> str:
        test = "" if math.isnan(self.test_score) else f", test {number(self.test_score)}"
        return (
            f"{setting(self.best_params)} (validation {number(self.best)}{test}; "
            f"found by {self.sampler} under seed {self.seed})"
        )


def no_result(run: Run) -> RuntimeError:
    causes = [error for error, _ in run.errors.most_common(1)]
    cause = causes[0] if causes else "each was pruned or broke a constraint."
    return RuntimeError(f"No trial of {run.objective} has a result: {cause}")


def _beyond_cmaes(trials: list[FrozenTrial]) -> list[str]:
    """CMA-ES handles only the numbers that every trial has, with one range."""
    shared = intersection_search_space(trials)
    return sorted(
        {
            name
            for trial in trials
            for name, distribution in trial.distributions.items()
            if (name not in shared or isinstance(distribution, CategoricalDistribution))
            and not distribution.single()
            and trial.state == TrialState.COMPLETE
        }
    )
