import os
import sys

import pytest

from optuna_meta.studies.main import main


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path / 's.db'}"


@pytest.fixture
def postgres():
    if not (url := os.environ.get("OPTUNA_META_TEST_POSTGRES")):
        pytest.skip("OPTUNA_META_TEST_POSTGRES names no PostgreSQL database")
    return url


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the program in this process, and returns its status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["optuna-meta", *arguments])
        monkeypatch.setattr(sys, "path", list(sys.path))
        monkeypatch.setattr("warnings.formatwarning", sys.modules["warnings"].formatwarning)
        return main(), *capsys.readouterr()

    return run
