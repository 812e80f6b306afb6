"""The commands and their arguments."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option, Typer

from optuna_meta import studies
from optuna_meta.objectives import objective_names
from optuna_meta.studies.contenders import SAMPLERS
from optuna_meta.studies.database import DEFAULT_STORAGE, redact
from optuna_meta.studies.settings import parse_settings
lazy from optuna_meta.studies.formats import as_text
lazy from optuna_meta.studies.reproduction import describe_results

_TUNE_EXAMPLES = """\b
  optuna-meta tune forest:data.csv --target label --trials 100
  optuna-meta tune mymodule:objective --sampler sdsga --workers 4
  optuna-meta tune cnn:lenet --option epochs=2 --pruner median --recheck 3"""
_COMPARE_EXAMPLES = """\b
  optuna-meta compare forest:breast_cancer --samplers sdsga,tpe,cmaes --seeds 5
  optuna-meta compare function:ackley function:sphere --samplers pso,pso+screening"""
_REPRODUCE_EXAMPLES = """\b
  optuna-meta reproduce sdsga
  optuna-meta reproduce eetga_e3fa --full --only table8 --plan"""
_OBJECTIVE_HELP = (
    "forest:FILE.csv, MODULE:FUNCTION, function:NAME (such as ackley), or one of "
    f"{', '.join(name for name in objective_names() if not name.startswith('function:'))}."
)
_SAMPLER_HELP = (
    f"{', '.join(name for name in SAMPLERS if '+' not in name)}. "
    "The papers' samplers also come as NAME+screening. Add settings as in sdsga:population_size=20."
)

Trials = Annotated[int, Option(help="The evaluations of each study, in all.")]
Storage = Annotated[str, Option(help="A database URL, or 'memory' to keep nothing.")]
Workers = Annotated[int, Option(help="How many local processes to use.")]
Scheduler = Annotated[str | None, Option(help="A Dask scheduler's address, to use its workers.")]
Target = Annotated[str | None, Option(help="The column of a data file to predict.")]
Options = Annotated[
    list[str] | None, Option(help="An objective's argument, such as epochs=2. Repeatable.")
]
Direction = Annotated[
    Literal["minimize", "maximize"] | None,
    Option(help="For your own function, which is minimized by default."),
]
Pruner = Annotated[str, Option(help="none, median or hyperband.")]
Progress = Annotated[bool, Option(help="Show a progress bar.")]


def _examples(*blocks: str) -> str:
    return "\n\n".join(["Examples:", *blocks])


app = Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_examples(_TUNE_EXAMPLES, _COMPARE_EXAMPLES, _REPRODUCE_EXAMPLES),
)


@app.callback(invoke_without_command=True)
def _overview(context: Context) -> None:
    """Run Optuna studies. The same command, run again, finishes what is missing."""
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command(epilog=_examples(_TUNE_EXAMPLES))
def tune(
    objective: Annotated[str, Argument(help=_OBJECTIVE_HELP)],
    sampler: Annotated[str, Option(help=_SAMPLER_HELP)] = "meta",
    trials: Trials = 100,
    seed: Annotated[int, Option(help="Seeds the sampler and the data split.")] = 0,
    recheck: Annotated[
        int, Option(help="Train this many of the best again under other seeds, and choose anew.")
    ] = 0,
    target: Target = None,
    option: Options = None,
    direction: Direction = None,
    pruner: Pruner = "none",
    storage: Storage = DEFAULT_STORAGE,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    progress: Progress = True,
) -> None:
    """Find the best setting for a model."""
    tuning = studies.tune(
        objective,
        sampler,
        trials=trials,
        seed=seed,
        recheck=recheck,
        storage=_location(storage),
        workers=workers,
        scheduler=scheduler,
        options=_options(option, target),
        direction=direction,
        pruner=pruner,
        progress=progress,
    )
    if tuning.dashboard:
        print(f"Dashboard: {tuning.dashboard}")
    print(tuning)


@app.command(epilog=_examples(_COMPARE_EXAMPLES))
def compare(
    objectives: Annotated[list[str], Argument(help=_OBJECTIVE_HELP)],
    samplers: Annotated[
        str, Option(help=f"Joined by commas: {_SAMPLER_HELP}")
    ] = "meta,sdsga,tpe,cmaes,random",
    trials: Trials = 50,
    seeds: Annotated[int, Option(help="How many studies of each objective and sampler.")] = 5,
    out: Annotated[Path, Option(help="The folder for report.html and CSV files.")] = Path("report"),
    target: Target = None,
    option: Options = None,
    direction: Direction = None,
    pruner: Pruner = "none",
    share_trees: Annotated[
        bool, Option(help="Let the forests of one seed reuse each other's trees, on one worker.")
    ] = False,
    storage: Storage = DEFAULT_STORAGE,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    progress: Progress = True,
) -> None:
    """Find the best sampler for a problem, and write a report."""
    words = [redact(word, is_one_word=True) for word in sys.argv[1:]]
    comparison = studies.compare(
        objectives,
        samplers,
        trials=trials,
        seeds=seeds,
        storage=_location(storage),
        out=out,
        workers=workers,
        scheduler=scheduler,
        options=_options(option, target),
        direction=direction,
        pruner=pruner,
        share_trees=share_trees,
        progress=progress,
        command=shlex.join(["optuna-meta", *words]),
    )
    print(f"{comparison}\n\nReport: {out / 'report.html'}")
    if comparison.dashboard:
        print(f"Dashboard: {comparison.dashboard}")


@app.command(epilog=_examples(_REPRODUCE_EXAMPLES))
def reproduce(
    paper: Annotated[str, Argument(help="sdsga, tabu_ga or eetga_e3fa.")],
    full: Annotated[bool, Option("--full", help="Run at the paper's scale.")] = False,
    plan: Annotated[bool, Option("--plan", help="Print what would run, and stop.")] = False,
    only: Annotated[
        list[str] | None, Option(help="An experiment or a row, as in table4/car. Repeatable.")
    ] = None,
    trials: Annotated[int | None, Option(help="Another budget for every row.")] = None,
    seeds: Annotated[int | None, Option(help="Another number of seeds for every row.")] = None,
    swap: Annotated[
        list[str] | None, Option(help="Other data, as in cnn:deep=cnn:deep:flowers_64. Repeatable.")
    ] = None,
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("reproduction"),
    storage: Annotated[
        str, Option(help="For the models' studies: a database URL, 'memory', or SQLite in --out.")
    ] = "sqlite",
    workers: Workers = 1,
    scheduler: Scheduler = None,
    progress: Progress = True,
) -> None:
    """Run a paper's experiments, and set its figures beside ours."""
    scale: dict[str, Any] = {"full": full, "only": only or (), "trials": trials, "seeds": seeds}
    scale["swap"] = parse_settings(swap or ())
    planned = studies.plan_reproduction(paper, **scale)
    print(f"{as_text(planned.table.round())}\n\n{planned}", flush=True)
    if plan:
        return
    results = studies.reproduce(
        paper,
        **scale,
        out=out,
        storage=_location(storage),
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    print(f"\n{describe_results(planned, results)}\n\nNumbers: {out / f'{paper}.csv'}")


def _location(storage: str) -> str | None:
    return None if storage == "memory" else storage


def _options(pairs: list[str] | None, target: str | None) -> dict[str, Any]:
    return parse_settings(pairs or ()) | ({} if target is None else {"target": target})
