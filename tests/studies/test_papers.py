from functools import partial

import optuna
import pandas as pd
import pytest

from optuna_meta import PSOSampler
from optuna_meta.objectives import FunctionObjective, objective_names
from optuna_meta.studies import plan_reproduction, reproduce
from optuna_meta.studies.contenders import contenders
from optuna_meta.studies.papers import PAPERS
from tests.studies.helpers import states, stored


@pytest.mark.parametrize(
    ("paper", "experiment", "rows", "samplers", "trials", "seeds"),
    [
        ("sdsga", "table2", 14, 4, 20_000, 5),
        ("sdsga", "figure4", 14, 9, 20_000, 5),
        ("sdsga", "table3", 1, 5, 150, 1),
        ("sdsga", "table4", 5, 5, 150, 3),
        ("tabu_ga", "table7", 1, 5, 610, 1),
        ("tabu_ga", "table8", 1, 5, 622, 1),
        ("tabu_ga", "figure10", 1, 3, 622, 1),
        ("tabu_ga", "table9", 1, 1, 610, 5),
        ("eetga_e3fa", "table5", 20, 2, 32_600, 30),
        ("eetga_e3fa", "table8", 16, 2, 4000, 100),
        ("eetga_e3fa", "table11", 1, 4, 169, 10),
    ],
)
def test_the_full_plan_is_the_papers(command, paper, experiment, rows, samplers, trials, seeds):
    status, output, _ = command("reproduce", paper, "--full", "--plan")
    lines = [line.split() for line in output.splitlines() if line.startswith(f" {experiment} ")]
    names = next(each.samplers for each in PAPERS[paper] if each.name == experiment)
    assert (status, len(lines)) == (0, rows)
    assert lines[0][-3:-1] == [str(trials), str(seeds)]
    assert sum(word in names for word in lines[0]) == samplers
    assert not any(word.startswith(("data_share", "epochs", "steps")) for word in lines[0])
    assert "at the paper's scale: expect about" in output


@pytest.mark.parametrize("paper", PAPERS)
@pytest.mark.parametrize("full", [False, True])
def test_every_step_can_be_built_and_baselines_may_repeat(paper, full):
    for step in plan_reproduction(paper, full=full).steps:
        assert step.scale.objective in objective_names()
        for contender in contenders(step.experiment.samplers):
            if contender.label == "gp":  # it would import torch
                continue
            sampler = contender.build(0, step.scale.trials)
            if contender.label in ("ga", "pso", "bbo", "annealing", "binary_ga", "tga", "fa"):
                assert sampler.allow_repeats


def test_the_papers_figure_stands_beside_that_of_a_plain_study(command, monkeypatch):
    line = ["reproduce", "sdsga", "--only", "table2/sphere", "--trials", "210", "--seeds", "1"]
    status, output, _ = command(*line)
    study = optuna.create_study(sampler=PSOSampler(seed=0, population_size=200))
    study.optimize(FunctionObjective("sdsga_sphere"), n_trials=200)
    pso = pd.read_csv("reproduction/sdsga.csv").set_index("sampler").loc["pso"]
    assert (status, pso["paper"]) == (0, 3.62)
    assert pso["ours"] <= study.best_value * (1 + 1e-12)
    assert "1 x 210" in output
    assert "5 x 20000" in output

    monkeypatch.setattr(FunctionObjective, "value", partial(pytest.fail, "it ran again"))
    assert command(*line)[1] == output


def test_swapped_data_runs_under_its_own_name():
    plan = plan_reproduction("tabu_ga", only="table8", swap={"cnn:deep": "cnn:deep:flowers_64"})
    assert plan.table["objective"].str.startswith("cnn:deep:flowers_64 ").all()


def test_a_models_studies_are_stored():
    table = reproduce("sdsga", only="figure5/breast_cancer", trials=1, seeds=1, out="r")
    trials = stored("sqlite:///r/studies.db").values()
    assert [states(each) for each in trials] == [{"COMPLETE": 1}] * 9
    assert sorted(table["ours"]) == sorted(each[0].value for each in trials)
