"""Moves in the unit cube that do no arithmetic on a categorical's index."""

import numpy as np

from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.ranges import Axes


class Cube:
    """The search space as an algorithm sees it: a gene from 0 to 1 for each parameter.

    Attributes:
        size: The number of genes.
        unordered: Which genes are categorical. These may be copied or drawn, but not added.
        levels: How many equal cells tell a gene's values apart; infinite if it is continuous.
    """

    def __init__(self, axes: Axes, rng: np.random.Generator) -> None:
        self.size, self.unordered, self.levels = len(axes.levels), axes.unordered, axes.levels
        self._axes, self._rng, self._any_unordered = axes, rng, axes.unordered.any()

    @property
    def origin(self) -> Floats:
        """Where every parameter is zero (one, on a log scale), in or outside the cube."""
        return self._axes.origin

    def random(self, count: int) -> Floats:
        """Points drawn uniformly."""
        return self._rng.random((count, self.size))

    def rounded(self, genes: Floats) -> Floats:
        """Each gene moved to the value that it stands for."""
        return self._axes.to_unit(self._axes.snap(self._axes.from_unit(genes)))

    def shift(self, genes: Floats, step: Floats) -> Floats:
        """Add a step. A categorical is drawn anew instead: surely so, for half the range."""
        if not self._any_unordered:
            return genes + step
        shape = np.broadcast_shapes(genes.shape, step.shape)
        redrawn = np.where(
            self._rng.random(shape) < 2 * np.abs(step), self._rng.random(shape), genes
        )
        return np.where(self.unordered, redrawn, genes + step)

    def toward(self, genes: Floats, target: Floats, share: Floats | float) -> Floats:
        """Go a share of the way to a target. A categorical takes the target's with that chance."""
        moved = genes + share * (target - genes)
        if not self._any_unordered:
            return moved
        copied = np.where(self._rng.random(moved.shape) < share, target, genes)
        return np.where(self.unordered, copied, moved)

    def offset(self, genes: Floats, target: Floats) -> Floats:
        """The way to a target. For a categorical it is 1 if the choices differ, else 0."""
        if not self._any_unordered:
            return target - genes
        differs = np.floor(genes * self._choices) != np.floor(target * self._choices)
        return np.where(self.unordered, differs, target - genes)

    def distance(self, genes: Floats, target: Floats) -> Floats:
        """The Euclidean length of the offset."""
        return np.asarray(np.sqrt(np.square(self.offset(genes, target)).sum(axis=-1)))

    def mutate(self, genes: Floats, rate: Floats | float, width: Floats | float) -> Floats:
        """With chance ``rate``, a gene takes a normal step, or a categorical is drawn anew."""
        # A step much shorter than a cell would be rounded away.
        steps = self._rng.standard_normal(genes.shape) * np.maximum(width, 0.7 / self.levels)
        mutant = genes + steps
        if self._any_unordered:
            mutant = np.where(self.unordered, self._rng.random(genes.shape), mutant)
        return np.where(self._rng.random(genes.shape) < rate, mutant, genes)

    def mix(self, first: Floats, second: Floats, count: int) -> Floats:
        """Uniform crossover: each gene comes from either side, by a fair coin."""
        return np.where(self.random(count) < 0.5, first, second)

    @property
    def _choices(self) -> Floats:
        return np.where(self.unordered, self.levels, 1.0)
