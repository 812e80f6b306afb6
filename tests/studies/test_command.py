import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optuna_meta.studies.database import redact
from tests.studies.helpers import free_port, states, stored

BOWL = "tests.studies.toys:bowl"


def test_tune_on_a_data_file_ends_with_the_setting_and_its_scores(command):
    x = np.random.default_rng(0).normal(size=60)
    pd.DataFrame({"x": x, "label": np.where(x > 0, "yes", "no")}).to_csv("data.csv", index=False)
    status, output, _ = command("tune", "forest:data.csv", "--target", "label", "--trials", "3")
    [trials] = stored("sqlite:///optuna-meta.db").values()
    best = max(trials, key=lambda trial: trial.value)
    setting, validation, test = output.splitlines()[-3:]
    assert (status, states(trials)) == (0, {"COMPLETE": 3})
    assert f"n_estimators={best.params['n_estimators']}," in setting
    assert validation.startswith(f"Validation score: {best.value:.5g}")
    assert test.startswith("Test score: ")


def test_compare_finds_a_module_in_the_working_folder_and_writes_the_report(command):
    Path("mine.py").write_text("def f(trial):\n    return trial.suggest_float('x', 0, 1)\n")
    line = "compare mine:f --samplers tpe,cmaes --trials 2 --seeds 2 --storage sqlite:///a/s.db"
    status, output, _ = command(*line.split(), "--out", "r")
    assert status == 0
    assert output.endswith("Dashboard: optuna-dashboard sqlite:///a/s.db\n")
    assert len(stored("sqlite:///a/s.db")) == len(pd.read_csv("r/results.csv")) == 4
    assert f"optuna-meta {line} --out r" in Path("r/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tune forest:leter", "Did you mean 'letter'?"),
        ("tune forrest:letter", "Did you mean 'forest:letter'?"),
        ("tune nothing", "Give forest:FILE, MODULE:FUNCTION, or"),
        (f"tune {BOWL} --storage postgres://127.0.0.1/d", "with postgresql://"),
        ("tune tests.studies.toys:bwol", "Did you mean 'bowl'?"),
        (f"tune {BOWL} --sampler sdgsa", "Did you mean 'sdsga'?"),
        (f"tune {BOWL} --sampler pso:inertio=1", "Did you mean 'inertia'?"),
        (f"tune {BOWL} --sampler pso:inertia=7", "inertia"),
        (f"tune {BOWL} --trails 5", "--trials"),
        (f"tune {BOWL} --trials 0", "trials must be"),
        (f"tune {BOWL} --storage s.db", "sqlite:///"),
        (f"tune {BOWL} --storage memory --workers 2", "give them a database"),
        (f"tune {BOWL} --target y", "forest:data.csv"),
        ("tune function:ackley --option dimension=3", "Did you mean 'dimensions'?"),
        ("tune function:ackley --direction maximize", "is minimize"),
        (f"compare {BOWL} --samplers tpe,tpe", "given twice"),
        (f"compare {BOWL} --workers 0", "workers must be"),
        ("reproduce sdsg", "Did you mean 'sdsga'?"),
        ("reproduce sdsga --only table9", "Unknown experiment"),
        ("compair", "compare"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_no_database(command, line, message):
    status, _, errors = command(*line.split())
    assert status != 0
    assert message in errors
    assert errors.count("\n") == 1
    assert not list(Path().glob("*.db"))


@pytest.mark.parametrize(
    ("module", "arguments", "extra"),
    [("plotly", [], "studies"), ("torch", ["--sampler", "gp"], "cnn")],
)
def test_a_missing_extra_gets_the_install_command(command, monkeypatch, module, arguments, extra):
    monkeypatch.setitem(sys.modules, module, None)
    status, _, errors = command("tune", BOWL, *arguments)
    assert (status, errors.count("\n")) == (1, 1)
    assert f'pip install ".[{extra}]"' in errors


@pytest.mark.parametrize("place", ["me:hunter2@{}/d", "me:a@hunter2@{}/d", "{}/d?password=hunter2"])
def test_an_unreachable_database_keeps_its_password(command, place):
    url = f"postgresql://{place.format(f'127.0.0.1:{free_port()}')}"
    status, output, errors = command("tune", BOWL, "--storage", url)
    assert (status, errors.count("\n")) == (1, 1)
    assert "hunter2" not in output + errors


def test_the_report_and_the_output_keep_a_working_databases_password(command):
    line = f"compare {BOWL} --samplers tpe --trials 1 --seeds 1"
    with pytest.warns(Warning, match="password"):
        status, *shown = command(*line.split(), "--storage=sqlite:///s.db?password=hunter2")
    written = [path.read_bytes().decode("latin-1") for path in Path().rglob("*.*")]
    assert status == 0
    assert "password=***" in shown[0]
    assert not any("hunter2" in text for text in shown + written)


def test_redaction_leaves_the_rest_of_a_url():
    assert redact("mysql://me:/a b@db:1/x", is_one_word=True) == "mysql://me:***@db:1/x"
    assert redact("sqlite:///C:/a@b.db and http://host:80/ me@x") == (
        "sqlite:///C:/a@b.db and http://host:80/ me@x"
    )


def test_help_shows_examples_and_loads_no_heavy_library():
    script = (
        "import sys; from optuna_meta.studies.main import main; sys.argv[1:] = ['--help']; main()\n"
        "print({'torch', 'sklearn', 'pandas', 'plotly'} & sys.modules.keys())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "optuna-meta reproduce sdsga" in output
    assert output.endswith("set()\n")


@pytest.mark.parametrize(
    ("name", "meant"), [("d.csv", "forest:d.csv"), ("models", "models:FUNCTION")]
)
def test_a_bare_file_or_module_gets_its_full_form(command, name, meant):
    Path("d.csv").touch()
    Path("models.py").touch()
    assert f"Did you mean {meant!r}?" in command("tune", name)[2]


def test_a_bug_in_the_objective_is_reported_with_its_line(command):
    Path("buggy.py").write_text("def f(trial):\n    pass\n    trial.suggest_int('n', 1, 0)\n")
    assert command("tune", "buggy:f", "--storage", "memory")[2].endswith("(buggy.py, line 3)\n")


def test_a_changed_scale_is_not_called_the_papers(command):
    output = command("reproduce", "sdsga", "--full", "--trials", "3", "--plan")[1]
    assert "sdsga at a scale of your own" in output
