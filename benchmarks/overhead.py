"""Milliseconds for a trial with 10 parameters, beside the peers in one run.

    python -m benchmarks.overhead memory      # the papers' samplers and NSGA-II, to 20,000 trials
    python -m benchmarks.overhead model       # MetaSampler, TPE and GPSampler, up to 10,000 trials
    python -m benchmarks.overhead databases   # SQLite and PostgreSQL, and joining a long study

The samplers take turns in short stretches, so that a busy machine slows all of them alike.
"""

import argparse
import gc
import time
import uuid
from collections.abc import Callable

import optuna

from benchmarks.backends import backend
from benchmarks.peers import OURS, SAMPLERS, be_quiet


def objective(trial: optuna.Trial) -> float:
    return sum((trial.suggest_float(f"x{i}", -5, 5) - 0.3 * i) ** 2 for i in range(10))


def milliseconds(
    studies: dict[str, optuna.Study], trials: int, clock: Callable[[], float] = time.process_time
) -> dict[str, float]:
    spent = dict.fromkeys(studies, 0.0)
    gc.collect()
    gc.freeze()  # or one sampler pays for a sweep over the trials of all
    for _ in range(trials // 10):
        for name, study in studies.items():
            started = clock()
            study.optimize(objective, n_trials=10)
            spent[name] += (clock() - started) * 1e3 / trials
    return spent


def show(title: str, figures: dict[str, float]) -> None:
    print(f"{title}:", ", ".join(f"{name} {ms:.2f}" for name, ms in figures.items()), flush=True)


def grown(name: str, trials: int, by: str | None = None) -> optuna.Study:
    study = optuna.create_study(sampler=SAMPLERS[by or name](0))
    study.optimize(objective, n_trials=trials)
    if by:
        study.sampler = SAMPLERS[name](0)
    return study


def memory() -> None:
    names = [name for name in OURS if name != "meta"]
    studies = {name: grown(name, 2800) for name in [*names, "nsga2-10", "random"]}
    show("trials 2,800 to 3,000", milliseconds(studies, 200))
    pair = {"at 3,000": studies["sdsga"], "at 20,000": grown("sdsga", 19_500)}
    show("sdsga", milliseconds(pair, 500))


def model() -> None:
    names = ["meta", "sdsga-screened", "tpe", "gp"]
    for name in names:
        grown(name, 15)  # imports
    show("trials 0 to 100", milliseconds({name: grown(name, 0) for name in names}, 100))
    studies = {name: grown(name, 950) for name in names[:3]}
    # The work for a trial does not depend on who chose the earlier ones.
    studies["meta at 10,000"] = grown("meta", 9900, by="sdsga")
    studies["meta at 10,000"].optimize(objective, n_trials=50)
    show("trials 950 to 1,050", milliseconds(studies, 100))


def databases() -> None:
    history = grown("sdsga", 5000).get_trials(deepcopy=False)
    for kind in ("sqlite", "postgresql"):
        with backend(kind) as address:
            for size in (100, 5000):
                name = str(uuid.uuid4())
                optuna.create_study(storage=address.open(), study_name=name).add_trials(
                    history[:size]
                )
                studies, joining = {}, {}
                for sampler in ("random", "sdsga", "meta"):
                    study = studies[sampler] = optuna.load_study(
                        study_name=name, storage=address.open(), sampler=SAMPLERS[sampler](0)
                    )
                    started = time.perf_counter()
                    study.get_trials(deepcopy=False)
                    loaded = time.perf_counter()
                    study.optimize(objective, n_trials=1)
                    joining[sampler] = (time.perf_counter() - started) / (loaded - started)
                show(f"{kind} at {size}", milliseconds(studies, 100, time.perf_counter))
            show(f"{kind}, load and first trial over load alone", joining)


def main() -> None:
    parts = {part.__name__: part for part in (memory, model, databases)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    be_quiet()
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
