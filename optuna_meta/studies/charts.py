"""The report's figures."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from optuna_meta.engine import Floats
from optuna_meta.studies.figures import axis_for, band, color, figure, line, plain
from optuna_meta.studies.runs import Run

type RunsBySampler = Mapping[str, Sequence[Run]]

_POINTS = 150
_UNEVEN_TIME_RATIO = 5
_EARLY_SHARE = 0.1


def curves_by_trial(samplers: RunsBySampler, order: Sequence[str]) -> go.Figure:
    """The best score so far against trials. The legend follows ``order``."""

    def curves(runs: Sequence[Run]) -> tuple[Floats, Floats]:
        trials = np.unique(np.linspace(1, len(runs[0].scores), _POINTS).round())
        return trials, np.array([run.best_so_far[trials.astype(int) - 1] for run in runs])

    return _curves(samplers, order, curves, "Best so far, by trial", "Trials")


def curves_by_time(samplers: RunsBySampler, order: Sequence[str]) -> go.Figure:
    """The best score so far against time, from when every seed has a result."""
    ends = [max(run.clock[-1] for run in runs) for runs in samplers.values()]
    is_uneven = max(ends) > _UNEVEN_TIME_RATIO * min(ends)

    def curves(runs: Sequence[Run]) -> tuple[Floats, Floats]:
        start, end = (max(run.clock[index] for run in runs) for index in (0, -1))
        spaced = np.geomspace if is_uneven and start > 0 else np.linspace
        times = np.maximum(spaced(start, end, _POINTS), start)
        return times, np.array(
            [run.best_so_far[np.searchsorted(run.clock, times, "right") - 1] for run in runs]
        )

    drawn = _curves(samplers, order, curves, "Best so far, by time", "Seconds")
    times = np.concatenate([trace.x for trace in drawn.data])
    return drawn.update_xaxes(axis_for(times, ratio=1) if is_uneven else {"type": "linear"})


def final_scores(samplers: RunsBySampler, order: Sequence[str]) -> go.Figure:
    """Each seed's best validation score, with its test score beside it."""
    traces = []
    for index, (sampler, runs) in enumerate(samplers.items()):
        place = order.index(sampler) + np.linspace(-0.08, 0.08, len(runs))
        tests = [run.test_score for run in runs]
        has_test = not np.isnan(tests).all()
        kinds = [("validation", "circle", -0.17 * has_test, [run.best for run in runs])]
        for kind, symbol, offset, scores in kinds + [("test", "x-thin", 0.17, tests)] * has_test:
            outline = {"color": color(index), "width": 2 * (kind == "test")}
            traces.append(
                {
                    "x": (place + offset).tolist(),
                    "y": scores,
                    "mode": "markers",
                    "marker": {"color": color(index, 0.8), "symbol": symbol, "size": 8},
                    "marker_line": outline,
                    "hovertext": [f"{plain(sampler)}, seed {run.seed}, {kind}" for run in runs],
                    "hoverinfo": "y+text",
                }
            )
    title = "Final score of each seed" + " (● validation, × test)" * has_test  # noqa: RUF001
    ticks = {"tickvals": list(range(len(order))), "ticktext": list(map(plain, order))}
    axis = axis_for(np.concatenate([trace["y"] for trace in traces]))
    layout = {"xaxis": ticks | {"showgrid": False}, "yaxis": axis, "showlegend": False}
    return figure(traces, title, "", _metric(samplers), **layout)


def _curves(
    samplers: RunsBySampler,
    order: Sequence[str],
    curves: Callable[[Sequence[Run]], tuple[Floats, Floats]],
    title: str,
    x_title: str,
) -> go.Figure:
    bands: list[dict[str, Any]] = []
    lines: list[dict[str, Any]] = []
    later = []
    for index, (sampler, runs) in enumerate(samplers.items()):
        x, y = curves(runs)
        known = np.isfinite(y).all(axis=0)  # else the mean would jump as seeds join it
        x, y = x[known], y[:, known]
        mean = y.mean(axis=0)
        low, high = _band_of(y)
        group = {"legendgroup": str(index), "name": plain(sampler)}
        fill = color(index, min(0.5 / len(samplers), 0.18))
        bands.append(band(x.tolist(), low.tolist(), high.tolist(), fill, **group, showlegend=False))
        look = {"mode": "lines", "line": line(index), "legendrank": order.index(sampler) + 1}
        lines.append({"x": x.tolist(), "y": mean.tolist()} | group | look)
        later.append(mean[int(len(mean) * _EARLY_SHARE) :])
    y_title = f"Best validation {_metric(samplers)}"
    legend = {"tracegroupgap": 0}
    return figure(bands + lines, title, x_title, y_title, yaxis=_zoom(later), legend=legend)


def _band_of(curves: Floats) -> Floats:
    """One standard error around the mean, within what the seeds reached."""
    error = curves.std(axis=0) / np.sqrt(max(len(curves) - 1, 1))
    edges = curves.mean(axis=0) + np.array([[-1], [1]]) * error
    return np.asarray(np.clip(edges, curves.min(axis=0), curves.max(axis=0)))


def _zoom(curves: list[Floats]) -> dict[str, Any]:
    """An axis that fits these values. The first few trials would flatten all that follows."""
    values = np.concatenate(curves)
    if not len(values) or values.min() == values.max():
        return {}
    axis = axis_for(values)
    shown = np.log10(values) if axis["type"] == "log" else values
    margin = 0.15 * np.ptp(shown)
    return axis | {"range": [shown.min() - margin, shown.max() + margin]}


def _metric(samplers: RunsBySampler) -> str:
    return next(iter(samplers.values()))[0].metric
