"""A small Gaussian process: a Matérn 5/2 kernel with one length scale for each parameter."""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import lapack
lazy from scipy.optimize import minimize

from optuna_meta.engine.arrays import Floats, Ints

# The priors are log-normal.
_SCALE, _SCALE_DEVIATION = 0.25, 0.75
_NOISE, _NOISE_DEVIATION = 1e-4, 3.0
_POOLING = 0.7  # the variance of a factor common to all length scales, over that of each one's own
# With several objectives, the parameters that trade one for another drown out the rest. Those would
# pass for linear and stay at their bounds, so a length scale above the prior's mean costs more.
_STIFFNESS = 30.0
_LEAST_NOISE = 1e-9
_APART = 0.01  # how far the kernel falls between two points whose noise is independent
_FIT_STEPS = 7
_SINGLE_THREADED = 2**18  # OpenBLAS starts threads for a product of more multiplications


class Sample(NamedTuple):
    """Where the results lie: a row of features for each, and how many trials each is a mean of."""

    points: Floats
    counts: Floats


def prior_mean(parameters: int) -> Floats:
    """The log length scales, then the log noise, that a first fit starts from."""
    # Distances grow with the root of the dimension, and among many parameters each matters less.
    scale = _SCALE * math.sqrt(parameters) * (parameters / 5) ** 0.25
    return np.log(np.append(np.full(parameters, scale), _NOISE))


class GaussianProcess:
    """The posterior for several targets that share a kernel, each with its own amplitude.

    Args:
        owners: The parameter that each feature belongs to.
        hyper: The log length scales, then the log noise.
        pending: Points without a result. They only shrink the variance around them.
    """

    def __init__(self, sample: Sample, owners: Ints, hyper: Floats, pending: Floats) -> None:
        self._weights, self._noise = _weights(hyper, owners), math.exp(hyper[-1])
        self._points = np.vstack([sample.points, pending]) * self._weights
        self._known = len(sample.points)
        noise = self._noise / np.append(sample.counts, np.ones(len(pending)))
        self._whiten = _inverse_factor(_matern(_distances(self._points, self._points)), noise)

    def misfit(self, targets: Floats) -> Floats:
        """The negative log likelihood of each column of targets, up to a constant."""
        return np.asarray(self._known / 2 * np.log(_power(self._whitened(targets))))

    def condition(self, targets: Floats, prior: Floats) -> None:
        """Take in a column for each target, and the value to expect far from all results."""
        self._prior, self._targets = prior, self._whitened(targets - prior)
        power = _power(self._targets)
        self._amplitude = np.where(power > 1e-24, np.sqrt(power), 1.0)  # a constant: go and explore

    def predict(self, points: Floats, *, with_noise: bool = False) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of each target.

        With ``with_noise`` the noise counts as roughness of the objective: a new point may be
        lucky, but not one right beside a known point.
        """
        kernel = _matern(_distances(points * self._weights, self._points))
        whitened = _product(kernel, self._whiten.T)
        mean = self._prior + _product(whitened[:, : self._known], self._targets)
        variance = np.maximum(1 - np.vecdot(whitened, whitened), 1e-12)
        if with_noise:
            variance += self._noise * np.minimum((1 - kernel.max(axis=1)) / _APART, 1.0)
        return mean, np.sqrt(variance)[:, None] * self._amplitude

    def _whitened(self, targets: Floats) -> Floats:
        return _product(self._whiten[: self._known, : self._known], targets)


def fit(sample: Sample, owners: Ints, targets: Floats, start: Floats) -> Floats:
    """The most probable hyperparameters that a few steps from ``start`` reach."""
    centre = prior_mean(len(start) - 1)
    deviation = np.append(np.full(len(start) - 1, _SCALE_DEVIATION), _NOISE_DEVIATION)
    stiffness = np.append(np.full(len(start) - 1, _STIFFNESS * (targets.shape[1] > 1)), 0.0)

    def cost(standard: Floats) -> tuple[float, Floats]:
        value, gradient = misfit_and_gradient(sample, owners, targets, hyper(standard))
        pull = standard.copy()
        pull[:-1] -= standard[:-1].sum() * _POOLING / (1 + _POOLING * (len(start) - 1))
        pull += stiffness * np.maximum(standard, 0.0)
        return value + float(standard @ pull) / 2, gradient * deviation + pull

    def hyper(standard: Floats) -> Floats:
        return np.asarray(centre + deviation * np.clip(standard, -8, 8))

    # Not L-BFGS-B, whose triangular solves wake the BLAS threads.
    first_step = np.eye(len(start)) / math.sqrt(len(targets))
    result = minimize(
        cost,
        (start - centre) / deviation,
        jac=True,
        method="BFGS",
        options={"maxiter": _FIT_STEPS, "gtol": 0.3, "hess_inv0": first_step},
    )
    return hyper(result.x)


def misfit_and_gradient(
    sample: Sample, owners: Ints, targets: Floats, hyper: Floats
) -> tuple[float, Floats]:
    """The negative log likelihood, with each target at its best amplitude."""
    count, columns = targets.shape
    scaled = (sample.points - sample.points[0]) * _weights(hyper, owners)
    distances, noise = _distances(scaled, scaled), math.exp(hyper[-1]) / sample.counts
    whiten = _inverse_factor(_matern(distances), noise)
    power = _power(_product(whiten, targets))
    value = count / 2 * np.log(power).sum() - columns * np.log(whiten.diagonal()).sum()

    inverse = _product(whiten.T, whiten)
    solved = _product(inverse, targets)
    slope = (columns * inverse - _product(solved / power, solved.T)) / 2  # by the kernel's entries
    pull = slope * (1 + distances) * np.exp(-distances) / 3
    by_feature = 2 * (scaled * (pull.sum(axis=1)[:, None] * scaled - _product(pull, scaled)))
    gradient = np.bincount(owners, by_feature.sum(axis=0), minlength=len(hyper))
    return float(value), np.append(gradient[:-1], slope.diagonal() @ noise)


def _weights(hyper: Floats, owners: Ints) -> Floats:
    return np.asarray(math.sqrt(5) * np.exp(-hyper[owners]))


def _power(whitened: Floats) -> Floats:
    return np.asarray(np.square(whitened).mean(axis=0) + 1e-30)


def _distances(first: Floats, second: Floats) -> Floats:
    centre = second[0]  # keeps small distances from being lost to rounding
    first, second = first - centre, second - centre
    squares = _product(first, -2 * second.T)
    squares += np.vecdot(first, first)[:, None]
    squares += np.vecdot(second, second)
    return np.sqrt(np.maximum(squares, 0.0, out=squares), out=squares)


def _matern(distances: Floats) -> Floats:
    kernel = distances / 3  # (1 + d + d**2 / 3) * exp(-d), in place
    kernel += 1
    kernel *= distances
    kernel += 1
    kernel *= np.exp(-distances)
    return kernel


def _inverse_factor(kernel: Floats, noise: Floats) -> Floats:
    """The inverse of the Cholesky factor of the kernel plus noise."""
    kernel.flat[:: len(kernel) + 1] += noise + _LEAST_NOISE
    factor, failed = lapack.dpotrf(kernel, lower=1)
    if failed:
        raise np.linalg.LinAlgError("The kernel is not positive definite.")
    return np.asarray(lapack.dtrtri(factor, lower=1)[0])


def _product(first: Floats, second: Floats) -> Floats:
    """The matrix product, in pieces so small that it leaves the other cores to the user's work."""
    rows = max(_SINGLE_THREADED // second.size, 1)
    if rows >= len(first):
        return first @ second
    return np.vstack([first[start : start + rows] @ second for start in range(0, len(first), rows)])
