"""Which sampler is best for my problem?"""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from optuna.pruners import BasePruner

from optuna_meta.objectives.base import Direction
from optuna_meta.objectives.checks import check_integer
from optuna_meta.studies.cells import plan_cells
from optuna_meta.studies.contenders import Samplers, contenders
from optuna_meta.studies.database import DEFAULT_STORAGE, Location, dashboard_command
from optuna_meta.studies.extras import require
from optuna_meta.studies.problems import Objectives, problems
from optuna_meta.studies.runner import Runner
from optuna_meta.studies.runs import no_result
lazy from optuna_meta.studies.comparison import Comparison


def compare(
    objectives: Objectives,
    samplers: Samplers = "meta,sdsga,tpe,cmaes,random",
    *,
    trials: int = 50,
    seeds: int = 5,
    storage: Location | None = DEFAULT_STORAGE,
    out: str | os.PathLike[str] | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    options: Mapping[str, Any] | None = None,
    direction: Direction | None = None,
    pruner: str | BasePruner = "none",
    share_trees: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> Comparison:
    """Run every sampler on every objective under equal budgets, or finish what is missing.

    Args:
        objectives: One objective as for `tune`, a list of them, or a dict of them by label.
        samplers: Samplers as for `tune`: a list, a dict by label, or names joined by commas.
        trials: The evaluations of each study.
        seeds: How many studies to run of each pair. Under one seed, all samplers share a split.
        storage: A database URL or an Optuna storage. ``None`` keeps only the results, in memory.
        out: A folder to write report.html and the CSV files into.
        workers: How many local processes to use. Each study runs on one.
        scheduler: A Dask scheduler's address, to run on its workers instead.
        options: Arguments such as ``target`` or ``epochs``, for named objectives that take them.
        direction: For your own functions; ``"minimize"`` unless they have a ``direction``.
        pruner: ``"none"``, ``"median"``, ``"hyperband"``, or an Optuna pruner.
        share_trees: Let the studies of one forest and seed reuse each other's trees. They then
            run on one worker, and end several times sooner with the same scores.
        progress: Show a progress bar.
        command: What the report says made it; by default, this call.

    Raises:
        ValueError: If the storage holds these studies under other settings or data.
    """
    require("studies")
    check_integer("seeds", seeds, 1)
    runner = Runner(
        storage=storage,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
        share_trees=share_trees,
    )
    rivals, tasks = contenders(samplers), problems(objectives, options, direction)
    cells = plan_cells(tasks, rivals, range(seeds), trials, pruner)
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)  # better to fail now than after the trials
    runs = runner.run(cells)
    for task in tasks:
        if all(math.isnan(run.best) for run in runs if run.objective == task.label):
            raise no_result(next(run for run in runs if run.objective == task.label))

    given = {"trials": trials, "seeds": seeds, "options": options, "direction": direction}
    arguments = [repr([each.label for each in part]) for part in (tasks, rivals)]
    arguments += [f"{name}={value!r}" for name, value in given.items() if value]
    arguments.append(f"pruner={pruner if isinstance(pruner, str) else type(pruner).__name__!r}")
    comparison = Comparison(
        runs, command or f"compare({', '.join(arguments)})", dashboard_command(storage)
    )
    if out is not None:
        comparison.save(out)
    return comparison
