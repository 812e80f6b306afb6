"""What a prediction is worth, as a logarithm."""

import math

import numpy as np
lazy from scipy import special

from optuna_meta.engine.arrays import Floats

_DIRECTIONS = 96
_LOG_TAU = math.log(math.tau)


def log_improvement(best: float, mean: Floats, deviation: Floats) -> Floats:
    """The expected improvement, in a form that keeps its order where the value underflows."""
    deviation = np.maximum(deviation, (best - mean) / 25)
    z = np.maximum((best - mean) / deviation, -1e4)
    tail = 1 + z * math.sqrt(math.pi / 2) * special.erfcx(-z / math.sqrt(2))
    return np.asarray(np.log(deviation * np.maximum(tail, 1e-300)) - (z**2 + _LOG_TAU) / 2)


def log_chance_below_zero(mean: Floats, deviation: Floats) -> Floats:
    return np.asarray(special.log_ndtr(-mean / deviation))


class VolumeGain:
    """The hypervolume that losses would add, measured along rays from the reference point."""

    def __init__(self, known: Floats, reference: Floats, rng: np.random.Generator) -> None:
        self._reference = reference
        span = reference - known.min(axis=0)
        self._span = np.where(span > 0, span, 1.0)
        rays = np.abs(rng.standard_normal((known.shape[1], _DIRECTIONS))) + 1e-9
        self._rays = rays / np.linalg.norm(rays, axis=0)
        self._front = np.maximum(self._reach(known).max(axis=0), 0.0)

    def log_gain(self, losses: Floats) -> Floats:
        reach, power = self._reach(losses), len(self._rays)
        gain = (np.maximum(reach, self._front) ** power - self._front**power).mean(axis=1)
        # Candidates that add nothing still differ in how near they come.
        shortfall = np.minimum((reach - self._front).max(axis=1), 0.0)
        return np.asarray(np.log(gain + 1e-12) + 100 * shortfall)

    def _reach(self, losses: Floats) -> Floats:
        room = (self._reference - losses) / self._span
        return np.asarray((room.T[:, :, None] / self._rays[:, None, :]).min(axis=0))
