"""Any space, and no repeats in it."""

import itertools
import math
import statistics
import warnings

import optuna
import pytest

from optuna_meta import SDSGASampler
from tests.sweep import (
    count_repeats,
    every_class,
    every_sampler,
    grid,
    large_grid,
    mixed,
    params_of,
    run,
    tree,
    trials_of,
)

pytestmark = pytest.mark.filterwarnings("error:The search space is exhausted")


@every_sampler
def test_mixed_space_stays_in_range_and_improves(make):
    trials = trials_of(run(make(seed=1), mixed, 50))
    for trial in trials:
        trial._validate()
    assert count_repeats(trials) == 0
    values = [trial.value for trial in trials]
    assert statistics.median(values[30:]) < statistics.median(values[:10])


@every_sampler
@pytest.mark.parametrize(("objective", "size"), [(grid, 24), (tree, 20)])
def test_stops_exactly_when_a_finite_space_is_used_up(make, objective, size):
    trials = trials_of(run(make(seed=2, stop_when_exhausted=True), objective, 100))
    assert (len(trials), count_repeats(trials)) == (size, 0)


@every_class
def test_warns_once_and_repeats_the_least_tried(make):
    study = run(make(seed=0), grid, 24)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        study.optimize(grid, n_trials=24)
    assert ["exhausted" in str(each.message) for each in caught] == [True]
    assert count_repeats(trials_of(study)[24:]) == 0


@every_class
def test_conditional_parameters_evolve(make):
    def objective(trial):
        depth = trial.suggest_int("depth", 1, 3)
        widths = [trial.suggest_float(f"width_{layer}", 0, 1) for layer in range(depth)]
        return abs(widths[1] - 0.7) if depth > 1 else 1.0

    late = [trial.value for trial in trials_of(run(make(seed=3), objective, 100))[50:]]
    assert statistics.quantiles(late)[0] < 0.1  # 0.19 for random draws


@every_class
def test_a_late_parameter_reopens_a_used_up_space(make):
    study = run(make(seed=0), lambda trial: trial.suggest_int("x", 0, 3), 4)
    study.optimize(lambda t: t.suggest_int("x", 0, 3) + t.suggest_int("y", 0, 2), n_trials=12)
    assert count_repeats(trials_of(study)) == 0


@every_class
def test_a_wider_range_reopens_a_used_up_space(make):
    study = run(make(seed=0), lambda trial: trial.suggest_int("x", 0, 3), 4)
    study.optimize(lambda trial: trial.suggest_int("x", 0, 9), n_trials=6)
    assert sorted(params["x"] for params in params_of(study)) == list(range(10))


@every_class
def test_a_narrower_range_leaves_the_old_optimum_behind(make):
    def objective(trial, high):
        x = trial.suggest_float("x", 0, high)
        return min(abs(x - 3), abs(x - 80) - 50 * (x > 10))

    study = run(make(seed=0), lambda trial: objective(trial, 100), 30)
    study.optimize(lambda trial: objective(trial, 10), n_trials=50)
    later = trials_of(study)[31:]  # the first of them shows the new range
    outside = {trial.number for trial in trials_of(study) if trial.params["x"] > 10}
    assert not any(outside & set(trial.user_attrs["meta:parents"]) for trial in later)
    assert min(trial.value for trial in later) < 0.2


@every_class
def test_ranges_that_move_in_every_trial(make):
    def objective(trial):
        x = trial.suggest_float("x", 0.1, 1)
        y = trial.suggest_float("y", x, x + 0.2)
        return y + trial.suggest_int("z", trial.number, trial.number + 3) - trial.number

    trials = trials_of(run(make(seed=0), objective, 45))
    for trial in trials:
        trial._validate()
    assert count_repeats(trials) == 0


@every_class
def test_choices_that_python_calls_equal_are_each_tried_once(make):
    got = []

    def objective(trial):
        got.append(repr(trial.suggest_categorical("c", [0, False, 1, True, 1.0, None])))
        return 0

    run(make(seed=0, stop_when_exhausted=True), objective, 20)
    assert sorted(got) == ["0", "1", "1.0", "False", "None", "True"]


@every_class
def test_extreme_ranges(make):
    def objective(trial):
        trial.suggest_int("huge", 0, 2**62)
        trial.suggest_float("tiny", 1e-300, 1e-290, log=True)
        trial.suggest_float("offset", 1e9, 1e9 + 1)
        trial.suggest_float("thirds", 0, 1, step=0.125)
        return trial.suggest_float("wide", -1e200, 1e200)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for trial in trials_of(run(make(seed=0), objective, 25)):
            trial._validate()


@every_class
def test_a_copied_float_counts_as_a_repeat(make):
    values = sorted(
        params["x"]
        for params in params_of(run(make(seed=0), lambda t: t.suggest_float("x", -1, 2) ** 2, 60))
    )
    assert min(b - a for a, b in itertools.pairwise(values)) > 1e-13


@every_class
def test_allow_repeats(make):
    study = run(make(seed=0, allow_repeats=True), large_grid, 120)
    keeps_a_tabu_list = "Tabu" in make.__name__
    assert (count_repeats(trials_of(study)) == 0) == keeps_a_tabu_list


@every_class
def test_repeats_rank_by_their_mean(make):
    space = {"x": optuna.distributions.FloatDistribution(0, 1)}
    study = optuna.create_study(sampler=make(seed=0, allow_repeats=True))
    history = [(0.1, -5), (0.1, 25), (0.8, 1)] + [(x / 100, 9 - x / 10) for x in range(20, 60, 3)]
    for x, value in history:
        study.add_trial(optuna.create_trial(params={"x": x}, distributions=space, value=value))
    study.ask(space)
    assert study.sampler._planner.history.lineage.elite[0].number == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_of_dependent_ranges_is_covered_once(seed):
    def objective(trial):
        left = 5
        for name in "abcd":
            left -= trial.suggest_int(name, 0, left)
        return (left - trial.params["b"]) ** 2

    trials = trials_of(run(SDSGASampler(seed=seed, stop_when_exhausted=True), objective, 200))
    assert (len(trials), count_repeats(trials)) == (math.comb(9, 4), 0)


@every_class
def test_the_middle_one_of_three_choices_can_win(make):
    def objective(trial):
        return trial.suggest_float("x", 0, 1) + 5 * (trial.suggest_categorical("c", "abc") != "b")

    later = params_of(run(make(seed=0), objective, 60))[20:]
    assert sum(params["c"] == "b" for params in later) > 15


def test_waiting_trials_still_run_in_a_used_up_space():
    study = optuna.create_study(sampler=SDSGASampler(stop_when_exhausted=True))
    for x in range(4):
        study.enqueue_trial({"x": x})
    study.optimize(lambda trial: trial.suggest_int("x", 0, 3), n_trials=10)
    assert [trial.value for trial in study.trials] == [0, 1, 2, 3]
