"""Trials to the same result as Optuna's TPE, on the 24 BBOB functions in 5 dimensions.

    python -m benchmarks.bbob --samplers meta sdsga --first-seed 100

Each seed shifts and rotates a function anew. A function's curve is the mean over seeds of the log
regret of the best trial so far, over 100 trials. Its speed-up is TPE's trials over the sampler's
to reach the worse of the two final levels. The figure is the geometric mean over functions.
"""

import argparse
from collections.abc import Callable

import ioh
import numpy as np
import optuna

from benchmarks.peers import SAMPLERS, be_quiet


def bbob(function: int, seed: int, dimension: int = 5) -> Callable[[optuna.Trial], float]:
    """The regret, kept above zero for its logarithm's sake."""
    problem = ioh.get_problem(function, instance=seed + 1, dimension=dimension)

    def regret(trial: optuna.Trial) -> float:
        point = [trial.suggest_float(f"x{i}", -5, 5) for i in range(dimension)]
        return float(problem(point) - problem.optimum.y + 1e-8)

    return regret


def curve(name: str, function: int, seeds: range) -> np.ndarray:
    runs = []
    for seed in seeds:
        study = optuna.create_study(sampler=SAMPLERS[name](seed))
        study.optimize(bbob(function, seed), n_trials=100)
        runs.append([trial.value for trial in study.get_trials(deepcopy=False)])
    return np.asarray(np.log(np.minimum.accumulate(runs, axis=1)).mean(axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=["meta"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    be_quiet()
    seeds, functions = range(args.first_seed, args.first_seed + args.seeds), range(1, 25)
    theirs = np.array([curve("tpe", function, seeds) for function in functions])
    for name in args.samplers:
        ours = np.array([curve(name, function, seeds) for function in functions])
        level = np.maximum(ours[:, -1:], theirs[:, -1:])
        ratios = ((theirs <= level).argmax(axis=1) + 1) / ((ours <= level).argmax(axis=1) + 1)
        figure = np.exp(np.log(ratios).mean())
        print(f"{name}: {figure:.2f}x TPE, ahead on {(ratios > 1).sum()} of 24", flush=True)


if __name__ == "__main__":
    main()
