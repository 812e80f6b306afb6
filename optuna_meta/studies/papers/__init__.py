"""The three papers' experiments, as data."""

from optuna_meta.studies.papers import eetga_e3fa, sdsga, tabu_ga
from optuna_meta.studies.papers.experiment import Experiment

PAPERS: dict[str, list[Experiment]] = {
    "sdsga": sdsga.EXPERIMENTS,
    "tabu_ga": tabu_ga.EXPERIMENTS,
    "eetga_e3fa": eetga_e3fa.EXPERIMENTS,
}
