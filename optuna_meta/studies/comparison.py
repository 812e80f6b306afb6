"""The results of a comparison, as tables and as an answer."""

import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optuna_meta.studies.formats import as_text, number, write_csv
from optuna_meta.studies.runs import Run
from optuna_meta.studies.statistics import ordered, paired_tests, verdict
lazy from optuna_meta.studies.report import render

OVERALL = "all objectives"


class Comparison:
    """What `compare` found. Printing it gives the answer and the summary.

    Attributes:
        runs: One record for each study.
        command: What made it, with no password.
        dashboard: The command that opens its studies in optuna-dashboard, if they are stored.
    """

    def __init__(self, runs: Sequence[Run], command: str, dashboard: str | None = None) -> None:
        self.runs, self.command, self.dashboard = runs, command, dashboard
        self.by_objective: dict[str, dict[str, list[Run]]] = defaultdict(dict)
        for run in runs:
            self.by_objective[run.objective].setdefault(run.sampler, []).append(run)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One line for each objective, sampler and seed."""
        tpe = [run for run in self.runs if run.sampler_class == "TPESampler"]
        goals = {(r.objective, r.seed): r.best for r in tpe if r.sampler == tpe[0].sampler}
        return pd.DataFrame(_line(r, goals.get((r.objective, r.seed), math.nan)) for r in self.runs)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One line for each objective and sampler, best first, over the seeds."""
        groups = self.table.groupby(["objective", "sampler"])
        summary = groups.agg(
            validation=("validation", "mean"),
            std=("validation", "std"),
            test=("test", "mean"),
            test_std=("test", "std"),
            trials_to_match_tpe=("trials_to_match_tpe", "median"),
            repeats=("repeats", "mean"),
            failures=("failures", "mean"),
            pruned=("pruned", "mean"),
            sampler_ms=("sampler_ms", "mean"),
            seconds=("seconds", "mean"),
        )
        order = [(name, s) for name in self.by_objective for s in ordered(self.losses[name])]
        return summary.loc[order].reset_index()

    @cached_property
    def losses(self) -> dict[str, pd.DataFrame]:
        """For each objective, a loss by seed and sampler. With several, also their mean rank."""
        losses = {
            objective: pd.DataFrame({s: [run.loss for run in runs] for s, runs in samplers.items()})
            for objective, samplers in self.by_objective.items()
        }
        if len(losses) > 1:
            ranks = pd.concat(each.rank(axis=1) for each in losses.values())
            losses[OVERALL] = ranks.groupby(level=0).mean()
        return losses

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Each sampler's mean rank on each objective, and over all. The best rank is 1."""
        ranks = pd.DataFrame({o: self.losses[o].rank(axis=1).mean() for o in self.by_objective})
        ranks[OVERALL] = ranks.mean(axis=1)
        return ranks.sort_values(OVERALL, kind="stable").rename_axis("sampler")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A paired test of every two samplers on each objective, and on their mean ranks."""
        tests = pd.concat({name: paired_tests(each) for name, each in self.losses.items()})
        return tests.droplevel(1).rename_axis("objective").reset_index()

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """A sentence for each objective and, with several, a last one for all together."""
        metrics = {run.objective: run.metric for run in self.runs} | {OVERALL: "rank"}
        return {
            name: verdict(
                each, self.tests[self.tests["objective"] == name], f"mean {metrics[name]}"
            )
            for name, each in self.losses.items()
        }

    @property
    def answer(self) -> str:
        """Which sampler is best, in a sentence."""
        return [*self.verdicts.values()][-1]

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know to judge the figures."""
        notes = []
        for objective, samplers in self.by_objective.items():
            for sampler, runs in samplers.items():
                if names := sorted({name for run in runs for name in run.randomly_sampled}):
                    notes.append(
                        f"On {objective}, {sampler} falls back to random sampling for "
                        f"{', '.join(names)}: CMA-ES has no categorical or conditional parameters."
                    )
                if errors := sum((run.errors for run in runs), Counter[str]()):
                    notes.append(
                        f"On {objective}, {errors.total()} trials of {sampler} failed, "
                        f"most often with {errors.most_common(1)[0][0]}"
                    )
                if empty := sum(math.isnan(run.best) for run in runs):
                    notes.append(
                        f"On {objective}, {sampler} has no result for {empty} of {len(runs)} "
                        "seeds. They rank last, and are left out of its mean."
                    )
            notes += [
                f"On {objective}, {' and '.join(twins)} scored the same in every trial, so their "
                "curves coincide. The budget may have ended within their random first trials."
                for twins in _twins(samplers)
            ]
        if any(len(run.budgets) > 1 for run in self.runs):
            notes.append(
                "The budget was raised after some studies had begun. A sampler with a schedule "
                "ran its earlier trials on the shorter one."
            )
        return notes

    def best_run(self, objective: str) -> Run:
        """The study with the best validation score."""
        return min((run for run in self.runs if run.objective == objective), key=lambda r: r.loss)

    def shown_summary(self, objective: str) -> pd.DataFrame:
        """An objective's summary, with its cells as text."""
        rows = self.summary[self.summary["objective"] == objective]
        budget = len(self.runs[0].scores)

        def short(column: str) -> Any:
            return rows[column].map(lambda value: number(value, 3))

        def with_spread(mean: str, spread: str) -> list[str]:
            pairs = zip(rows[mean], rows[spread], strict=True)
            return [" ± ".join(filter(None, [number(m), number(s, 2)])) for m, s in pairs]

        shown = {
            "sampler": rows["sampler"],
            "validation": with_spread("validation", "std"),
            "test": with_spread("test", "test_std"),
            "to match TPE": rows["trials_to_match_tpe"].map(number).replace("inf", f">{budget}"),
            "repeats": short("repeats"),
            "failures": short("failures"),
            "pruned": short("pruned") if rows["pruned"].any() else "",
            "sampler ms": short("sampler_ms"),
            "seconds": short("seconds"),
        }
        table = pd.DataFrame(shown)
        return table.loc[:, (table != "").any()]

    def save(self, out: str | os.PathLike[str]) -> Path:
        """Write the report and the CSV files into a folder, and return the report's path."""
        folder = Path(out)
        folder.mkdir(parents=True, exist_ok=True)
        write_csv(self.table, folder / "results.csv")
        write_csv(self.summary, folder / "summary.csv")
        write_csv(self.tests, folder / "tests.csv")
        (folder / "report.html").write_text(render(self), encoding="utf-8")
        return folder / "report.html"

    def __str__(self) -> str:
        parts = [self.answer]
        for objective in self.by_objective:
            best = self.best_run(objective)
            lead = f"{objective} ({best.direction} {best.metric})"
            parts += [
                f"{lead}: {self.verdicts[objective]}" if OVERALL in self.losses else lead,
                as_text(self.shown_summary(objective)),
                f"Best setting: {best.describe_best()}",
            ]
        if OVERALL in self.losses:
            parts += ["Mean ranks", as_text(self.ranks.round(2).reset_index())]
        return "\n\n".join(parts + self.notes)


def _twins(samplers: dict[str, list[Run]]) -> list[list[str]]:
    """The groups of samplers whose scores are all the same."""
    groups = defaultdict(list)
    for sampler, runs in samplers.items():
        groups[np.concatenate([run.scores for run in runs]).tobytes()].append(sampler)
    return [group for group in groups.values() if len(group) > 1]


def _line(run: Run, goal: float) -> dict[str, Any]:
    return {
        "objective": run.objective,
        "sampler": run.sampler,
        "seed": run.seed,
        "trials": len(run.scores),
        "validation": run.best,
        "test": run.test_score,
        "trials_to_match_tpe": math.nan if math.isnan(goal) else run.trials_to(goal),
        "repeats": run.repeats,
        "failures": run.errors.total(),
        "pruned": run.pruned,
        "sampler_ms": 1000 * float(np.mean(run.sampler_seconds)),
        "seconds": float(run.clock[-1]),
        "best_params": json.dumps(run.best_params, ensure_ascii=False, default=str),
    }
