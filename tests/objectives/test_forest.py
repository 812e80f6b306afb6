import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.trial import FixedTrial
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from optuna_meta.objectives import RandomForestObjective
from optuna_meta.objectives.votes import GrowingForest

SETTING = {"n_estimators": 5, "max_features": 2}


def fresh_fit(objective, params, seed=None):
    kind = RandomForestClassifier if objective.task == "classification" else RandomForestRegressor
    seed = objective.seed if seed is None else seed
    return kind(**params, random_state=seed).fit(*objective.data.train)


def noisy_table():
    """Repeated rows with clashing labels give fractional votes and ties; some cells are empty."""
    rng = np.random.default_rng(0)
    features = rng.choice([0, 1, 2, np.nan], (400, 4))
    return features, (np.nansum(features, axis=1) + rng.integers(2, size=400)) % 4


@pytest.fixture
def fitted_trees(monkeypatch):
    sizes, fit = [], RandomForestClassifier.fit

    def counting_fit(self, *data):
        sizes.append(self.n_estimators)
        return fit(self, *data)

    monkeypatch.setattr(RandomForestClassifier, "fit", counting_fit)
    return sizes


@pytest.mark.parametrize("data", [noisy_table(), load_diabetes(return_X_y=True)])
def test_scores_equal_fresh_fits_in_any_order_and_in_threads(data):
    objective = RandomForestObjective(*data, seed=7)
    settings = [{"n_estimators": n, "max_features": m} for n in (1, 2, 16, 17, 37) for m in (1, 3)]
    expected = [fresh_fit(objective, s).score(*objective.data.validation) for s in settings]
    assert len(set(expected)) > 3
    for threads in (1, 1, 1, 4):
        order = np.random.default_rng().permutation(len(settings))
        with ThreadPoolExecutor(threads) as pool:
            scores = pool.map(copy.copy(objective), [FixedTrial(settings[i]) for i in order])
        assert list(scores) == [expected[i] for i in order], order


def test_each_tree_is_grown_once_per_instance(fitted_trees):
    objective = RandomForestObjective("breast_cancer")
    for trees in (10, 4, 25, 25):
        objective.score(SETTING | {"n_estimators": trees})
    assert sum(fitted_trees) == 25
    pickle.loads(pickle.dumps(objective)).score(SETTING)
    RandomForestObjective("breast_cancer").score(SETTING)
    assert sum(fitted_trees) == 35


def test_an_interruption_does_not_spoil_later_scores(monkeypatch):
    objective = RandomForestObjective(*load_diabetes(return_X_y=True))
    with monkeypatch.context() as patch:
        patch.setattr(GrowingForest, "_score", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            objective.score(SETTING)
    expected = fresh_fit(objective, SETTING).score(*objective.data.validation)
    assert objective.score(SETTING) == expected


def test_test_scores_and_other_training_seeds():
    objective = RandomForestObjective(*load_diabetes(return_X_y=True), seed=1)
    _, validation, test = objective.data
    assert objective.test_score(SETTING) == fresh_fit(objective, SETTING).score(*test)
    other = fresh_fit(objective, SETTING, seed=0)
    assert objective.score(SETTING, training_seed=0) == other.score(*validation)
    assert objective.test_score(SETTING, training_seed=0) == other.score(*test)
    assert objective.score(SETTING) != other.score(*validation)


@pytest.mark.parametrize(("load", "most_features"), [(load_wine, 13), (load_breast_cancer, 20)])
def test_a_trial_has_the_papers_ranges_and_records_its_cost(load, most_features):
    objective = RandomForestObjective(*load(return_X_y=True))
    study = optuna.create_study(direction=objective.direction)
    study.enqueue_trial(SETTING)
    study.optimize(objective, n_trials=1)
    trial = study.best_trial
    ranges = {name: (d.low, d.high) for name, d in trial.distributions.items()}
    assert ranges == {"n_estimators": (1, 200), "max_features": (1, most_features)}
    nodes = sum(tree.tree_.node_count for tree in fresh_fit(objective, SETTING))
    assert trial.user_attrs["model_size"] == nodes
    assert trial.user_attrs["train_seconds"] > 0


def test_the_description_changes_with_the_experiment_alone():
    frame = load_wine(as_frame=True).frame
    description = RandomForestObjective(frame, "target").describe()
    assert json.loads(json.dumps(description)) == description
    assert RandomForestObjective(*load_wine(return_X_y=True)).describe() == description
    edited = frame.copy()
    edited.iloc[100, 3] += 1
    for changed in (
        RandomForestObjective(edited, "target"),
        RandomForestObjective(frame, "target", seed=1),
        RandomForestObjective(frame, "target", task="regression"),
        RandomForestObjective(frame, "target", ignore=["ash"]),
        RandomForestObjective(frame, "target", split=(0.5, 0.3, 0.2)),
    ):
        assert changed.describe() != description


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["a", "B", None, "c"]),
        pd.Series(["a", "B", None, "c"], dtype=object),
        pd.Series(pd.Categorical(["low", "mid", None, "high"], ["low", "mid", "high"])),
        pd.Series([0, 1, None, 2], dtype="Int64"),
        pd.Series(pd.to_datetime(["2020-01-01", "2020-03-01", None, "2021-01-01"])),
    ],
)
def test_columns_of_any_type_keep_their_order_and_their_gaps(column):
    frame = pd.DataFrame({"x": pd.concat([column] * 10), "y": [0, 1, 2, 3] * 10})
    features, target = RandomForestObjective(frame, "y").data.train
    np.testing.assert_array_equal(features[:, 0], np.array([0, 1, np.nan, 2])[target])


@pytest.mark.parametrize(
    ("target", "task"),
    [
        (np.arange(200) % 3, "classification"),
        (np.arange(200) % 2 == 0, "classification"),
        (np.arange(200) % 3 / 2, "regression"),
        (np.arange(200) % 40 * 1000, "regression"),
        (["rare"] + ["usual", "other"] * 99 + ["rarer"], "classification"),
    ],
)
def test_the_target_decides_the_task(target, task):
    assert RandomForestObjective(np.ones((200, 2)), target).task == task


@pytest.mark.parametrize("kind", [Decimal, str, int])
def test_numbers_kept_as_objects_are_numbers(kind):
    column = pd.Series([kind(9), kind(10), pd.NA, kind(100)] * 10, dtype=object)
    features, target = RandomForestObjective(column.to_frame(), [0, 1, 2, 3] * 10).data.train
    np.testing.assert_array_equal(features[:, 0], np.array([9, 10, np.nan, 100])[target])


@pytest.mark.parametrize(("kind", "task"), [(Decimal, "regression"), (str, "classification")])
def test_a_target_of_decimals_is_numbers_and_one_of_text_is_labels(kind, task):
    target = [kind("1.5"), kind("2.5")] * 20
    assert RandomForestObjective(np.ones((40, 1)), target).task == task


@pytest.mark.filterwarnings("error")
def test_a_target_left_among_the_features_draws_a_warning():
    frame = load_wine(as_frame=True).frame
    with pytest.warns(UserWarning, match="'target' is a copy of the target"):
        RandomForestObjective(frame, frame["target"])
    without = RandomForestObjective(frame.to_numpy(), frame["target"], ignore=[13])
    assert without.describe() == RandomForestObjective(frame, "target").describe()


def test_a_row_counter_draws_a_warning():
    frame = pd.DataFrame({"id": range(1, 41), "x": 1, "y": np.repeat(["a", "b"], 20)})
    with pytest.warns(UserWarning, match="'id' numbers the rows"):
        RandomForestObjective(frame, "y")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": None}, "Pass target"),
        ({"target": "lable"}, "Did you mean 'label'"),
        ({"target": ["a"] * 60}, "single class"),
        ({"target": [0, 1] * 29 + [1, None]}, "empty in row 59"),
        ({"target": [0, 1]}, "60 rows"),
        ({"target": [f"id{i}" for i in range(60)]}, "60 classes in 60 rows"),
        ({"target": np.arange(60) % 26}, "labels or amounts"),
        ({"task": "regression"}, "holds text"),
        ({"ignore": ["x"]}, "0 feature columns"),
        ({"ignore": ["z"]}, "Unknown column to ignore"),
        ({"seed": -1}, "seed must be"),
        ({"data": np.full((60, 1), np.inf), "target": [0, 1] * 30}, "infinite"),
        ({"data": np.ones((4, 1)), "target": [0, 1] * 2}, "too few"),
        ({"data": np.ones(60)}, "2-D"),
        ({"data": "breast_cancer"}, "its own target"),
    ],
)
def test_bad_data_is_named_before_any_trial(changes, message):
    frame = pd.DataFrame({"x": np.arange(60) % 7, "label": ["a", "b"] * 30})
    with pytest.raises(ValueError, match=message):
        RandomForestObjective(**{"data": frame, "target": "label"} | changes)
