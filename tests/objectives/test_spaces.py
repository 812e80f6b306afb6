import itertools
import math
import warnings

import optuna
import pytest
import torch
from optuna.samplers import CmaEsSampler, RandomSampler, TPESampler
from optuna.trial import FixedTrial

from optuna_meta import SDSGASampler
from optuna_meta.objectives import (
    ArchitectureObjective,
    DeepCNNObjective,
    LeNetObjective,
    TwoConvObjective,
)
from optuna_meta.objectives.cnn.network import build_network


def distributions(objective):
    trial = optuna.create_study().ask()
    objective.plan(trial)
    return trial.distributions


def ranges(objective):
    return {name: (d.low, d.high, d.log) for name, d in distributions(objective).items()}


def test_the_ranges_are_the_papers(digits):
    assert ranges(TwoConvObjective(digits, paper_space=True)) == {
        "learning_rate": (0, 1, False),
        "batch_size": (20, 2000, False),
    }
    common = {"learning_rate": (1e-4, 0.1, True), "batch_size": (16, 128, False)}
    assert ranges(LeNetObjective(digits)) == common | {
        "units": (128, 1024, False),
        "dropout": (0.1, 0.5, True),
        "weight_decay": (1e-4, 0.01, True),
    }
    assert ranges(DeepCNNObjective(digits)) == (
        common
        | {f"units_{i}": (128, 1024, False) for i in "1234"}
        | {f"dropout_{i}": (0.1, 0.5, True) for i in "1234"}
        | {"weight_decay": (1e-4, 0.1, True)}
    )


@pytest.mark.parametrize(
    ("kind", "steps", "size"), [(LeNetObjective, 10_000, 1.96e6), (DeepCNNObjective, 20_000, 5e12)]
)
def test_full_has_the_papers_length_and_number_of_combinations(digits, kind, steps, size):
    objective = kind(digits, full=True)
    assert objective.fidelity == (None, steps, 1)
    grid = distributions(objective)
    levels = [(d.high - d.low) // d.step + 1 for d in grid.values()]
    assert math.prod(levels) == pytest.approx(size, rel=0.04)
    highest = {name: d.high for name, d in grid.items()}
    plan = objective.plan(FixedTrial(highest | {"learning_rate_level": 8}))
    assert (plan.learning_rate, plan.dense[0].dropout) == pytest.approx((1e-3, 0.5))


def test_the_architectures_offered_are_exactly_those_that_fit(digits):
    objective = ArchitectureObjective(digits, image_size=16)

    def fits(kernels):
        sides = itertools.accumulate(kernels, lambda side, k: (side - k + 1) // 2, initial=16)
        return min(sides) >= 1

    def offered(kernels):
        params = {"conv_layers": len(kernels), "dense_layers": 1, "units_1": 16}
        for layer, kernel in enumerate(kernels, start=1):
            params |= {f"kernel_{layer}": kernel, f"filters_{layer}": 1}
        try:
            objective.plan(FixedTrial(params))
        except UserWarning:  # Optuna's word for a value out of range.
            return False
        return True

    candidates = [k for depth in range(5) for k in itertools.product(range(1, 9), repeat=depth)]
    with warnings.catch_warnings(action="error"):
        assert list(filter(offered, candidates)) == list(filter(fits, candidates))


@pytest.mark.parametrize(("side", "deepest"), [(28, 4), (64, 6)])
def test_sampled_architectures_run(digits, side, deepest):
    objective = ArchitectureObjective(digits, image_size=side)
    study = optuna.create_study(sampler=RandomSampler(seed=0))
    depths = set()
    for _ in range(30):
        study.enqueue_trial({f"units_{i}": 16 for i in "1234"})
        trial = study.ask()
        plan = objective.plan(trial)
        assert len(trial.params) == 2 + 2 * len(plan.convolutions) + len(plan.dense)
        network = build_network(plan, 1, side, 10, torch.Generator())
        assert network(torch.zeros(1, 1, side, side)).shape == (1, 10)
        depths.add(len(plan.convolutions))
    assert depths == set(range(deepest + 1))


@pytest.mark.parametrize("sampler", [SDSGASampler, TPESampler, CmaEsSampler, RandomSampler])
def test_the_search_starts_shallow_and_then_goes_deeper(digits, sampler):
    objective = ArchitectureObjective(digits)
    study = optuna.create_study(direction=objective.direction, sampler=sampler(seed=0))
    objective.prepare(study)
    objective.prepare(study)
    assert len(study.trials) == 8
    study.optimize(lambda trial: len(objective.plan(trial).convolutions), n_trials=40)
    objective.prepare(study)
    depths = [(t.params["conv_layers"], t.params["dense_layers"]) for t in study.trials]
    assert sorted(depths[:8]) == sorted([(1, 1), (1, 2), (2, 1), (2, 2)] * 2)
    assert study.best_value > 2
