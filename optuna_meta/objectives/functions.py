"""The papers' test functions as objectives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, override

import numpy as np
from numpy.typing import ArrayLike
from optuna.trial import BaseTrial, FixedTrial

from optuna_meta.objectives import formulas as f
from optuna_meta.objectives.base import Direction, Objective, Params
from optuna_meta.objectives.checks import check_choice, check_integer

MAX_DIMENSIONS = 2000


@dataclass(frozen=True)
class Function:
    """A formula with its box and one of its global optima."""

    formula: Callable[[f.Vector], float]
    low: float | tuple[float, ...]
    high: float | tuple[float, ...]
    # One number for all coordinates, a point (which fixes the dimensions), or a way to find it.
    optimum: float | tuple[float, ...] | Callable[..., f.Vector] = 0.0
    # Outside its box the formula beats its optimum or is undefined, so a shift wraps around.
    wraps: bool = False
    direction: Direction = "minimize"


def _k_tablet_unsquared_optimum(dimensions: int, low: float, high: float) -> f.Vector:
    return np.where(np.arange(dimensions) < dimensions // 4, low, 0.0)


_IN_SDSGA = {
    "ackley": Function(f.ackley, -30, 30),
    "ellipsoid": Function(f.ellipsoid, -5.12, 5.12),
    "griewank": Function(f.griewank, -600, 600),
    "k_tablet": Function(f.k_tablet, -5.12, 5.12),
    "michalewicz": Function(f.michalewicz, 0, math.pi, f.michalewicz_optimum, wraps=True),
    "rastrigin": Function(f.rastrigin, -5.12, 5.12),
    "rosenbrock": Function(f.rosenbrock, -30, 30, 1.0),
    "schwefel": Function(f.schwefel, -500, 500, 420.968746359982, wraps=True),
    "sphere": Function(f.sphere, -100, 100),
    "styblinski_tang": Function(f.styblinski_tang, -5, 5, -2.903534027771177),
    "sum_of_different_powers": Function(f.sum_of_different_powers, -1, 1),
    "weighted_sphere": Function(f.weighted_sphere, -5.12, 5.12),
    "xin_she_yang": Function(f.xin_she_yang, -2 * math.pi, 2 * math.pi),
    "zakharov": Function(f.zakharov, -5, 10),
}
_OTHERS = {
    "becker_lago": Function(f.becker_lago, -30, 30, (5, 5)),
    "branin": Function(f.branin, (-5, 0), (10, 15), (math.pi, 2.275)),
    "cosine_mixture": Function(f.cosine_mixture, -1, 1, direction="maximize"),
    "dekker_aarts": Function(f.dekker_aarts, -20, 20, (0, 14.94511215)),
    "easom": Function(f.easom, -10, 10, (math.pi, math.pi)),
    "gulf": Function(f.gulf, (0.1, 0, 0), 100, (50, 25, 1.5), wraps=True),
    "modified_rosenbrock": Function(f.modified_rosenbrock, -5, 5, (1, 1)),
    "shubert": Function(f.shubert, -10, 10, (-1.42512843, -0.80032110)),
}
_SDSGA_CHANGES: dict[str, dict[str, Any]] = {
    "griewank": {"formula": f.griewank_without_one},
    "k_tablet": {
        "formula": f.k_tablet_unsquared,
        "optimum": _k_tablet_unsquared_optimum,
        "wraps": True,
    },
    "schwefel": {"optimum": 65.5478650901515},
    "zakharov": {
        "formula": f.zakharov_unsquared,
        "optimum": f.zakharov_unsquared_optimum,
        "wraps": True,
    },
}
FUNCTIONS = dict(sorted((_IN_SDSGA | _OTHERS).items())) | {
    f"sdsga_{name}": replace(function, low=-100, high=100, **_SDSGA_CHANGES.get(name, {}))
    for name, function in _IN_SDSGA.items()
}


class FunctionObjective(Objective):
    """A test function of the parameters ``x0``, ``x1`` and so on.

    Args:
        function: A name such as ``"ackley"``, or ``"sdsga_ackley"`` for the SDSGA paper's variant.
        seed: Chooses the shift.
        dimensions: 10 by default, unless the function has a fixed number.
        shift: Moves the optimum to a random point in the middle 80% of each range. On by
            default, except for the SDSGA paper's variants.

    Attributes:
        low: The box's lower corner.
        high: The box's upper corner.
        optimum: A point where the function is at its best, after any shift.
        optimum_value: The value there.
    """

    metric = "value"

    def __init__(
        self,
        function: str,
        *,
        seed: int = 0,
        dimensions: int | None = None,
        shift: bool | None = None,
    ) -> None:
        check_choice("function", function, FUNCTIONS)
        super().__init__(f"function:{function}", seed)
        self._function = spec = FUNCTIONS[function]
        self.direction = spec.direction
        self.shift = not function.startswith("sdsga_") if shift is None else bool(shift)

        fixed = len(spec.optimum) if isinstance(spec.optimum, tuple) else None
        if dimensions is None:
            dimensions = fixed or 10
        if fixed and dimensions != fixed:
            raise ValueError(f"{function} has {fixed} dimensions, not {dimensions!r}.")
        self.dimensions = size = check_integer("dimensions", dimensions, 2, MAX_DIMENSIONS)
        self.low = np.full(size, spec.low, dtype=float)
        self.high = np.full(size, spec.high, dtype=float)

        best = spec.optimum(size, spec.low, spec.high) if callable(spec.optimum) else spec.optimum
        self._unshifted_optimum = self.optimum = np.full(size, best, dtype=float)
        self.optimum_value = spec.formula(self.optimum)
        if self.shift:
            # A stream of its own: a sampler given the same seed must not draw the optimum.
            rng = np.random.default_rng([self.seed, *b"shift"])
            self.optimum = self.low + (self.high - self.low) * rng.uniform(0.1, 0.9, size)

    @override
    def __call__(self, trial: BaseTrial) -> float:
        box = enumerate(zip(self.low.tolist(), self.high.tolist(), strict=True))
        return self.value([trial.suggest_float(f"x{i}", low, high) for i, (low, high) in box])

    def value(self, point: ArrayLike) -> float:
        """Return the function's value at a point, with no trial."""
        x = np.asarray(point, dtype=float)
        if x.shape != self.low.shape:
            raise ValueError(f"{self.name} takes {self.dimensions} numbers, not shape {x.shape}.")
        if self.shift:
            x = self._unshifted_optimum + (x - self.optimum)
            if self._function.wraps:
                x += (self.high - self.low) * ((x < self.low).astype(int) - (x > self.high))
        return self._function.formula(x)

    @override
    def _score(self, params: Params, training_seed: int, *, on_test: bool) -> float:
        return self(FixedTrial(dict(params)))

    @override
    def _definition(self) -> dict[str, Any]:
        return {"model": self.name, "dimensions": self.dimensions, "shift": self.shift}
