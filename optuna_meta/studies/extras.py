"""The check that an optional part is installed."""

from importlib.util import find_spec
from typing import Literal

_NEEDS = {
    "studies": (
        "studies",
        ("cloudpickle", "cmaes", "jinja2", "optuna_dashboard", "pandas", "plotly", "typer"),
    ),
    "Dask clusters": ("dask", ("distributed",)),
    "the gp sampler": ("cnn", ("torch",)),
}


def require(feature: Literal["studies", "Dask clusters", "the gp sampler"]) -> None:
    """Raise a one-line error with the install command, unless the feature can be used."""
    extra, modules = _NEEDS[feature]
    if missing := [module for module in modules if find_spec(module) is None]:
        raise ModuleNotFoundError(
            f"For {feature}, install {', '.join(missing)}: "
            f'run pip install ".[{extra}]" in a clone of optuna-meta.',
            name=missing[0],
        )
