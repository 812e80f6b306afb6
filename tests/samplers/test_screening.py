"""The screening models, against textbook formulas and against trouble."""

import math
import statistics

import numpy as np
import optuna
import pytest
from scipy import optimize, stats
from scipy.spatial.distance import pdist
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from optuna_meta import MetaSampler, SDSGASampler
from optuna_meta.engine import gaussian_process
from optuna_meta.engine.acquisition import VolumeGain, log_improvement
from optuna_meta.engine.gaussian_process import GaussianProcess, Sample, misfit_and_gradient
from optuna_meta.engine.history import History
from tests.sweep import PAPERS, bowl, count_repeats, params_of, run, trials_of, wide_bowl

RNG = np.random.default_rng(0)
SAMPLE = Sample(RNG.random((70, 3)), RNG.integers(1, 3, 70).astype(float))
TARGETS = np.sin(SAMPLE.points @ RNG.standard_normal((3, 2)) * 3)
OWNERS, HYPER = np.array([0, 1, 1]), np.log([0.4, 0.9, 0.01])


def test_the_posterior_is_scikit_learns():
    model, points = GaussianProcess(SAMPLE, OWNERS, HYPER, np.empty((0, 3))), RNG.random((90, 3))
    model.condition(TARGETS[:, :1], prior=np.array([0.5]))
    mean, deviation = model.predict(points)
    kernel = kernels.Matern([0.4, 0.9, 0.9], nu=2.5)
    peer = GaussianProcessRegressor(kernel, alpha=0.01 / SAMPLE.counts, optimizer=None)
    peer_mean, peer_deviation = peer.fit(SAMPLE.points, TARGETS[:, 0] - 0.5).predict(points, True)
    amplitude = math.sqrt(peer.alpha_ @ (TARGETS[:, 0] - 0.5) / 70)
    assert mean[:, 0] == pytest.approx(peer_mean + 0.5, abs=1e-5)
    assert deviation[:, 0] == pytest.approx(peer_deviation * amplitude, abs=1e-5)


def test_the_gradient_matches_finite_differences():
    numeric = optimize.approx_fprime(
        HYPER, lambda hyper: misfit_and_gradient(SAMPLE, OWNERS, TARGETS, hyper)[0], 1e-6
    )
    assert misfit_and_gradient(SAMPLE, OWNERS, TARGETS, HYPER)[1] == pytest.approx(
        numeric, rel=1e-3
    )


def test_expected_improvement():
    z = np.array([-3, 0, 2, 40.0])
    textbook = 2 * (z * stats.norm.cdf(z) + stats.norm.pdf(z))
    assert np.exp(log_improvement(1, 1 - 2 * z, np.full(4, 2))) == pytest.approx(textbook)
    assert (np.diff(log_improvement(0, np.array([50, 60, 900.0]), np.ones(3))) < 0).all()


def test_volume_gain_follows_the_added_area():
    volume = VolumeGain(np.array([[0, 0.8], [0.8, 0]]), np.ones(2), np.random.default_rng(0))
    gains = volume.log_gain(np.array([[0.2, 0.2], [0.5, 0.5], [0.85, 0.85], [0.95, 0.95]]))
    assert math.exp(gains[0] - gains[1]) == pytest.approx(0.36 / 0.09, rel=0.3)
    assert gains[1] > gains[2] > gains[3]


@pytest.mark.parametrize("cls", PAPERS)
def test_screening_helps(cls):
    def score(**settings):
        bests = [run(cls(seed=seed, **settings), wide_bowl, 40).best_value for seed in range(4)]
        return statistics.geometric_mean(bests)

    assert score(screening=True) < score()


@pytest.mark.parametrize(
    "trouble",
    [
        lambda trial, value: 1e30 if trial.number in (3, 14) else value,
        lambda trial, value: math.inf if value > 25 else value,
        lambda trial, value: math.nan if trial.number == 14 else value,
        lambda trial, value: math.floor(value * 4),
        lambda trial, value: value + np.random.default_rng(trial.number).normal(0, 0.2),
        lambda trial, value: value * 1e-40,
    ],
    ids=["outliers", "infinite", "one failure", "plateaus", "noise", "tiny"],
)
def test_rough_scores_do_not_mislead(trouble):
    study = run(MetaSampler(seed=0), lambda trial: trouble(trial, bowl(trial)), 40)
    assert bowl(optuna.trial.FixedTrial(study.best_params)) < 0.26


@pytest.mark.parametrize("sampler", [MetaSampler(seed=0), SDSGASampler(seed=0, screening=True)])
@pytest.mark.parametrize("flatness", ["constant", "infinite", "pruned", "infeasible"])
def test_equal_results_lead_to_an_even_search(sampler, flatness):
    def objective(trial):
        value = wide_bowl(trial)
        if flatness == "pruned":
            raise optuna.TrialPruned
        trial.set_constraint("fits", float(flatness == "infeasible"))
        return {"constant": 1.0, "infinite": math.inf}.get(flatness, value)

    values = [x for point in params_of(run(sampler, objective, 50))[10:] for x in point.values()]
    assert stats.kstest(values, stats.uniform(-5, 10).cdf).pvalue > 0.05


def test_a_failed_fit_still_gives_a_candidate(monkeypatch):
    def fail(*arguments):
        raise np.linalg.LinAlgError

    monkeypatch.setattr(gaussian_process, "_inverse_factor", fail)
    for sampler in (MetaSampler(seed=0), SDSGASampler(seed=0, screening=True)):
        trials = trials_of(run(sampler, bowl, 40))
        assert count_repeats(trials) == 0
        assert statistics.median(trial.value for trial in trials[20:]) < 9


def test_running_trials_push_others_away(monkeypatch):
    def nearest_pair(seed):
        study = run(MetaSampler(seed=seed), wide_bowl, 12)
        batch = [study.ask() for _ in range(6)]
        for trial in batch:
            wide_bowl(trial)
        return pdist([list(trial.params.values()) for trial in batch]).min()

    aware = statistics.geometric_mean(map(nearest_pair, range(4)))
    monkeypatch.setattr(History, "recently_started", lambda history: [])
    assert aware > 1.3 * statistics.geometric_mean(map(nearest_pair, range(4)))


def test_workers_keep_apart_until_a_result_is_feasible():
    def objective(trial):
        trial.set_constraint("unmet", 1 + wide_bowl(trial))
        return 0

    study = run(MetaSampler(seed=0), objective, 20)
    batch = [study.ask() for _ in range(8)]
    for trial in batch:
        objective(trial)
    assert pdist([list(trial.params.values()) for trial in batch]).min() > 1


def test_an_optimum_at_the_edge_of_a_crash_is_approached_from_the_safe_side():
    def objective(trial):
        width, x = trial.suggest_int("width", 8, 1024, log=True), trial.suggest_float("x", -1, 2)
        return math.nan if width > 256 else 1 / math.log(width) + x**2 / 50

    studies = [run(MetaSampler(seed=seed), objective, 40) for seed in range(3)]
    assert min(study.best_params["width"] for study in studies) > 200
    assert sum(trial.value is None for study in studies for trial in trials_of(study)) < 40


def test_minor_parameters_are_tuned_along_a_front():
    def sphere(trial):
        up, around = (trial.suggest_float(name, 0, math.pi / 2) for name in ("up", "around"))
        radius = 1 + sum((trial.suggest_float(f"x{i}", 0, 1) - 0.35) ** 2 for i in range(4))
        flat = radius * math.cos(up)
        return flat * math.cos(around), flat * math.sin(around), radius * math.sin(up)

    studies = [run(MetaSampler(seed=s), sphere, 100, directions=["minimize"] * 3) for s in range(3)]
    radii = [math.hypot(*trial.values) for study in studies for trial in trials_of(study)[60:]]
    assert statistics.median(radii) < 1.2  # the front is at 1, and a random point at 1.4


def test_the_model_and_the_record_do_not_grow(monkeypatch):
    study = run(SDSGASampler(seed=0), bowl, 600)
    sizes, factor = [], gaussian_process._inverse_factor
    monkeypatch.setattr(
        gaussian_process,
        "_inverse_factor",
        lambda k, noise: sizes.append(len(k)) or factor(k, noise),
    )
    study.sampler = MetaSampler(seed=0)
    study.optimize(bowl, n_trials=3)
    assert max(sizes) == 100
    assert max(len(str(trial.system_attrs)) for trial in trials_of(study)) < 500
