"""Settings written as text."""

import json
from collections.abc import Iterable
from typing import Any


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """Read ``name=value`` pairs. A value is JSON if it can be, and else text."""
    settings = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not name or not equals:
            raise ValueError(f"Write a setting as name=value, not {pair!r}.")
        try:
            settings[name] = json.loads(text.lower() if text in ("True", "False") else text)
        except json.JSONDecodeError:
            settings[name] = text
    return settings


def by_label[T](kind: str, labelled: Iterable[tuple[str, T]]) -> dict[str, T]:
    """The items by label, if there are any and no two share one."""
    items: dict[str, T] = {}
    for label, item in labelled:
        if label in items:
            raise ValueError(
                f"The {kind} {label!r} is given twice. To tell two apart, pass a dict of names."
            )
        items[label] = item
    if not items:
        raise ValueError(f"Give at least one {kind}.")
    return items
