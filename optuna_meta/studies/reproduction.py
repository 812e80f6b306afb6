"""Runs a paper's experiments, and sets its figures beside ours."""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from optuna_meta.studies.cells import Cell, plan_cells
from optuna_meta.studies.contenders import contenders
from optuna_meta.studies.papers.plan import Plan, Step, plan_reproduction
from optuna_meta.studies.problems import problems
from optuna_meta.studies.runner import Runner
from optuna_meta.studies.runs import Run
lazy from optuna_meta.studies.formats import as_text, write_csv
lazy from optuna_meta.studies.statistics import paired_tests


def reproduce(
    paper: str,
    *,
    full: bool = False,
    only: Sequence[str] = (),
    trials: int | None = None,
    seeds: int | None = None,
    swap: Mapping[str, str] | None = None,
    out: str | os.PathLike[str] = "reproduction",
    storage: str | None = "sqlite",
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run a paper's experiments, or what is missing of them.

    Args:
        paper: ``"sdsga"``, ``"tabu_ga"`` or ``"eetga_e3fa"``.
        full: Run at the paper's scale, rather than one that suits a laptop.
        only: Experiments such as ``"table4"``, or single rows such as ``"table4/car"``.
        trials: Another budget for every row.
        seeds: Another number of seeds for every row.
        swap: Objectives to run in place of others: ``{"cnn:deep": "cnn:deep:flowers_64"}``.
        out: The folder for the figures, and for the summary of each finished study.
        storage: The database URL for the studies of models; by default a SQLite file in ``out``.
            With ``None`` they run in memory, as the test functions' millions of trials always do.
        workers: How many local processes to use.
        scheduler: A Dask scheduler's address, to run on its workers instead.
        progress: Show progress bars.

    Returns:
        One line for each experiment, problem and sampler: the scale, the paper's figures and ours.
    """
    plan = plan_reproduction(paper, full=full, only=only, trials=trials, seeds=seeds, swap=swap)
    folder = Path(out)
    (folder / "studies").mkdir(parents=True, exist_ok=True)
    if storage == "sqlite":
        storage = f"sqlite:///{folder / 'studies.db'}"
    runner = Runner(storage=storage, workers=workers, scheduler=scheduler, progress=progress)
    cells = [_cells(step) for step in plan.steps]  # all data is read before anything runs
    for is_function in (True, False):
        missing = {
            _summary_path(folder, cell): cell
            for step, some in zip(plan.steps, cells, strict=True)
            for cell in some
            if step.is_function == is_function and not _summary_path(folder, cell).exists()
        }
        if missing:
            part = (
                replace(runner, storage=None) if is_function else replace(runner, share_trees=True)
            )
            ordered = sorted(missing.values(), key=lambda cell: (cell.seed, cell.problem.label))
            part.run(ordered, lambda cell, run: _save(_summary_path(folder, cell), run))
    table = pd.DataFrame(
        line
        for step, some in zip(plan.steps, cells, strict=True)
        for line in _lines(step, [json.loads(_summary_path(folder, c).read_bytes()) for c in some])
    )
    write_csv(table, folder / f"{paper}.csv")
    return table


def describe_results(plan: Plan, results: pd.DataFrame) -> str:
    """A table for each experiment, with the paper's scale beside ours."""
    parts = []
    for name, lines in results.groupby("experiment", sort=False):
        experiment = next(s.experiment for s in plan.steps if s.experiment.name == name)
        scales = {row.label: f"{row.full.seeds} x {row.full.trials}" for row in experiment.rows}
        shown = lines.drop(columns=["experiment", "objective", "trials", "seeds"])
        shown.insert(1, "scale", lines["seeds"].astype(str) + " x " + lines["trials"].astype(str))
        shown.insert(2, "full_scale", lines["problem"].map(scales))
        if lines["paper_average"].isna().all():
            shown = shown.drop(columns="our_average")
        reduced = {
            step.objective
            for step in plan.steps
            if step.experiment is experiment and not step.has_papers_objective
        }
        parts += [
            experiment.title,
            *(f"Not the paper's training or data: {o}" for o in sorted(reduced)),
            as_text(shown),
        ]
    legend = (
        "A scale is seeds x trials. 'ours' is the mean best validation score. p_holm tests a "
        "sampler against the first, paired by seed and corrected over all pairs."
    )
    return "\n\n".join([*parts, legend])


def _cells(step: Step) -> list[Cell]:
    scale, factories = step.scale, step.experiment.samplers
    label = f"{step.objective} trials={scale.trials}"
    return plan_cells(
        problems({label: scale.objective}, scale.options, None),
        contenders({name: factories[name] for name in step.samplers}),
        range(scale.seeds),
        scale.trials,
    )


def _summary_path(folder: Path, cell: Cell) -> Path:
    """Named by all that defines the study, so that results of different experiments never mix."""
    identity = json.dumps([cell.name, cell.definition], sort_keys=True)
    return folder / "studies" / f"{hashlib.sha256(identity.encode()).hexdigest()[:20]}.json"


def _save(path: Path, run: Run) -> None:
    summary = {
        "objective": run.objective,
        "sampler": run.sampler,
        "seed": run.seed,
        "loss": run.loss,
        "best": run.best,
        "average": float(np.nanmean(run.scores)),
        "test": run.test_score,
        "trials_to_best": run.trials_to(run.best),
        "seconds": float(run.clock[-1]),
    }
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(summary))
    draft.replace(path)


def _lines(step: Step, summaries: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    studies, favourite = pd.DataFrame(summaries), step.samplers[0]
    tests = paired_tests(studies.pivot(index="seed", columns="sampler", values="loss"))
    for sampler in step.samplers:
        ours = studies[studies["sampler"] == sampler]
        pair = tests[["better", "worse"]].isin([favourite, sampler]).all(axis=1)
        yield {
            "experiment": step.experiment.name,
            "problem": step.row.label,
            "objective": step.objective,
            "trials": step.scale.trials,
            "seeds": step.scale.seeds,
            "sampler": sampler,
            "paper": step.row.best.get(sampler, math.nan),
            "ours": ours["best"].mean(),
            "std": ours["best"].std(),
            "test": ours["test"].mean(),
            "paper_average": step.row.average.get(sampler, math.nan),
            "our_average": ours["average"].mean(),
            "trials_to_best": ours["trials_to_best"].mean(),
            "seconds": ours["seconds"].mean(),
            "p_holm": tests.loc[pair, "p_holm"].min(),
        }
