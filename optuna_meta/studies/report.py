"""A comparison as one HTML page that needs no network."""

import platform
from datetime import UTC, datetime
from importlib.metadata import distributions
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from optuna_meta.studies import charts
from optuna_meta.studies.formats import number
from optuna_meta.studies.statistics import LEVEL, ordered

if TYPE_CHECKING:
    from optuna_meta.studies.comparison import Comparison

_PACKAGES = ("optuna-meta", "optuna", "cmaes", "numpy", "scipy", "scikit-learn", "torch")


def render(comparison: Comparison) -> str:
    environment = Environment(
        loader=PackageLoader("optuna_meta.studies", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    versions = {name: found.version for name in _PACKAGES for found in distributions(name=name)}
    tests = {
        name: _tests(comparison.tests[comparison.tests["objective"] == name], ordered(losses)[0])
        for name, losses in comparison.losses.items()
    }
    return environment.get_template("report.html.jinja").render(
        comparison=comparison,
        sections=[_section(comparison, objective) for objective in comparison.by_objective],
        tests=tests,
        ranks=comparison.ranks.map("{:.2f}".format).reset_index(),
        level=LEVEL,
        versions={"Python": platform.python_version()} | versions,
        platform=platform.platform(),
        date=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        plotly=get_plotlyjs(),
    )


def _section(comparison: Comparison, objective: str) -> dict[str, Any]:
    samplers, order = comparison.by_objective[objective], ordered(comparison.losses[objective])
    draws = (charts.curves_by_trial, charts.curves_by_time, charts.final_scores)
    return {
        "objective": objective,
        "best": comparison.best_run(objective),
        "summary": comparison.shown_summary(objective),
        "figures": [
            draw(samplers, order).to_html(
                full_html=False,
                include_plotlyjs=False,
                default_height="440px",
                config={"displaylogo": False},
            )
            for draw in draws
        ],
    }


def _tests(tests: pd.DataFrame, leader: str) -> dict[str, pd.DataFrame]:
    def short(column: str) -> Any:
        return tests[column].map(lambda value: number(value, 3))

    shown = pd.DataFrame(
        {
            "ahead": tests["better"],
            "behind": tests["worse"],
            "mean difference": short("difference"),
            "effect size": short("effect_size"),
            "seeds won": tests["wins"],
            "seeds lost": tests["losses"],
            "p": short("p"),
            "corrected p": short("p_holm"),
            "clear": (tests["p_holm"] < LEVEL).map({True: "yes", False: "no"}),
        }
    )
    return {"leader": shown[shown["ahead"] == leader], "rest": shown[shown["ahead"] != leader]}
