"""What is the best setting for my model?"""

import math
import statistics
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from optuna import Study
from optuna.pruners import BasePruner
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial
from tqdm.auto import tqdm

from optuna_meta.objectives.base import MAX_SEED, Direction
from optuna_meta.objectives.checks import check_integer
from optuna_meta.studies.cells import plan_cells
from optuna_meta.studies.contenders import SamplerLike, contenders
from optuna_meta.studies.database import (
    DEFAULT_STORAGE,
    Location,
    connected,
    dashboard_command,
    explain,
    locate,
)
from optuna_meta.studies.extras import require
from optuna_meta.studies.ledger import RESULT, Ledger
from optuna_meta.studies.problems import Function, ObjectiveLike, problems
from optuna_meta.studies.runner import Runner
from optuna_meta.studies.runs import best_first, no_result, score_of, setting_of
from optuna_meta.studies.worker import as_score, conclude, quiet
lazy from optuna_meta.studies.formats import number, setting

_RECHECKS = "meta:rechecks"
_RECHECK_SEEDS = 3


@dataclass(frozen=True)
class Tuning:
    """What `tune` found. Printing it gives the best setting and its scores.

    Attributes:
        study: The Optuna study, with its sampler.
        trial: The chosen trial.
        test_score: Its score on the test data, if the objective has any.
        rechecked: By trial number, the mean validation score under other seeds.
        metric: What the scores measure.
        failures: How many trials failed in the objective.
        dashboard: The command that opens the study in optuna-dashboard, if it is stored.
    """

    study: Study
    trial: FrozenTrial
    test_score: float | None
    rechecked: dict[int, float]
    metric: str
    failures: int
    dashboard: str | None

    @property
    def params(self) -> dict[str, Any]:
        """The best setting."""
        return dict(self.trial.params)

    @property
    def score(self) -> float:
        """Its validation score in the study."""
        return score_of(self.trial)

    def __str__(self) -> str:
        goal = f"{self.metric}, {self.study.direction.name.lower()}d"
        lines = [
            f"Best setting (trial {self.trial.number}): {setting(self.params)}",
            f"Validation score: {number(self.score)} ({goal})",
        ]
        if self.rechecked:
            lines.append(
                f"Rechecked under {_RECHECK_SEEDS} other seeds: "
                f"{number(self.rechecked[self.trial.number])}, "
                f"the best of the top {len(self.rechecked)}"
            )
        if self.test_score is not None:
            lines.append(f"Test score: {number(self.test_score)}")
        if self.failures:
            lines.append(f"Failed trials: {self.failures}; the attr meta:error of each says why")
        return "\n".join(lines)


def tune(
    objective: ObjectiveLike,
    sampler: SamplerLike = "meta",
    *,
    trials: int = 100,
    seed: int = 0,
    recheck: int = 0,
    storage: Location | None = DEFAULT_STORAGE,
    workers: int = 1,
    scheduler: str | None = None,
    options: Mapping[str, Any] | None = None,
    direction: Direction | None = None,
    pruner: str | BasePruner = "none",
    progress: bool = True,
) -> Tuning:
    """Search for the best setting, or finish the search that the storage holds.

    Args:
        objective: A built-in name, ``"forest:FILE"``, ``"MODULE:FUNCTION"``, a function of a trial
            or of a trial and ``seed``, or a function of ``seed`` that returns an objective.
        sampler: A short name, perhaps with settings as in ``"sdsga:population_size=20"``, or a
            class or function that takes ``seed``. If it takes ``n_trials``, it gets the budget.
        trials: The evaluations to reach in all.
        seed: Seeds the sampler and the objective.
        recheck: Evaluate this many of the best settings again under three other seeds, and choose
            by the mean of those.
        storage: A database URL or an Optuna storage; ``None`` for memory.
        workers: How many trials run at once, each in a local process.
        scheduler: A Dask scheduler's address, to run on its workers instead.
        options: Arguments of a named objective, such as ``target`` or ``epochs``.
        direction: For your own function; ``"minimize"`` unless it has a ``direction``.
        pruner: ``"none"``, ``"median"``, ``"hyperband"``, or an Optuna pruner.
        progress: Show a progress bar.

    Raises:
        ValueError: If the storage holds this study under other settings or data.
    """
    require("studies")
    check_integer("recheck", recheck, 0)
    check_integer("seed", seed, 0, MAX_SEED - _RECHECK_SEEDS)
    location = InMemoryStorage() if storage is None else storage
    runner = Runner(
        storage=location, workers=workers, scheduler=scheduler, progress=progress, split=True
    )
    task = problems([objective], options, direction)
    [cell] = plan_cells(task, contenders([sampler]), [seed], trials, pruner, prefix="tune ")
    [run] = runner.run([cell])
    if math.isnan(run.best):
        raise no_result(run)

    with quiet(), connected(locate(location)) as opened:
        ledger = Ledger(opened, cell, cell.contender.build(seed, trials, (trials,)))
        built, evaluations = cell.problem.build(seed), ledger.evaluations
        distinct: dict[object, FrozenTrial] = {}
        for trial in best_first(evaluations, cell.direction):
            distinct.setdefault(setting_of(trial), trial)
        top = [*distinct.values()]
        rechecked = _recheck(ledger, built, top[:recheck], progress)
        best = min(top[: recheck or 1], key=lambda t: run.sign * rechecked.get(t.number, 0))
        conclude(ledger, built, best, plots=storage is not None)
        return Tuning(
            study=ledger.study,
            trial=best,
            test_score=ledger.attrs[RESULT]["test"],
            rechecked=rechecked,
            metric=run.metric,
            failures=run.errors.total(),
            dashboard=dashboard_command(storage),
        )


def _recheck(
    ledger: Ledger, objective: Function, trials: list[FrozenTrial], progress: bool
) -> dict[int, float]:
    """Each trial's mean under new seeds. The score that picked it is biased, so it has no part.

    A setting that fails there gets the worst score, and is tried again by the next call.
    """
    cell, known = ledger.cell, dict(ledger.attrs.get(_RECHECKS, {}))
    missing = [trial for trial in trials if str(trial.number) not in known]
    seeds = range(cell.seed + 1, cell.seed + 1 + _RECHECK_SEEDS)
    failures = []
    for trial in tqdm(missing, "Rechecking", unit="setting", disable=not (progress and missing)):
        try:
            scores = [as_score(cell.problem.rescore(objective, trial.params, s)) for s in seeds]
        except Exception as error:
            failures.append(f"Trial {trial.number} failed its recheck: {explain(error)}")
            continue
        known[str(trial.number)] = statistics.fmean(scores)
        ledger.study.set_user_attr(_RECHECKS, dict(known))
    if failures and len(failures) == len(trials):
        raise RuntimeError(f"No setting passed the recheck, but the study is kept. {failures[0]}")
    for failure in failures:
        warnings.warn(failure, stacklevel=3)
    worst = -math.inf if cell.direction == "maximize" else math.inf
    return {trial.number: known.get(str(trial.number), worst) for trial in trials}
