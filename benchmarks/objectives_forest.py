"""Measures the forest objective: its speed, its memory, and the SDSGA paper's Table 4."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import optuna
from sklearn.ensemble import RandomForestClassifier

import optuna_meta
from optuna_meta.objectives import RandomForestObjective

SAMPLERS = {
    "sdsga": optuna_meta.SDSGASampler,
    "tpe": optuna.samplers.TPESampler,
    "random": optuna.samplers.RandomSampler,
}
# SDSGA's rows of Table 4: trees, features, accuracy in percent; then our number of split seeds.
TABLE_4 = {
    "car": (117, 6, 97.688, 20),
    "breast_cancer": (124, 7, 98.246, 20),
    "letter": (85, 4, 96.5, 5),
    "adult": (184, 15, 85.86, 3),
}


def fresh_score(objective: RandomForestObjective, params: dict[str, int]) -> float:
    forest = RandomForestClassifier(**params, random_state=objective.seed)
    return float(forest.fit(*objective.data.train).score(*objective.data.validation))


def run_study(objective: RandomForestObjective, sampler: str, trials: int) -> optuna.Study:
    study = optuna.create_study(direction=objective.direction, sampler=SAMPLERS[sampler](seed=0))
    study.optimize(objective, n_trials=trials)
    return study


def speed(sampler: str, trials: int) -> None:
    """Time a whole study, then fresh fits of the same settings, with no sampler's overhead."""
    objective = RandomForestObjective("letter")
    start = time.process_time()
    study = run_study(objective, sampler, trials)
    middle = time.process_time()
    equal = sum(fresh_score(objective, trial.params) == trial.value for trial in study.trials)
    shared, fresh = middle - start, time.process_time() - middle
    print(
        f"{sampler}: {shared:.1f} CPU s against {fresh:.1f} fresh, {fresh / shared:.1f}x; "
        f"{equal} of {trials} scores equal"
    )


def peak_megabytes(job: str, sampler: str, trials: int) -> float:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    objective = RandomForestObjective("covertype_sample")
    if job == "study":
        run_study(objective, sampler, trials)
    elif job == "fresh fit":  # Many features make the smallest trees: the hardest fit to beat.
        fresh_score(objective, {"n_estimators": 200, "max_features": 20})
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory(sampler: str, trials: int) -> None:
    for job in ("loading only", "fresh fit", "study"):
        with ProcessPoolExecutor(1) as pool:
            print(f"{job}: {pool.submit(peak_megabytes, job, sampler, trials).result():.0f} MiB")


def paper() -> None:
    for name, (trees, features, claimed, seeds) in TABLE_4.items():
        params = {"n_estimators": trees, "max_features": features}
        scores = 100 * np.array(
            [
                RandomForestObjective(name, seed=seed, split=(0.8, 0.2, 0)).score(params)
                for seed in range(seeds)
            ]
        )
        print(
            f"{name}: paper {claimed}, mean {scores.mean():.2f}, "
            f"range {scores.min():.2f} to {scores.max():.2f} over {seeds} seeds"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "memory", "paper"])
    parser.add_argument("--sampler", choices=SAMPLERS, default="tpe")
    parser.add_argument("--trials", type=int, default=150)
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if args.measure == "paper":
        paper()
    else:
        {"speed": speed, "memory": memory}[args.measure](args.sampler, args.trials)
