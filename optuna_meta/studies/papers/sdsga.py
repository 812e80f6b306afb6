"""Simple Deterministic Selection-Based Genetic Algorithm for Hyperparameter Tuning of Machine
Learning Models: Tables 2 to 4, and Figures 4 and 5.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from optuna.samplers import GPSampler

from optuna_meta import BBOSampler, GASampler, PSOSampler, SDSGASampler
from optuna_meta.studies.contenders import SamplerFactory
from optuna_meta.studies.papers.experiment import Experiment, Row, Scale

_ORDER = ("sdsga", "ga", "pso", "bbo", "gp")
# Table 2, less three functions that it lists twice under other names.
_FUNCTIONS = {
    "ackley": (1.53, 2.20, 14.1, 5.81),
    "ellipsoid": (1.16e4, 6.94e3, 1.67e5, 7.67e5),
    "griewank": (-0.958, -0.843, -0.462, -0.690),
    "k_tablet": (1.09e3, 935, 1.39e4, 4.96e4),
    "michalewicz": (-9.43, -9.31, -3.81, -9.29),
    "rastrigin": (7.23, 14.2, 90.8, 51.1),
    "rosenbrock": (653, 1.07e3, 3.27e3, 2.54e4),
    "schwefel": (-636, -636, -534, -636),
    "sphere": (0.496, 0.596, 3.62, 18.6),
    "styblinski_tang": (-375, -356, -299, -180.32),
    "sum_of_different_powers": (0.866, 10.5, 3.84e3, 1.73e3),
    "weighted_sphere": (1.32, 4.52, 40.1, 89.0),
    "xin_she_yang": (3.01e-3, 2.84e-3, 0.160, 3.56e-3),
    "zakharov": (-191, -252, -194, -232),
}
_MNIST = (0.9920, 0.9917, 0.9915, 0.9918, 0.9914)
_FORESTS = {
    "car": (0.97688, 0.97399, 0.97399, 0.97399, 0.97688),
    "breast_cancer": (0.98246,) * 5,
    "letter": (0.9650, 0.9645, 0.9645, 0.9650, 0.9645),
    "adult": (0.8586, 0.8579, 0.8586, 0.8587, 0.85843),
    "covertype": (0.93129, 0.93081, 0.931, 0.93092, 0.93133),
}
_FOREST_SECONDS = {
    "car": 0.03,
    "breast_cancer": 0.04,
    "letter": 0.35,
    "adult": 0.2,
    "covertype": 25,
}


def _figures(values: tuple[float, ...]) -> dict[str, float]:
    return dict(zip(_ORDER, values, strict=False))


def _sdsga(size: int, parent_share: float = 0.3) -> SamplerFactory:
    return partial(
        SDSGASampler,
        population_size=size,
        parent_share=parent_share,
        crossover_probability=0.6,
        mutation="reset",
        mutation_probability=0.2,
    )


def _metaheuristics(size: int) -> dict[str, SamplerFactory]:
    baseline: dict[str, Any] = {"population_size": size, "allow_repeats": True}
    ga: dict[str, Any] = {
        "parent_share": 0.3,
        "crossover_probability": 0.6,
        "mutation_probability": 0.1,
    }
    return {
        "sdsga": _sdsga(size),
        "ga": partial(
            GASampler, **baseline, **ga, mutation="reset", selection="raw_roulette", elites=1
        ),
        "pso": partial(PSOSampler, **baseline, inertia=0.7298, social=1.496, cognitive=1.496),
        "bbo": partial(
            BBOSampler, **baseline, elites=2, mutation="reset", mutation_probability=0.01
        ),
    }


def _parent_shares(size: int) -> dict[str, SamplerFactory]:
    return {f"{tenths}0%": _sdsga(size, tenths / 10) for tenths in (3, 1, 2, 4, 5, 6, 7, 8, 9)}


def _function(name: str, trials: int, seeds: int, best: dict[str, float]) -> Row:
    full = Scale(f"function:sdsga_{name}", 200 * 100, 5, 0.0007)
    return Row(name, replace(full, trials=trials, seeds=seeds), full, best)


def _forest(name: str, seeds: int, best: dict[str, float]) -> Row:
    full = Scale(f"forest:{name}", 150, 3, _FOREST_SECONDS[name], {"split": [0.8, 0.2, 0]})
    return Row(name, replace(full, seeds=seeds) if seeds else None, full, best)


_FOR_MODELS = _metaheuristics(15) | {"gp": GPSampler}

EXPERIMENTS = [
    Experiment(
        "table2",
        "Table 2: test functions in 10 dimensions",
        _metaheuristics(200),
        [_function(name, 200 * 100, 3, _figures(best)) for name, best in _FUNCTIONS.items()],
    ),
    Experiment(
        "figure4",
        "Figure 4: the share of parents, on the test functions",
        _parent_shares(200),
        [_function(name, 200 * 15, 1, {}) for name in _FUNCTIONS],
    ),
    Experiment(
        "figure5",
        "Figure 5: the share of parents, on the forests",
        _parent_shares(15),
        [
            _forest("car", 3, {}),
            _forest("breast_cancer", 3, {}),
            _forest("letter", 0, {"20%": 0.9652, "30%": 0.965}),
            _forest("adult", 0, {"20%": 0.8588, "30%": 0.8586}),
        ],
    ),
    Experiment(
        "table3",
        "Table 3: the two-convolution CNN on MNIST",
        _FOR_MODELS,
        [
            Row(
                "mnist",
                Scale("cnn:two_conv", 45, 2, 0.3, {"full": True, "epochs": 2, "data_share": 0.05}),
                Scale("cnn:two_conv", 150, 1, 25, {"full": True}),
                _figures(_MNIST),
            )
        ],
    ),
    Experiment(
        "table4",
        "Table 4: random forests",
        _FOR_MODELS,
        [
            _forest(name, seeds, _figures(best))
            for (name, best), seeds in zip(_FORESTS.items(), (3, 3, 1, 1, 0), strict=True)
        ],
    ),
]
