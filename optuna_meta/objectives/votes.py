"""Scores forests of every size from one sequence of trees."""

import copy
import threading
import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import r2_score

from optuna_meta.objectives.tables import Table, Task

# Enough trees to spread the cost of a call to fit, and few enough to take little memory.
_TREES_AT_ONCE = 16


class ForestResult(NamedTuple):
    """A forest's score, and what its trees cost, whenever they were grown."""

    score: float
    seconds: float
    nodes: int


class _Progress(NamedTuple):
    random_state: np.random.RandomState
    votes: NDArray[np.float64] | float
    results: tuple[ForestResult, ...]  # Entry n is for the first n trees.


class GrowingForest:
    """The running votes of one seed's trees on held-out rows, for one number of features.

    scikit-learn seeds each tree with the next draw from the forest's random state. Small forests
    fitted in turn from one state are therefore the trees of one large forest.
    """

    def __init__(
        self, train: Table, held_out: Table, task: Task, max_features: int, seed: int
    ) -> None:
        self._train = train
        self._held_out = held_out
        self._classifies = task == "classification"
        self._max_features = max_features
        self._progress = _Progress(np.random.RandomState(seed), 0.0, (ForestResult(np.nan, 0, 0),))
        self._lock = threading.Lock()

    def result(self, trees: int) -> ForestResult:
        """Return the result of the first trees, growing those that are missing."""
        with self._lock:
            while (missing := trees + 1 - len(self._progress.results)) > 0:
                # One assignment, so that Ctrl-C cannot leave a tree half counted.
                self._progress = self._grown(min(missing, _TREES_AT_ONCE))
            return self._progress.results[trees]

    def _grown(self, trees: int) -> _Progress:
        random_state, votes, results = self._progress
        random_state = copy.deepcopy(random_state)
        kind = RandomForestClassifier if self._classifies else RandomForestRegressor
        forest = kind(trees, max_features=self._max_features, random_state=random_state)
        start = time.perf_counter()
        forest.fit(*self._train)
        seconds = (time.perf_counter() - start) / trees

        for tree in forest.estimators_:
            predict = tree.predict_proba if self._classifies else tree.predict
            votes = votes + predict(self._held_out.features, check_input=False)
            score = self._score(forest, votes / len(results))
            last = results[-1]
            nodes = last.nodes + int(tree.tree_.node_count)
            results += (ForestResult(score, last.seconds + seconds, nodes),)
        return _Progress(random_state, votes, results)

    def _score(self, forest: Any, mean_votes: Any) -> float:
        if self._classifies:
            predicted = forest.classes_[mean_votes.argmax(axis=1)]
            return float(np.mean(predicted == self._held_out.target))
        return float(r2_score(self._held_out.target, mean_votes))
