"""Paired tests between samplers, and the sentence that they support."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy import stats

from optuna_meta.engine import Floats

LEVEL = 0.05
TEST_COLUMNS = ["better", "worse", "difference", "effect_size", "wins", "losses", "p", "p_holm"]


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def ordered(losses: pd.DataFrame) -> list[str]:
    """The columns, best mean first."""
    return list(losses.mean().sort_values(kind="stable").index)


def paired_tests(losses: pd.DataFrame) -> pd.DataFrame:
    """Test every pair of columns. Each row is a seed; a missing result is an infinite loss.

    All pairs form one family, because the leader is picked after looking at the results.
    """
    rows = [
        (better, worse, *_paired_test(losses[better].to_numpy(), losses[worse].to_numpy()))
        for better, worse in itertools.combinations(ordered(losses), 2)
    ]
    tests = pd.DataFrame(rows, columns=TEST_COLUMNS[:-1])
    return tests.assign(p_holm=holm(tests["p"].to_numpy(float)))


def _paired_test(better: Floats, worse: Floats) -> tuple[float, float, int, int, float]:
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.where(better == worse, 0.0, worse - better)
        mean, spread = gaps.mean(), gaps.std(ddof=1) if len(gaps) > 1 else math.nan
    wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
    if math.isfinite(spread) and spread > 1e-9 * abs(mean):
        return mean, mean / spread, wins, losses, float(stats.ttest_1samp(gaps, 0).pvalue)
    # Equal gaps, common with accuracies, would make t infinite. Only their signs count then.
    p = float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    return mean, math.nan, wins, losses, p


def verdict(losses: pd.DataFrame, tests: pd.DataFrame, measure: str) -> str:
    """Say who leads by a measure such as ``"mean rank"``, and whether that could be luck."""
    leader, *others = ordered(losses)
    seeds = f"{len(losses)} seed{'s' * (len(losses) > 1)}"
    if not others:
        return f"{leader} is the only sampler, so there is nothing to compare."
    clear = tests[tests["p_holm"] < LEVEL]
    beaten = list(clear.loc[clear["better"] == leader, "worse"])
    if len(beaten) == len(others):
        return f"{leader} is best: its {measure} is clearly ahead of {_listed(beaten)} ({seeds})."
    means = losses.mean()
    tied = [name for name in others if math.isclose(means[name], means[leader], rel_tol=1e-12)]
    lead = f"{_listed([leader, *tied])} {'share' if tied else 'has'} the best {measure}"
    if beaten:
        close = _listed([name for name in others if name not in beaten])
        return (
            f"{leader} is clearly ahead of {_listed(beaten)} in {measure}, "
            f"with no clear difference from {close} ({seeds})."
        )
    scope = "at the top" if len(clear) else "between the samplers"
    return f"There is no clear difference {scope}: {lead}, but with {seeds} that may be luck."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
