"""What a worker does: spend tickets, and conclude a study."""

import math
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.exceptions import ExperimentalWarning, StorageInternalError, UpdateFinishedTrialError
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.trial import FrozenTrial, Trial, TrialState

from optuna_meta.objectives import Objective
from optuna_meta.studies.cells import Cell
from optuna_meta.studies.database import Location, connected, explain
from optuna_meta.studies.fingerprint import differences
from optuna_meta.studies.ledger import ERROR, RESULT, SECONDS, TICKET, Ledger, is_evaluation
from optuna_meta.studies.problems import Function
from optuna_meta.studies.runs import Run, best_first
from optuna_meta.studies.stopwatch import Stopwatch
lazy from optuna_meta.studies.dashboard import save_population_plots

_MOST_FAILURES_WITHOUT_A_RESULT = 20


@dataclass(frozen=True, eq=False)
class Share:
    """The tickets of one study that one worker spends."""

    cell: Cell
    owner: str
    tickets: Sequence[int]


@dataclass(frozen=True, eq=False)
class Job:
    """Studies of one objective and seed, run in turn. Running it again does what is missing.

    Attributes:
        location: ``None`` keeps each study in memory, just until it is summed up.
        concludes: Whether no other job works on these studies.
    """

    shares: Sequence[Share]
    location: Location | None
    concludes: bool

    def run(
        self, advance: Callable[[], object] = lambda: None
    ) -> Iterator[tuple[Cell, Run | None]]:
        """Yield each cell when it is done, with its result if no storage has that."""
        objective = self._objective()
        for share in self.shares:
            with quiet(), connected(self.location or InMemoryStorage()) as storage:
                if self.location is None:
                    share = Share(share.cell, *Ledger.create(storage, share.cell).claim())
                ledger = _spend(storage, share, objective, advance)
                if self.concludes:
                    ranked = best_first(ledger.evaluations, share.cell.direction)
                    conclude(ledger, objective, next(iter(ranked), None), plots=bool(self.location))
                run = None if self.location else Run.of(ledger)
            yield share.cell, run

    def _objective(self) -> Function:
        cell = self.shares[0].cell
        objective = cell.problem.build(cell.seed)
        if isinstance(objective, Objective):  # it has read its data again, perhaps elsewhere
            changes = differences(cell.definition["objective"], cell.problem.describe(objective))
            if changes:
                raise ValueError(f"A worker's {cell.problem.label} differs: its {changes[0]}.")
        return objective


@contextmanager
def quiet() -> Iterator[None]:
    """Silence Optuna's remarks on single trials; the report sums them up."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ExperimentalWarning)
            warnings.filterwarnings("ignore", "The reported value is ignored")  # on a rerun
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def as_score(value: Any) -> float:
    if not hasattr(value, "__float__") or math.isnan(value):
        raise ValueError(f"The objective must return one number, not {value!r}.")
    return float(value)


def conclude(ledger: Ledger, objective: Function, best: FrozenTrial | None, *, plots: bool) -> None:
    """Score the chosen trial on the test data, unless that is on record, and save the plots."""
    before = ledger.attrs.get(RESULT, {})
    result: dict[str, Any] = {
        "trials": ledger.cell.trials,
        "best": best and best.number,
        "test": None,
    }
    if before and before["best"] == result["best"]:
        result["test"] = before["test"]
    elif best and isinstance(objective, Objective) and objective.has_test_data:
        result["test"] = objective.test_score(best.params)
    if result != before:
        if plots:
            save_population_plots(ledger.study)
        ledger.study.set_user_attr(RESULT, result)


def _spend(
    storage: BaseStorage, share: Share, objective: Function, advance: Callable[[], object]
) -> Ledger:
    cell, ledger = share.cell, Ledger(storage, share.cell)
    trials = ledger.trials
    spent = {t.user_attrs.get(TICKET) for t in trials if is_evaluation(t)}
    interrupted = {t.user_attrs.get(TICKET): t for t in trials if not t.state.is_finished()}
    tickets = [ticket for ticket in share.tickets if ticket not in spent]
    if not tickets:
        return ledger
    is_first = tickets[0] == 0 and not any(trial.params for trial in trials)
    stream = () if is_first else (tickets[0], len(trials))
    ledger.study.sampler = cell.contender.build(cell.seed, cell.trials, stream)
    evaluator = _Evaluator(ledger, objective)
    for ticket in tickets:
        with suppress(UpdateFinishedTrialError):  # an older run's worker has finished it
            evaluator.evaluate(ledger.start(ticket, share.owner, interrupted.get(ticket)))
        advance()
    return ledger


class _Evaluator:
    """Runs trials, with their time divided between the sampler and the objective."""

    def __init__(self, ledger: Ledger, objective: Function) -> None:
        self._ledger, self._objective = ledger, objective
        self._stopwatch = Stopwatch(ledger.study.sampler)
        self._charged = 0.0
        self._failures = 0

    def evaluate(self, trial: Trial) -> None:
        watch, value, failure = self._stopwatch, None, None
        start = time.perf_counter() - watch.seconds
        try:
            state, value = TrialState.COMPLETE, as_score(self._objective(trial))
        except optuna.TrialPruned:
            state = TrialState.PRUNED
        except StorageInternalError, UpdateFinishedTrialError:
            raise
        except Exception as error:
            if error is watch.error:
                label = self._ledger.cell.contender.label
                raise RuntimeError(f"The sampler {label} failed: {explain(error)}") from error
            state, failure = TrialState.FAIL, error
            trial.set_user_attr(ERROR, self._explain(error))
        seconds = time.perf_counter() - watch.seconds - start
        if isinstance(self._objective, Objective):
            # What the model costs from scratch, whichever trial or sampler grew its trees.
            seconds = trial.user_attrs.get("train_seconds", seconds)
        working = watch.seconds - watch.import_seconds
        trial.set_user_attr(SECONDS, [round(working - self._charged, 6), round(seconds, 6)])
        self._charged = working
        self._ledger.study.tell(trial, value, state, skip_if_finished=True)
        if failure:
            self._give_up_if_hopeless(failure)

    def _explain(self, error: Exception) -> str:
        """The error and, as no traceback is shown, where in the user's file it arose."""
        frames = traceback.extract_tb(error.__traceback__)[1:]
        if not frames or frames[0].filename == __file__ or isinstance(self._objective, Objective):
            return explain(error)
        place = [frame for frame in frames if frame.filename == frames[0].filename][-1]
        return f"{explain(error)} ({Path(place.filename).name}, line {place.lineno})"

    def _give_up_if_hopeless(self, failure: Exception) -> None:
        self._failures += 1
        if self._failures == _MOST_FAILURES_WITHOUT_A_RESULT and all(
            trial.state == TrialState.FAIL for trial in self._ledger.evaluations
        ):
            raise RuntimeError(
                f"Every trial of {self._ledger.cell.name!r} has failed: {self._explain(failure)}"
            ) from failure
