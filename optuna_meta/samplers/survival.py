"""Ways of choosing survivors that several algorithms share."""

from optuna_meta.engine import Judge, Member


def replace_all_but_elites(
    population: list[Member], newcomers: list[Member], judge: Judge, *, elites: int, size: int
) -> list[Member]:
    """The elites and the newcomers, best first. Old members fill in for missing results."""
    kept = population[:elites] + judge.rank(newcomers) + population[elites:]
    return judge.rank(kept[:size])
