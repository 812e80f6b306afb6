"""Tells a sampler's time and errors from the objective's, which calls it."""

import sys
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
        import_seconds: The part of it in calls that imported modules. Only the first study of a
            process pays that, whichever sampler it has.
        error: What the sampler last raised.
    """

    def __init__(self, sampler: BaseSampler) -> None:
        self.seconds = self.import_seconds = 0.0
        self.error: Exception | None = None
        for hook in _HOOKS:
            setattr(sampler, hook, self._timed(getattr(sampler, hook)))

    def _timed(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*args: Any, **kwargs: Any) -> Any:
            before, imports_before, modules = self.seconds, self.import_seconds, len(sys.modules)
            start = time.perf_counter()
            try:
                return method(*args, **kwargs)
            except Exception as error:
                self.error = error
                raise
            finally:
                # Set, not added to, since one hook may call another.
                elapsed = time.perf_counter() - start
                self.seconds = before + elapsed
                if len(sys.modules) > modules:
                    self.import_seconds = imports_before + elapsed

        return timed
