"""The speed of `compare`: two workers against one, and the report against loading its trials.

python benchmarks/studies_speed.py workers   (needs two idle cores)
python benchmarks/studies_speed.py report
"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import optuna

from optuna_meta.studies import compare
from optuna_meta.studies.contenders import SAMPLERS

ID_STEP = 10**6


def workers(folder: Path, arguments: argparse.Namespace) -> None:
    """Time the whole command, with its start and its report."""
    program = Path(sys.executable).with_name("optuna-meta")
    line = f"compare {arguments.objective} --samplers sdsga,tpe,cmaes --seeds 2 --no-progress"
    seconds = {}
    for count in (1, 2):
        rest = f"--trials {arguments.trials} --workers {count} --storage sqlite:///{count}.db"
        start = time.perf_counter()
        command = [str(program), *line.split(), *rest.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        seconds[count] = time.perf_counter() - start
    print(f"1 worker {seconds[1]:.1f} s, 2 workers {seconds[2]:.1f} s")
    print(f"{seconds[1] / seconds[2]:.2f}x sooner")


def bowl(trial: optuna.Trial) -> float:
    return trial.suggest_float("x", -5, 5) ** 2 + trial.suggest_int("n", 1, 200)


def copy_first_seed(path: Path, seeds: int) -> None:
    """Fill the other seeds with copies of its rows: through Optuna that takes ten minutes."""
    with closing(sqlite3.connect(path)) as database, database:
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for table in (name for (name,) in names if name.startswith(("stud", "trial"))):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            for seed in range(1, seeds):
                values = [f"{c} + {seed * ID_STEP}" if c.endswith("_id") else c for c in columns]
                query = f"SELECT {', '.join(values)} FROM {table} WHERE rowid < {ID_STEP}"
                query = query.replace("study_name", f"replace(study_name, 'd 0', 'd {seed}')")
                database.execute(f"INSERT INTO {table} {query}")


def report(folder: Path, arguments: argparse.Namespace) -> None:
    """Time a finished comparison's call, which loads the trials and writes every file."""
    url, memory = f"sqlite:///{folder / 's.db'}", optuna.storages.InMemoryStorage()
    names = [name for name in SAMPLERS if name != "meta"][:12]
    compare(bowl, names, trials=300, seeds=1, storage=memory, progress=False)
    for name in optuna.get_all_study_names(memory):
        optuna.copy_study(from_study_name=name, from_storage=memory, to_storage=url)
    copy_first_seed(folder / "s.db", arguments.seeds)

    start = time.perf_counter()
    storage = optuna.storages.RDBStorage(url)
    trials = sum(
        len(optuna.load_study(study_name=name, storage=storage).get_trials(deepcopy=False))
        for name in optuna.get_all_study_names(storage)
    )
    loaded = time.perf_counter()
    compare(bowl, names, trials=300, seeds=arguments.seeds, storage=url, out=folder)
    load, build = loaded - start, time.perf_counter() - loaded
    print(f"{trials:,} trials: Optuna loads them in {load:.1f} s, the report takes {build:.1f} s")
    print(f"{build / load:.2f}x the time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["workers", "report"])
    parser.add_argument("--objective", default="forest:letter", help="for workers")
    parser.add_argument("--trials", type=int, default=8, help="for workers")
    parser.add_argument("--seeds", type=int, default=20, help="for report")
    parsed = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with tempfile.TemporaryDirectory() as temporary:
        {"workers": workers, "report": report}[parsed.benchmark](Path(temporary), parsed)
