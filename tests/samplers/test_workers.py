"""Threads, batches, processes on real storages, and workers that die."""

import multiprocessing
import os
import random
import signal
import time
import uuid

import optuna
import pytest
from optuna.distributions import IntDistribution
from optuna.trial import TrialState

from benchmarks.backends import KINDS, POSTGRES_VARIABLE, backend
from optuna_meta import SDSGASampler
from tests.sweep import (
    CLASSES,
    FACTORIES,
    count_repeats,
    every_class,
    every_sampler,
    grid,
    large_grid,
    mixed,
    run,
    tree,
    trials_of,
)

WORKERS = 3


def small_grid(trial):
    return trial.suggest_int("a", 0, 5) + trial.suggest_int("b", 0, 3)


def small(make, seed):
    """A sampler that breeds after four trials, where it has a say in that."""
    for size in ("population_size", "n_startup_trials"):
        try:
            return make(seed=seed, **{size: 4})
        except TypeError:
            pass
    return make(seed=seed)


@every_sampler
def test_more_threads_than_members(make):
    def objective(trial):
        value = large_grid(trial)
        time.sleep(0.002)
        return value

    study = optuna.create_study(sampler=make(seed=0))
    study.optimize(objective, n_trials=60, n_jobs=12)
    assert len(study.get_trials(states=[TrialState.COMPLETE])) == 60
    assert count_repeats(trials_of(study)) == 0


@every_sampler
@pytest.mark.parametrize("seed", [0, None])
def test_batches_told_in_any_order(make, seed):
    study, rng = optuna.create_study(sampler=make(seed=seed)), random.Random(0)
    for _ in range(3):
        batch = [study.ask() for _ in range(16)]
        results = [(trial, large_grid(trial)) for trial in rng.sample(batch, 16)]
        for trial, value in rng.sample(results, 16):
            study.tell(trial, value)
    assert count_repeats(trials_of(study)) == 0


@every_class
def test_one_batch_fills_a_space_before_any_result(make):
    study = optuna.create_study(sampler=make(seed=0))
    for _ in range(24):
        grid(study.ask())
    assert count_repeats(trials_of(study)) == 0


@every_class
def test_running_trials_in_a_conditional_space(make):
    study = run(make(seed=0), tree, 12)
    for _ in range(6):
        tree(study.ask())
    assert count_repeats(trials_of(study)) == 0


@every_sampler
def test_a_very_late_result_still_counts(make):
    study = optuna.create_study(sampler=make(seed=0))
    study.optimize(mixed, n_trials=12)
    late = study.ask()
    mixed(late)
    study.optimize(mixed, n_trials=25)
    study.tell(late, -100)
    study.optimize(mixed, n_trials=15)
    assert any(late.number in trial.user_attrs["meta:parents"] for trial in trials_of(study)[38:])


@every_class
def test_a_claim_made_between_the_read_and_the_write_is_respected(make, monkeypatch):
    space = {"x": IntDistribution(0, 13)}
    study = run(make(seed=0), lambda trial: trial.suggest_int("x", 0, 13), 12)
    rival = optuna.load_study(
        study_name=study.study_name, storage=study._storage, sampler=make(seed=0)
    )
    write = study._storage.set_trial_system_attr

    def write_after_the_rival(trial_id, key, record):
        monkeypatch.undo()
        rival.enqueue_trial({"x": int(record["claim"]["x"])})
        rival.ask(space)
        write(trial_id, key, record)

    monkeypatch.setattr(study._storage, "set_trial_system_attr", write_after_the_rival)
    study.ask(space)
    assert sorted(trial.params["x"] for trial in study.trials) == list(range(14))


def narrow_grid(trial):
    return 10 * trial.suggest_int("a", 0, 2) + trial.suggest_int("b", 0, 1)


@every_class
def test_a_slow_first_trial_is_left_a_configuration(make):
    study = optuna.create_study(sampler=make(seed=0))
    slow = study.ask()
    slow.suggest_int("a", 0, 2)
    study.optimize(narrow_grid, n_trials=5)
    study.tell(slow, narrow_grid(slow))
    assert count_repeats(trials_of(study)) == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_first_claim_that_is_written_late_is_made_anew(seed, monkeypatch):
    study = optuna.create_study(sampler=SDSGASampler(seed=seed))
    rival = optuna.load_study(
        study_name=study.study_name, storage=study._storage, sampler=SDSGASampler(seed=seed)
    )
    write = study._storage.set_trial_system_attr

    def write_after_the_rival(*arguments):
        monkeypatch.undo()
        rival.optimize(narrow_grid, n_trials=5)
        write(*arguments)

    monkeypatch.setattr(study._storage, "set_trial_system_attr", write_after_the_rival)
    study.optimize(narrow_grid, n_trials=1)
    assert count_repeats(trials_of(study)) == 0


@pytest.fixture(params=KINDS)
def address(request):
    if request.param == "postgresql" and POSTGRES_VARIABLE not in os.environ:
        pytest.skip(f"no PostgreSQL server: set {POSTGRES_VARIABLE} to its URL")
    with backend(request.param) as address:
        yield address


def work(address, prefix, barrier):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = address.open()
    for name, make in FACTORIES.items():
        study = optuna.load_study(study_name=prefix + name, storage=storage, sampler=small(make, 0))
        barrier.wait(120)
        study.optimize(small_grid, n_trials=4)


def test_processes_with_one_seed(address):
    storage, prefix = address.open(), str(uuid.uuid4())
    studies = [optuna.create_study(storage=storage, study_name=prefix + name) for name in FACTORIES]
    barrier = multiprocessing.Barrier(WORKERS)
    workers = [
        multiprocessing.Process(target=work, args=(address, prefix, barrier))
        for _ in range(WORKERS)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * WORKERS
    for study in studies:
        complete = study.get_trials(states=[TrialState.COMPLETE])
        assert (len(complete), count_repeats(complete)) == (4 * WORKERS, 0), study.study_name


def die(open_storage, prefix):
    """Leave three trials in each study: before, between and after their suggest calls."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = open_storage()
    for make in CLASSES:
        name = prefix + make.__name__
        study = optuna.create_study(storage=storage, study_name=name, sampler=small(make, 0))
        study.optimize(small_grid, n_trials=4)
        study.ask()
        study.ask().suggest_int("a", 0, 5)
        small_grid(study.ask())
    os.kill(os.getpid(), signal.SIGKILL)


def after_a_kill(open_storage):
    prefix = str(uuid.uuid4())
    worker = multiprocessing.Process(target=die, args=(open_storage, prefix))
    worker.start()
    worker.join()
    assert worker.exitcode == -signal.SIGKILL
    return prefix


def test_a_killed_worker_costs_only_its_trials(address):
    prefix, storage = after_a_kill(address.open), address.open()
    for make in CLASSES:
        name = prefix + make.__name__
        study = optuna.load_study(study_name=name, storage=storage, sampler=small(make, 0))
        study.optimize(small_grid, n_trials=6)
        assert [trial.state for trial in study.trials].count(TrialState.COMPLETE) == 10
        assert count_repeats(study.trials) == 0
        assert study.trials[-1].user_attrs["meta:generation"] > 0


def test_a_retry_is_the_dead_trial_again():
    with backend("sqlite") as address:
        prefix = after_a_kill(address.open)
        storage = optuna.storages.RDBStorage(
            address.address,
            heartbeat_interval=60,
            grace_period=1,
            heartbeat_stale_trial_callback=optuna.storages.RetryHeartbeatStaleTrialCallback(),
        )
        studies = [
            optuna.load_study(
                study_name=prefix + make.__name__, storage=storage, sampler=small(make, 0)
            )
            for make in CLASSES
        ]
        for study in studies:
            for dead in study.get_trials(states=[TrialState.RUNNING]):
                storage.record_heartbeat(dead._trial_id)
        time.sleep(2.1)
        for study in studies:
            study.optimize(small_grid, n_trials=7)
            trials = study.trials
            retries = {
                t.system_attrs["failed_trial"]: t
                for t in trials
                if "failed_trial" in t.system_attrs
            }
            for dead in trials[5:7]:
                assert dead.state == TrialState.FAIL
                assert retries[dead.number].params == dead.system_attrs["meta:record"]["claim"]
                assert retries[dead.number].user_attrs == dead.user_attrs
            assert count_repeats(study.get_trials(states=[TrialState.COMPLETE])) == 0
            assert not any({4, 5, 6} & set(t.user_attrs.get("meta:parents", [])) for t in trials)
