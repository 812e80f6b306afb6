"""Keep the rules up to date as trials finish, inferring them anew only when one was wrong."""

from collections import Counter
from collections.abc import Sequence

from optuna_meta.engine.inference import infer_rules
from optuna_meta.engine.observation import Observation
from optuna_meta.engine.ranges import Range
from optuna_meta.engine.rule import Rule
from optuna_meta.engine.space import Space

_ERRATIC_AFTER = 32  # contradictions; bounds the work on an objective that follows no rule
_GROWTH = 1.1  # a wrong guess is cause to infer again once the history has grown this much


class Structure:
    """What the finished trials show of the search space.

    Attributes:
        settled: The range of each parameter that has just one today.
    """

    def __init__(self) -> None:
        self.space = Space({})
        self.settled: dict[str, Range] = {}
        self._rules: dict[str, Rule] = {}
        self._trials: list[Observation] = []
        self._shapes: set[frozenset[str]] = set()
        self._contradictions: Counter[str] = Counter()
        self._inferred_at = 0

    def observe(self, trial: Observation) -> None:
        if not trial.whole and _is_cut_short(trial, self._shapes):
            return
        self._trials.append(trial)
        if self.space.is_plain and trial.ranges == self.settled:
            return
        self._shapes.add(frozenset(trial.ranges))
        outdated, widened = not trial.ranges.keys() <= self._rules.keys(), False
        for name, rule in self._rules.items():
            actual, frame = trial.ranges.get(name), rule.frame
            condition = rule.condition(trial.values)
            if self._contradictions[name] >= _ERRATIC_AFTER:
                rule.add((), actual.covering(frame) if actual else frame)
            elif condition not in rule.table:
                grown = len(self._trials) >= _GROWTH * self._inferred_at
                outdated |= grown and rule.would_guess_wrong(condition, actual)
                rule.add(condition, actual)
            elif rule.table[condition] != actual:
                self._contradictions[name] += 1
                outdated = True
            widened |= rule.frame != frame or (name in self.settled and not rule.has_one_range)
        if outdated:
            self._rules, self._inferred_at = self._infer([]), len(self._trials)
        if outdated or widened:
            self.space = Space(self._rules)
            self.settled = {n: rule.frame for n, rule in self._rules.items() if rule.has_one_range}

    def space_with(self, running: Sequence[Observation]) -> Space:
        """The space, with what only unfinished trials have shown so far."""
        news = [t for t in running if t.whole or not t.ranges.keys() <= self._rules.keys()]
        rules = self._infer(news) if news else self._rules
        for trial in () if self.space.is_plain else running:
            for name in trial.ranges.keys() & rules.keys():
                rule, actual = rules[name], trial.ranges[name]
                if rule.would_guess_wrong(condition := rule.condition(trial.values), actual):
                    rules = rules | {name: rule.extended(condition, actual)}
        return self.space if rules is self._rules else Space(rules)

    def _infer(self, running: list[Observation]) -> dict[str, Rule]:
        shapes = self._shapes | {frozenset(trial.ranges) for trial in running}
        trials = [t for t in self._trials + running if t.whole or not _is_cut_short(t, shapes)]
        erratic = {name for name, count in self._contradictions.items() if count >= _ERRATIC_AFTER}
        return infer_rules(trials, erratic)


def _is_cut_short(trial: Observation, shapes: set[frozenset[str]]) -> bool:
    names = frozenset(trial.ranges)
    return any(names < shape for shape in shapes)
