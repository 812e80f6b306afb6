import json
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import optuna
import pytest
import torch
from optuna.trial import FixedTrial, TrialState
from torch import nn

from optuna_meta.objectives import TwoConvObjective
from optuna_meta.objectives.cnn.network import build_network
from optuna_meta.objectives.cnn.plan import Convolution, Dense, Plan, best_in_first_half
from optuna_meta.objectives.cnn.training import Training, choose_hardware

GOOD = {"learning_rate": 0.005, "batch_size": 20}
SMALL_PLAN = Plan([Convolution(4, 3, padding=1)], [Dense(8)], learning_rate=0.01, batch_size=300)
FLOAT32 = choose_hardware("cpu", "float32")


@pytest.fixture
def objective(digits):
    return TwoConvObjective(digits, image_size=20, epochs=5)


def run_trial(objective, params, pruner=None):
    study = optuna.create_study(direction=objective.direction, pruner=pruner)
    study.enqueue_trial(params)
    study.optimize(objective, n_trials=1)
    return study.trials[0]


def test_a_trial_learns_reports_each_epoch_and_records_its_cost(objective):
    trial = run_trial(objective, GOOD)
    assert list(trial.intermediate_values) == [1, 2, 3, 4, 5]
    assert trial.value == max(trial.intermediate_values.values()) == objective.score(GOOD) > 0.7
    assert trial.user_attrs["model_size"] == 26 * 10 + 251 * 20 + 81 * 50 + 51 * 10
    assert trial.user_attrs["train_seconds"] > 0
    assert trial.user_attrs["ended"] == "finished"


def test_scores_repeat_in_any_order_in_threads_and_in_another_process(objective):
    settings = [GOOD | {"batch_size": size} for size in (20, 30, 45, 90)]
    global_state, threads = torch.get_rng_state(), torch.get_num_threads()
    expected = [objective.score(setting) for setting in settings]
    assert len(set(expected)) > 1
    assert torch.equal(torch.get_rng_state(), global_state)
    assert torch.get_num_threads() == threads
    for pool in (ThreadPoolExecutor(4), ProcessPoolExecutor(1)):
        with pool:
            assert list(pool.map(objective.score, settings[::-1])) == expected[::-1]


def test_another_training_seed_trains_another_network(objective):
    scores = [objective.score(GOOD, training_seed=seed) for seed in range(4)]
    assert scores[0] == objective.score(GOOD)
    assert len(set(scores)) > 1


def test_trials_never_see_the_test_images(objective):
    validation, test = objective.score(GOOD), objective.test_score(GOOD)
    objective.images.labels[objective.rows.test] += 1
    assert objective.score(GOOD) == validation
    assert objective.test_score(GOOD) < 0.3 < test


def test_the_test_score_uses_the_best_epochs_weights(digits):
    objective = TwoConvObjective(digits, image_size=20, epochs=8)
    objective.rows = objective.rows._replace(test=objective.rows.validation)
    trials = (run_trial(objective, GOOD | {"batch_size": size}) for size in range(20, 40))
    peaked = next(t for t in trials if t.value > t.intermediate_values[t.last_step])
    assert objective.test_score(peaked.params) == peaked.value


def test_a_pruner_stops_a_trial(objective):
    trial = run_trial(objective, GOOD, optuna.pruners.ThresholdPruner(lower=0.99))
    assert (trial.state, trial.last_step) == (TrialState.PRUNED, 1)
    assert trial.user_attrs["ended"] == "pruned"


def test_a_run_below_70_percent_stops_after_3_epochs(objective):
    trial = run_trial(objective, GOOD | {"learning_rate": 1e-5})
    assert (trial.state, trial.last_step) == (TrialState.COMPLETE, 3)
    assert trial.user_attrs["ended"] == "stopped early"


@pytest.mark.parametrize(
    ("accuracies", "steps", "stops"),
    [
        ([0.9, 0.8, 0.9], 101, True),
        ([0.9, 0.8, 0.8], 100, False),
        ([0.8, 0.9, 0.8, 0.8], 400, False),
    ],
)
def test_the_tabu_ga_papers_stop(accuracies, steps, stops):
    assert best_in_first_half(accuracies, steps) == stops


@pytest.mark.filterwarnings("ignore:.*out of.* range")
def test_divergence_scores_zero(objective):
    trial = run_trial(objective, GOOD | {"learning_rate": 1e30})
    assert (trial.value, trial.user_attrs["ended"]) == (0, "diverged")
    assert objective.test_score(trial.params) == 0


def test_steps_and_data_share_set_the_length(digits):
    objective = TwoConvObjective(digits[:300], image_size=16, steps=7, data_share=0.5)
    assert [len(rows) for rows in objective.rows] == [90, 30, 60]
    training = Training(objective.plan(FixedTrial(GOOD)), objective.images, FLOAT32, 0)
    assert len(list(training.epochs(*objective.rows[:2], objective.fidelity))) == 2
    assert training.steps == 7


@pytest.mark.parametrize("loss", ["cross_entropy", "mse"])
def test_training_matches_a_textbook_loop(digits, loss):
    objective = TwoConvObjective(digits[:300], image_size=16)
    plan = replace(SMALL_PLAN, weight_decay=0.01, decay_per_100_steps=0.1, loss=loss)
    training = Training(plan, objective.images, FLOAT32, 0)
    textbook = nn.Sequential(nn.Conv2d(1, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))
    textbook.extend([nn.Flatten(), nn.Linear(256, 8), nn.ReLU(), nn.Linear(8, 10)])
    textbook.load_state_dict(training.network.state_dict())
    optimizer = torch.optim.Adam(textbook.parameters(), weight_decay=0.01)
    x = torch.tensor(objective.images.pixels).reshape(300, 1, 16, 16) / 255
    y = torch.tensor(objective.images.labels)

    training.steps = 98
    for rate in (0.01, 0.01, 0.001):
        training.train_epoch(np.arange(300))
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        p = textbook(x).softmax(1)
        error = (p - torch.eye(10)[y]) ** 2 if loss == "mse" else -p[range(300), y].log()
        error.mean().backward()
        optimizer.step()
    torch.testing.assert_close(training.network(x), textbook(x), atol=1e-3, rtol=0)


def test_dropout_drops_its_rate_and_keeps_the_mean():
    plan = replace(SMALL_PLAN, dense=[Dense(8, dropout=0.2)])
    dropout = build_network(plan, 1, 16, 10, torch.Generator().manual_seed(0))[-2]
    ones = torch.ones(100_000)
    assert float((dropout(ones) == 0).float().mean()) == pytest.approx(0.2, abs=0.01)
    assert float(dropout(ones).mean()) == pytest.approx(1, abs=0.01)
    assert torch.equal(dropout.eval()(ones), ones)


def test_batch_norm_survives_a_last_batch_of_one(digits):
    objective = TwoConvObjective(digits[:868], image_size=20, batch_norm=True)
    assert len(objective.rows.train) % GOOD["batch_size"] == 1
    assert objective.score(GOOD) > 0.7


def test_the_description_changes_with_the_experiment(digits):
    data = digits[:60]
    description = TwoConvObjective(data).describe()
    assert json.loads(json.dumps(description)) == description == TwoConvObjective(data).describe()
    assert TwoConvObjective(digits[1:61]).describe() != description
    changes = {"seed": 1, "full": True, "epochs": 2, "steps": 5, "data_share": 0.5}
    changes |= {"paper_space": True, "batch_norm": True, "precision": "float32", "image_size": 20}
    for name, value in changes.items():
        assert TwoConvObjective(data, **{name: value}).describe() != description, name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 1, "steps": 1}, "not both"),
        ({"epochs": 0}, "epochs must be"),
        ({"data_share": 20}, "data_share must be"),
        ({"data_share": 0.01}, "too few"),
        ({"image_size": 8}, "image_size must be"),
        ({"precision": "float"}, "Did you mean"),
        ({"device": "gpu"}, "Cannot use device 'gpu'"),
    ],
)
def test_bad_options_are_named(digits, options, message):
    with pytest.raises(ValueError, match=message):
        TwoConvObjective(digits, **options)
