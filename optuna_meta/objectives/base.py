"""What all objectives share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal

from optuna import Study
from optuna.trial import BaseTrial

from optuna_meta.objectives.checks import check_integer

type Direction = Literal["minimize", "maximize"]
type Params = Mapping[str, Any]

MAX_SEED = 2**32 - 1


class Objective(ABC):
    """A picklable function of a trial, for ``study.optimize``.

    Attributes:
        name: Its name on the command line.
        seed: Fixes the data split, the training and a test function's shift.
        direction: What to pass to ``optuna.create_study``.
        metric: What the score measures: ``"accuracy"``, ``"r2"`` or ``"value"``.
        has_test_data: Whether `test_score` can be called.
    """

    direction: Direction = "maximize"
    metric: str = "accuracy"
    has_test_data: bool = False

    def __init__(self, name: str, seed: int) -> None:
        self.name = name
        self.seed = check_integer("seed", seed, 0, MAX_SEED)

    @abstractmethod
    def __call__(self, trial: BaseTrial) -> float:
        """Ask the trial for a setting and return its validation score."""

    def score(self, params: Params, *, training_seed: int | None = None) -> float:
        """Return the validation score of a setting.

        Args:
            params: A trial's parameters, such as ``study.best_params``.
            training_seed: Trains under this seed instead of the objective's, on the same split.
        """
        return self._score(params, self._training_seed(training_seed), on_test=False)

    def test_score(self, params: Params, *, training_seed: int | None = None) -> float:
        """Train a setting as a trial does, and return its score on the test data.

        Args:
            params: A trial's parameters, such as ``study.best_params``.
            training_seed: Trains under this seed instead of the objective's, on the same split.
        """
        if not self.has_test_data:
            raise ValueError(f"{self.name} has no test data.")
        return self._score(params, self._training_seed(training_seed), on_test=True)

    def describe(self) -> dict[str, Any]:
        """Return all that defines the experiment, as values that JSON keeps unchanged.

        Data appears as a digest of its decoded values, so moving a file changes nothing.
        """
        common = {"seed": self.seed, "direction": self.direction, "metric": self.metric}
        return common | self._definition()

    def first_trials(self) -> list[dict[str, Any]]:
        """Return the parameters to fix in a study's first trials; most objectives have none."""
        return []

    def prepare(self, study: Study) -> None:
        """Enqueue those of `first_trials` that the study is still too short to hold.

        Call it from one process before optimising. A second call adds nothing.
        """
        for params in self.first_trials()[len(study.get_trials(deepcopy=False)) :]:
            study.enqueue_trial(params)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}, seed {self.seed}>"

    def _training_seed(self, seed: int | None) -> int:
        return self.seed if seed is None else check_integer("training_seed", seed, 0, MAX_SEED)

    @abstractmethod
    def _score(self, params: Params, training_seed: int, *, on_test: bool) -> float: ...

    @abstractmethod
    def _definition(self) -> dict[str, Any]: ...


def record_cost(trial: BaseTrial, train_seconds: float, model_size: int) -> None:
    """Store what a trial's model cost, under the same names for every kind of model."""
    trial.set_user_attr("train_seconds", train_seconds)
    trial.set_user_attr("model_size", model_size)
