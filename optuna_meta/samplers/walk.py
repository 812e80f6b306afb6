"""The walk around the best that EE-TGA and E3-FA add to their bases."""

from optuna_meta.engine import Brood, Member, Turn


def walk_around_best(
    walker: Member, turn: Turn, count: int, *, step_size: float, n_trials: int
) -> Brood:
    """Eqs. 13 and 22, centred on the best as Eqs. 14 and 23 say."""
    sigma = step_size * (1 - turn.progress(n_trials))  # Eqs. 15 and 24
    steps = sigma * turn.rng.standard_normal((count, turn.cube.size))
    return Brood(turn.cube.shift(turn.genes([turn.best]), steps), "walk", [walker, turn.best])
