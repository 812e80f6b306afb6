"""Plots of how a study's population evolved."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial
lazy import plotly.graph_objects as go

from optuna_meta.engine import Floats
from optuna_meta.studies.extras import require
from optuna_meta.studies.figures import axis_for, band, color, figure, plain
from optuna_meta.studies.runs import score_of

type Target = Callable[[FrozenTrial], float]

GENERATION, OPERATOR, PARENTS = "meta:generation", "meta:operator", "meta:parents"

_SMALLEST_GROUP = 4
_MOST_GROUPS = 100
_MOST_ANCESTORS = 60
_GIVEN = "not sampled"


def plot_generation_scores(
    study: Study, *, target: Target | None = None, target_name: str = "Score"
) -> go.Figure:
    """Plot each generation's median, quartiles and best score, and the best so far.

    Generations of fewer than four trials are pooled, as are those of a very long study.

    Args:
        study: A study run by one of this package's samplers.
        target: A number to plot for each trial, in the first objective's direction. Needed for
            a study with several objectives.
        target_name: The axis label.
    """
    scores, sign = _scores(study, target)
    groups = _generations([trial for trial in _trials(study) if trial.number in scores])
    losses = [sign * np.array([scores[t.number] for t in group]) for group in groups.values()]
    quantiles = [np.quantile(each, (0, 0.25, 0.5, 0.75)) for each in losses]
    best, low, median, high = sign * np.reshape(quantiles, (-1, 4)).T
    x = list(groups)
    traces = [
        band(x, low.tolist(), high.tolist(), color(0, 0.2), name="Middle half"),
        _scatter(x, median, "Median", "lines+markers", color(0)),
        _scatter(x, best, "Best of the generation", "markers", color(1)),
        _scatter(x, sign * np.minimum.accumulate(sign * best), "Best so far", "lines", color(3)),
    ]
    axis = axis_for(np.concatenate([best, high]))
    return figure(traces, "Scores by generation", "Generation", target_name, yaxis=axis)


def plot_diversity(study: Study) -> go.Figure:
    """Plot how much each generation's trials differ: 1 for random draws, 0 for copies.

    For each parameter this is the mean distance between two trials, on its own linear or log
    scale, over that of uniform draws. The plot shows the mean over the parameters.

    Args:
        study: A study run by one of this package's samplers.
    """
    groups = _generations(_trials(study))
    diversity = np.array([_diversity(group) for group in groups.values()])
    trace = _scatter(list(groups), diversity, "Diversity", "lines+markers", color(0))
    label = "Diversity (random draws = 1)"
    return figure([trace], "Diversity by generation", "Generation", label, yaxis_rangemode="tozero")


def plot_operators(study: Study, *, target: Target | None = None) -> go.Figure:
    """Plot how many trials of each operator set a new best, and how many it made in all.

    Args:
        study: A study run by one of this package's samplers.
        target: As for `plot_generation_scores`.
    """
    scores, sign = _scores(study, target)
    made, improved, best = Counter[str](), Counter[str](), math.inf
    for trial in _trials(study):
        operator = trial.user_attrs.get(OPERATOR, _GIVEN)
        made[operator] += 1
        if sign * scores.get(trial.number, math.nan) < best:
            best = sign * scores[trial.number]
            improved[operator] += 1
    bars = {
        "type": "bar",
        "x": [plain(operator) for operator in made],
        "y": [improved[operator] for operator in made],
        "text": [f"{improved[operator]} of {count} trials" for operator, count in made.items()],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": color(0)},
    }
    whole = {"dtick": 1 + max(improved.values(), default=0) // 8}
    return figure([bars], "Improvements by operator", "Operator", "New best scores", yaxis=whole)


def plot_ancestry(
    study: Study, *, target: Target | None = None, target_name: str = "Score"
) -> go.Figure:
    """Plot the best trial and its 60 most recent ancestors, each joined to its parents.

    Args:
        study: A study run by one of this package's samplers.
        target: As for `plot_generation_scores`.
        target_name: The axis label.
    """
    scores, sign = _scores(study, target)
    attrs = {trial.number: trial.user_attrs for trial in _trials(study)}
    best = sorted(scores, key=lambda number: sign * scores[number])[:1]
    family, frontier = set[int](), list(best)
    while frontier and len(family) <= _MOST_ANCESTORS:
        if (number := heapq.heappop_max(frontier)) in scores and number not in family:
            family.add(number)
            for parent in attrs[number].get(PARENTS, []):
                heapq.heappush_max(frontier, parent)

    def points(numbers: list[Any], name: str, mode: str, paint: str) -> dict[str, Any]:
        return _scatter(numbers, [scores.get(number) for number in numbers], name, mode, paint)

    links, by_operator = [], defaultdict(list)
    for number in sorted(family):
        by_operator[attrs[number].get(OPERATOR, _GIVEN)].append(number)
        for parent in family.intersection(attrs[number].get(PARENTS, [])):
            links += [parent, number, None]
    traces = [points(links, "Parent to child", "lines", color(10, 0.6)) | {"hoverinfo": "skip"}]
    for index, (operator, numbers) in enumerate(by_operator.items()):
        traces.append(points(numbers, plain(operator), "markers", color(index)))
    star = {"marker": {"symbol": "star-open", "size": 20, "color": color(7)}}
    traces.append(points(best, "Best trial", "markers", color(7)) | star)
    axis = axis_for(np.array([scores[number] for number in family]))
    return figure(traces, "Ancestry of the best trial", "Trial", target_name, yaxis=axis)


def has_population(study: Study) -> bool:
    return any(GENERATION in trial.user_attrs for trial in study.get_trials(deepcopy=False))


def _trials(study: Study) -> list[FrozenTrial]:
    require("studies")
    trials = [trial for trial in study.get_trials(deepcopy=False) if trial.state.is_finished()]
    if trials and not has_population(study):
        raise ValueError("The study has no generations: no optuna_meta sampler chose its trials.")
    return trials


def _scores(study: Study, target: Target | None) -> tuple[dict[int, float], int]:
    """The finite scores by trial number, and what turns one into a loss."""
    if target is None and len(study.directions) > 1:
        raise ValueError("The study has several objectives: pass target=lambda t: t.values[0].")
    scored = (trial for trial in _trials(study) if not math.isnan(score_of(trial)))
    scores = {trial.number: float((target or score_of)(trial)) for trial in scored}
    sign = -1 if study.directions[0].name == "MAXIMIZE" else 1
    return {number: score for number, score in scores.items() if math.isfinite(score)}, sign


def _generations(trials: list[FrozenTrial]) -> dict[int, list[FrozenTrial]]:
    """The trials by generation, with small generations pooled under the first one's number."""
    exact: dict[int, list[FrozenTrial]] = defaultdict(list)
    for trial in trials:
        if GENERATION in trial.user_attrs:
            exact[trial.user_attrs[GENERATION]].append(trial)
    size = max(_SMALLEST_GROUP, math.ceil(len(trials) / _MOST_GROUPS))
    groups: dict[int, list[FrozenTrial]] = {}
    group: list[FrozenTrial] = []
    for generation in sorted(exact):
        if not group or len(group) >= size:
            group = groups[generation] = []
        group += exact[generation]
    return groups


def _diversity(trials: list[FrozenTrial]) -> float:
    values: dict[tuple[str, BaseDistribution], list[float]] = defaultdict(list)
    for trial in trials:
        for name, distribution in trial.distributions.items():
            values[name, distribution].append(distribution.to_internal_repr(trial.params[name]))
    spreads = [
        _spread(np.array(each), distribution)
        for (_, distribution), each in values.items()
        if len(each) > 1 and not distribution.single()
    ]
    return float(np.mean(spreads)) if spreads else math.nan


def _spread(values: Floats, distribution: Any) -> float:
    count = len(values)
    pairs = count * (count - 1)
    if not isinstance(distribution, FloatDistribution | IntDistribution):
        _, sizes = np.unique(values, return_counts=True)
        return float((1 - sizes @ (sizes - 1) / pairs) / (1 - 1 / len(distribution.choices)))
    scale: Any = np.log if distribution.log else float
    width = scale(distribution.high) - scale(distribution.low)
    ordered = np.sort(np.log(values) if distribution.log else values)
    distance = 2 * ordered @ (2 * np.arange(count) - count + 1) / pairs
    step = 0 if distribution.log else distribution.step or 0
    return float(distance / (width * (width + 2 * step) / (3 * (width + step))))


def _scatter(x: Any, y: Any, name: str, mode: str, paint: str) -> dict[str, Any]:
    look = {"mode": mode, "marker": {"color": paint, "size": 8}, "line": {"color": paint}}
    return {"type": "scatter", "x": x, "y": np.asarray(y).tolist(), "name": name} | look
