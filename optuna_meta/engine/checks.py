"""Argument checks whose messages name the argument and what is allowed."""

import math
from numbers import Integral, Real


def check_int(name: str, value: object, low: int, high: float = math.inf) -> None:
    """Raise ``ValueError`` unless ``value`` is an integer from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        allowed = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"`{name}` must be an integer {allowed}, but got {value!r}.")


def check_float(
    name: str, value: object, low: float, high: float = math.inf, *, above: bool = False
) -> None:
    """Raise ``ValueError`` unless ``value`` is a finite number from ``low`` to ``high``.

    With ``above``, ``low`` itself is not allowed.
    """
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        allowed = f"{'(' if above else '['}{low}, {high}{')' if high == math.inf else ']'}"
        raise ValueError(f"`{name}` must be a number in {allowed}, but got {value!r}.")


def check_choice(name: str, value: object, *choices: object) -> None:
    """Raise ``ValueError`` unless ``value`` is one of ``choices``."""
    if value not in choices:
        allowed = " or ".join(map(repr, choices))
        raise ValueError(f"`{name}` must be {allowed}, but got {value!r}.")
