"""The one JSON record that each chosen trial stores: only what cannot be derived."""

from typing import NotRequired, TypedDict, cast

from optuna.trial import FrozenTrial

FORMAT = 1
RECORD_KEY = "meta:record"
FAILED_KEY = "meta:failed"
"""Set when the objective itself failed, which tells that from a worker's death."""


class Fit(TypedDict):
    """The hyperparameters of the screening models, and how many results they were fitted on."""

    results: int
    models: dict[str, dict[str, float]]


class Record(TypedDict):
    """The fields are described in docs/engine.md."""

    format: int
    number: int
    algorithm: str
    origin: int
    generation: int
    slot: int
    parents: list[int]
    claim: dict[str, float]
    genes: dict[str, float]
    fit: NotRequired[Fit]
    second_try_of: NotRequired[int]


def read_record(trial: FrozenTrial) -> Record | None:
    record = trial.system_attrs.get(RECORD_KEY)
    if record is not None and record["format"] > FORMAT:
        raise ValueError(
            f"Trial {trial.number} has a record of format {record['format']}, written by a newer "
            f"optuna_meta; this release reads up to format {FORMAT}. Upgrade optuna_meta to go on."
        )
    return cast("Record | None", record)


def own_record(trial: FrozenTrial) -> Record | None:
    """The record, unless it came along with a trial copied from some other study."""
    record = read_record(trial)
    numbers = (trial.number, *trial.system_attrs.get("retry_history", ()))
    return record if record and record["number"] in numbers else None
