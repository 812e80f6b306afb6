"""The Tabu_Genetic Algorithm: A Novel Method for Hyper-Parameter Optimization of Learning
Algorithms: Tables 7 to 10, and the ablation of Figures 9 and 10.
"""

from dataclasses import replace
from functools import partial

from optuna.samplers import CmaEsSampler, RandomSampler, TPESampler

from optuna_meta import AnnealingSampler, TabuGASampler, TabuSearchSampler
from optuna_meta.studies.contenders import SamplerFactory
from optuna_meta.studies.papers.experiment import Experiment, Row, Scale

_GA = partial(TabuGASampler, population_size=10, bits=5)
_MNIST = (
    Scale("cnn:lenet", 30, 1, 1.0, {"full": True, "steps": 30, "data_share": 0.05}),
    Scale("cnn:lenet", 610, 1, 150, {"full": True}),
)
_FLOWERS = (
    Scale("cnn:deep", 12, 1, 4.5, {"full": True, "steps": 30, "data_share": 0.5}, ["tabu_ga"]),
    Scale("cnn:deep", 622, 1, 1500, {"full": True}),
)


def _tabu_ga(sweep: int, seed: int, n_trials: int) -> TabuGASampler:
    """The closing search is one sweep, or half of a budget that is too short for that."""
    return _GA(seed=seed, n_trials=n_trials, search_share=min(sweep / n_trials, 0.5))


def _rivals(sweep: int) -> dict[str, SamplerFactory]:
    return {
        "tabu_ga": partial(_tabu_ga, sweep),
        "random": RandomSampler,
        "annealing": partial(AnnealingSampler, allow_repeats=True),
        "tpe": TPESampler,
        "cmaes": partial(CmaEsSampler, popsize=10),
    }


def _parts(sweep: int) -> dict[str, SamplerFactory]:
    return {
        "tabu_ga": partial(_tabu_ga, sweep),
        "binary_ga": partial(_GA, tabu_list=False, search_share=0, allow_repeats=True),
        "tabu_search": partial(TabuSearchSampler, n_startup_trials=1, neighbours=sweep, levels=32),
    }


def _figures(*values: float) -> dict[str, float]:
    return dict(zip(_rivals(0), values, strict=False))


EXPERIMENTS = [
    Experiment(
        "table7",
        "Table 7: LeNet-5 on MNIST",
        _rivals(10),
        [
            Row(
                "mnist",
                *_MNIST,
                best=_figures(0.9944, 0.9849, 0.9858, 0.9932, 0.9942),
                average=_figures(0.9899, 0.9753, 0.9812, 0.9877, 0.9912),
            )
        ],
    ),
    Experiment(
        "table8",
        "Table 8: the deep network on Flowers",
        _rivals(22),
        [
            Row(
                "flowers",
                *_FLOWERS,
                best=_figures(0.7881, 0.7624, 0.2488, 0.7738, 0.7735),
                average=_figures(0.7434, 0.7150, 0.2488, 0.7364, 0.7325),
            )
        ],
    ),
    Experiment("figure9", "Figure 9: the ablation on MNIST", _parts(10), [Row("mnist", *_MNIST)]),
    Experiment(
        "figure10",
        "Figure 10: the ablation on Flowers",
        _parts(22),
        [Row("flowers", None, _FLOWERS[1])],
    ),
    Experiment(
        "table9",
        "Table 9: five runs on MNIST",
        {"tabu_ga": partial(_tabu_ga, 10)},
        [
            Row(
                "mnist",
                replace(_MNIST[0], seeds=5),
                replace(_MNIST[1], seeds=5),
                best=_figures(0.9938),
                average=_figures(0.99012),
            )
        ],
    ),
    Experiment(
        "table10",
        "Table 10: five runs on Flowers",
        {"tabu_ga": partial(_tabu_ga, 22)},
        [
            Row(
                "flowers",
                None,
                replace(_FLOWERS[1], seeds=5),
                best=_figures(0.78462),
                average=_figures(0.74132),
            )
        ],
    ),
]
