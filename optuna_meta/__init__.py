"""Population metaheuristics as Optuna samplers."""

from optuna_meta.samplers.annealing import AnnealingSampler
from optuna_meta.samplers.bbo import BBOSampler
from optuna_meta.samplers.firefly import E3FASampler, FASampler
from optuna_meta.samplers.ga import GASampler, SDSGASampler
from optuna_meta.samplers.meta import MetaSampler
from optuna_meta.samplers.pso import PSOSampler
from optuna_meta.samplers.tabu import TabuGASampler, TabuSearchSampler
from optuna_meta.samplers.tga import EETGASampler, TGASampler

__all__ = [
    "AnnealingSampler",
    "BBOSampler",
    "E3FASampler",
    "EETGASampler",
    "FASampler",
    "GASampler",
    "MetaSampler",
    "PSOSampler",
    "SDSGASampler",
    "TGASampler",
    "TabuGASampler",
    "TabuSearchSampler",
]
