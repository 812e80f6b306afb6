import json
import math
import sys
import time
from functools import partial

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.samplers import RandomSampler, TPESampler
from optuna.storages import InMemoryStorage
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from optuna_meta import EETGASampler
from optuna_meta.objectives import RandomForestObjective
from optuna_meta.studies import compare, tune
from optuna_meta.studies.contenders import SAMPLERS
from optuna_meta.studies.statistics import holm, paired_tests, verdict
from tests.studies.toys import bowl

FOREST = partial(RandomForestObjective, *make_classification(80, 4, flip_y=0.3, random_state=0))


def plain_values(sampler, trials):
    study = optuna.create_study(sampler=sampler)
    study.optimize(bowl, n_trials=trials)
    return np.array([trial.value for trial in study.trials])


def say(**losses):
    frame = pd.DataFrame(losses)
    return verdict(frame, paired_tests(frame), "mean loss")


def test_figures_equal_those_of_plain_studies():
    table = compare(bowl, "tpe,eetga", trials=25, seeds=2, storage=None).table
    for seed in range(2):
        tpe = plain_values(TPESampler(seed=seed), 25)
        ours = plain_values(EETGASampler(seed=seed, n_trials=25), 25)
        lines = table[table["seed"] == seed]
        assert list(lines["validation"]) == [tpe.min(), ours.min()]
        matched = next((n for n, v in enumerate(ours, 1) if v <= tpe.min()), math.inf)
        assert list(lines["trials_to_match_tpe"]) == [tpe.argmin() + 1, matched]


def test_every_short_name_runs_and_resumes():
    names, storage = [name for name in SAMPLERS if name != "gp"], InMemoryStorage()
    for _ in range(2):
        comparison = compare(bowl, names, trials=1, seeds=1, storage=storage)
    assert list(comparison.table["sampler"]) == names


def test_the_test_score_is_that_of_a_fresh_forest_and_is_taken_once(monkeypatch):
    storage = InMemoryStorage()
    tuning = tune(FOREST, trials=2, seed=3, storage=storage)
    data = FOREST(seed=3).data
    forest = RandomForestClassifier(**tuning.params, random_state=3).fit(*data.train)
    assert tuning.score == forest.score(*data.validation)
    assert tuning.test_score == forest.score(*data.test)
    monkeypatch.delattr("optuna_meta.objectives.Objective.test_score")
    assert tune(FOREST, trials=2, seed=3, storage=storage).test_score == tuning.test_score


def test_shared_trees_change_no_score_and_save_no_sampler_time():
    twins = {"first": RandomSampler, "second": RandomSampler}
    first, second = compare(FOREST, twins, trials=2, seeds=1, storage=None, share_trees=True).runs
    [alone] = compare(FOREST, "random", trials=2, seeds=1, storage=None).runs
    assert list(first.scores) == list(second.scores) == list(alone.scores)
    assert list(first.objective_seconds) == list(second.objective_seconds)
    assert second.objective_seconds.min() > 0


def test_a_samplers_time_is_told_from_the_objectives(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    class Slow(RandomSampler):
        def sample_independent(self, *arguments):
            now[0] += 1
            return super().sample_independent(*arguments)

    def objective(trial):
        now[0] += 5
        return bowl(trial)

    [line] = compare(objective, Slow, trials=3, seeds=1, storage=None).table.itertuples()
    assert (line.sampler_ms, line.seconds) == (2000, 21)


def test_a_samplers_imports_are_charged_to_nobody(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    class Importing(RandomSampler):
        def sample_independent(self, *arguments):
            if "a_heavy_library" not in sys.modules:
                monkeypatch.setitem(sys.modules, "a_heavy_library", math)
                now[0] += 100
            return super().sample_independent(*arguments)

    table = compare(bowl, Importing, trials=2, seeds=2, storage=None).table
    assert (now[0], list(table["seconds"])) == (100, [0, 0])


def test_samplers_whose_curves_coincide_are_named():
    [note] = compare(bowl, "nsga2,pso,random", trials=3, seeds=2, storage=None).notes
    assert "nsga2 and random scored the same in every trial" in note


def test_a_setting_that_fails_its_recheck_loses():
    def objective(trial, seed):
        model = trial.suggest_categorical("model", ["fragile", "sound"])
        return 1 / (seed == 0) if model == "fragile" else 2

    run = partial(tune, objective, "random", trials=8, storage=InMemoryStorage())
    with pytest.raises(RuntimeError, match=r"study is kept.*ZeroDivisionError"):
        run(recheck=1)
    with pytest.warns(UserWarning, match="failed its recheck: ZeroDivisionError"):
        assert run(recheck=2).params == {"model": "sound"}


def test_a_recheck_unseats_a_lucky_winner():
    def objective(trial, seed):
        model = trial.suggest_categorical("model", ["lucky", "sound", "poor"])
        return {"lucky": 9 if seed else 0, "sound": 1, "poor": 5}[model]

    run = partial(tune, objective, "random", trials=20, storage=InMemoryStorage())
    assert run().params == {"model": "lucky"}
    rechecked = run(recheck=2)
    assert rechecked.params == {"model": "sound"}
    assert sorted(rechecked.rechecked.values()) == [1, 9]


def test_an_infeasible_trial_never_wins():
    def objective(trial):
        x = trial.suggest_float("x", -1, 1)
        trial.set_constraint("positive", -x)
        return x

    tuning = tune(objective, "random", trials=12, storage=None)
    assert tuning.score == min(t.value for t in tuning.study.trials if t.value >= 0)


def test_repeats_failures_and_cmaes_fallbacks_are_reported():
    def objective(trial):
        kind = trial.suggest_categorical("kind", ["a", "b"])
        return trial.suggest_int("n", 0, 1) / (kind == "a")

    comparison = compare(
        objective, "cmaes", trials=12, seeds=1, storage=(kept := InMemoryStorage())
    )
    trials = optuna.load_study(study_name=None, storage=kept).trials
    [line] = comparison.table.itertuples()
    assert line.repeats == 12 - len({json.dumps(trial.params) for trial in trials})
    assert line.failures == sum(trial.params["kind"] == "b" for trial in trials) > 0
    assert "random sampling for kind:" in comparison.notes[0]
    assert "ZeroDivisionError" in comparison.notes[1]


def test_ranks_follow_each_objectives_direction():
    def fixed(x):
        return lambda seed: optuna.samplers.GridSampler({"x": [x, x]}, seed=0)

    def down(trial):
        return trial.suggest_int("x", 0, 9)

    up = partial(down)
    up.direction = "maximize"
    objectives, samplers = {"a": down, "b": down, "c": up}, {"high": fixed(8), "low": fixed(1)}
    comparison = compare(objectives, samplers, trials=1, seeds=2, storage=None)
    assert list(comparison.ranks.loc["low"]) == [1, 1, 2, pytest.approx(4 / 3)]
    assert "low has the best mean rank" in comparison.answer


def test_holms_correction_on_a_worked_example():
    assert list(holm(np.array([0.01, 0.04, 0.03, 0.005]))) == pytest.approx(
        [0.03, 0.06, 0.06, 0.02]
    )


def test_the_paired_test_on_students_sleep_data():
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    [test] = paired_tests(pd.DataFrame({"second": second, "first": first})).itertuples()
    assert (test.better, test.wins, test.losses) == ("first", 9, 0)
    figures = (test.difference, test.effect_size, test.p)
    assert figures == pytest.approx((1.58, 4.0621 / math.sqrt(10), 0.002833), rel=1e-3)


def test_the_answer_claims_no_more_than_the_seeds_show():
    assert say(a=[1, 1.1, 0.9], b=[5, 5.2, 5.1]).startswith("a is best")
    assert "no clear difference from c" in say(a=[1, 1.1, 0.9], b=[5, 5.2, 5.1], c=[0, 3, 1])
    for other in ([0.3, 0.4], [0.1, 0.2], [math.inf, math.inf]):
        assert say(a=[0.1, 0.2], b=other).startswith("There is no clear difference")
    assert say(a=[1.0], b=[9.0]).startswith("There is no clear difference")
