"""The samplers of optuna_meta, as a package in OptunaHub's format."""

from optuna_meta import *  # noqa: F403
from optuna_meta import __all__ as __all__
