"""Every feature through each way of calling it, as a ratio to a yardstick in the same run.

    python -m benchmarks.everywhere                  # all parts
    python -m benchmarks.everywhere spaces lengths

SDSGASampler is set against Optuna's NSGA-II with the same population, and MetaSampler against
TPE. A ratio below 1 means that ours is the faster.
"""

import argparse
import functools
import gc
import subprocess
import sys
import tempfile
import time
import tracemalloc
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import optuna

from benchmarks import spaces as shapes
from benchmarks.backends import KINDS, backend
from benchmarks.peers import SAMPLERS, be_quiet
from optuna_meta import visualization
from optuna_meta.studies import compare

PAIRS = {"sdsga": "nsga2-10", "meta": "tpe"}
NAMES = [name for pair in PAIRS.items() for name in pair]

type Row = tuple[str, float, float]  # the case, our milliseconds and the yardstick's
type Drive = Callable[[optuna.Study, int], object]


def timed(action: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    gc.freeze()  # or this action may pay for a sweep over the studies of earlier ones
    started = clock()
    action()
    spent = clock() - started
    gc.unfreeze()
    return spent * 1e3


def optimizing(objective: shapes.Objective, **options: int) -> Drive:
    return lambda study, trials: study.optimize(objective, trials, **options)


def batches(study: optuna.Study, trials: int) -> None:
    batch = [study.ask() for _ in range(trials)]
    for trial, value in reversed([(trial, shapes.flat(20, trial)) for trial in batch]):
        study.tell(trial, value)


def race(
    case: str,
    drive: Drive,
    trials: int = 100,
    make: Callable[..., optuna.Study] = optuna.create_study,
    clock: Callable[[], float] = time.process_time,
) -> Iterator[Row]:
    """The samplers take turns of ten trials, so that a busy machine slows all of them alike."""
    studies = {name: make(sampler=SAMPLERS[name](0)) for name in NAMES}
    spent = dict.fromkeys(NAMES, 0.0)
    for _ in range(trials // 10):
        for name, study in studies.items():
            spent[name] += timed(functools.partial(drive, study, 10), clock) / trials
    return ((f"{case}, {ours}", spent[ours], spent[peer]) for ours, peer in PAIRS.items())


@functools.cache
def history(trials: int) -> list[optuna.trial.FrozenTrial]:
    study = optuna.create_study(sampler=SAMPLERS["sdsga"](1))
    study.optimize(functools.partial(shapes.flat, 20), trials)
    return study.get_trials(deepcopy=False)


def holding(trials: int, **arguments) -> optuna.Study:
    study = optuna.create_study(**arguments)
    study.add_trials(history(trials))
    return study


def spaces() -> Iterator[Row]:
    for size in (2, 20, 200):
        yield from race(f"{size} parameters", optimizing(functools.partial(shapes.flat, size)))
    yield from race("1,000 choices", optimizing(shapes.catalogue))
    yield from race("deep conditional space", optimizing(shapes.deep_tree), 300)
    two = functools.partial(optuna.create_study, directions=["minimize"] * 2)
    yield from race("two objectives", optimizing(shapes.trade_off), 200, two)

    def nearly_used_up(**arguments) -> optuna.Study:
        study = optuna.create_study(sampler=SAMPLERS["sdsga"](1))
        study.optimize(shapes.grid, shapes.GRID_SIZE - 50)
        study.sampler = arguments["sampler"]
        study.optimize(shapes.grid, 10)
        return study

    yield from race("last 40 of a 2,000 grid", optimizing(shapes.grid), 40, nearly_used_up)


def interfaces() -> Iterator[Row]:
    flat = functools.partial(shapes.flat, 20)
    yield from race("ask and tell in tens", batches)
    yield from race("4 threads", optimizing(flat, n_jobs=4))


def lengths() -> Iterator[Row]:
    drive = optimizing(functools.partial(shapes.flat, 20))
    for size in (1000, 20_000):

        def under_way(size: int = size, **arguments) -> optuna.Study:
            study = holding(size, **arguments)
            drive(study, 12)
            return study

        yield from race(f"at trial {size:,}", drive, 20, under_way)


def storages() -> Iterator[Row]:
    for kind in KINDS:
        with backend(kind) as address:

            def make(**arguments) -> optuna.Study:
                name = str(uuid.uuid4())
                return optuna.create_study(storage=address.open(), study_name=name, **arguments)

            drive = optimizing(functools.partial(shapes.flat, 20))
            yield from race(kind, drive, 60, make, time.perf_counter)


def resuming() -> Iterator[Row]:
    """Loading a study and running one trial, against loading it alone."""
    for size in (100, 2000, 20_000):
        with backend("journal") as address:
            holding(size, storage=address.open(), study_name="long")

            def join(sampler: str, trials: int) -> None:
                study = optuna.load_study(
                    study_name="long", storage=address.open(), sampler=SAMPLERS[sampler](0)
                )
                study.get_trials(deepcopy=False)
                study.optimize(functools.partial(shapes.flat, 20), trials)

            for name in PAIRS:
                bare, ours = (timed(functools.partial(join, name, trials)) for trials in (0, 1))
                yield f"resume at {size:,} from a journal, {name}", ours, bare


def memory() -> Iterator[Row]:
    """In bytes for a trial: the sampler's cache, against the trials that Optuna holds."""
    for size in (1000, 5000):
        history(size)
        tracemalloc.start()
        study = holding(size, sampler=SAMPLERS["sdsga"](0))
        trials = tracemalloc.get_traced_memory()[0]
        study.optimize(functools.partial(shapes.flat, 20), 1)
        yield (
            f"bytes at {size:,}",
            (tracemalloc.get_traced_memory()[0] - trials) / size,
            trials / size,
        )
        tracemalloc.stop()


def commands() -> Iterator[Row]:
    """Whole processes, the best of three."""

    def best(*command: str) -> float:
        def run() -> None:
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run(command, cwd=folder, check=True, capture_output=True)

        return min(timed(run, time.perf_counter) for _ in range(3))

    python, program = (sys.executable, "-c"), str(Path(sys.executable).with_name("optuna-meta"))
    bare = best(*python, "import optuna")
    yield "import", best(*python, "import optuna_meta"), bare
    yield "--help, against import optuna", best(program, "--help"), bare
    script = (
        "import optuna, optuna_meta.objectives as o; "
        "optuna.create_study(storage='sqlite:///s.db').optimize(o.FunctionObjective('ackley'), 100)"
    )
    yield (
        "tune, against a TPE script",
        best(program, "tune", "function:ackley"),
        best(*python, script),
    )


def plots() -> Iterator[Row]:
    """Against Optuna's plot of the optimisation history."""
    ours = [getattr(visualization, name) for name in visualization.__all__ if name[:5] == "plot_"]
    for size in (30, 100, 20_000):
        study = holding(size)
        bare = timed(functools.partial(optuna.visualization.plot_optimization_history, study))
        rows = [
            (f"{plot.__name__} at {size:,}", timed(functools.partial(plot, study)), bare)
            for plot in ours
        ]
        yield from rows if size > 30 else ()  # the first round pays for the imports


def report() -> Iterator[Row]:
    """A finished comparison's call, against loading its trials. See also `studies_speed`."""
    with backend("sqlite") as address, tempfile.TemporaryDirectory() as out:
        plan = {"trials": 100, "seeds": 3, "storage": address.address, "progress": False}
        call = functools.partial(compare, "function:branin", "sdsga,pso,random", out=out, **plan)
        call()

        def load() -> None:
            storage = address.open()
            for name in optuna.get_all_study_names(storage):
                optuna.load_study(study_name=name, storage=storage).get_trials(deepcopy=False)

        yield "report of 900 trials", timed(call), timed(load)


def main() -> None:
    every = spaces, interfaces, lengths, storages, resuming, memory, commands, plots, report
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    chosen = parser.parse_args().parts or parts
    be_quiet()
    list(race("imports", optimizing(shapes.catalogue), 20))
    print("| Case | Ours, ms | Yardstick, ms | Ratio |")
    for name in chosen:
        for case, ours, theirs in parts[name]():
            print(f"| {case} | {ours:,.2f} | {theirs:,.2f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
