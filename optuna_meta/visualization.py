"""Plots of a population, in the style of ``optuna.visualization``."""

from optuna_meta.studies.dashboard import PopulationPlotsCallback, save_population_plots
from optuna_meta.studies.population import (
    plot_ancestry,
    plot_diversity,
    plot_generation_scores,
    plot_operators,
)

__all__ = [
    "PopulationPlotsCallback",
    "plot_ancestry",
    "plot_diversity",
    "plot_generation_scores",
    "plot_operators",
    "save_population_plots",
]
