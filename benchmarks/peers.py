"""Our samplers and Optuna's, by short name, each made from a seed."""

import functools
import warnings
from collections.abc import Callable

import optuna
from optuna.samplers import BaseSampler

import optuna_meta
from benchmarks import ablation

type Factory = Callable[[int], BaseSampler]


def _seeded(make: Callable[..., BaseSampler], seed: int, **settings: object) -> BaseSampler:
    return make(seed=seed, **settings)


def factory(make: Callable[..., BaseSampler], **settings: object) -> Factory:
    return functools.partial(_seeded, make, **settings)


OURS = {
    name.removesuffix("Sampler").lower(): factory(getattr(optuna_meta, name))
    for name in optuna_meta.__all__
}
SAMPLERS = (
    OURS
    | {
        "sdsga-screened": factory(optuna_meta.SDSGASampler, screening=True),
        "random": factory(optuna.samplers.RandomSampler),
        "tpe": factory(optuna.samplers.TPESampler),
        "gp": factory(optuna.samplers.GPSampler),
        "cmaes": factory(optuna.samplers.CmaEsSampler),
        "nsga2": factory(optuna.samplers.NSGAIISampler),
    }
    | {
        f"nsga2-{size}": factory(optuna.samplers.NSGAIISampler, population_size=size)
        for size in (10, 20, 50)
    }
    | {f"meta-no-{part}": factory(ablation.Ablated, without=part) for part in ablation.PARTS}
)


def be_quiet() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
