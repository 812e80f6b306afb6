"""MetaSampler with one part switched off, as a sampler for any benchmark.

python -m benchmarks.bbob --samplers meta meta-no-model meta-no-warp
"""

from dataclasses import dataclass
from unittest import mock

import numpy as np

from optuna_meta import MetaSampler

_ENGINE = "optuna_meta.engine"
PARTS = {
    "model": (f"{_ENGINE}.screening.Screen.promise", lambda screen, values: np.zeros(len(values))),
    "rounds": ("optuna_meta.samplers.meta._ROUNDS", 0),
    "warp": (f"{_ENGINE}.targets._OFFSETS", np.array([1e6])),
    "fit": (f"{_ENGINE}.models.Models.refit", lambda *arguments: False),
    "pessimism": (f"{_ENGINE}.outlook._PESSIMISM", 0.0),
    "greed": (f"{_ENGINE}.outlook._SETTLED", 10**9),
}


@dataclass(kw_only=True, eq=False)
class Ablated(MetaSampler):
    without: str

    def sample_independent(self, *arguments):
        with mock.patch(*PARTS[self.without]):
            return super().sample_independent(*arguments)
