"""Decide a trial's configuration, claim it in the storage, and revise it when surprised."""

import functools
import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from optuna_meta.engine.algorithm import Brood, Turn
from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.choice import NEAREST, SECOND_TRY, Choice, choose, is_used_up
from optuna_meta.engine.cube import Cube
from optuna_meta.engine.history import History
from optuna_meta.engine.observation import Observation, key_of
from optuna_meta.engine.ranges import DORMANT, Range
from optuna_meta.engine.record import FORMAT, RECORD_KEY, Record, own_record
from optuna_meta.engine.running import as_values
from optuna_meta.engine.screening import Screen
from optuna_meta.engine.space import Space
from optuna_meta.engine.storage import ENQUEUED_KEY, wrapper_params


@dataclass(slots=True)
class Plan:
    """A running trial's record, with the ranges that it is expected to ask for."""

    record: Record
    choice: Choice | None  # None if it was read back from the storage
    genes: dict[str, float]
    expected: dict[str, Range | None]


class Planner:
    """Plans the trials of one study.

    Attributes:
        plans: The plans of the trials that run through this object, by number.
    """

    def __init__(self, history: History, *, screening: bool, allow_repeats: bool) -> None:
        self.history, self._screening, self._allow_repeats = history, screening, allow_repeats
        self.plans: dict[int, Plan] = {}

    def revise(self, study: Study, trial: FrozenTrial, name: str, allowed: Range) -> Plan:
        """Plan a trial at its first suggest call, or at one that its plan did not expect."""
        history, plan = self.history, self.plans.get(trial.number)
        held = wrapper_params(study)
        if plan is None:
            history.refresh(held)
            plan = self._recorded_plan(trial)
        seen = Observation.of(trial)
        # From the cache, since `trial.system_attrs` costs a query.
        running = history.running.get(trial.number)
        fixed = held | (running.enqueued if running else {})
        shown = plan.choice if plan else None
        # A retry is the dead trial again, whose own claim it must not yield to.
        may_repeat = self._allow_repeats or bool(plan and plan.record["number"] != trial.number)

        for attempt in itertools.count():
            space = self._space(seen, name, allowed, fixed)
            kept = self._carried_over(plan, trial, space) if plan and attempt == 0 else None
            if kept and (may_repeat or not self._is_taken(kept, trial)):
                unchanged = plan is not None and kept.record["claim"] == plan.record["claim"]
                plan = kept
                if unchanged:
                    break
            else:
                plan = self._fresh_plan(trial, space, attempt)
            history.store.set_system_attr(trial, RECORD_KEY, plan.record)
            if may_repeat or (not kept and plan.choice and plan.choice.operator == SECOND_TRY):
                break
            # Of two workers that claim the same at once, at least one now sees the other.
            history.refresh(held)
            if not history.space.rules.keys() <= space.rules.keys():
                continue  # another worker has shown a new parameter meanwhile
            if not self._is_taken(plan, trial):
                break
            if plan.choice and plan.choice.is_repeat and self._is_used_up(space, trial.number):
                break

        assert plan is not None
        if plan.choice and not (shown and _attrs_of(shown) == _attrs_of(plan.choice)):
            attrs = {"meta:generation": plan.record["generation"], **_attrs_of(plan.choice)}
            for key, value in attrs.items():
                history.store.set_user_attr(trial, key, value)
        self.plans[trial.number] = plan
        return plan

    def has_repeated(self, plan: Plan, trial: FrozenTrial) -> bool:
        """Whether a trial that has just ended was a repeat for lack of anything else."""
        if not plan.choice or not plan.choice.is_repeat or ENQUEUED_KEY in trial.system_attrs:
            return False
        # It may have gone on to a parameter that was not known, or stopped short of one.
        return Observation.of(trial).values == plan.record["claim"]

    def is_last(self, study: Study, trial: FrozenTrial, state: TrialState) -> bool:
        """Whether a trial that has just ended leaves no configuration untried."""
        seen, fixed = Observation.of(trial), wrapper_params(study)
        seen.whole = state != TrialState.FAIL
        free = (each for name, each in seen.ranges.items() if name not in fixed)
        if any(not each.step and each.low < each.high for each in free):
            return False
        self.history.refresh(fixed)
        if any(each.is_waiting for each in self.history.running.values()):
            return False
        space = self.history.space_after(seen)
        return self._is_used_up(space.given({}, as_values(fixed, space)), None)

    def _is_used_up(self, space: Space, besides: int | None) -> bool:
        cube = Cube(space.axes, self.history.randomness.for_trial(0, 0))
        return is_used_up(space, cube, self.history.taken(besides))

    def _space(self, seen: Observation, name: str, allowed: Range, fixed: dict[str, Any]) -> Space:
        space, ranges = self.history.space, seen.ranges | {name: allowed}
        news = {
            each: actual
            for each, actual in ranges.items()
            if not ((rule := space.rules.get(each)) and rule.is_plain and rule.frame == actual)
        }
        return space.given(news, as_values(fixed, space) | seen.values)

    def _is_taken(self, plan: Plan, trial: FrozenTrial) -> bool:
        return self.history.taken(besides=trial.number).count(key_of(plan.record["claim"])) > 0

    def _recorded_plan(self, trial: FrozenTrial) -> Plan | None:
        """The plan of a retried trial, or of one that another sampler object began."""
        running = self.history.running.get(trial.number)
        record = own_record(trial) if running and running.claim else None
        return record and Plan(record, None, record["claim"] | record["genes"], {})

    def _carried_over(self, plan: Plan, trial: FrozenTrial, space: Space) -> Plan:
        """The same genes in a space that is now better known."""
        size, origin = self.history.algorithm.population_size, plan.record["origin"]
        genes = space.row(plan.genes, math.nan)
        new = np.isnan(genes)
        if new.any():
            unit = np.zeros(len(genes))
            names = list(itertools.compress(space.names, new))
            unit[new] = self.history.randomness.spread(names, origin, trial.number - origin, size)
            genes = np.where(new, space.axes.from_unit(unit), genes)
        [values] = space.express(space.axes.fold(genes)[None])
        choice = plan.choice
        if choice and choice.is_repeat:
            choice = replace(choice, operator=NEAREST)
        return _plan(plan.record, choice, space, genes, values)

    def _fresh_plan(self, trial: FrozenTrial, space: Space, attempt: int) -> Plan:
        history, algorithm, lineage = self.history, self.history.algorithm, self.history.lineage
        origin, size = history.origin(trial.number), algorithm.population_size
        ticket = trial.number - origin
        generation, slot = lineage.calendar.place_of(ticket)
        lineage.open(generation)
        rng = history.randomness.for_trial(trial.number, attempt)
        cube = Cube(space.axes, rng)
        screen = Screen(history, space, trial.number, rng, repeats=self._allow_repeats)

        def draw(count: int) -> Brood:
            spread = history.randomness.spread(space.names, origin, ticket, size)
            return Brood(np.vstack([spread, cube.random(count - 1)]), "initial")

        # A warm start that fills the population takes the place of the first generation.
        enough = lineage.joined >= (max(size // 2, 1) if generation else size)
        propose, promise = draw, None
        # A model of equal results would only send the search to the corners.
        if enough and not lineage.elite[0].has_failed and not (self._screening and history.is_flat):
            leaders = lineage.leaders
            best = leaders[int(rng.integers(len(leaders))) if len(leaders) > 1 else 0]
            elapsed = lineage.calendar.start_of(generation)
            turn = Turn(slot, elapsed, best, rng, cube, screen.promise_of_genes, space)
            propose = functools.partial(algorithm.propose, lineage.population, turn)
            promise = screen.promise if self._screening else None
        taken = None if self._allow_repeats else history.taken(besides=trial.number)
        if cut_off := None if space.pins else history.cut_off(trial.number):
            genes = space.row(cut_off[1], math.nan)
            genes = np.where(np.isnan(genes), space.axes.from_unit(cube.random(1)[0]), genes)
            choice = Choice(genes, space.express(genes[None])[0], SECOND_TRY, [])
        else:
            choice = choose(propose, promise, space, cube, taken, algorithm.first_candidates)

        record = Record(
            format=FORMAT,
            number=trial.number,
            algorithm=history.signature,
            origin=origin,
            generation=generation,
            slot=slot,
            parents=choice.parents,
            claim={},
            genes={},
        )
        earlier = self.plans.get(trial.number)
        if fit := screen.new_fit or (earlier and earlier.record.get("fit")):
            record["fit"] = fit
        if cut_off:
            record["second_try_of"] = cut_off[0]
        elif earlier and "second_try_of" in earlier.record:
            record["second_try_of"] = earlier.record["second_try_of"]
        return _plan(record, choice, space, choice.genes, choice.values)


def _plan(
    record: Record, choice: Choice | None, space: Space, genes: Floats, values: Floats
) -> Plan:
    by_name = dict(zip(space.names, genes.tolist(), strict=True))
    pairs = zip(space.names, values.tolist(), strict=True)
    claim = {name: value for name, value in pairs if value != DORMANT}
    record = record.copy()
    record["claim"] = claim
    record["genes"] = {
        name: by_name[name]
        for name, frame in zip(space.names, space.frames, strict=True)
        if name not in claim or (frame.step and not frame.choices)
    }
    return Plan(record, choice, by_name, space.ranges(claim))


def _attrs_of(choice: Choice) -> dict[str, Any]:
    return {"meta:operator": choice.operator, "meta:parents": choice.parents}
