import math

import numpy as np
import optuna
import pytest
from scipy.optimize import minimize, rosen

from optuna_meta.objectives import FunctionObjective
from optuna_meta.objectives.functions import FUNCTIONS

# Published optima in the default dimensions; all others are 0.
KNOWN = {
    "branin": 0.397887,
    "cosine_mixture": 1.0,
    "dekker_aarts": -24776.518,
    "easom": -1,
    "michalewicz": -9.66015,
    "schwefel": -4189.829,
    "shubert": -186.7309,
    "styblinski_tang": -391.66165,
    "sdsga_styblinski_tang": -391.66165,
    # The variants' optima on [-100, 100], worked out by hand.
    "sdsga_griewank": -1,
    "sdsga_k_tablet": -200,
    "sdsga_michalewicz": -10,
    "sdsga_schwefel": -636.35,
    "sdsga_zakharov": -300 - 600 / 7 - 0.02,
}


@pytest.mark.parametrize("shift", [False, True])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_known_optimum_is_reached_and_not_beaten(name, shift):
    objective = FunctionObjective(name, seed=3, shift=shift)
    low, high, optimum = objective.low, objective.high, objective.optimum
    best = objective.score({f"x{i}": x for i, x in enumerate(optimum)})
    assert best == pytest.approx(KNOWN.get(name, 0), rel=2e-5, abs=1e-12)
    assert best == objective.optimum_value
    assert ((low <= optimum) & (optimum <= high)).all()

    def loss(x):
        return (objective.value(x) - best) * (1 if objective.direction == "minimize" else -1)

    rng = np.random.default_rng(0)
    anywhere = rng.uniform(low, high, (300, len(low)))
    along_an_axis = np.where(np.eye(len(low))[rng.integers(len(low), size=300)], anywhere, optimum)
    assert min(map(loss, [*anywhere, *along_an_axis])) >= 0
    assert minimize(loss, optimum, bounds=np.c_[low, high], options={"maxiter": 5}).fun > -1e-7


@pytest.mark.parametrize(
    ("name", "point", "expected"),
    [
        ("ackley", [1, 1], 20 - 20 * math.exp(-0.2)),
        ("becker_lago", [-1, 2], 16 + 9),
        ("branin", [0, 0], 56 - 10 / (8 * math.pi)),
        ("cosine_mixture", [1, 0.4], -1.16),
        ("dekker_aarts", [1, 2], 1e5 + 4 - 25 + 625e-5),
        ("easom", [math.pi, 0], math.exp(-(math.pi**2))),
        ("ellipsoid", [1, 1, 2], 1 + 1000 + 4e6),
        ("griewank", [0, math.pi * 2**0.5], 2 + math.pi**2 / 2000),
        ("gulf", [1, 0, 0], sum((1 / math.e - j / 100) ** 2 for j in range(1, 100))),
        ("k_tablet", [3, 1, 1, 2], 9 + 6e4),
        ("sdsga_k_tablet", [3, 1, 1, 2], 3 + 6e4),
        ("michalewicz", [math.pi / 2] * 2, -1 - 2**-10),
        ("modified_rosenbrock", [1, 0.5], 25 + 1.6**2),
        ("rastrigin", [0.5, 1], 21.25),
        ("rosenbrock", [0.3, -2, 1.5], rosen([0.3, -2, 1.5])),
        ("schwefel", [4, -9], 9 * math.sin(3) - 4 * math.sin(2)),
        ("shubert", [0, 0], sum(j * math.cos(j) for j in range(1, 6)) ** 2),
        ("sphere", [3, 4], 25),
        ("styblinski_tang", [1, 2], -24),
        ("sum_of_different_powers", [0.5, -0.5], 0.375),
        ("weighted_sphere", [3, 2], 17),
        ("xin_she_yang", [1, -2], 3 * math.exp(-math.sin(1) - math.sin(4))),
        ("zakharov", [2, 1], 5 + 4 + 16),
        ("sdsga_zakharov", [2, 1], 3 + 4 + 16),
    ],
)
def test_worked_values(name, point, expected):
    objective = FunctionObjective(name, dimensions=len(point), shift=False)
    assert objective.value(point) == pytest.approx(expected)


@pytest.mark.parametrize(("dimensions", "published"), [(2, -1.8013), (5, -4.687658)])
def test_michalewicz_in_other_dimensions(dimensions, published):
    objective = FunctionObjective("michalewicz", dimensions=dimensions)
    assert objective.optimum_value == pytest.approx(published, abs=1e-5)


def test_the_seed_chooses_the_shift_and_the_variants_have_none():
    first, again, other = (FunctionObjective("sphere", seed=seed) for seed in (1, 1, 2))
    assert first.value(np.zeros(10)) == again.value(np.zeros(10)) != other.value(np.zeros(10))
    assert first.value(first.optimum + 2) == pytest.approx(40)
    assert FunctionObjective("sdsga_sphere", seed=1).value(np.zeros(10)) == 0


def test_a_study_searches_the_box():
    study = optuna.create_study()
    study.optimize(FunctionObjective("branin"), n_trials=1)
    box = {name: (d.low, d.high) for name, d in study.best_trial.distributions.items()}
    assert box == {"x0": (-5, 10), "x1": (0, 15)}


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="branin has 2 dimensions"):
        FunctionObjective("branin", dimensions=3)
    with pytest.raises(ValueError, match=r"dimensions must be .* 2 to 2000"):
        FunctionObjective("sphere", dimensions=10**9)
    with pytest.raises(ValueError, match="takes 10 numbers"):
        FunctionObjective("sphere").value([1.0])
    with pytest.raises(ValueError, match="no test data"):
        FunctionObjective("sphere").test_score({})
