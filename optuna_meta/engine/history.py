"""A cache of what the storage says: the space, the configurations taken, and the population."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from optuna import Study
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from optuna_meta.engine.algorithm import Algorithm
from optuna_meta.engine.lineage import Lineage
from optuna_meta.engine.member import Member, Outcome, Score, Tier
from optuna_meta.engine.observation import Key, Observation, key_of
from optuna_meta.engine.randomness import Randomness
from optuna_meta.engine.ranges import Range
from optuna_meta.engine.record import FAILED_KEY, Fit, Record, own_record, read_record
from optuna_meta.engine.running import Running
from optuna_meta.engine.space import Space
from optuna_meta.engine.storage import ENQUEUED_KEY, StudyStore
from optuna_meta.engine.structure import Structure

_RECENTLY_STARTED = 64  # trials; older ones that still run are most likely dead
_OVERTAKEN = 4  # times, by each worker; a trial that still runs then may well be dead
_ALIKE = 4  # results; fewer may be equal by chance


class History:
    """One study, folded in order of number, so that every process reaches the same state.

    Attributes:
        members: One for each configuration with a result, in order of arrival.
        running: The unfinished trials, by number.
        fit: The latest fit of the screening models.
    """

    def __init__(self, study: Study, algorithm: Algorithm[Any], randomness: Randomness) -> None:
        self.algorithm, self.randomness = algorithm, randomness
        self.signature = (
            f"{type(algorithm).__name__}/{algorithm.population_size}/{algorithm.brood_size}"
        )
        self._study = study
        self._signs = [-1.0 if d == StudyDirection.MAXIMIZE else 1.0 for d in study.directions]
        self._start()

    def _start(self) -> None:
        self.store = StudyStore(self._study)
        self.running: dict[int, Running] = {}
        self.fit: Fit | None = None
        self._fitted_by = 0
        self._fixed: dict[str, Any] = {}
        self._structure = Structure()
        self._space: Space | None = None
        self._finished: list[_Finished] = []
        self._failures: set[Key] = set()
        self._tried_twice: set[int] = set()
        self._origin: int | None = None
        self._refold()

    def _refold(self) -> None:
        self.members: list[Member] = []
        self.lineage = Lineage(self.algorithm, self.randomness)
        self._tried: Counter[Key] = Counter()
        self._outcomes: dict[Key, Outcome] = {}
        self._levels: Counter[tuple[object, ...]] = Counter()
        self._folded = 0

    def refresh(self, fixed: dict[str, Any]) -> None:
        """Read the storage, and fold in what is new. ``fixed`` values count as within range."""
        while (trials := self.store.read()) is None:
            self._start()
        settled, running = self._structure.settled, {}
        for trial in trials:
            record = own_record(trial)
            if record and record["algorithm"] == self.signature:
                self._origin = record["origin"]
            if record and "fit" in record and trial.number >= self._fitted_by:
                self.fit, self._fitted_by = record["fit"], trial.number
            if record and "second_try_of" in record:
                self._tried_twice |= {record["second_try_of"], trial.number}
            if trial.state.is_finished():
                self._observe(trial, record)
            else:
                running[trial.number] = Running.of(trial, self.running.get(trial.number))
        self.running = running

        if self._structure.settled != settled or fixed != self._fixed:
            self._fixed = fixed
            self._refold()  # a range has changed, and with it which trials count
        for finished in self._finished[self._folded :]:
            self._fold(finished)
        self._folded = len(self._finished)
        self._space = None

    @property
    def space(self) -> Space:
        """What the finished and the running trials show. Most reads never ask for it."""
        if self._space is None:
            self._space = self._structure.space_with([t.seen for t in self.recently_started()])
        return self._space

    def space_after(self, seen: Observation) -> Space:
        """The space, with what a trial shows that has ended but is not yet stored as finished."""
        expected = {name: each for name, each in self.space.ranges(seen.values).items() if each}
        if expected == seen.ranges:
            return self.space
        return self._structure.space_with([*(each.seen for each in self.recently_started()), seen])

    def recently_started(self) -> list[Running]:
        newest = max(self.running, default=0)
        return [each for n, each in self.running.items() if n > newest - _RECENTLY_STARTED]

    @property
    def is_flat(self) -> bool:
        """Whether no result has yet told one configuration from another."""
        return len(self._levels) == 1 and self._levels.total() >= _ALIKE

    def cut_off(self, number: int) -> tuple[int, dict[str, float]] | None:
        """A failed or overdue trial that stopped just as it entered an unknown branch.

        That branch looks as if it had no parameters, and so as if the trial had used it up.
        """
        if self._structure.space.is_plain:
            return None
        recent = self._finished[-_RECENTLY_STARTED:]
        overdue = self._overdue(number)
        ended = {each.trial.number: each.seen.values for each in recent if not each.seen.whole}
        ended |= {
            n: each.claim | each.seen.values for n, each in self.running.items() if n < overdue
        }
        suspects = (each for each in ended.items() if each[0] not in self._tried_twice)
        return next((each for each in suspects if self.space.is_unexplored(each[1])), None)

    def _overdue(self, number: int) -> int:
        """The number below which a running trial may well be dead, as seen from ``number``."""
        return number - _OVERTAKEN * len(self.recently_started())

    def origin(self, number: int) -> int:
        """The number of the algorithm's first trial, as seen from trial ``number``."""
        if self._origin is not None:
            return min(self._origin, number)
        # Workers that start together have not written their records yet.
        while number - 1 in self.running and self.running[number - 1].is_blank:
            number -= 1
        return number

    def taken(self, besides: int | None) -> Taken:
        """The configurations that trials other than the given one have."""
        claimed: Counter[Key] = Counter()
        overdue = self._overdue(max(self.running, default=0))
        for number, each in self.running.items():
            if number != besides:
                claimed.update(each.keys(self.space))
                claimed.update(each.reserved(self.space) if number >= overdue else ())
        return Taken(self._tried, claimed)

    def _observe(self, trial: FrozenTrial, record: Record | None) -> None:
        seen = Observation.of(trial)
        if trial.state == TrialState.FAIL:
            # One failure may be a Ctrl-C between two suggest calls. The same one twice is not.
            key = key_of(seen.values)
            seen.whole = key in self._failures and not _is_lost(trial)
            if not _is_lost(trial):
                self._failures.add(key)
        if seen.values:
            self._structure.observe(seen)
        mine = record and record["algorithm"] == self.signature
        self._finished.append(_Finished(trial, seen, record if mine else None))

    def _fold(self, finished: _Finished) -> None:
        trial, record = finished.trial, finished.record
        generation = record["generation"] if record else None
        if generation is not None:
            self.lineage.open(generation)
        values = _in_todays_ranges(finished.seen, self._structure.settled, self._fixed)
        key = key_of(finished.seen.values if values is None else values)
        self._tried[key] += 1
        if not values or _is_lost(trial):
            return

        constraints = list(trial.constraints.values())
        score, margin = Score.of(trial, self._signs, constraints), max(constraints, default=None)
        if score.tier != Tier.FAILED and len(self._levels) < 2:
            # Among infeasible results, only the violation can lead to a feasible one.
            self._levels[score[:2] if score.tier == Tier.INFEASIBLE else score] += 1
        is_new = key not in self._outcomes
        if is_new:
            self._outcomes[key] = Outcome(score, margin)
        else:
            self._outcomes[key].add(score, margin)
        parents = record["parents"] if record else []
        slot = record["slot"] if record and parents else None
        hidden = _hidden_genes(read_record(trial), finished.seen)
        member = Member(trial.number, key, parents, slot, self._outcomes[key], values, hidden)
        if is_new:
            self.members.append(member)
        self.lineage.add(member, generation)


@dataclass(frozen=True, slots=True)
class Taken:
    """How many trials have each configuration."""

    finished: Counter[Key]
    claimed: Counter[Key]

    def count(self, key: Key) -> int:
        return self.finished.get(key, 0) + self.claimed.get(key, 0)

    def first_free(self, keys: Iterable[Key]) -> int | None:
        """The position of the first key that no trial has."""
        for position, key in enumerate(keys):
            if key not in self.finished and key not in self.claimed:
                return position
        return None

    def __len__(self) -> int:
        return len(self.finished) + len(self.claimed)


@dataclass(frozen=True, slots=True)
class _Finished:
    trial: FrozenTrial
    seen: Observation
    record: Record | None  # only if this algorithm chose the trial


def _is_lost(trial: FrozenTrial) -> bool:
    """Whether the heartbeat failed it, which says nothing about its setting."""
    attrs = trial.system_attrs
    if trial.state != TrialState.FAIL or FAILED_KEY in attrs:
        return False
    return read_record(trial) is not None or ENQUEUED_KEY in attrs


def _in_todays_ranges(
    seen: Observation, settled: dict[str, Range], fixed: dict[str, Any]
) -> dict[str, float] | None:
    """The trial's values, or ``None`` if the search can no longer reach them."""
    values = seen.values
    for name, then in seen.ranges.items():
        today, value = settled.get(name, then), values[name]
        if today.choices != then.choices:
            if not then.choices or then.choices[round(value)] not in today.choices:
                return None
            values = values | {name: today.choices.index(then.choices[round(value)])}
        elif not today.low <= value <= today.high and value != fixed.get(name):
            return None
    return values


def _hidden_genes(record: Record | None, seen: Observation) -> dict[str, float]:
    """The recorded genes that agree with what the trial really got."""
    return {
        name: gene
        for name, gene in (record["genes"] if record else {}).items()
        if name not in seen.values or abs(gene - seen.values[name]) <= seen.ranges[name].step / 2
    }
