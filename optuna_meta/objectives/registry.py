"""Objectives by their command-line names."""

from typing import Any

from optuna_meta.objectives.base import Objective
from optuna_meta.objectives.checks import hint
from optuna_meta.objectives.cnn.papers import NETWORKS
from optuna_meta.objectives.forest import RandomForestObjective
from optuna_meta.objectives.functions import FUNCTIONS, FunctionObjective
from optuna_meta.objectives.uci import UCI_TABLES


def objective_names() -> list[str]:
    """Return the names of the built-in objectives, without loading any data or extra."""
    return [
        *(f"forest:{name}" for name in UCI_TABLES),
        *(f"cnn:{name}" for name in NETWORKS),
        "cnn:deep:flowers_64",
        *(f"function:{name}" for name in FUNCTIONS),
    ]


def make_objective(name: str, seed: int = 0, **options: Any) -> Objective:
    """Build an objective from its command-line name.

    Args:
        name: One of `objective_names`, ``"forest:FILE"`` for a CSV file, or
            ``"cnn:NETWORK:DATA"`` for a network on another data set or a folder of images.
        seed: Fixes the data split, the training and a test function's shift.
        **options: Further arguments of the objective's class, such as ``target`` or ``epochs``.
    """
    match name.split(":", 1):
        case ["forest", data] if data:
            return RandomForestObjective(data, seed=seed, **options)
        case ["cnn", rest] if rest.partition(":")[0] in NETWORKS:
            network, _, data = rest.partition(":")
            return NETWORKS[network](data or None, seed=seed, **options)
        case ["function", function]:
            return FunctionObjective(function, seed=seed, **options)
    raise ValueError(f"Unknown objective {name!r}. {hint(name, objective_names())}")
