"""Every private call into Optuna."""

import bisect
import itertools
from operator import attrgetter
from typing import Any

from optuna import Study
from optuna.samplers import PartialFixedSampler
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial

ENQUEUED_KEY = "fixed_params"
_NUMBER = attrgetter("number")


class StudyStore:
    """One study in its storage, read through a cursor."""

    def __init__(self, study: Study) -> None:
        self._storage, self._study_id, self._name = (
            study._storage,
            study._study_id,
            study.study_name,
        )
        self._cursor = 0
        self._unfinished: list[int] = []
        self._landmark: FrozenTrial | None = None

    def holds(self, study: Study) -> bool:
        """Whether it is the same study. Hyperband wraps it in a new object for every call."""
        return (
            study._storage is self._storage
            and study._study_id == self._study_id
            and study.study_name == self._name
        )

    def read(self) -> list[FrozenTrial] | None:
        """The trials that are new or were unfinished at the last read, in order of number.

        Returns ``None`` if the study has been deleted and made anew under the same name and id.
        """
        trials = self._read_in_memory() if self._is_in_memory else self._read_listed()
        if trials is None:
            return None
        end = max(self._cursor, trials[-1].number + 1 if trials else 0)
        finished = {trial.number for trial in trials if trial.state.is_finished()}
        # A number that the read skipped stays on the list, like a running trial's.
        watched = itertools.chain(self._unfinished, range(self._cursor, end))
        self._unfinished = [number for number in watched if number not in finished]
        self._cursor = end
        return trials

    def set_system_attr(self, trial: FrozenTrial, key: str, value: Any) -> None:
        self._storage.set_trial_system_attr(trial._trial_id, key, value)

    def set_user_attr(self, trial: FrozenTrial, key: str, value: Any) -> None:
        self._storage.set_trial_user_attr(trial._trial_id, key, value)
        trial.user_attrs[key] = value  # shared with the live trial, so the objective sees it

    @property
    def _is_in_memory(self) -> bool:
        return isinstance(self._storage, InMemoryStorage)

    def _read_in_memory(self) -> list[FrozenTrial]:
        # Listing copies the whole study, while a look-up by number takes constant time here.
        storage, trials = self._storage, []
        for number in itertools.chain(self._unfinished, itertools.count(self._cursor)):
            try:
                trial_id = storage.get_trial_id_from_study_id_trial_number(self._study_id, number)
            except KeyError:
                break
            trials.append(storage.get_trial(trial_id))
        return trials

    def _read_listed(self) -> list[FrozenTrial] | None:
        listed = self._storage.get_all_trials(self._study_id, deepcopy=False)
        first = listed[0] if listed else None
        if self._landmark and (not first or first.datetime_start != self._landmark.datetime_start):
            return None
        if first and first.state.is_finished():
            self._landmark = first

        def position(number: int) -> int:
            # A read can have gaps, so a number is no index.
            return bisect.bisect_left(listed, number, key=_NUMBER)

        earlier = [t for n in self._unfinished for t in listed[position(n) : position(n + 1)]]
        return earlier + listed[position(self._cursor) :]


def wrapper_params(study: Study) -> dict[str, Any]:
    """The values that a ``PartialFixedSampler`` around the sampler has fixed."""
    fixed: dict[str, Any] = {}
    sampler = study.sampler
    while isinstance(sampler, PartialFixedSampler):
        fixed = sampler._fixed_params | fixed
        sampler = sampler._base_sampler
    return fixed


def stop_optimize(study: Study) -> None:
    """Stop the loop, if there is one: ``Study.stop`` raises under ask-and-tell."""
    outer = getattr(study, "_study", study)  # Hyperband's bracket study wraps the real one
    if outer._thread_local.in_optimize_loop:
        outer.stop()
