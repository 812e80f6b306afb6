"""Exact resume, fair starts, both directions, visible attrs and bad arguments."""

import pickle
import subprocess
import sys

import numpy as np
import optuna
import pytest

import optuna_meta
from tests.sweep import (
    CLASSES,
    FACTORIES,
    PAPERS,
    arguments_of,
    bowl,
    count_repeats,
    every_class,
    every_sampler,
    journal,
    large_grid,
    mixed,
    params_of,
    run,
    trials_of,
    wide_bowl,
)


@every_sampler
def test_a_new_sampler_for_every_trial_gives_the_unbroken_run(make):
    unbroken, study = run(make(seed=5), mixed, 32), optuna.create_study()
    for _ in range(32):
        study.sampler = make(seed=5)
        study.optimize(mixed, n_trials=1)
    assert params_of(study) == params_of(unbroken)
    assert [t.user_attrs for t in study.trials] == [t.user_attrs for t in unbroken.trials]


def test_resume_in_a_new_process_after_copy_study(tmp_path):
    first, second = journal(tmp_path / "first.log"), tmp_path / "second.log"
    for name, make in FACTORIES.items():
        run(make(seed=5), mixed, 14, storage=first, study_name=name)
        optuna.copy_study(from_study_name=name, from_storage=first, to_storage=journal(second))
    script = f"""
import optuna
from tests.sweep import FACTORIES, journal, mixed
storage = journal({str(second)!r})
for name, make in FACTORIES.items():
    optuna.load_study(study_name=name, storage=storage, sampler=make(seed=5)).optimize(mixed, 9)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    moved = journal(second)
    for name, make in FACTORIES.items():
        resumed = optuna.load_study(study_name=name, storage=moved)
        assert params_of(resumed) == params_of(run(make(seed=5), mixed, 23)), name


@every_sampler
def test_pickled_and_used_for_a_second_study(make):
    study = run(make(seed=5), bowl, 13)
    size_when_new = len(pickle.dumps(make(seed=5)))
    assert len(pickle.dumps(study.sampler)) <= size_when_new + 2
    second = run(study.sampler, bowl, 20)
    study.sampler = pickle.loads(pickle.dumps(study.sampler))
    study.optimize(bowl, n_trials=7)
    assert params_of(study) == params_of(second)


def test_one_sampler_serves_two_studies_in_turn():
    sampler = optuna_meta.SDSGASampler(seed=0)
    studies = [optuna.create_study(sampler=sampler, study_name="same") for _ in range(2)]
    for _ in range(25):
        studies[0].optimize(bowl, n_trials=1)
        studies[1].optimize(large_grid, n_trials=1)
    assert params_of(studies[0]) == params_of(run(optuna_meta.SDSGASampler(seed=0), bowl, 25))


def test_a_study_deleted_and_made_anew(tmp_path):
    storage = optuna.storages.get_storage(f"sqlite:///{tmp_path}/study.db")
    sampler = optuna_meta.SDSGASampler(seed=0, population_size=3)
    first = params_of(run(sampler, large_grid, 5, storage=storage, study_name="same"))
    optuna.delete_study(study_name="same", storage=storage)
    assert params_of(run(sampler, large_grid, 5, storage=storage, study_name="same")) == first


@every_class
def test_seeds_differ_and_so_do_unseeded_studies(make):
    unseeded = make()
    samplers = [make(seed=0), make(seed=1), unseeded, unseeded]
    assert len({params_of(run(sampler, bowl, 1))[0]["x"] for sampler in samplers}) == 4


def test_a_fair_start():
    starts = []
    for cls in PAPERS:
        size = "population_size" if "population_size" in arguments_of(cls) else "n_startup_trials"
        starts.append(params_of(run(cls(seed=9, **{size: 12}), mixed, 12)))
    assert all(start == starts[0] for start in starts)


@every_sampler
def test_maximising_the_negative_gives_the_same_trials(make):
    upward = run(make(seed=4), lambda trial: -mixed(trial), 28, direction="maximize")
    assert params_of(upward) == params_of(run(make(seed=4), mixed, 28))


@every_sampler
def test_every_trial_shows_its_origin(make):
    trials = trials_of(run(make(seed=0), mixed, 30))
    generations = [trial.user_attrs["meta:generation"] for trial in trials]
    assert generations[0] == 0 < generations[-1]
    assert generations == sorted(generations)
    for trial in trials:
        assert isinstance(trial.user_attrs["meta:operator"], str)
        for parent in trial.user_attrs["meta:parents"]:
            assert generations[parent] < generations[trial.number]
    assert any(trial.user_attrs["meta:parents"] for trial in trials)


@pytest.mark.parametrize(
    ("cls", "name"), [(cls, name) for cls in CLASSES for name in sorted(arguments_of(cls))]
)
def test_bad_arguments_are_named(cls, name):
    for bad in (-1, float("nan"), "many"):
        with pytest.raises(ValueError, match=f"`{name}` must be"):
            cls(**{name: bad})


@every_class
def test_carries_on_with_other_settings_or_another_sampler(make):
    study = run(optuna_meta.PSOSampler(seed=0, population_size=13), large_grid, 30)
    study.sampler = make(seed=0)
    study.optimize(large_grid, n_trials=12)
    taken_over = trials_of(study)[30:]
    assert count_repeats(trials_of(study)) == 0
    assert taken_over[0].user_attrs["meta:generation"] == 0
    assert 0 <= min(taken_over[0].user_attrs["meta:parents"]) < 30


@every_class
def test_a_newer_format_is_refused_and_left_untouched(make):
    study = optuna.create_study(sampler=make())
    record = {"format": 99, "anything": "else"}
    study.add_trial(optuna.create_trial(value=1.0, system_attrs={"meta:record": record}))
    for _ in range(2):
        with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
            study.optimize(bowl, n_trials=1)
    assert study.trials[0].system_attrs == {"meta:record": record}


@pytest.mark.parametrize("cls", [cls for cls in PAPERS if "n_trials" in arguments_of(cls)])
def test_the_search_goes_on_past_the_schedule(cls):
    values = [trial.value for trial in trials_of(run(cls(seed=0, n_trials=20), wide_bowl, 150))]
    assert min(values) < min(values[:20]) / 2


def test_numpy_arguments_reach_the_storage_as_json(tmp_path):
    sampler = optuna_meta.PSOSampler(seed=np.int64(0), population_size=np.int64(3))
    study = run(sampler, bowl, 5, storage=journal(tmp_path / "study.log"))
    assert study.trials[-1].user_attrs["meta:generation"] == 1


def test_the_objective_sees_its_generation():
    study = run(
        optuna_meta.SDSGASampler(), lambda t: bowl(t) * 0 + t.user_attrs["meta:generation"], 11
    )
    assert [trial.value for trial in study.trials] == [0] * 10 + [1]
