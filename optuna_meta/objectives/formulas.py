"""The test functions' formulas, and the optima that have no closed form."""

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import minimize_scalar

type Vector = NDArray[np.float64]


def _index(x: Vector) -> Vector:
    return np.arange(1.0, len(x) + 1)


def ackley(x: Vector) -> float:
    funnel = 20 - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2)))
    return float(funnel + (np.e - np.exp(np.mean(np.cos(2 * np.pi * x)))))


def becker_lago(x: Vector) -> float:
    return sphere(np.abs(x) - 5)


def branin(x: Vector) -> float:
    valley = x[1] - 5.1 * x[0] ** 2 / (4 * np.pi**2) + 5 * x[0] / np.pi - 6
    return float(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10)


def cosine_mixture(x: Vector) -> float:
    return float(0.1 * np.sum(np.cos(5 * np.pi * x))) - sphere(x)


def dekker_aarts(x: Vector) -> float:
    return float(1e5 * x[0] ** 2 + x[1] ** 2 - sphere(x) ** 2 + 1e-5 * sphere(x) ** 4)


def easom(x: Vector) -> float:
    return float(-np.prod(np.cos(x)) * np.exp(-sphere(x - np.pi)))


def ellipsoid(x: Vector) -> float:
    return sphere(np.geomspace(1, 1000, len(x)) * x)


def griewank(x: Vector) -> float:
    return 1 + griewank_without_one(x)


def griewank_without_one(x: Vector) -> float:
    return sphere(x) / 4000 - float(np.prod(np.cos(x / np.sqrt(_index(x)))))


def gulf(x: Vector) -> float:
    t = np.arange(1, 100) / 100
    y = 25 + (-50 * np.log(t)) ** (2 / 3)
    return sphere(np.exp(-(np.abs(y - x[1]) ** x[2]) / x[0]) - t)


def k_tablet(x: Vector) -> float:
    k = len(x) // 4
    return sphere(x[:k]) + sphere(100 * x[k:])


def k_tablet_unsquared(x: Vector) -> float:
    k = len(x) // 4
    return float(np.sum(x[:k])) + sphere(100 * x[k:])


def _michalewicz_terms(x: Vector | float, index: Vector | int) -> Vector:
    return np.asarray(-np.sin(x) * np.sin(index * x**2 / np.pi) ** 20)


def michalewicz(x: Vector) -> float:
    return float(np.sum(_michalewicz_terms(x, _index(x))))


def michalewicz_optimum(dimensions: int, low: float, high: float) -> Vector:
    """Minimise term by term: each is deepest in a narrow well next to a crest of sin(x)."""
    crests = np.pi / 2 + 2 * np.pi * np.arange(low // (2 * np.pi), high // (2 * np.pi) + 1)
    crests = crests[(low < crests) & (crests < high)]
    optimum = np.empty(dimensions)
    for i in range(1, dimensions + 1):
        turns = np.floor(i * (crests / np.pi) ** 2 - 0.5).clip(0) + np.array([[0.5], [1.5]])
        wells = (np.sign(crests) * np.pi * np.sqrt(turns / i)).ravel()
        well = wells[np.argmin(_michalewicz_terms(wells, i))]
        reach = np.pi**2 / (8 * i * abs(well))  # A quarter of the way to the next well.
        step = minimize_scalar(
            lambda step, well=well, i=i: float(_michalewicz_terms(well + step, i)),
            bounds=(-reach, reach),
            options={"xatol": 1e-12},
        )
        optimum[i - 1] = well + step.x
    return optimum


def modified_rosenbrock(x: Vector) -> float:
    return float(100 * (x[1] - x[0] ** 2) ** 2 + (6.4 * (x[1] - 0.5) ** 2 - x[0] - 0.6) ** 2)


def rastrigin(x: Vector) -> float:
    return float(np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x)))


def rosenbrock(x: Vector) -> float:
    return 100 * sphere(x[1:] - x[:-1] ** 2) + sphere(x[:-1] - 1)


def schwefel(x: Vector) -> float:
    return float(-np.sum(x * np.sin(np.sqrt(np.abs(x)))))


def shubert(x: Vector) -> float:
    j = np.arange(1, 6)
    return float(np.prod(np.sum(j * np.cos(np.outer(x, j + 1) + j), axis=1)))


def sphere(x: Vector) -> float:
    return float(np.sum(x**2))


def styblinski_tang(x: Vector) -> float:
    return float(np.sum(x**4 - 16 * x**2 + 5 * x) / 2)


def sum_of_different_powers(x: Vector) -> float:
    return float(np.sum(np.abs(x) ** (_index(x) + 1)))


def weighted_sphere(x: Vector) -> float:
    return float(np.sum(_index(x) * x**2))


def xin_she_yang(x: Vector) -> float:
    return float(np.sum(np.abs(x)) * np.exp(-np.sum(np.sin(x**2))))


def _zakharov_coupling(x: Vector) -> float:
    moment = float(np.sum(_index(x) * x)) / 2
    return moment**2 + moment**4


def zakharov(x: Vector) -> float:
    return sphere(x) + _zakharov_coupling(x)


def zakharov_unsquared(x: Vector) -> float:
    return float(np.sum(x)) + _zakharov_coupling(x)


def zakharov_unsquared_optimum(dimensions: int, low: float, high: float) -> Vector:
    """All coordinates sit on a bound, low ones first, but for one that balances the moment."""
    index = np.arange(1, dimensions + 1)
    candidates: list[Vector] = []
    for pivot in index:
        x = np.select([index < pivot, index > pivot], [low, high], 0.0)
        roots = np.roots([4, 0, 2, 2 / pivot])  # The slope along the pivot, by moment.
        moment = roots[np.argmin(np.abs(roots.imag))].real
        x[pivot - 1] = np.clip((2 * moment - index @ x) / pivot, low, high)
        candidates.append(x)
    return min(candidates, key=zakharov_unsquared)
