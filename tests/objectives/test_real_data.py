"""Every objective on its real data; these run when OPTUNA_META_DATA is set."""

import functools

import numpy as np
import optuna
import pytest
from optuna.samplers import CmaEsSampler, TPESampler

from optuna_meta import SDSGASampler
from optuna_meta.objectives import make_objective

pytestmark = pytest.mark.usefixtures("real_data")

# The options that keep each run short, and a score that guessing does not reach.
RUNS = {
    "forest:car": ({}, 0.75),
    "forest:breast_cancer": ({}, 0.85),
    "forest:adult": ({"split": (0.05, 0.05, 0.9)}, 0.8),
    "forest:letter": ({"split": (0.1, 0.1, 0.8)}, 0.7),
    "forest:covertype_sample": ({"split": (0.05, 0.05, 0.9)}, 0.65),
    "cnn:two_conv": ({"epochs": 2, "data_share": 0.05}, 0.2),
    "cnn:lenet": ({"epochs": 1, "data_share": 0.02}, 0.2),
    "cnn:architecture": ({"epochs": 1, "data_share": 0.02}, 0.15),
    "cnn:deep:flowers_64": ({"steps": 2, "data_share": 0.1}, 0),
}


@functools.cache
def short_run(name):
    return make_objective(name, **RUNS[name][0])


@pytest.mark.parametrize(
    "sampler",
    [
        functools.partial(SDSGASampler, population_size=3),
        functools.partial(TPESampler, n_startup_trials=2),
        CmaEsSampler,
    ],
    ids=["sdsga", "tpe", "cmaes"],
)
@pytest.mark.parametrize("name", RUNS)
def test_every_objective_runs_under_every_sampler(name, sampler):
    objective = short_run(name)
    study = optuna.create_study(direction=objective.direction, sampler=sampler(seed=0))
    study.optimize(objective, n_trials=4)
    assert {trial.state.name for trial in study.trials} == {"COMPLETE"}
    assert study.best_value > RUNS[name][1]


@pytest.mark.parametrize(
    ("name", "shape", "classes", "rows_with_gaps"),
    [
        ("car", (1728, 6), 4, 0),
        ("breast_cancer", (569, 30), 2, 0),
        ("adult", (48_842, 14), 2, 3620),
        ("letter", (20_000, 16), 26, 0),
        ("covertype_sample", (50_000, 54), 7, 0),
    ],
)
def test_tables_have_their_published_sizes(name, shape, classes, rows_with_gaps):
    features, target = map(np.concatenate, zip(*short_run(f"forest:{name}").data, strict=True))
    assert (features.shape, len(set(target))) == (shape, classes)
    assert np.isnan(features).any(axis=1).sum() == rows_with_gaps


def test_mnist_keeps_its_own_test_set():
    objective = make_objective("cnn:lenet", full=True)
    assert [len(rows) for rows in objective.rows] == [50_000, 10_000, 10_000]
    assert len(np.unique(np.concatenate(objective.rows))) == 70_000
    assert objective.images.labels[objective.rows.test[:5]].tolist() == [7, 2, 1, 0, 4]


def test_flowers_has_its_published_classes():
    images = short_run("cnn:deep:flowers_64").images
    assert images.classes == ["daisy", "dandelion", "roses", "sunflowers", "tulips"]
    assert np.bincount(images.labels).tolist() == [633, 898, 641, 699, 799]


def test_the_deep_network_learns_flowers():
    params = {"learning_rate": 3e-4, "batch_size": 32, "weight_decay": 1e-4}
    params |= {f"units_{i}": 256 for i in "1234"} | {f"dropout_{i}": 0.1 for i in "1234"}
    assert make_objective("cnn:deep:flowers_64", epochs=1).score(params) > 0.33  # Guessing: 0.24.


@pytest.mark.parametrize(
    ("name", "trees", "features", "claimed"), [("letter", 85, 4, 0.965), ("adult", 184, 15, 0.8586)]
)
def test_the_papers_best_forests_come_within_a_point(name, trees, features, claimed):
    objective = make_objective(f"forest:{name}", split=(0.8, 0.2, 0))
    score = objective.score({"n_estimators": trees, "max_features": features})
    assert score == pytest.approx(claimed, abs=0.01)
