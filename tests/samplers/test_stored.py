"""Studies that a release stored keep opening. Their files never change."""

import lzma
from pathlib import Path

import optuna
import pytest

from tests.sweep import FACTORIES, count_repeats, journal, mixed, trials_of

FORMAT_1 = Path(__file__).parent / "stored" / "format-1.log.xz"
"""A journal file with 14 trials of `mixed` under seed 1, in a study named after each sampler."""

NAMES = ["SDSGA", "GA", "PSO", "BBO", "TabuGA", "TabuSearch", "Annealing", "TGA", "EETGA", "FA"]
NAMES += ["E3FA", "Meta", "screened-SDSGA"]


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    copy = tmp_path_factory.mktemp("stored") / "journal.log"
    copy.write_bytes(lzma.decompress(FORMAT_1.read_bytes()))
    return journal(copy)


@pytest.mark.parametrize("name", [f"{name}Sampler" for name in NAMES])
def test_format_1_opens_and_goes_on(storage, name):
    study = optuna.load_study(study_name=name, storage=storage, sampler=FACTORIES[name](seed=1))
    before = study.trials
    assert [trial.system_attrs["meta:record"]["format"] for trial in before] == [1] * 14
    study.optimize(mixed, n_trials=8)
    old, new = trials_of(study)[:14], trials_of(study)[14:]
    assert old == before
    assert count_repeats(old + new) == 0
    assert new[0].user_attrs["meta:generation"] >= old[-1].user_attrs["meta:generation"] > 0
    assert any(parent < 14 for trial in new for parent in trial.user_attrs["meta:parents"])
