import itertools

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from optuna_meta import MetaSampler, SDSGASampler
from optuna_meta.visualization import (
    PopulationPlotsCallback,
    plot_ancestry,
    plot_diversity,
    plot_generation_scores,
    plot_operators,
)
from tests.studies.toys import bowl

PLOTS = [plot_generation_scores, plot_diversity, plot_operators, plot_ancestry]


def study_of(rows, distribution):
    study = optuna.create_study(direction="maximize")
    for x, value, generation, operator, parents in rows:
        attrs = {"meta:generation": generation, "meta:operator": operator, "meta:parents": parents}
        study.add_trial(
            optuna.create_trial(
                params={"x": x}, distributions={"x": distribution}, value=value, user_attrs=attrs
            )
        )
    return study


@pytest.fixture
def study():
    first = [(x, x, 0, "initial", []) for x in (2, 1, 4, 3)]
    second = [(0, 0, 1, "cross", [0, 1]), (9, 9, 1, "cross", [2, 3]), *[(5, 5, 1, "<b>", [1])] * 2]
    return study_of(first + second, FloatDistribution(0, 10))


def trace(figure, name):
    return next(each for each in figure.data if each.name == name)


def test_scores_by_generation(study):
    figure = plot_generation_scores(study)
    assert trace(figure, "Median").y == (2.5, 5)
    assert trace(figure, "Best of the generation").y == (4, 9)


@pytest.mark.parametrize("plot", [plot_generation_scores, plot_ancestry])
@pytest.mark.parametrize(("low", "kind"), [(0.1, "log"), (5, "linear"), (-1, "linear")])
def test_scores_that_span_decades_get_a_log_axis(plot, low, kind):
    rows = [(0, low, 0, "", [])] * 4 + [(0, 10, 1, "", [0])] * 4
    assert plot(study_of(rows, FloatDistribution(0, 1))).layout.yaxis.type == kind


def test_operators_are_credited_with_new_bests(study):
    [bars] = plot_operators(study).data
    assert dict(zip(bars.x, bars.y, strict=True)) == {"initial": 2, "cross": 1, "&lt;b&gt;": 0}


def test_ancestry_holds_only_the_best_trials_family(study):
    figure = plot_ancestry(study)
    assert (trace(figure, "initial").x, trace(figure, "cross").x) == ((2, 3), (5,))
    assert trace(figure, "Best trial").y == (9,)


def test_diversity_is_the_mean_distance_over_that_of_uniform_draws(study):
    distance = np.mean([abs(a - b) for a, b in itertools.combinations((0, 9, 5, 5), 2)])
    assert plot_diversity(study).data[0].y[1] == pytest.approx(distance / (10 / 3))


@pytest.mark.parametrize(
    ("distribution", "values"),
    [
        (IntDistribution(0, 2), [0, 1, 2] * 50),
        (CategoricalDistribution(["a", "b"]), ["a", "b"] * 75),
        (FloatDistribution(1e-4, 1, log=True), np.geomspace(1e-4, 1, 150).tolist()),
    ],
)
def test_diversity_is_one_for_an_even_spread_and_zero_for_copies(distribution, values):
    rows = [(x, 0, 0, "", []) for x in values] + [(values[0], 0, 1, "", [])] * 5
    diversity = plot_diversity(study_of(rows, distribution)).data[0].y
    assert diversity == pytest.approx((1, 0), abs=0.02)


def test_generations_of_one_trial_are_pooled():
    study = optuna.create_study(sampler=MetaSampler(seed=0))
    study.optimize(bowl, n_trials=24)
    assert np.isfinite(plot_diversity(study).data[0].y[:-1]).all()


@pytest.mark.parametrize("plot", PLOTS)
def test_an_empty_study_plots_and_a_peers_study_is_refused(plot):
    study = optuna.create_study()
    assert plot(study).layout.title.text
    study.optimize(bowl, n_trials=1)
    with pytest.raises(ValueError, match="no generations"):
        plot(study)


def test_several_objectives_need_a_target():
    study = optuna.create_study(directions=["minimize"] * 2, sampler=SDSGASampler(seed=0))
    study.optimize(lambda trial: (1, bowl(trial)), n_trials=5)
    with pytest.raises(ValueError, match="target"):
        plot_ancestry(study)
    figure = plot_ancestry(study, target=lambda trial: trial.values[1])
    assert trace(figure, "Best trial").y == (min(t.values[1] for t in study.trials),)


def test_the_callback_keeps_one_copy_of_each_plot():
    storage = optuna.storages.InMemoryStorage()
    study = optuna.create_study(storage=storage, sampler=SDSGASampler(seed=0))
    study.optimize(bowl, n_trials=10, callbacks=[PopulationPlotsCallback(every=5)])
    keys = storage.get_study_system_attrs(storage.get_study_id_from_name(study.study_name))
    assert len({key.split(":")[2] for key in keys}) == 4
