"""Optuna's distributions as numbers, and their map to and from the unit cube."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from optuna_meta.engine.arrays import Floats

DORMANT = -math.inf
"""The value of a parameter that a configuration does not ask for."""

_NUMERIC = (FloatDistribution, IntDistribution)


class Range(NamedTuple):
    """What one suggest call allows. A categorical's value is the index of its choice."""

    low: float
    high: float
    step: float = 0.0
    log: bool = False
    choices: tuple[str, ...] = ()

    @classmethod
    def of(cls, distribution: BaseDistribution) -> Range:
        if isinstance(distribution, _NUMERIC):
            step = distribution.step or 0.0
            return _shared(distribution.low, distribution.high, step, distribution.log)
        assert isinstance(distribution, CategoricalDistribution)
        choices = tuple(map(str, distribution.choices))
        return _shared(0, len(choices) - 1, 1, False, choices)

    def covering(self, other: Range) -> Self:
        """This range, widened to hold the other one too."""
        if self.choices or other.choices or self.log != other.log:
            return self
        low, high = min(self.low, other.low), max(self.high, other.high)
        return self._replace(low=low, high=high, step=min(self.step, other.step))

    def listed(self, limit: int) -> Floats:
        """Its values, or ``limit`` of them if there are more."""
        count = round((self.high - self.low) / self.step) + 1 if self.step else limit
        values = np.linspace(self.low, self.high, min(count, limit))
        return np.unique(axes_of((self,)).snap(values[:, None]))


# A long history then holds each range once.
_shared = functools.lru_cache(maxsize=4096)(Range)


def to_external(distribution: BaseDistribution, value: float) -> Any:
    """The Python value that the objective gets."""
    if isinstance(distribution, IntDistribution):
        # Integer arithmetic, since floats cannot hold every integer past 2**53.
        steps = (round(value) - distribution.low) // distribution.step
        return min(distribution.low + max(steps, 0) * distribution.step, distribution.high)
    return distribution.to_external_repr(value)


class Axes:
    """Several ranges side by side, one to a column."""

    def __init__(self, ranges: Sequence[Range]) -> None:
        table = np.array([each[:4] for each in ranges], dtype=float).reshape(-1, 4)
        self.low, self.high, step, log = table.T
        self.unordered = np.array([bool(each.choices) for each in ranges], dtype=bool)
        self._log, self._discrete = log > 0, step > 0
        self._any_log, self._any_discrete = self._log.any(), self._discrete.any()
        self._step = np.where(self._discrete, step, 1.0)
        # Half a step more at each end gives the end values a whole cell.
        self._start = self._scaled(self.low - step / 2)
        end = self._scaled(self.high + step / 2)
        self._span = np.where(end > self._start, end - self._start, 1.0)

        last_cell = np.where(self._discrete, end - self._scaled(self.high - step / 2), 1.0)
        cells = np.round(self._span / np.maximum(last_cell, self._span * 1e-15))
        self.levels = np.where(self._discrete, cells, np.where(end > self._start, np.inf, 1))

        digits = np.where(self._discrete, 9, 12) - _exponent(np.where(step, step, self._span))
        whole = self._discrete & (step % 1 == 0) & (self.low % 1 == 0)
        self._precision = 10.0 ** np.where(whole, 0, digits)
        self._relative = self._log & ~self._discrete
        self.origin = -self._start / self._span

    def to_unit(self, values: Floats) -> Floats:
        return (self._scaled(values) - self._start) / self._span

    def from_unit(self, unit: Floats) -> Floats:
        values = self._start + unit * self._span
        return np.exp(values, out=values, where=self._log) if self._any_log else values

    def snap(self, values: Floats) -> Floats:
        """The nearest values that the ranges allow."""
        if self._any_discrete:
            on_grid = self.low + np.rint((values - self.low) / self._step) * self._step
            values = np.where(self._discrete, on_grid, values)
        return self._tidy(values)

    def as_given(self, values: Sequence[float]) -> list[float]:
        """One trial's values in the form that ``snap`` gives, unless they lie outside."""
        given = np.array(values, dtype=float)
        tidy = self._tidy(given)
        outside = (given < self.low) | (given > self.high)
        numbers: list[float] = np.where(outside, given, tidy).tolist()
        return numbers

    def _tidy(self, values: Floats) -> Floats:
        """Round off float noise, so that a gene copied through the unit cube equals its source."""
        precision = self._precision
        if self._any_log:
            precision = np.where(self._relative, 10.0 ** (11 - _exponent(values)), precision)
        rounded = np.rint(values * precision) / precision
        return np.minimum(np.maximum(rounded, self.low), self.high) + 0.0  # no -0.0

    def fold(self, values: Floats) -> Floats:
        """Mirror values that lie outside into the ranges: clipping would heap them on the ends."""
        unit = self.to_unit(values)
        inside = (unit >= 0) & (unit <= 1)
        return np.where(inside, values, self.from_unit(1 - np.abs(unit % 2 - 1)))

    def _scaled(self, values: Floats) -> Floats:
        if not self._any_log:
            return values
        return np.where(self._log, np.log(np.maximum(values, 1e-320)), values)


def _exponent(values: Floats) -> Floats:
    return np.floor(np.log10(np.maximum(values, 1e-290)))


@functools.lru_cache(maxsize=1024)
def axes_of(ranges: tuple[Range, ...]) -> Axes:
    return Axes(ranges)
