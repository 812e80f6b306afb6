"""Saves the population plots where optuna-dashboard finds them."""

import threading

from optuna import Study
from optuna.trial import FrozenTrial
lazy from optuna_dashboard import save_plotly_graph_object

from optuna_meta.objectives.checks import check_integer
from optuna_meta.studies.population import (
    Target,
    has_population,
    plot_ancestry,
    plot_diversity,
    plot_generation_scores,
    plot_operators,
)

_WRITER = threading.Lock()  # a figure is saved in pieces


def save_population_plots(study: Study, *, target: Target | None = None) -> None:
    """Save the four plots in the study, over any saved before, for optuna-dashboard to show.

    A study that no optuna_meta sampler has worked on is left as it is.

    Args:
        study: Any study. Let only one process save its plots.
        target: As for `plot_generation_scores`.
    """
    if not has_population(study):
        return
    figures = {
        "meta-scores": plot_generation_scores(study, target=target),
        "meta-diversity": plot_diversity(study),
        "meta-operators": plot_operators(study, target=target),
        "meta-ancestry": plot_ancestry(study, target=target),
    }
    with _WRITER:
        for name, figure in figures.items():
            save_plotly_graph_object(study, figure, graph_object_id=name)


class PopulationPlotsCallback:
    """A callback for ``study.optimize`` that keeps the dashboard's population plots fresh.

    Args:
        every: Save after every so many trials. On a long study it saves less often, so that
            the plots' cost grows no faster than the study.
        target: As for `plot_generation_scores`.
    """

    def __init__(self, every: int = 10, *, target: Target | None = None) -> None:
        self._every, self._target = check_integer("every", every, 1), target

    def __call__(self, study: Study, trial: FrozenTrial) -> None:
        count = trial.number + 1
        thinning = 2 ** max((count // self._every).bit_length() - 5, 0)
        if count % (self._every * thinning) == 0:
            save_population_plots(study, target=self._target)
