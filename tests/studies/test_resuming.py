import importlib
import sys
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pytest
from optuna.samplers import TPESampler
from optuna.storages import InMemoryStorage

from optuna_meta.studies import compare, tune
from tests.studies.toys import bowl

SOURCE = """
import numpy as np
WIDTHS, DATA, token, calls = [1, 2], np.arange(5), "hunter2", 0
def helper(x):
    return x * 2
def objective(trial):
    global calls
    calls += 1
    return helper(trial.suggest_float("x", 0, WIDTHS[1])) + DATA.sum() + len(token)
"""


def load(source):
    module = {"__name__": "mine"}
    exec(source, module)
    return module["objective"]


@pytest.fixture
def storage():
    return InMemoryStorage()


def test_more_trials_seeds_and_samplers_extend_a_comparison(storage):
    before = compare(bowl, "eetga", trials=5, seeds=1, storage=storage)
    after = compare(bowl, "eetga,tpe", trials=8, seeds=2, storage=storage)
    assert list(after.table["trials"]) == [8] * 4
    assert len(optuna.get_all_study_names(storage)) == 4
    assert list(after.runs[0].scores[:5]) == list(before.runs[0].scores)
    assert "budget was raised" in after.notes[0]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"trials": 2}, "budget was 3 trials"),
        ({"direction": "maximize"}, "direction was 'minimize' and is now 'maximize'"),
        ({"pruner": "median"}, "pruner's class was 'NopPruner'"),
        ({"samplers": {"a": "sdsga:population_size=7"}}, "population_size was 6 and is now 7"),
        ({"samplers": {"new": "pso", "b": partial(TPESampler, n_startup_trials=2)}}, "n_startup"),
        ({"samplers": {"b": "random"}}, "class was 'TPESampler'"),
    ],
)
def test_a_changed_setting_is_named_and_nothing_is_written(storage, change, named):
    samplers = {"a": "sdsga:population_size=6", "b": TPESampler}
    arguments = {"samplers": samplers, "trials": 3, "seeds": 1, "storage": storage}
    compare(bowl, **arguments)
    with pytest.raises(ValueError, match=named):
        compare(bowl, **arguments | change)
    assert [summary.n_trials for summary in optuna.get_all_study_summaries(storage)] == [3, 3]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("+ DATA", "- DATA", "code of objective"),
        ("x * 2", "x * 3", "code of helper"),
        ("[1, 2]", "[1, 3]", "WIDTHS.1 was 2 and is now 3"),
        ("arange(5)", "arange(6)", "DATA"),
        ("hunter2", "hunter3", "token"),
    ],
)
def test_a_changed_function_is_refused(storage, old, new, named):
    study = tune(load(SOURCE), "random", trials=2, storage=storage).study
    assert "hunter2" not in str(study.user_attrs)
    with pytest.raises(ValueError, match=named):
        tune(load(SOURCE.replace(old, new)), "random", trials=2, storage=storage)


def test_comments_docstrings_and_counters_are_no_change(storage):
    objective = load(SOURCE)
    for trials in (2, 3):
        tune(objective, "random", trials=trials, storage=storage)
    edited = SOURCE.replace("    global", '    """Why."""\n\n    # and how\n    global')
    assert len(tune(load(edited), "random", trials=4, storage=storage).study.trials) == 4


def test_a_callable_object_is_known_by_the_attributes_that_it_reads(storage):
    class Scaled:
        def __init__(self, factor):
            self.factor = factor

        def __call__(self, trial):
            return self.factor * bowl(trial)

    tune(Scaled(1), "random", trials=2, storage=storage)
    with pytest.raises(ValueError, match="factor was 1 and is now 2"):
        tune(Scaled(2), "random", trials=2, storage=storage)


def test_a_changed_data_file_is_refused(storage):
    rows = [f"{a:.3f},{int(a > 0)}" for a in np.random.default_rng(0).normal(size=40)]
    run = partial(tune, "forest:d.csv", trials=1, options={"target": "y"}, storage=storage)
    Path("d.csv").write_text("\n".join(["a,y", *rows]))
    run()
    Path("d.csv").write_text("\n".join(["a,y", *rows[1:]]))
    with pytest.raises(ValueError, match="objective's data was"):
        run()


def test_someone_elses_study_is_left_alone(storage):
    study = optuna.create_study(storage=storage, study_name="tune bowl / meta / seed 0")
    study.optimize(bowl, n_trials=1)
    with pytest.raises(ValueError, match="not made by tune or compare"):
        tune(bowl, trials=2, storage=storage)
    assert len(study.trials) == 1


PROJECT = {
    "my_config": "RATE = 1",
    "my_model": """
from dataclasses import dataclass
from enum import Enum
import numpy as np
class Kind(Enum):
    A = "a"
@dataclass
class Base:
    width: int = 2
    @property
    def size(self):
        return self.width + 3
class Net(Base):
    made = 0
    def __init__(self):
        super().__init__()
        Net.made += 1
    def run(self):
        return np.sqrt(self.size * 4) + len(Kind.A.value)
def train(x):
    return x * Net().run() + 5
""",
    "my_search": """
import my_config
from my_model import train
class Limits:
    high = 6
def objective(trial):
    return train(trial.suggest_float("x", 0, Limits.high)) * my_config.RATE
""",
}


@pytest.mark.parametrize(
    ("digit", "named"),
    [
        ("1", "my_config.RATE was 1 and is now 9"),
        ("2", "was 2 and is now 9"),
        ("3", "code of size"),
        ("4", "code of run"),
        ("5", "code of train"),
        ("6", "Limits.high was 6 and is now 9"),
    ],
)
def test_a_change_in_a_class_or_a_neighbouring_file_is_refused(storage, monkeypatch, digit, named):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(new_digit):
        for name, source in PROJECT.items():
            Path(f"{name}.py").write_text(source.replace(digit, new_digit))
        importlib.invalidate_caches()
        try:
            for _ in range(2):
                study = tune("my_search:objective", "random", trials=1, storage=storage).study
            return study.user_attrs["meta:definition"]["objective"]
        finally:
            for name in PROJECT:
                sys.modules.pop(name, None)

    assert run(digit) == run(digit)
    with pytest.raises(ValueError, match=named):
        run("9")


def test_a_method_that_calls_itself_is_followed_once(storage):
    class Deep:
        def layers(self, count):
            return count and self.layers(count - 1)

        def __call__(self, trial):
            return self.layers(2) + bowl(trial)

    assert len(tune(Deep(), "random", trials=1, storage=storage).study.trials) == 1


def test_a_pruner_object_carries_nothing_from_study_to_study():
    def curve(trial):
        value = bowl(trial)
        for step in range(9):
            trial.report(value, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    arguments = {"storage": InMemoryStorage(), "pruner": optuna.pruners.HyperbandPruner()}
    tune(curve, "random", trials=4, **arguments)
    assert len(tune(curve, "random", trials=6, **arguments).study.trials) == 6


def test_a_name_in_capitals_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'sdsga'"):
        tune(bowl, "SDSGA", storage=None)
