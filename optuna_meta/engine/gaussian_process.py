"""A small Gaussian process: a Matérn 5/2 kernel with one length scale for each parameter."""

import math

import numpy as np
lazy from scipy.linalg import lapack
lazy from scipy.optimize import minimize

from optuna_meta.engine.arrays import Floats, Ints

_NOISE_PRIOR = (
    math.log(1e-3),
    2.5,
)  # mean and deviation of the logarithm
_SCALE_DEVIATION = 1.0
_FIT_STEPS = 12


def prior_mean(parameters: int) -> Floats:
    """The log length scales, then the log noise, that a first fit starts from."""
    scale = math.log(0.35 * math.sqrt(parameters))
    return np.append(np.full(parameters, scale), _NOISE_PRIOR[0])


class GaussianProcess:
    """The posterior for several targets that share a kernel, each with its own amplitude.

    Args:
        points: One row of features for each result.
        owners: The parameter that each feature belongs to.
        hyper: The log length scales, then the log noise.
        pending: Points whose results are still out. They shrink the variance around them.
    """

    def __init__(self, points: Floats, owners: Ints, hyper: Floats, pending: Floats) -> None:
        self._weights = math.sqrt(5) * np.exp(-hyper[owners])
        self._points = np.vstack([points, pending]) * self._weights
        self._known, self.noise = len(points), math.exp(hyper[-1])
        kernel = _matern(_distances(self._points, self._points))
        self._whiten = _inverse_factor(kernel, self.noise)

    def misfit(self, targets: Floats) -> Floats:
        """The negative log likelihood of each column of targets, up to a constant."""
        return self._known / 2 * np.log(np.square(self._whitened(targets)).mean(axis=0) + 1e-300)

    def condition(self, targets: Floats, prior: Floats) -> None:
        """Take in a column for each target, and the value to expect far from all results."""
        self._prior = prior
        self._targets = self._whitened(targets - prior)
        self._amplitude = np.sqrt(np.square(self._targets).mean(axis=0)) + 1e-12

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each target, without the noise."""
        kernel = _matern(_distances(points * self._weights, self._points))
        whitened = _product(kernel, self._whiten.T)
        mean = self._prior + whitened[:, : self._known] @ self._targets
        variance = np.maximum(1 - np.einsum("ij,ij->i", whitened, whitened), 1e-12)
        return mean, np.sqrt(variance)[:, None] * self._amplitude

    def _whitened(self, targets: Floats) -> Floats:
        return self._whiten[: self._known, : self._known] @ targets


def fit(points: Floats, owners: Ints, targets: Floats, start: Floats) -> Floats:
    """The most probable hyperparameters that a few steps from ``start`` reach."""
    count, columns = targets.shape
    centre = prior_mean(len(start) - 1)
    precision = np.append(np.full(len(start) - 1, _SCALE_DEVIATION), _NOISE_PRIOR[1]) ** -2

    def cost(hyper: Floats) -> tuple[float, Floats]:
        scaled = points * (math.sqrt(5) * np.exp(-hyper[owners]))
        distances, noise = _distances(scaled, scaled), math.exp(hyper[-1])
        whiten = _inverse_factor(_matern(distances), noise)
        inverse = _product(whiten.T, whiten)
        solved = inverse @ targets
        # The best amplitude of each target has a closed form.
        power = np.einsum("ij,ij->j", targets, solved) / count + 1e-300
        value = count / 2 * np.log(power).sum() - columns * np.log(whiten.diagonal()).sum()
        slope = (columns * inverse - (solved / power) @ solved.T) / 2  # by the kernel's entries
        pull = slope * (1 + distances) * np.exp(-distances) / 3
        by_feature = 2 * (pull.sum(axis=1) @ scaled**2 - (_product(pull, scaled) * scaled).sum(0))
        gradient = np.bincount(owners, by_feature, minlength=len(hyper))
        gradient[-1] = slope.trace() * noise
        offset = hyper - centre
        return value + precision @ offset**2 / 2, gradient + precision * offset

    bounds = [(-6.0, 5.0)] * (len(start) - 1) + [(math.log(1e-8), math.log(10))]
    options = {"maxiter": _FIT_STEPS, "maxfun": _FIT_STEPS + 3, "ftol": 1e-4}
    return np.asarray(minimize(cost, start, jac=True, bounds=bounds, options=options).x)


def _distances(first: Floats, second: Floats) -> Floats:
    centre = second[0]  # keeps small distances from being lost to rounding
    first, second = first - centre, second - centre
    squares = _product(first, -2 * second.T)
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.sqrt(np.maximum(squares, 0.0, out=squares), out=squares)


def _matern(distances: Floats) -> Floats:
    kernel = distances / 3
    kernel += 1
    kernel *= distances
    kernel += 1
    kernel *= np.exp(-distances)
    return kernel


def _inverse_factor(kernel: Floats, noise: float) -> Floats:
    """The inverse of the Cholesky factor of the kernel plus noise."""
    kernel.flat[:: len(kernel) + 1] += noise
    factor, failed = lapack.dpotrf(kernel, lower=True)
    if failed:
        raise np.linalg.LinAlgError("The kernel is not positive definite.")
    return np.asarray(lapack.dtrtri(factor, lower=True)[0])


def _product(first: Floats, second: Floats) -> Floats:
    return first @ second
