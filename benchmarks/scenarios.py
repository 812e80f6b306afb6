"""MetaSampler beside TPE in the situations that the 100-trial suites leave out.

    python -m benchmarks.scenarios                 # all, on seeded synthetic problems
    python -m benchmarks.scenarios forest cnn      # live training

Each seed draws a new problem. Every figure is a loss, so lower is better. The verdict is that of
a Wilcoxon signed-rank test at 5% over the paired seeds.
"""

import argparse
import functools
import math
from collections.abc import Callable

import moocore
import numpy as np
import optuna
from optuna.samplers import BaseSampler
from scipy import stats

from benchmarks.peers import SAMPLERS, be_quiet
from benchmarks.workers import simulate
from optuna_meta.objectives import Objective, make_objective

type Loss = Callable[[optuna.trial.BaseTrial], float]


def terrain(seed: int, used: int, unused: int = 0) -> Loss:
    """A tilted, rippled bowl with its optimum, 0, at a random place."""
    rng = np.random.default_rng([seed, used])
    optimum, matter = rng.uniform(0.1, 0.9, used), rng.permutation(used + unused)[:used]
    tilt = (np.eye(used) + 0.4 * rng.standard_normal((used, used))) * rng.uniform(0.5, 3, used)

    def loss(trial: optuna.trial.BaseTrial) -> float:
        point = np.array([trial.suggest_float(f"x{i}", 0, 1) for i in range(used + unused)])
        z = tilt @ (point[matter] - optimum)
        return float(np.sum(np.abs(z) ** 1.5 + 0.03 * (1 - np.cos(12 * z))))

    return loss


def run(sampler: BaseSampler, objective: Callable, trials: int, **arguments) -> optuna.Study:
    study = optuna.create_study(sampler=sampler, study_name="scenario", **arguments)
    study.optimize(objective, n_trials=trials, catch=MemoryError)
    return study


def short(sampler: BaseSampler, seed: int) -> float:
    """30 trials"""
    return run(sampler, terrain(seed, 6), 30).best_value


def long(sampler: BaseSampler, seed: int) -> float:
    """1,000 trials"""
    return run(sampler, terrain(seed, 10), 1000).best_value


def sparse(sampler: BaseSampler, seed: int) -> float:
    """30 parameters of which 5 matter"""
    return run(sampler, terrain(seed, 5, 25), 100).best_value


def noisy(sampler: BaseSampler, seed: int) -> float:
    """Noisy scores, judged by the true value"""
    loss, rng = terrain(seed, 6), np.random.default_rng(seed)
    study = run(sampler, lambda trial: loss(trial) + rng.normal(0, 0.3), 100)
    return loss(optuna.trial.FixedTrial(study.best_params))


def categorical(sampler: BaseSampler, seed: int) -> float:
    """8 categoricals that interact, and 2 floats"""
    rng, loss = np.random.default_rng(seed), terrain(seed, 2)
    alone, pairs = rng.exponential(size=(8, 6)), 0.5 * rng.random((7, 6, 6))

    def objective(trial: optuna.Trial) -> float:
        picks = np.array([trial.suggest_categorical(f"c{i}", range(6)) for i in range(8)])
        together = pairs[range(7), picks[:-1], picks[1:]].sum()
        return float(alone[range(8), picks].sum() + together) + loss(trial)

    return run(sampler, objective, 100).best_value


def parallel(sampler: BaseSampler, seed: int) -> float:
    """8 workers"""
    return simulate(sampler, terrain(seed, 6), 8, 100, seed)[0].best_value


def pruned(sampler: BaseSampler, seed: int) -> float:
    """Hyperband, on curves that cross"""
    loss, head_start = terrain(seed, 6), terrain(seed + 10_000, 6)

    def objective(trial: optuna.Trial) -> float:
        final, early = loss(trial), head_start(trial)
        for step in range(1, 28):
            if step in (1, 3, 9):
                trial.report(final + 0.2 * early / step, step)
                if trial.should_prune():
                    raise optuna.TrialPruned
        return final

    pruner = optuna.pruners.HyperbandPruner(max_resource=27)
    return run(sampler, objective, 100, pruner=pruner).best_value


def _wall(seed: int) -> Loss:
    """Positive on the side of a plane through the middle of the space."""
    normal = np.random.default_rng(seed).standard_normal(6)
    return lambda trial: float(normal @ [trial.params[f"x{i}"] - 0.5 for i in range(6)]) + 0.3


def constrained(sampler: BaseSampler, seed: int) -> float:
    """A constraint"""
    loss, wall = terrain(seed, 6), _wall(seed)

    def objective(trial: optuna.Trial) -> float:
        value = loss(trial)
        trial.set_constraint("wall", wall(trial))
        return value

    trials = run(sampler, objective, 100).get_trials(deepcopy=False)
    return min((t.value for t in trials if t.constraints["wall"] <= 0), default=math.inf)


def crashing(sampler: BaseSampler, seed: int) -> float:
    """Over half of the space crashes"""
    loss, wall = terrain(seed, 6), _wall(seed)

    def objective(trial: optuna.Trial) -> float:
        value = loss(trial)
        if wall(trial) > 0:
            raise MemoryError
        return value

    return run(sampler, objective, 100).best_value


def front(sampler: BaseSampler, seed: int) -> float:
    """Two objectives: the share of a box left undominated"""
    first, second = terrain(seed, 6), terrain(seed + 10_000, 6)
    study = run(sampler, lambda t: (first(t), second(t)), 100, directions=["minimize"] * 2)
    values = [trial.values for trial in study.get_trials(deepcopy=False)]
    return 1 - float(moocore.hypervolume(values, ref=[5, 5])) / 25


def _live(sampler: BaseSampler, objective: Objective, trials: int) -> float:
    settings = {"direction": objective.direction, "pruner": optuna.pruners.NopPruner()}
    return 1 - run(sampler, objective, trials, **settings).best_value


@functools.lru_cache(maxsize=1)
def _forest(seed: int) -> Objective:
    return make_objective("forest:car", seed)  # both samplers use its trees


def forest(sampler: BaseSampler, seed: int) -> float:
    """Live: the forest's error on Car, 30 trials"""
    return _live(sampler, _forest(seed), 30)


def cnn(sampler: BaseSampler, seed: int) -> float:
    """Live: LeNet-5's error after 30 steps on 2% of MNIST, 25 trials"""
    return _live(sampler, make_objective("cnn:lenet", seed, steps=30, data_share=0.02), 25)


SYNTHETIC = (
    short,
    long,
    sparse,
    noisy,
    categorical,
    parallel,
    pruned,
    constrained,
    crashing,
    front,
)


def main() -> None:
    scenarios = {each.__name__: each for each in (*SYNTHETIC, forest, cnn)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=scenarios)
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--first-seed", type=int, default=100)
    args = parser.parse_args()
    be_quiet()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print("| Scenario | MetaSampler, median | TPE, median | Seeds won | Verdict |")
    for name in args.names or [each.__name__ for each in SYNTHETIC]:
        scenario = scenarios[name]
        losses = [[scenario(SAMPLERS[each](s), s) for each in ("meta", "tpe")] for s in seeds]
        ours, theirs = np.transpose(losses)
        is_clear = (ours != theirs).any() and stats.wilcoxon(ours, theirs).pvalue < 0.05
        verdict = ("ahead" if np.median(ours - theirs) < 0 else "behind") if is_clear else "level"
        print(
            f"| {scenario.__doc__} | {np.median(ours):.3g} | {np.median(theirs):.3g} "
            f"| {(ours < theirs).sum()} of {len(seeds)} | {verdict} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
