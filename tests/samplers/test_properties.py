"""Random spaces and stopping points, against an enumeration that knows nothing of the engine."""

import hashlib

import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from tests.sweep import FACTORIES, count_repeats, params_of, run, trials_of

FINITE = {
    IntDistribution(-1, 1): [-1, 0, 1],
    IntDistribution(1, 4, log=True): [1, 2, 3, 4],
    IntDistribution(0, 4, step=4): [0, 4],
    FloatDistribution(0.25, 0.75, step=0.25): [0.25, 0.5, 0.75],
    CategoricalDistribution([None, "a", 2.5]): [None, "a", 2.5],
    CategoricalDistribution([True, False]): [True, False],
    IntDistribution(3, 3): [3],
}
CONTINUOUS = [FloatDistribution(-3, 7), FloatDistribution(1e-5, 0.1, log=True)]


def programs(distributions, size):
    """Lists of (distribution, conditions); a condition is (earlier step, position of its value)."""
    conditions = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=2)
    return st.lists(
        st.tuples(st.sampled_from(distributions), conditions), min_size=1, max_size=size
    )


def is_active(program, step, params):
    for earlier, position in program[step][1] if step else []:
        options = FINITE.get(program[earlier % step][0])
        value = params.get(f"p{earlier % step}", "dormant")
        if value == "dormant" or (
            value == options[position % len(options)] if options else value > 0.01
        ):
            return False
    return True


def objective_of(program, trouble=False):
    def objective(trial):
        for step, (distribution, _) in enumerate(program):
            if is_active(program, step, trial.params):
                trial._suggest(f"p{step}", distribution)
        noise = hashlib.md5(repr(trial.params).encode()).digest()
        if trouble and noise[1] < 50:
            raise optuna.TrialPruned
        return float("nan") if trouble and noise[1] < 90 else noise[0]

    return objective


def count_configurations(program, step=0, params=None):
    params = params or {}
    if step == len(program):
        return 1
    if not is_active(program, step, params):
        return count_configurations(program, step + 1, params)
    values = FINITE[program[step][0]]
    return sum(count_configurations(program, step + 1, params | {f"p{step}": v}) for v in values)


samplers = st.sampled_from(sorted(FACTORIES)).map(FACTORIES.get)


@settings(max_examples=120)
@given(programs(list(FINITE), 4), samplers, st.integers(0, 99))
def test_a_finite_space_is_covered_once(program, make, seed):
    study = run(make(seed=seed, stop_when_exhausted=True), objective_of(program), 300)
    assert count_repeats(trials_of(study)) == 0
    assert len(study.trials) == count_configurations(program)


@settings(max_examples=60)
@pytest.mark.filterwarnings("ignore:The search space is exhausted")
@given(programs([*FINITE, *CONTINUOUS], 6), samplers, st.integers(1, 29), st.integers(1, 2))
def test_resume_at_any_trial(program, make, stop, objectives):
    single = objective_of(program, trouble=True)

    def objective(trial):
        return [single(trial), len(trial.params)][:objectives]

    arguments = {"directions": ["minimize"] * objectives}
    study = run(make(seed=0), objective, stop, **arguments)
    study.sampler = make(seed=0)
    study.optimize(objective, n_trials=30 - stop)
    assert params_of(study) == params_of(run(make(seed=0), objective, 30, **arguments))
