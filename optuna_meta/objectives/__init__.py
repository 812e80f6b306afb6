"""Objectives for any Optuna sampler: random forests, CNNs and test functions."""

from optuna_meta.objectives.base import Objective
from optuna_meta.objectives.cnn.objective import CNNObjective
from optuna_meta.objectives.cnn.papers import (
    ArchitectureObjective,
    DeepCNNObjective,
    LeNetObjective,
    TwoConvObjective,
)
from optuna_meta.objectives.downloads import data_folder
from optuna_meta.objectives.forest import RandomForestObjective
from optuna_meta.objectives.functions import FunctionObjective
from optuna_meta.objectives.registry import make_objective, objective_names

__all__ = [
    "ArchitectureObjective",
    "CNNObjective",
    "DeepCNNObjective",
    "FunctionObjective",
    "LeNetObjective",
    "Objective",
    "RandomForestObjective",
    "TwoConvObjective",
    "data_folder",
    "make_objective",
    "objective_names",
]
