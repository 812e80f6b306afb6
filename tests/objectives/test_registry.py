import subprocess
import sys

import pytest

from optuna_meta.objectives import make_objective, objective_names


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_names_and_functions_load_no_extra_and_forests_no_torch():
    printed = run_python(
        """
import sys
from optuna_meta.objectives import *
heavy = lambda: [name for name in ("torch", "sklearn", "pandas", "pooch") if name in sys.modules]
objective_names()
make_objective("function:michalewicz").describe()
print(heavy())
make_objective("forest:breast_cancer").score({"n_estimators": 1, "max_features": 1})
print("torch" in heavy())
"""
    )
    assert printed.stdout.split() == ["[]", "False"]


@pytest.mark.parametrize(
    ("module", "name", "extra"),
    [("sklearn", "forest:car", "forest"), ("torch", "cnn:lenet", "cnn")],
)
def test_a_missing_extra_gives_one_line_with_the_command(module, name, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModuleNotFoundError, match=rf'\A.*pip install "\.\[{extra}\]".*\Z'):
        make_objective(name)


def test_a_name_a_seed_and_options_build_the_objective():
    assert {"forest:letter", "cnn:lenet", "function:ackley"} <= set(objective_names())
    objective = make_objective("function:ackley", 4, dimensions=3)
    assert (objective.name, objective.seed, objective.dimensions) == ("function:ackley", 4, 3)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("forrest:letter", "forest:letter"),
        ("forest:leter", "letter"),
        ("cnn:le_net", "cnn:lenet"),
        ("cnn:lenet:minst", "mnist"),
        ("function:akley", "ackley"),
    ],
)
def test_a_misspelt_name_gets_a_suggestion(name, meant):
    with pytest.raises((ValueError, FileNotFoundError), match=f"Did you mean '{meant}'"):
        make_objective(name)
