"""The engine that makes a population algorithm a safe Optuna sampler; see docs/engine.md."""

from optuna_meta.engine.algorithm import Brood, Turn
from optuna_meta.engine.arrays import Floats, Ints
from optuna_meta.engine.checks import check_choice, check_float, check_int
from optuna_meta.engine.cube import Cube
from optuna_meta.engine.judge import Judge
from optuna_meta.engine.member import Member
from optuna_meta.engine.ranking import distinct
from optuna_meta.engine.sampler import PopulationSampler

__all__ = [
    "Brood",
    "Cube",
    "Floats",
    "Ints",
    "Judge",
    "Member",
    "PopulationSampler",
    "Turn",
    "check_choice",
    "check_float",
    "check_int",
    "distinct",
]
