"""Random streams that depend on the seed and a number, and never on what was drawn before."""

import functools
import zlib
from collections.abc import Sequence

import numpy as np

from optuna_meta.engine.arrays import Floats

_TRIAL, _SURVIVAL, _DESIGN = range(3)


class Randomness:
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def for_trial(self, number: int, attempt: int) -> np.random.Generator:
        return _stream(self._seed, _TRIAL, number, attempt)

    def for_survival(self, generation: int) -> np.random.Generator:
        return _stream(self._seed, _SURVIVAL, generation)

    def spread(self, names: Sequence[str], origin: int, ticket: int, size: int) -> Floats:
        """A point of a Latin hypercube of ``size`` tickets, drawn for each name on its own."""
        block, place = divmod(ticket, size)
        first = origin + block * size
        return np.array([_strata(self._seed, name, first, size)[place] for name in names])


def _stream(seed: int, *path: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))


@functools.lru_cache(maxsize=1024)
def _strata(seed: int, name: str, first: int, size: int) -> Floats:
    rng = _stream(seed, _DESIGN, zlib.crc32(name.encode()), first)
    return (rng.permutation(size) + rng.random(size)) / size
