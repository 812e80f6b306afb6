"""The look that all figures share."""

import html
from typing import Any

import numpy as np
lazy import plotly.graph_objects as go

from optuna_meta.engine import Floats

# Twelve hues that stay apart as thin lines on white.
_COLORS = (
    "#1f63c6", "#e8710a", "#1a9641", "#d7191c", "#7b3fbf", "#8c5a2b",
    "#e659b5", "#222222", "#9aa000", "#00aebf", "#8a94a0", "#e6b400",
)  # fmt: skip
_DASHES = ("solid", "dash", "dot")
_LOG_SCALE_RATIO = 30
_FEW_DECADES = 3


def color(index: int, opacity: float = 1.0) -> str:
    red, green, blue = bytes.fromhex(_COLORS[index % len(_COLORS)][1:])
    return f"rgba({red},{green},{blue},{opacity})"


def line(index: int) -> dict[str, Any]:
    return {"color": color(index), "dash": _DASHES[index // len(_COLORS) % len(_DASHES)]}


def axis_for(values: Floats, ratio: float = _LOG_SCALE_RATIO) -> dict[str, Any]:
    """A log axis if the values are positive and span more than this ratio, else a linear one."""
    values = values[np.isfinite(values)]
    if not len(values) or values.min() <= 0 or values.max() <= ratio * values.min():
        return {"type": "linear"}
    is_short = values.max() < 10**_FEW_DECADES * values.min()
    # Ticks at 1, 2 and 5. Plotly would label every digit, and the labels would collide.
    return {"type": "log"} | ({"dtick": "D2", "tickformat": "~g"} if is_short else {})


def plain(text: str) -> str:
    """Plotly reads tags and links in its labels, so a user's text is escaped."""
    return html.escape(text, quote=False)


def figure(traces: list[dict[str, Any]], title: str, x: str, y: str, **layout: Any) -> go.Figure:
    """A figure with no template, which would be most of its size in a storage."""
    axis = {"automargin": True, "zeroline": False, "minorloglabels": "complete"}
    axis["exponentformat"] = "power"
    base = {
        "template": "none",
        "title": {"text": plain(title), "x": 0.01},
        "xaxis": axis | {"title": {"text": plain(x)}},
        "yaxis": axis | {"title": {"text": plain(y), "standoff": 12}},
        "margin": {"t": 50, "r": 20, "b": 50, "l": 60},
    }
    return go.Figure(traces, base).update_layout(layout)


def band(x: Any, low: Any, high: Any, fill: str, **trace: Any) -> dict[str, Any]:
    """The area between two curves."""
    outline = {"x": [*x, *x[::-1]], "y": [*low, *high[::-1]], "line": {"width": 0}}
    look = {"mode": "lines", "fill": "toself", "fillcolor": fill, "hoverinfo": "skip"}
    return {"type": "scatter"} | outline | look | trace
