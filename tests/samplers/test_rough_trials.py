"""Pruned, failed and infeasible trials, several objectives and warm starts."""

import math
import statistics

import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState

from optuna_meta import SDSGASampler
from tests.sweep import (
    bowl,
    count_repeats,
    every_class,
    every_sampler,
    grid,
    large_grid,
    params_of,
    run,
    trials_of,
)

BOWL = {"x": FloatDistribution(-5, 5), "y": FloatDistribution(-5, 5)}
RANDOM_MEDIAN = 18  # of `bowl`


def bowl_of(trial):
    return bowl(optuna.trial.FixedTrial(trial.params))


def share(trials, condition):
    return statistics.mean(bool(condition(trial)) for trial in trials)


@every_sampler
def test_evolves_when_nine_in_ten_are_pruned(make):
    def objective(trial):
        trial.report(-bowl(trial), 0)
        if bowl(trial) > 0.02:
            raise optuna.TrialPruned
        return -bowl(trial)

    trials = trials_of(run(make(seed=0), objective, 60, direction="maximize"))
    assert share(trials[:20], lambda trial: trial.state == TrialState.PRUNED) >= 0.8
    assert statistics.median(map(bowl_of, trials[30:])) < RANDOM_MEDIAN * 0.6


@every_class
@pytest.mark.parametrize(
    "pruner",
    [
        optuna.pruners.MedianPruner(),
        optuna.pruners.PercentilePruner(10),
        optuna.pruners.SuccessiveHalvingPruner(),
        optuna.pruners.HyperbandPruner(max_resource=9),
    ],
    ids=lambda pruner: type(pruner).__name__,
)
def test_pruners(make, pruner):
    def objective(trial):
        for step in range(9):
            trial.report(large_grid(trial) + 1 / (step + 1), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return large_grid(trial)

    sampler = make(seed=0, stop_when_exhausted=True)
    study = run(sampler, objective, 50, pruner=pruner, study_name="pruned")
    assert share(trials_of(study), lambda trial: trial.state == TrialState.PRUNED) > 0.1
    assert count_repeats(trials_of(study)) == 0
    assert study.best_value <= 2


@every_sampler
def test_leaves_a_region_that_crashes(make):
    def objective(trial):
        x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
        if x > 0.7:
            raise MemoryError
        return math.nan if x > 0.35 else (x - 0.1) ** 2 + (y - 0.6) ** 2

    late = trials_of(run(make(seed=0), objective, 60, catch=MemoryError))[25:]
    assert share(late, lambda trial: trial.state == TrialState.FAIL) < 0.45  # random: 0.65


@every_class
def test_a_ctrl_c_between_two_suggest_calls_closes_no_region(make):
    def interrupted(trial):
        trial.suggest_categorical("kind", ["a", None, True])
        raise KeyboardInterrupt

    study = optuna.create_study(sampler=make(seed=0, stop_when_exhausted=True))
    for done in (5, 100):
        with pytest.raises(KeyboardInterrupt):
            study.optimize(interrupted, n_trials=1)
        study.optimize(grid, n_trials=done)
    complete = study.get_trials(states=[TrialState.COMPLETE])
    assert (len(complete), count_repeats(complete)) == (24, 0)


@every_class
@pytest.mark.parametrize("ending", [TrialState.FAIL, None], ids=["failed", "left running"])
def test_a_trial_cut_off_as_it_enters_a_branch_does_not_close_it(make, ending):
    study, is_first = optuna.create_study(sampler=make(seed=0)), True
    for _ in range(25):
        trial = study.ask()
        model = trial.suggest_categorical("model", ["linear", "tree", "boost"])
        if model == "boost" and is_first:
            is_first = False
            if ending:
                study.tell(trial, state=ending)
        else:
            study.tell(trial, trial.suggest_float(f"{model}_rate", 0, 1) + (model != "boost"))
    assert study.best_params["model"] == "boost"


@every_class
def test_a_choice_that_always_fails_is_tried_at_most_twice(make):
    def objective(trial):
        model = trial.suggest_categorical("model", ["linear", "tree", "broken"])
        return math.nan if model == "broken" else trial.suggest_float(f"{model}_rate", 0, 1)

    assert 1 <= params_of(run(make(seed=0), objective, 40)).count({"model": "broken"}) <= 2


@every_sampler
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_failed_generations_infinities_and_constants(make):
    def objective(trial):
        value = bowl(trial)
        if trial.number < 22:
            return math.nan
        return 1.0 if trial.number < 36 else math.inf if value > 20 else value

    study = run(make(seed=0), objective, 45)
    study.optimize(lambda trial: -math.inf if trial.number == 46 else bowl(trial), n_trials=15)
    assert count_repeats(trials_of(study)) == 0
    assert any(trial.user_attrs["meta:parents"] for trial in trials_of(study)[50:])


@every_class
def test_a_trial_failed_by_the_heartbeat_says_nothing(make):
    def study_with_a_dead_trial(failed_by_heartbeat):
        study = run(make(seed=0), bowl, 12)
        dead = study.ask(BOWL)
        if failed_by_heartbeat:
            study._storage.set_trial_state_values(dead._trial_id, TrialState.FAIL)
        study.optimize(bowl, n_trials=25)
        return study

    study = study_with_a_dead_trial(True)
    assert all(12 not in trial.user_attrs["meta:parents"] for trial in trials_of(study))
    if not study.sampler.screening:  # a model steers clear of a trial that seems to be running
        assert params_of(study) == params_of(study_with_a_dead_trial(False))


@every_sampler
def test_feasible_first_then_by_violation(make):
    def objective(trial):
        value = bowl(trial)
        x, y = trial.params["x"], trial.params["y"]
        trial.set_constraint("near", math.hypot(x + 3, y - 3) - 1.5)  # 7% of the space
        return value

    late = trials_of(run(make(seed=0), objective, 45))[20:]
    assert statistics.median(trial.constraints["near"] for trial in late) < 1.8  # random: 3.7
    assert any(trial.constraints["near"] <= 0 for trial in late)


@every_sampler
def test_the_front_is_covered(make):
    def objective(trial):
        x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
        return x + abs(y - 0.3), x - abs(y - 0.3)

    late = trials_of(run(make(seed=0), objective, 100, directions=["minimize", "maximize"]))[30:]
    near = [trial.params["x"] for trial in late if abs(trial.params["y"] - 0.3) < 0.1]
    assert len(near) > 17  # random: 14
    assert {min(int(x * 3), 2) for x in near} == {0, 1, 2}


@every_sampler
@pytest.mark.parametrize("how", ["enqueued", "partly enqueued", "added", "other sampler"])
def test_warm_starts_join_the_population(make, how):
    study, best = optuna.create_study(), {"x": 1.3, "y": -2.0}
    if how == "added":
        study.add_trial(optuna.create_trial(params=best, distributions=BOWL, value=-100))
    else:
        study.enqueue_trial({"x": 1.3} if how == "partly enqueued" else best)
    if how == "other sampler":
        study.sampler = optuna.samplers.RandomSampler(seed=0)
        study.optimize(lambda trial: bowl(trial) - 100 * (trial.number == 0), n_trials=20)
    study.sampler = make(seed=0)
    study.optimize(lambda trial: bowl(trial) - 100 * (trial.number == 0), n_trials=24)
    assert study.trials[0].params["x"] == 1.3
    assert any(0 in trial.user_attrs.get("meta:parents", []) for trial in trials_of(study))


@every_sampler
@pytest.mark.filterwarnings("ignore:Fixed parameter")
def test_values_outside_todays_range_do_no_harm(make):
    def objective(trial):
        trial.suggest_categorical("kind", ["new", "kept"])
        return bowl(trial) - 1000 * (trial.params["x"] < -5)

    study = optuna.create_study(sampler=make(seed=0))
    wide = BOWL | {"x": FloatDistribution(-50, 5), "kind": CategoricalDistribution(["kept", "old"])}
    for params in ({"x": -40, "y": 4, "kind": "kept"}, {"x": -4, "y": 4, "kind": "old"}):
        study.add_trial(optuna.create_trial(params=params, distributions=wide, value=-1000))
    study.enqueue_trial({"x": -30, "y": 4, "kind": "new"})
    study.optimize(objective, n_trials=30)
    for trial in trials_of(study)[3:]:
        assert -5 <= trial.params["x"] <= 5
        assert not {0, 1, 2} & set(trial.user_attrs["meta:parents"])


@every_sampler
@pytest.mark.filterwarnings("error:The search space is exhausted")
def test_fixed_parameters_cause_no_repeats(make):
    sampler = optuna.samplers.PartialFixedSampler({"n": 2}, make(seed=0, stop_when_exhausted=True))
    study = run(sampler, grid, 20)
    assert [params["n"] for params in params_of(study)] == [2] * 6
    study.sampler = make(seed=0)
    for _ in range(6):
        study.enqueue_trial({"n": 4})
    study.optimize(grid, n_trials=18)
    assert count_repeats(trials_of(study)) == 0


def test_a_fixed_choice_is_found_by_equality():
    def objective(trial):
        return trial.suggest_categorical("c", [0.1, 1.0, 10.0]) * trial.suggest_int("n", 0, 9)

    sampler = optuna.samplers.PartialFixedSampler({"c": 1}, SDSGASampler(stop_when_exhausted=True))
    assert sorted(trial.value for trial in trials_of(run(sampler, objective, 40))) == [*range(10)]


@every_class
@pytest.mark.filterwarnings("ignore:Fixed parameter")
def test_a_value_fixed_outside_its_range_still_evolves(make):
    sampler = optuna.samplers.PartialFixedSampler({"epochs": 5}, make(seed=0))
    study = run(sampler, lambda trial: trial.suggest_int("epochs", 10, 100) + bowl(trial), 16)
    assert any(trial.user_attrs["meta:parents"] for trial in trials_of(study))
