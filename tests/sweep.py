"""The samplers that the sweeps run over, and the objectives and helpers that they share."""

import dataclasses
import functools
import math

import optuna
import pytest

import optuna_meta

CLASSES = [getattr(optuna_meta, name) for name in optuna_meta.__all__]
PAPERS = [cls for cls in CLASSES if cls is not optuna_meta.MetaSampler]
FACTORIES = {cls.__name__: cls for cls in CLASSES} | {
    f"screened-{cls.__name__}": functools.partial(cls, screening=True) for cls in PAPERS
}

every_sampler = pytest.mark.parametrize("make", FACTORIES.values(), ids=FACTORIES)
every_class = pytest.mark.parametrize("make", CLASSES, ids=lambda cls: cls.__name__)


def arguments_of(cls):
    return {field.name for field in dataclasses.fields(cls) if field.init}


def run(sampler, objective, n_trials, catch=(), **study_arguments):
    study = optuna.create_study(sampler=sampler, **study_arguments)
    study.optimize(objective, n_trials=n_trials, catch=catch)
    return study


def journal(path):
    return optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(path)))


def trials_of(study):
    return study.get_trials(deepcopy=False)


def params_of(study):
    return [trial.params for trial in trials_of(study)]


def count_repeats(trials):
    configurations = [frozenset(trial.params.items()) for trial in trials if trial.params]
    return len(configurations) - len(set(configurations))


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 1.3) ** 2 + (trial.suggest_float("y", -5, 5) + 2) ** 2


def wide_bowl(trial):
    return sum((trial.suggest_float(f"x{i}", -5, 5) - i + 1.3) ** 2 for i in range(5))


def grid(trial):
    """24 configurations."""
    kind = trial.suggest_categorical("kind", ["a", None, True])
    return abs(trial.suggest_int("n", 1, 4) - 3) + trial.suggest_int("m", 0, 1) + (kind == "a")


def large_grid(trial):
    return sum((trial.suggest_int(name, 0, 7) - 5) ** 2 for name in "abc")


def tree(trial):
    """1 + 3 + 2 + 2 * 2 + (1 + 2 + 3 + 4) = 20 configurations."""
    match trial.suggest_categorical("model", ["bare", "flat", "layers", "nested"]):
        case "bare":
            return 3.0
        case "flat":
            return trial.suggest_float("rate", 0.1, 0.3, step=0.1)
        case "layers":
            depth = trial.suggest_int("depth", 1, 2)
            return sum(trial.suggest_int(f"units_{layer}", 1, 2) for layer in range(depth))
        case _:
            return trial.suggest_int("inner", 1, trial.suggest_int("outer", 1, 4))


def mixed(trial):
    """Every kind of parameter; the optimum is 0."""
    loss = abs(math.log10(trial.suggest_float("rate", 1e-6, 1, log=True)) + 2)
    loss += abs(trial.suggest_int("batch", 1, 256, log=True) - 32) / 100
    loss += abs(trial.suggest_float("drop", 0, 0.9, step=0.1) - 0.3)
    loss += trial.suggest_int("single", 0, 0)
    if trial.suggest_categorical("kind", [None, True, "text", 2.5]) == "text":
        return loss + abs(trial.suggest_float("extra", -1, 1) - 0.4)
    for layer in range(trial.suggest_int("layers", 1, 3)):
        loss += trial.suggest_int(f"units_{layer}", 8, 64, step=8) / 64
    return loss
