"""Tells a sampler's time and errors from the objective's, which calls it."""

import time
from collections.abc import Callable
from typing import Any

from optuna.samplers import BaseSampler

_HOOKS = (
    "before_trial",
    "infer_relative_search_space",
    "sample_relative",
    "sample_independent",
    "after_trial",
)


class Stopwatch:
    """Times a sampler in place: a wrapper would hide its class from Optuna and the engine.

    Attributes:
        seconds: The time inside the sampler so far.
        error: What the sampler last raised.
    """

    def __init__(self, sampler: BaseSampler) -> None:
        self.seconds = 0.0
        self.error: Exception | None = None
        for hook in _HOOKS:
            setattr(sampler, hook, self._timed(getattr(sampler, hook)))

    def _timed(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*args: Any, **kwargs: Any) -> Any:
            before, start = self.seconds, time.perf_counter()
            try:
                return method(*args, **kwargs)
            except Exception as error:
                self.error = error
                raise
            finally:
                # Set, not added to, since one hook may call another.
                self.seconds = before + time.perf_counter() - start

        return timed
