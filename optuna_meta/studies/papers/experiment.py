"""What describes a paper's experiment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from optuna_meta.studies.contenders import SamplerFactory


@dataclass(frozen=True)
class Scale:
    """How much of a row to run.

    Attributes:
        seconds: What one trial takes on one core, roughly. It only feeds the estimate.
        options: Arguments of the objective.
        samplers: Those to run, if not all.
    """

    objective: str
    trials: int
    seeds: int
    seconds: float
    options: Mapping[str, Any] = field(default_factory=dict)
    samplers: Sequence[str] = ()


@dataclass(frozen=True)
class Row:
    """One problem of an experiment.

    Attributes:
        quick: The default scale, or ``None`` if the row is too costly for a laptop.
        full: The paper's scale.
        best: The paper's best score for each sampler, averaged over its runs.
        average: The paper's mean score over a run's trials, for each sampler.
    """

    label: str
    quick: Scale | None
    full: Scale
    best: Mapping[str, float] = field(default_factory=dict)
    average: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    """A table or figure of a paper. The first sampler is the one that the paper favours."""

    name: str
    title: str
    samplers: Mapping[str, SamplerFactory]
    rows: Sequence[Row]
