"""Tune a model, compare samplers, or reproduce a paper, each in one call."""

lazy from optuna_meta.studies.comparing import compare
lazy from optuna_meta.studies.comparison import Comparison
lazy from optuna_meta.studies.papers.plan import plan_reproduction
lazy from optuna_meta.studies.reproduction import reproduce
lazy from optuna_meta.studies.tuning import Tuning, tune

__all__ = ["Comparison", "Tuning", "compare", "plan_reproduction", "reproduce", "tune"]
