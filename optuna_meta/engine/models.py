"""One trial's models, whose hyperparameters are handed on through the trials' records."""

import numpy as np

from optuna_meta.engine import gaussian_process
from optuna_meta.engine.arrays import Floats, Ints
from optuna_meta.engine.gaussian_process import GaussianProcess, Sample
from optuna_meta.engine.record import Fit

# Hyperparameters are fitted again when the results have grown by this share, or by this many.
_REFIT_GROWTH, _REFIT_LATEST = 0.17, 32


class Models:
    """Builds Gaussian processes by name, from the latest fit.

    Attributes:
        new_fit: Set if this trial fitted anything. Its record then keeps the fit, so that every
            process starts the next one from the same place.
    """

    def __init__(self, fit: Fit | None, results: int, names: tuple[str, ...], owners: Ints) -> None:
        self._stored = fit["models"] if fit else {}
        wait = min(_REFIT_GROWTH * results, _REFIT_LATEST)
        self._is_due = fit is None or abs(results - fit["results"]) >= wait
        self._results, self._owners = results, owners
        self._keys = [*(f"scale:{name}" for name in names), "noise"]
        self.new_fit: Fit | None = None

    def latest(self, name: str, sample: Sample, pending: Floats) -> GaussianProcess:
        """The model with the hyperparameters as they stand."""
        return GaussianProcess(sample, self._owners, self._hyper(name), pending)

    def refit(self, name: str, sample: Sample, targets: Floats) -> bool:
        """Fit the hyperparameters if that is due, and say whether it was."""
        if name in self._stored and not self._is_due:
            return False
        centred = targets - targets.mean(axis=0)
        hyper = gaussian_process.fit(sample, self._owners, centred, self._hyper(name))
        self._stored = self._stored | {name: dict(zip(self._keys, hyper.tolist(), strict=True))}
        self.new_fit = Fit(results=self._results, models=self._stored)
        return True

    def _hyper(self, name: str) -> Floats:
        stored, start = self._stored.get(name, {}), gaussian_process.prior_mean(len(self._keys) - 1)
        return np.array([stored.get(key, x) for key, x in zip(self._keys, start, strict=True)])
