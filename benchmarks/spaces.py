"""Search spaces of awkward shapes, with losses that cost next to nothing."""

import math
import zlib
from collections.abc import Callable

import optuna

type Objective = Callable[[optuna.Trial], object]

GRID_SIZE = 2000
_CATALOGUE = [f"model-{index}" for index in range(1000)]


def _hashed(*key: object) -> float:
    return zlib.crc32(repr(key).encode()) / 2**32


def flat(size: int, trial: optuna.Trial) -> float:
    """Floats, log-scaled floats, integers and categoricals in turn."""
    loss = 0.0
    for index in range(size):
        name = f"p{index}"
        match index % 4:
            case 0:
                value = trial.suggest_float(name, 0, 1)
            case 1:
                value = -math.log10(trial.suggest_float(name, 1e-5, 1, log=True)) / 5
            case 2:
                value = trial.suggest_int(name, 0, 50) / 50
            case _:
                value = _hashed(name, trial.suggest_categorical(name, ["a", "b", "c"]))
        loss += (value - _hashed(index)) ** 2
    return loss


def catalogue(trial: optuna.Trial) -> float:
    return _hashed(trial.suggest_categorical("model", _CATALOGUE)) + flat(2, trial)


def deep_tree(trial: optuna.Trial) -> float:
    """Up to twelve layers, each of a kind with parameters of its own."""
    depth, loss = trial.suggest_int("depth", 1, 12), 0.0
    for layer in range(depth):
        match kind := trial.suggest_categorical(f"kind_{layer}", ["conv", "dense", "skip"]):
            case "conv":
                size = trial.suggest_int(f"kernel_{layer}", 1, 7) / 7
                if trial.suggest_categorical(f"pooled_{layer}", [False, True]):
                    size *= trial.suggest_int(f"stride_{layer}", 1, 3) / 3
            case "dense":
                size = trial.suggest_float(f"dropout_{layer}", 0, 1)
            case _:
                size = 0.0
        loss += abs(size - _hashed(layer, kind)) / depth
    return loss + abs(depth - 9) / 10


def grid(trial: optuna.Trial) -> float:
    sizes = {"a": 20, "b": 10, "c": 10}
    return sum(abs(trial.suggest_int(name, 1, size) - 4) for name, size in sizes.items())


def trade_off(trial: optuna.Trial) -> tuple[float, float]:
    loss, share = flat(8, trial), trial.suggest_float("share", 0, 1)
    return loss + share**2, loss + (1 - share) ** 2
