"""Checks of arguments and extras, with messages that name the cause."""

from collections.abc import Collection
from difflib import get_close_matches
from importlib.util import find_spec
from numbers import Integral
from typing import Literal

_EXTRAS = {
    "forest": ("sklearn", "pandas", "pooch"),
    "cnn": ("torch", "torchvision", "pooch"),
}
_CHOICES_SHOWN = 40


def require_extra(extra: Literal["forest", "cnn"]) -> None:
    """Raise a one-line error with the install command unless the extra is installed."""
    if missing := [module for module in _EXTRAS[extra] if find_spec(module) is None]:
        raise ModuleNotFoundError(
            f"{extra} objectives need {', '.join(missing)}: "
            f'run pip install ".[{extra}]" in a clone of optuna-meta.',
            name=missing[0],
        )


def check_integer(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return the value as an int, if it is a whole number within the bounds."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    wanted = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise ValueError(f"{name} must be a whole number {wanted}, not {value!r}.")


def check_choice(kind: str, value: object, choices: Collection[str]) -> None:
    """Raise an error that suggests the nearest choice, unless the value is one."""
    if value not in choices:
        raise ValueError(f"Unknown {kind} {value!r}. {hint(str(value), choices)}")


def hint(value: str, choices: Collection[str]) -> str:
    """Return a sentence with the choice nearest to a misspelt value, or else the choices."""
    lowered = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(value.lower(), lowered, n=1):
        return f"Did you mean {lowered[near[0]]!r}?"
    more = ", ..." if len(choices) > _CHOICES_SHOWN else "."
    return f"Choose from {', '.join(list(choices)[:_CHOICES_SHOWN])}{more}"
