"""How much sooner several workers reach one worker's 100-trial result, on a simulated clock.

Trial lengths are log-normal with sigma 0.5. A task's curve is the mean over seeds of the log
regret of the best result so far; the figure is the geometric mean over tasks.

    python -m benchmarks.workers --samplers sdsga meta tpe
"""

import argparse
import heapq
from collections.abc import Callable, Sequence

import numpy as np
import optuna

from benchmarks.bbob import bbob
from benchmarks.peers import SAMPLERS, Factory, be_quiet

type Objective = Callable[[optuna.Trial], float]


def simulate(
    sampler: optuna.samplers.BaseSampler, objective: Objective, workers: int, trials: int, seed: int
) -> tuple[optuna.Study, list[float], list[float]]:
    """The study, and the times and values of its results in order of arrival."""
    study, rng = optuna.create_study(sampler=sampler), np.random.default_rng(seed)
    running: list[tuple[float, int, float]] = []
    now, times, values = 0.0, [], []
    while len(times) < trials:
        while len(running) < workers:
            trial = study.ask()
            heapq.heappush(running, (now + rng.lognormal(0, 0.5), trial.number, objective(trial)))
        now, number, value = heapq.heappop(running)
        study.tell(number, value)
        times.append(now)
        values.append(value)
    return study, times, values


def speed_up(make: Factory, regrets: Sequence[Objective], workers: int) -> float:
    """For one task, given as one objective for each seed. Its values must be positive."""
    clock = np.linspace(1, 120, 1200)
    curves, ends = [], []
    for count, trials in ((1, 100), (workers, 250)):
        runs = [simulate(make(s), each, count, trials, s)[1:] for s, each in enumerate(regrets)]
        logs = [
            np.log(np.minimum.accumulate(values))[np.maximum(np.searchsorted(times, clock) - 1, 0)]
            for times, values in runs
        ]
        curves.append(np.mean(logs, axis=0))
        ends.append(curves[-1][-1])
    # If the workers end behind, both are timed to the workers' level.
    alone, together = (clock[np.argmax(curve <= max(ends))] for curve in curves)
    return float(alone / together)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=["sdsga"])
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    be_quiet()
    tasks = [[bbob(function, seed) for seed in range(args.seeds)] for function in range(1, 25)]
    for name in args.samplers:
        ratios = [speed_up(SAMPLERS[name], task, args.workers) for task in tasks]
        print(f"{name}: {np.exp(np.log(ratios).mean()):.1f}x sooner", flush=True)


if __name__ == "__main__":
    main()
