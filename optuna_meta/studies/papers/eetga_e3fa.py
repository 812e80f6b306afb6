"""Optimizing Convolutional Neural Network Hyperparameters by Enhanced Swarm Intelligence
Metaheuristics: Tables 5, 8 and 11.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from optuna_meta import E3FASampler, EETGASampler, FASampler, TGASampler
from optuna_meta.studies.contenders import SamplerFactory
from optuna_meta.studies.papers.experiment import Experiment, Row, Scale

# Dimensions, and the mean of the enhanced form and of its base.
_TABLE_5 = {
    "ackley": (30, 0, 0),
    "becker_lago": (2, 3.04e-9, 3.70e-7),
    "branin": (2, 0.39789, 0.39789),
    "dekker_aarts": (2, -24776.97, -24775.66),
    "rastrigin": (10, 0, 0),
    "cosine_mixture": (2, 0.2, 0.2),
    "gulf": (3, 1.50e-4, 7.05e-2),
    "modified_rosenbrock": (2, 0, 2.23e-3),
    "rosenbrock": (10, 0.2159, 0.8231),
    "schwefel": (10, -4189.829, -4189.292),  # the paper gives it per dimension
}
_TABLE_8 = {
    "michalewicz": (2, -1.8013, -1.8013),
    "rosenbrock": (16, 0, 0),
    "sphere": (256, 5.61e-5, 1.32e-4),
    "ackley": (128, 3.48e-5, 5.14e-5),
    "rastrigin": (2, 1.82e-3, 0.895),
    "easom": (2, -1, -0.333),
    "griewank": (2, 5.98e-6, 5.93e-3),
    "shubert": (2, -186.7309, -186.7309),
}
_STEP_SIZE = 0.1  # the paper's sigma of 3, as a share of the range
_WOOD = {
    "population_size": 100,
    "best_share": 0.2,
    "competing_share": 0.2,
    "seedling_share": 0.3,
    "reduction_rate": 0.8,
    "neighbour_weight": 0.1,
}
_GROVE = {
    "population_size": 8,
    "best_share": 3 / 8,
    "competing_share": 3 / 8,
    "seedling_share": 1 / 8,
    "reduction_rate": 0.2,
    "neighbour_weight": 0.5,
}


def _trees(**settings: Any) -> dict[str, SamplerFactory]:
    return {
        "eetga": partial(EETGASampler, **settings, step_size=_STEP_SIZE),
        "tga": partial(TGASampler, **settings, allow_repeats=True),
    }


def _fireflies(**settings: Any) -> dict[str, SamplerFactory]:
    settings |= {"absorption": 1.0, "noise_decay": 1e-4 / 0.9}
    return {
        "e3fa": partial(
            E3FASampler, **settings, walk_probability=0.5, replaced_share=0.2, step_size=_STEP_SIZE
        ),
        "fa": partial(FASampler, **settings, allow_repeats=True),
    }


def _rows(name: str, size: int, full: tuple[int, int], seeds: int, **best: float) -> list[Row]:
    """A function as the paper has it, and with its optimum moved."""
    rows = []
    for shift in (False, True):
        options = {"dimensions": size, "shift": shift}
        scale = Scale(f"function:{name}", *full, 0.00025 + 0.00002 * size, options)
        label = f"{name} {size}-D{' shifted' * shift}"
        rows.append(Row(label, replace(scale, seeds=seeds), scale, {} if shift else best))
    return rows


def _tree_budget(size: int) -> int:
    return 100 + 130 * (250 if size >= 10 else 50)


EXPERIMENTS = [
    Experiment(
        "table5",
        "Table 5: EE-TGA and TGA on test functions",
        _trees(**_WOOD),
        [
            row
            for name, (size, eetga, tga) in _TABLE_5.items()
            for row in _rows(
                name, size, (_tree_budget(size), 30), 1 if size >= 10 else 5, eetga=eetga, tga=tga
            )
        ],
    ),
    Experiment(
        "literal",
        "Table 5's zeros: TGA with Eqs. 6 and 10 as printed, and with theta inverted",
        {
            "theta=0.8": _trees(**_WOOD, literal=True)["tga"],
            "theta=5": _trees(**_WOOD | {"reduction_rate": 5}, literal=True)["tga"],
        },
        _rows("rastrigin", 10, (_tree_budget(10), 30), 1, **{"theta=0.8": 0}),
    ),
    Experiment(
        "table8",
        "Table 8: E3-FA and FA on test functions",
        _fireflies(population_size=40, noise=0.2, attractiveness=0.2),
        [
            row
            for name, (size, e3fa, fa) in _TABLE_8.items()
            for row in _rows(name, size, (40 * 100, 100), 1 if size > 100 else 5, e3fa=e3fa, fa=fa)
        ],
    ),
    Experiment(
        "table11",
        "Table 11: the architecture search on MNIST",
        _trees(**_GROVE) | _fireflies(population_size=8, noise=0.5, attractiveness=0.2),
        [
            Row(
                "mnist",
                Scale("cnn:architecture", 26, 1, 3.5, {"full": True, "data_share": 0.05}),
                Scale("cnn:architecture", 169, 10, 70, {"full": True}),
                {"eetga": 0.9918, "tga": 0.9914, "e3fa": 0.9916, "fa": 0.9913},
            )
        ],
    ),
]
