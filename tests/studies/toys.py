"""Objectives that worker processes can import."""

import os
import signal
import time
from pathlib import Path


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 1) ** 2 + trial.suggest_float("y", -5, 5) ** 2


def slow_bowl(trial):
    value = bowl(trial)
    time.sleep(0.02)
    return value


def bowl_that_kills_a_worker(trial):
    """Kills its process in trial 3, once for each working folder."""
    value = bowl(trial)
    if trial.number == 3:
        try:
            Path("killed").touch(exist_ok=False)
        except FileExistsError:
            return value
        os.kill(os.getpid(), signal.SIGKILL)
    return value
