"""The SDSGA paper's random forest as an objective."""

import os
from collections.abc import Sequence
from typing import Any, override

from optuna.trial import BaseTrial

from optuna_meta.objectives.base import Objective, Params, record_cost
from optuna_meta.objectives.checks import check_integer, require_extra
from optuna_meta.objectives.splits import DEFAULT_SPLIT, Split, check_shares, digest, split_rows
lazy from optuna_meta.objectives.tables import Table, Task, load_table, strata
lazy from optuna_meta.objectives.votes import GrowingForest

MAX_TREES = 200
MAX_FEATURES = 20


class RandomForestObjective(Objective):
    """Tunes ``n_estimators`` and ``max_features`` of scikit-learn's random forest.

    The score is the validation accuracy, or R² for regression, of a forest with
    ``random_state=seed``. The trials of one instance share trees; a copy starts with none.

    Args:
        data: A built-in table's name, a CSV file, a DataFrame or a 2-D array.
        target: For your own data, the name of the column to predict, or one value for each row.
        seed: Fixes the split and the trees.
        task: ``"classification"`` or ``"regression"``; by default the target decides.
        split: The shares of rows for training, validation and testing. The last may be 0.
        ignore: Columns to leave out, such as identifiers.
        encoding: A CSV file's text encoding.
        decimal: A CSV file's decimal mark, for a file that leaves it open.

    Attributes:
        task: The task given or inferred.
        data: ``train``, ``validation`` and ``test``, each a pair of features and target.
    """

    def __init__(
        self,
        data: Any,
        target: Any = None,
        *,
        seed: int = 0,
        task: Task | None = None,
        split: Sequence[float] = DEFAULT_SPLIT,
        ignore: Sequence[str] = (),
        encoding: str = "utf-8",
        decimal: str | None = None,
    ) -> None:
        require_extra("forest")
        super().__init__(f"forest:{data if isinstance(data, str | os.PathLike) else 'data'}", seed)
        self._shares = check_shares(split)
        ignore = [ignore] if isinstance(ignore, str) else ignore
        table, self.task = load_table(
            data, target, task, ignore, encoding=encoding, decimal=decimal
        )
        parts = split_rows(strata(table.target, self.task), self._shares, self.seed)
        self.data = Split(*(Table(table.features[rows], table.target[rows]) for rows in parts))
        self.metric = "accuracy" if self.task == "classification" else "r2"
        self.has_test_data = len(parts.test) > 0
        self._digest = digest(*table)
        self._feature_count = table.features.shape[1]
        self._forests: dict[int, GrowingForest] = {}

    @override
    def __call__(self, trial: BaseTrial) -> float:
        trial.suggest_int("n_estimators", 1, MAX_TREES)
        trial.suggest_int("max_features", 1, min(MAX_FEATURES, self._feature_count))
        trees, features = self._setting(trial.params)
        result = self._shared_forest(features).result(trees)
        record_cost(trial, result.seconds, result.nodes)
        return result.score

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_forests": {}}

    @override
    def _score(self, params: Params, training_seed: int, *, on_test: bool) -> float:
        trees, features = self._setting(params)
        if on_test or training_seed != self.seed:
            held_out = self.data.test if on_test else self.data.validation
            forest = GrowingForest(self.data.train, held_out, self.task, features, training_seed)
        else:
            forest = self._shared_forest(features)
        return forest.result(trees).score

    def _setting(self, params: Params) -> tuple[int, int]:
        trees = check_integer("n_estimators", params.get("n_estimators"), 1)
        features = check_integer("max_features", params.get("max_features"), 1)
        return trees, min(features, self._feature_count)

    def _shared_forest(self, features: int) -> GrowingForest:
        new = GrowingForest(self.data.train, self.data.validation, self.task, features, self.seed)
        return self._forests.setdefault(features, new)  # Atomic, so threads get the same one.

    @override
    def _definition(self) -> dict[str, Any]:
        return {
            "model": "forest",
            "data": self._digest,
            "task": self.task,
            "split": [*self._shares],
        }
