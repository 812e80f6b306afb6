"""The bookkeeping that keeps a study's budget exact.

A budget of n is the tickets 0 to n - 1. A run hands the unspent ones to its workers, and each
trial notes its ticket. A trial that was cut short is run again under its own number. Only the
newest run of a study may start trials, so a forgotten process cannot overspend.
"""

import copy
import secrets
from contextlib import suppress
from typing import Any, Self

import optuna
from optuna.exceptions import UpdateFinishedTrialError
from optuna.samplers import BaseSampler, RandomSampler
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, Trial, TrialState

from optuna_meta.studies.cells import Cell
from optuna_meta.studies.fingerprint import differences

DEFINITION, BUDGETS, OWNER, RESULT = "meta:definition", "meta:budgets", "meta:owner", "meta:result"
TICKET, SECONDS, ERROR, RERUNS = "meta:ticket", "meta:seconds", "meta:error", "meta:reruns"

_MOST_RERUNS = 3
_DIFFERENCES_SHOWN = 4


def is_evaluation(trial: FrozenTrial) -> bool:
    """Whether it completed, was pruned, or failed in the objective."""
    if trial.state == TrialState.FAIL:
        return trial.user_attrs.get(ERROR) is not None
    return trial.state.is_finished()


class Ledger:
    """A cell's study in a storage."""

    def __init__(self, storage: BaseStorage, cell: Cell, sampler: BaseSampler | None = None):
        self.storage, self.cell = storage, cell
        self.study = optuna.load_study(
            study_name=cell.name,
            storage=storage,
            sampler=sampler or RandomSampler(),
            pruner=copy.deepcopy(cell.pruner),  # Hyperband learns from its study
        )
        self._id = storage.get_study_id_from_name(cell.name)

    @classmethod
    def create(cls, storage: BaseStorage, cell: Cell) -> Self:
        """Open the study, or make it. One that `check` lets pass despite a change starts anew."""
        with suppress(KeyError):
            if (ledger := cls(storage, cell)).attrs.get(DEFINITION) == cell.definition:
                return ledger
            optuna.delete_study(study_name=cell.name, storage=storage)
        optuna.create_study(storage=storage, study_name=cell.name, direction=cell.direction)
        ledger = cls(storage, cell)
        ledger.study.set_user_attr(DEFINITION, cell.definition)
        return ledger

    @property
    def attrs(self) -> dict[str, Any]:
        return self.storage.get_study_user_attrs(self._id)

    @property
    def trials(self) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False)

    @property
    def evaluations(self) -> list[FrozenTrial]:
        return list(filter(is_evaluation, self.trials))

    @property
    def is_concluded(self) -> bool:
        return bool(self.attrs.get(RESULT, {}).get("trials") == self.cell.trials)

    def check(self) -> None:
        """Refuse a study that holds the results of another experiment."""
        attrs, cell = self.attrs, self.cell
        stored = attrs.get(DEFINITION)
        changes = [
            f"the {part}'s {change}"
            for part, present in cell.definition.items()
            for change in differences(stored[part] if stored else present, present)
        ]
        if changes and all(t.state != TrialState.COMPLETE for t in self.trials):
            return  # there is no result to mix in or to lose, as after a bug in the objective
        if stored is None and self.trials:
            changes = ["it was not made by tune or compare"]
        if cell.trials < (budget := max(attrs.get(BUDGETS, [0]))):
            changes.append(f"its budget was {budget} trials and cannot shrink to {cell.trials}")
        if changes:
            raise ValueError(
                f"Cannot resume the study {cell.name!r}: "
                f"{'; '.join(changes[:_DIFFERENCES_SHOWN])}. Undo that, or use another storage."
            )

    def claim(self) -> tuple[str, list[int]]:
        """Become the study's owner. Returns the proof of that, and the unspent tickets."""
        owner, budget = secrets.token_hex(8), self.cell.trials
        self.study.set_user_attr(OWNER, owner)
        self.study.set_user_attr(BUDGETS, sorted({*self.attrs.get(BUDGETS, []), budget}))
        for params in self.cell.first_trials[len(self.trials) :]:
            self.study.enqueue_trial(params)
        trials = self.trials  # read after the claim, so it has all that older runs may finish
        spent = [trial.user_attrs.get(TICKET) for trial in trials if is_evaluation(trial)]
        used = set(spent)
        tickets = [t for t in range(budget) if t not in used][: max(budget - len(spent), 0)]

        unfinished = [trial for trial in trials if not trial.state.is_finished()]
        held = {trial.user_attrs.get(TICKET): trial.number for trial in unfinished}
        free = (ticket for ticket in tickets if ticket not in held)
        keepers = {held[ticket]: ticket for ticket in tickets if ticket in held}
        for trial in unfinished:
            ticket = keepers[trial.number] if trial.number in keepers else next(free, None)
            with suppress(UpdateFinishedTrialError):
                self.storage.set_trial_user_attr(self._trial_id(trial), TICKET, ticket)
                # Out of the queue, which SQLite may hand to two workers at once.
                self.storage.set_trial_state_values(self._trial_id(trial), TrialState.RUNNING)
        return owner, tickets

    def release(self, owner: str, unfinished: TrialState) -> None:
        """Stop the owner's workers at their next trial, and put what they left in this state."""
        if self.attrs.get(OWNER) != owner:
            return
        self.study.set_user_attr(OWNER, None)
        for trial in self.study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            self._drop(trial, unfinished)

    def start(self, ticket: int, owner: str, interrupted: FrozenTrial | None) -> Trial:
        """Spend a ticket on the trial that already holds it, or else on a new one."""
        self._check_owner(owner)
        if interrupted and interrupted.user_attrs.get(RERUNS, 0) >= _MOST_RERUNS:
            self._drop(interrupted, TrialState.FAIL)  # it may be what kills the workers
            interrupted = None
        if interrupted:
            trial = Trial(self.study, self._trial_id(interrupted))
            trial.set_user_attr(RERUNS, interrupted.user_attrs.get(RERUNS, 0) + 1)
        else:
            trial = self.study.ask()
            trial.set_user_attr(TICKET, ticket)
        # Write, then read: either a newer run sees this ticket, or this sees the newer run.
        self._check_owner(owner)
        return trial

    def _check_owner(self, owner: str) -> None:
        if self.attrs.get(OWNER) != owner:
            raise RuntimeError(f"Another run has taken over the study {self.cell.name!r}.")

    def _drop(self, trial: FrozenTrial, state: TrialState) -> None:
        with suppress(UpdateFinishedTrialError):
            self.storage.set_trial_user_attr(self._trial_id(trial), ERROR, None)
            self.storage.set_trial_state_values(self._trial_id(trial), state)

    def _trial_id(self, trial: FrozenTrial) -> int:
        return self.storage.get_trial_id_from_study_id_trial_number(self._id, trial.number)
