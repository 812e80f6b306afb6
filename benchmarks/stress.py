"""Same-seed worker processes on one study, killed and restarted at random.

    python -m benchmarks.stress                                  # SDSGA on all four storages
    python -m benchmarks.stress --storages journal --samplers meta tpe cmaes nsga2

A repeat is a finished trial whose configuration an earlier one has. A result is lost if `tell`
returned and the storage does not hold it. An error is any exception in a worker.
"""

import argparse
import multiprocessing
import random
import tempfile
import time
import uuid
import warnings
from pathlib import Path

import optuna
from optuna.trial import TrialState

from benchmarks.backends import KINDS, Backend, backend
from benchmarks.peers import SAMPLERS


def objective(trial: optuna.Trial) -> float:
    """8**4 * 3 = 12,288 configurations."""
    loss = sum((trial.suggest_int(name, 0, 7) - 5) ** 2 for name in "abcd")
    time.sleep(0.02)
    return float(loss + trial.suggest_categorical("kind", [2, 0, 1]))


def work(address: Backend, name: str, sampler: str, trials: int, log: Path) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    with log.open("a", buffering=1) as lines:
        try:
            storage = address.open()
            study = optuna.load_study(
                study_name=name, storage=storage, sampler=SAMPLERS[sampler](0)
            )
            while (trial := study.ask()).number < trials:
                value = objective(trial)
                study.tell(trial, value)
                lines.write(f"told {trial.number} {value}\n")
        except Exception as error:
            lines.write(f"error {type(error).__name__}\n")
            raise


def stress(kind: str, sampler: str, workers: int, trials: int, kill_every: int) -> str:
    rng, name, kills = random.Random(0), f"stress-{uuid.uuid4()}", 0
    with backend(kind) as address, tempfile.TemporaryDirectory() as folder:
        study = optuna.create_study(storage=address.open(), study_name=name)
        log = Path(folder, "log")
        log.touch()

        def start() -> multiprocessing.Process:
            worker = multiprocessing.Process(
                target=work, args=(address, name, sampler, trials, log)
            )
            worker.start()
            return worker

        pool = [start() for _ in range(workers)]
        while alive := [worker for worker in pool if worker.is_alive()]:
            time.sleep(rng.uniform(0, 0.2))
            if (kills + 1) * kill_every < log.read_bytes().count(b"\n") < trials - 2 * workers:
                rng.choice(alive).kill()
                pool.append(start())
                kills += 1

        stored = study.get_trials(deepcopy=False)
        lines = [line.split() for line in log.read_text().splitlines()]
    complete = [trial for trial in stored if trial.state == TrialState.COMPLETE]
    repeats = len(complete) - len({frozenset(trial.params.items()) for trial in complete})
    told = [line[1:] for line in lines if line[0] == "told"]
    lost = sum(stored[int(number)].value != float(value) for number, value in told)
    errors = len(lines) - len(told)
    return f"| {sampler} | {kind} | {len(complete)} | {kills} | {repeats} | {lost} | {errors} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--storages", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=["sdsga"])
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--kill-every", type=int, default=100, help="results between two kills")
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print("| Sampler | Storage | Complete | Kills | Repeats | Lost results | Errors |")
    for kind in args.storages:
        for sampler in args.samplers:
            print(stress(kind, sampler, args.workers, args.trials, args.kill_every), flush=True)


if __name__ == "__main__":
    main()
