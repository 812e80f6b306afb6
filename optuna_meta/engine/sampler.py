"""The Optuna sampler that runs an algorithm."""

import contextlib
import secrets
import threading
import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, override

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState

from optuna_meta.engine.algorithm import Algorithm
from optuna_meta.engine.checks import check_choice, check_int
from optuna_meta.engine.history import History
from optuna_meta.engine.member import Member
from optuna_meta.engine.planner import Planner
from optuna_meta.engine.randomness import Randomness
from optuna_meta.engine.ranges import Range, to_external
from optuna_meta.engine.record import FAILED_KEY
from optuna_meta.engine.storage import stop_optimize


@dataclass(kw_only=True, eq=False)
class PopulationSampler[Individual = Member](Algorithm[Individual], BaseSampler):
    """The base of every sampler here. A subclass adds its settings, `propose` and `survive`.

    Args:
        seed: With a seed and one worker, a study is the same however often it is resumed.
            Parallel workers may share one.
        population_size: The number of individuals, and of trials in the first generation.
        screening: Breed many candidates for each trial, and evaluate the one that a model of
            the history finds most promising.
        allow_repeats: Let the sampler choose a configuration again, for a noisy objective. Its
            trials then rank by their mean.
        stop_when_exhausted: Stop ``optimize`` when a finite space is used up, rather than warn
            and repeat the least-tried configuration.
    """

    seed: int | None = None
    population_size: int = 10
    screening: bool = False
    allow_repeats: bool = False
    stop_when_exhausted: bool = False

    def __post_init__(self) -> None:
        if self.seed is not None:
            check_int("seed", self.seed, 0)
        check_int("population_size", self.population_size, self._smallest_population)
        for name in ("screening", "allow_repeats", "stop_when_exhausted"):
            check_choice(name, getattr(self, name), True, False)
        self._entropy = secrets.randbits(64)
        self._forget()

    _smallest_population = 2

    @property
    def _may_repeat(self) -> bool:
        return self.allow_repeats

    def _forget(self) -> None:
        self._lock = threading.RLock()
        self._planner: Planner | None = None
        self._has_warned = False

    @override
    def __getstate__(self) -> dict[str, Any]:
        return {name: v for name, v in vars(self).items() if name not in ("_lock", "_planner")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    @override
    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        # The whole configuration is planned at once, but handed out by `sample_independent`:
        # only that shows the range of each suggest call, and so a change that needs a new plan.
        return {}

    @override
    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        # Only a direct caller passes a space that is not empty.
        return {
            name: self.sample_independent(study, trial, name, distribution)
            for name, distribution in search_space.items()
        }

    @override
    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        allowed = Range.of(param_distribution)
        with self._lock:
            plan = self._planner_for(study).plans.get(trial.number)
            if plan is None or plan.expected.get(param_name) != allowed:
                with self._changing(study) as planner:
                    plan = planner.revise(study, trial, param_name, allowed)
        return to_external(param_distribution, plan.record["claim"][param_name])

    @override
    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        with self._lock, self._changing(study) as planner:
            plan = planner.plans.pop(trial.number, None)
            if state == TrialState.FAIL:
                planner.history.store.set_system_attr(trial, FAILED_KEY, True)
            if self.stop_when_exhausted and trial.params and planner.is_last(study, trial, state):
                stop_optimize(study)
            elif plan and not self._has_warned and planner.has_repeated(plan, trial):
                self._has_warned = True
                warnings.warn(
                    f"The search space is exhausted: every configuration has been tried, so "
                    f"{self} now repeats the least-tried ones. With `stop_when_exhausted=True`, "
                    "`optimize` stops instead.",
                    stacklevel=2,
                )

    @contextlib.contextmanager
    def _changing(self, study: Study) -> Iterator[Planner]:
        """The planner, dropped if a Ctrl-C or an error may have left it half updated."""
        try:
            yield self._planner_for(study)
        except BaseException:
            self._planner = None
            raise

    def _planner_for(self, study: Study) -> Planner:
        if self._planner is None or not self._planner.history.store.holds(study):
            unseeded = self._entropy + zlib.crc32(study.study_name.encode())
            randomness = Randomness(unseeded if self.seed is None else int(self.seed))
            history = History(study, self, randomness)
            self._planner = Planner(
                history, screening=self.screening, allow_repeats=self._may_repeat
            )
            self._has_warned = False
        return self._planner
