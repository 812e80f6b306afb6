"""The search space: one gene for each parameter, and the configuration that genes lead to."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.observation import Key
from optuna_meta.engine.ranges import DORMANT, Range, axes_of
from optuna_meta.engine.rule import Condition, Rule


class Space:
    """Columns are sorted by name, so that they do not depend on what was seen first.

    Args:
        rules: Each parameter's rule, parents before children.
        pins: Values that are already decided for the trial at hand.
    """

    def __init__(self, rules: dict[str, Rule], pins: Mapping[str, float] | None = None) -> None:
        self.rules = rules
        self.names = tuple(sorted(rules))
        self.frames = tuple(rules[name].frame for name in self.names)
        self.axes = axes_of(self.frames)
        self._column = {name: index for index, name in enumerate(self.names)}
        self.pins = {self._column[name]: value for name, value in (pins or {}).items()}
        self._conditional = [name for name, rule in rules.items() if not rule.is_plain]
        self.is_plain = not self._conditional
        self._row_type = np.dtype((np.void, self.axes.low.nbytes))

    def given(self, ranges: Mapping[str, Range], pins: Mapping[str, float]) -> Space:
        """The space for a trial that is known to ask for these ranges and to get these values."""
        if not ranges and not pins:
            return self
        certain = {name: Rule.always(allowed) for name, allowed in ranges.items()}
        return Space(self.rules | certain, pins)

    def row(self, values: Mapping[str, float], missing: float = DORMANT) -> Floats:
        return np.array([values.get(name, missing) for name in self.names], dtype=float)

    def express(self, genes: Floats) -> Floats:
        """The configuration that each row of genes leads to, with dormant values marked."""
        values = self.axes.snap(genes)
        for column, value in self.pins.items():
            values[:, column] = value
        groups: dict[tuple[str, ...], dict[Condition, list[int]]] = {}
        for name in self._conditional:
            column, rule = self._column[name], self.rules[name]
            if rule.parents not in groups:  # siblings share them
                groups[rule.parents] = self._grouped(rule.parents, values)
            for allowed, rows in _branches(rule, groups[rule.parents]).items():
                if allowed is None:
                    values[rows, column] = DORMANT
                elif allowed != self.frames[column] and column not in self.pins:
                    axes = axes_of((allowed,))
                    values[rows, column] = axes.snap(axes.fold(genes[rows, column]))
        return values

    def keys(self, values: Floats) -> Iterator[Key]:
        """The key of each row."""
        if self.is_plain:
            rows: list[Any] = np.frombuffer(values.tobytes(), self._row_type).tolist()
            return zip(itertools.repeat(self.names), rows)
        return (
            (tuple(itertools.compress(self.names, active.tolist())), row[active].tobytes())
            for row, active in zip(values, values != DORMANT, strict=True)
        )

    def ranges(self, values: Mapping[str, float]) -> dict[str, Range | None]:
        """The range that a configuration is expected to ask for, for each parameter."""
        expected: dict[str, Range | None] = dict(zip(self.names, self.frames, strict=True))
        for name in self._conditional:
            rule = self.rules[name]
            [expected[name]] = rule.predict([rule.condition(values)])
        return expected

    def is_unexplored(self, values: Mapping[str, float]) -> bool:
        """Whether the values make a choice under which no trial has shown what is asked for."""
        return any(
            all(parent in values for parent in rule.parents)
            and rule.condition(values) not in rule.table
            for rule in self._switched
        )

    @functools.cached_property
    def _switched(self) -> list[Rule]:
        """One of each set of siblings."""
        return list({r.parents: r for r in self.rules.values() if r.guesses_blindly}.values())

    def configurations(self, limit: int) -> Floats:
        """Every configuration, or ``limit`` different ones if there are more."""
        values = np.full((1, len(self.names)), DORMANT)
        for name, rule in self.rules.items():
            column, parts = self._column[name], []
            for allowed, rows in _branches(rule, self._grouped(rule.parents, values)).items():
                if allowed is None or column in self.pins:
                    options = np.array([self.pins[column] if allowed else DORMANT])
                else:
                    options = allowed.listed(limit)
                stems = values[rows[: math.ceil(limit / len(options))]]
                part = np.repeat(stems, len(options), axis=0)
                part[:, column] = np.tile(options, len(stems))
                parts.append(part)
            values = np.concatenate(parts)[:limit]
        return values

    def _grouped(self, parents: tuple[str, ...], values: Floats) -> dict[Condition, list[int]]:
        """The rows, by their parents' values."""
        groups: dict[Condition, list[int]] = {}
        columns = (values[:, self._column[parent]].tolist() for parent in parents)
        conditions = zip(*columns, strict=True) if parents else [()] * len(values)
        for row, condition in enumerate(conditions):
            groups.setdefault(condition, []).append(row)
        return groups


def _branches(rule: Rule, groups: dict[Condition, list[int]]) -> dict[Range | None, list[int]]:
    """The rows, by the range that the rule gives them."""
    branches: dict[Range | None, list[int]] = {}
    for allowed, rows in zip(rule.predict(list(groups)), groups.values(), strict=True):
        branches.setdefault(allowed, []).extend(rows)
    return branches
