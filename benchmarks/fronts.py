"""Hypervolume after 300 trials on ZDT1 to ZDT3 and DTLZ2, with 6 variables.

    python -m benchmarks.fronts --samplers sdsga nsga2-20 nsga2-50

The reference point is 1.1 times the worst of one random sample that all samplers share. The
hypervolume is printed as a share of the box from the origin to that point.
"""

import argparse
import functools
import math
from collections.abc import Callable, Sequence

import moocore
import numpy as np
import optuna

from benchmarks.peers import OURS, SAMPLERS, be_quiet

type Problem = Callable[[Sequence[float]], tuple[float, ...]]

VARIABLES, TRIALS = 6, 300


def zdt(kind: int, x: Sequence[float]) -> tuple[float, ...]:
    g = 1 + 9 * sum(x[1:]) / (len(x) - 1)
    ratio = x[0] / g
    shape = 1 - (ratio**2 if kind == 2 else math.sqrt(ratio))
    return x[0], g * (shape - (ratio * math.sin(10 * math.pi * x[0]) if kind == 3 else 0))


def dtlz2(x: Sequence[float]) -> tuple[float, ...]:
    radius = 1 + sum((each - 0.5) ** 2 for each in x[2:])
    up, around = x[0] * math.pi / 2, x[1] * math.pi / 2
    flat = radius * math.cos(up)
    return flat * math.cos(around), flat * math.sin(around), radius * math.sin(up)


PROBLEMS: dict[str, Problem] = {f"ZDT{k}": functools.partial(zdt, k) for k in (1, 2, 3)}
PROBLEMS["DTLZ2"] = dtlz2


def hypervolume(problem: Problem, sampler: optuna.samplers.BaseSampler) -> float:
    sample = np.random.default_rng(0).random((TRIALS, VARIABLES))
    reference = 1.1 * np.max([problem(point) for point in sample.tolist()], axis=0)
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * len(reference))
    study.optimize(
        lambda trial: problem([trial.suggest_float(f"x{i}", 0, 1) for i in range(VARIABLES)]),
        TRIALS,
    )
    values = [trial.values for trial in study.get_trials(deepcopy=False)]
    return float(moocore.hypervolume(values, ref=reference) / reference.prod())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = [*OURS, "nsga2-20", "nsga2-50", "random"]
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=default)
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    be_quiet()
    print("| Sampler |", " | ".join(PROBLEMS), "|")
    for name in args.samplers:
        means = [
            np.mean([hypervolume(problem, SAMPLERS[name](seed)) for seed in range(args.seeds)])
            for problem in PROBLEMS.values()
        ]
        print(f"| {name} |", " | ".join(f"{mean:.3f}" for mean in means), "|", flush=True)


if __name__ == "__main__":
    main()
