import random
import signal
import sqlite3
import subprocess
import time
import uuid
from contextlib import closing
from pathlib import Path

import optuna
import pytest
import sqlalchemy
from optuna.storages import InMemoryStorage

from optuna_meta import SDSGASampler
from optuna_meta.objectives import FunctionObjective
from optuna_meta.studies import compare, tune
from tests.studies import toys
from tests.studies.helpers import free_port, running, states, stored, wait_until


@pytest.fixture
def ctrl_c():
    """Listen for Ctrl-C, which a background job and its children would otherwise ignore."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def interrupting(numbers):
    """The bowl, with a Ctrl-C halfway through each of these trials in turn."""
    pending = list(numbers)

    def objective(trial):
        trial.suggest_float("x", -5, 5)
        if pending[:1] == [trial.number]:
            pending.pop(0)
            raise KeyboardInterrupt
        return toys.bowl(trial)

    return objective


def finish(objective, sampler, trials):
    storage = InMemoryStorage()
    while True:
        try:
            return tune(objective, sampler, trials=trials, storage=storage).study.trials
        except KeyboardInterrupt:
            continue


def completed_in(path):
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            query = "SELECT count(*) FROM trials WHERE state = 'COMPLETE'"
            return database.execute(query).fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def test_an_interrupted_study_equals_a_plain_optuna_study():
    plain = optuna.create_study(sampler=SDSGASampler(seed=0))
    plain.optimize(toys.bowl, n_trials=30)
    trials = finish(interrupting([0, 7, 7, 22]), "sdsga", 30)
    assert [t.params for t in trials] == [t.params for t in plain.trials]


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_inside_a_database_call_waits_for_its_end(url):
    storage, commits = optuna.storages.RDBStorage(url), []

    def objective(trial):
        commits.append("started")
        return toys.bowl(trial)

    @sqlalchemy.event.listens_for(storage.engine, "commit")
    def press_ctrl_c(connection):
        if commits == ["started"]:
            signal.raise_signal(signal.SIGINT)
            commits.append("survived")

    with pytest.raises(KeyboardInterrupt):
        tune(objective, "random", trials=5, storage=storage)
    assert commits == ["started", "survived"]


def test_a_resumed_peer_does_not_repeat_its_draws():
    trials = finish(interrupting([0, 3, 6]), "random", 9)
    assert len({value for trial in trials for value in trial.params.values()}) == 18


def test_a_trial_that_never_gets_through_is_replaced():
    assert states(finish(interrupting([2] * 99), "random", 5)) == {"COMPLETE": 5, "FAIL": 1}


def test_pruned_and_failed_trials_spend_the_budget():
    def objective(trial):
        value = toys.bowl(trial)
        if trial.number % 4 == 1:
            raise optuna.TrialPruned
        if trial.number % 4 == 2:
            raise OSError("cannot reach postgresql://me:hunter2@db/x")
        return float("nan") if trial.number % 4 == 3 else value

    storage = InMemoryStorage()
    for _ in range(2):
        tuning = tune(objective, "sdsga", trials=8, storage=storage)
        assert states(tuning.study.trials) == {"COMPLETE": 2, "PRUNED": 2, "FAIL": 4}
    assert tuning.failures == 4
    assert "hunter2" not in str(tuning.study.trials)


def test_an_objective_that_always_fails_stops_early_and_may_be_mended():
    storage, calls = InMemoryStorage(), []
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        tune(lambda trial: calls.append(1) or 1 / 0, trials=500, storage=storage)
    assert len(calls) == 20
    mended = tune(lambda trial: toys.bowl(trial), trials=3, storage=storage)
    assert states(mended.study.trials) == {"COMPLETE": 3}


def test_a_samplers_error_is_not_blamed_on_the_objective():
    class Broken(optuna.samplers.RandomSampler):
        def sample_independent(self, *arguments):
            raise KeyError("oops")

    with pytest.raises(RuntimeError, match="sampler Broken failed: KeyError"):
        tune(toys.bowl, Broken, trials=3, storage=None)


def test_a_newer_run_takes_over_without_overspending():
    storage, started = InMemoryStorage(), []

    def objective(trial):
        value = toys.bowl(trial)
        if trial.number == 2 and not started:
            started.append(True)
            tune(objective, "random", trials=6, storage=storage)
        return value

    with pytest.raises(RuntimeError, match="Another run has taken over"):
        tune(objective, "random", trials=6, storage=storage)
    trials = tune(objective, "random", trials=6, storage=storage).study.trials
    assert states(trials) == {"COMPLETE": 6}


def test_an_objectives_first_trials_are_run_first_and_counted():
    class Seeded(FunctionObjective):
        def first_trials(self):
            return [{"x0": 1.0}, {"x0": 2.0}]

    trials = tune(Seeded("branin"), "sdsga", trials=4, storage=None).study.trials
    assert [trial.params["x0"] for trial in trials[:2]] == [1, 2]
    assert states(trials) == {"COMPLETE": 4}


@pytest.mark.usefixtures("ctrl_c")
def test_a_killed_or_interrupted_comparison_ends_with_exact_budgets(url):
    objective, samplers = "tests.studies.toys:slow_bowl", "sdsga,random"
    line = f"compare {objective} --samplers {samplers} --trials 15 --seeds 1 --storage {url}"
    for sent, workers in [(signal.SIGKILL, "2"), (signal.SIGINT, "1")]:
        goal = completed_in("s.db") + random.randint(1, 6)
        options = {"stderr": subprocess.PIPE, "text": True}
        with running("optuna-meta", *line.split(), "--workers", workers, **options) as process:
            wait_until(lambda goal=goal: completed_in("s.db") >= goal)
            time.sleep(random.uniform(0, 0.05))
            process.send_signal(sent)
            errors = process.communicate(timeout=60)[1]  # ends only when the workers have too
    assert process.returncode == 130
    assert errors.endswith("Stopped. Run the same command again to go on.\n")
    assert "Traceback" not in errors

    compare(objective, samplers, trials=15, seeds=1, storage=url)
    finished = stored(url)
    assert [states(trials) for trials in finished.values()] == [{"COMPLETE": 15}] * 2
    compare(objective, samplers, trials=15, seeds=1, storage=url)
    assert stored(url) == finished


def test_workers_share_one_budget_on_postgresql(postgres):
    seed = uuid.uuid4().int % 2**31  # a study of its own
    tuning = tune(
        lambda t: toys.bowl(t), "sdsga", trials=13, seed=seed, workers=2, storage=postgres
    )
    assert states(tuning.study.trials) == {"COMPLETE": 13}
    optuna.delete_study(study_name=tuning.study.study_name, storage=postgres)


def test_a_dask_cluster_outlives_a_killed_worker(url):
    pytest.importorskip("distributed")
    port = free_port()
    address, loopback = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    private = [*loopback, "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--no-nanny", "--nthreads", "1", *private]
    with (
        running("dask", "scheduler", "--port", str(port), *private),
        running("dask", *worker) as first,
        running("dask", *worker) as second,
    ):
        objective = toys.bowl_that_kills_a_worker
        tuning = tune(objective, "sdsga", trials=12, workers=2, scheduler=address, storage=url)
        assert {first.poll(), second.poll()} == {None, -signal.SIGKILL}
    assert Path("killed").exists()
    assert states(tuning.study.trials) == {"COMPLETE": 12}
