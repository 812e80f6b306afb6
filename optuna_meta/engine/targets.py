"""Results as the numbers that a model is trained on."""

from collections.abc import Sequence

import numpy as np

from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.member import Member
from optuna_meta.engine.ranking import finite_losses

_GAPS = np.array([0.3, 1, 3, 10])[:, None, None]


def warped_losses(members: Sequence[Member]) -> tuple[Floats, Floats]:
    losses = finite_losses(members)
    above = losses - losses.min(axis=0)
    ordered = np.sort(above, axis=0)
    gap = ordered[len(ordered) // 4]
    gap = np.where(gap > 0, gap, np.where(above > 0, above, np.inf).min(axis=0))
    gap = np.where(np.isfinite(gap), gap, 1.0)
    options = np.log(above / gap + _GAPS)
    return options, -options.sum(axis=1)
