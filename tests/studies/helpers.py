import os
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import optuna

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(sys.executable).parent


def stored(url):
    """Each study's trials, by the study's name."""
    storage = optuna.storages.RDBStorage(url)
    names = optuna.get_all_study_names(storage)
    trials = {name: optuna.load_study(study_name=name, storage=storage).trials for name in names}
    storage.engine.dispose()
    return trials


def states(trials):
    return dict(Counter(trial.state.name for trial in trials))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(program, *arguments, **options):
    """One of the environment's programs, which can import the toys."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([PROGRAMS / program, *arguments], env=environment, **options) as process:
        try:
            yield process
        finally:
            process.kill()
