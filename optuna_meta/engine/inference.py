"""Infer each parameter's rule from past trials.

An objective never declares its conditions, and a storage may not keep the order of its suggest
calls. So this looks for the parameters whose values decide another's range in every trial. Such
rules are exact on what has been tried, which is what the ban on repeats needs.
"""

from collections.abc import Collection, Sequence

import numpy as np

from optuna_meta.engine.arrays import Bools, Ints
from optuna_meta.engine.observation import Observation
from optuna_meta.engine.ranges import DORMANT, Range
from optuna_meta.engine.rule import Rule

# A parameter that came or went for this many trials in a row was added to, or removed from, the
# objective. Deciding that too early would repeat the trials of an old branch.
_SETTLED_AFTER = 20


def infer_rules(trials: Sequence[Observation], erratic: Collection[str]) -> dict[str, Rule]:
    """The rules, parents before children. Erratic parameters count as always asked for."""
    names = sorted({name for trial in trials for name in trial.ranges})
    ranges = {name: [trial.ranges.get(name) for trial in trials] for name in names}
    rules: dict[str, Rule] = {}
    open_labels: dict[str, Ints] = {}
    for name, seen in ranges.items():
        codes: dict[Range | None, int] = {None: 0}
        labels = np.array([codes.setdefault(each, len(codes)) for each in seen])
        if name in erratic or (labels == 1).all():
            present = [each for each in reversed(codes) if each]
            rules[name] = Rule.always_within(present) if name in erratic else Rule.always(*present)
        else:
            open_labels[name] = labels
    if not open_labels:
        return rules

    values = np.array([[trial.values.get(name, DORMANT) for trial in trials] for name in names])
    ranks = {
        name: np.unique(row, return_inverse=True)[1]
        for name, row in zip(names, values, strict=True)
    }
    # A parent is asked for at least as often as its child.
    waiting = sorted(open_labels, key=lambda n: ((open_labels[n] == 0).sum(), open_labels[n].max()))
    stuck = 0
    while waiting:
        name = waiting.pop(0)
        known = list(rules)
        columns = np.array([ranks[each] for each in known], np.intp).reshape(-1, len(trials))
        nominal = np.array([bool(rules[each].frame.choices) for each in known], dtype=bool)
        parents, start, proven = _explain(open_labels[name], columns, nominal)
        if proven and stuck <= len(waiting):  # a parameter that is still waiting may explain it
            waiting.append(name)
            stuck += 1
            continue
        stuck = 0
        latest = next(each for each in reversed(ranges[name]) if each)
        rule = Rule(latest, tuple(known[index] for index in parents), bool(nominal[parents].any()))
        rows = values[[names.index(parent) for parent in rule.parents], start:].T.tolist()
        entries = zip(map(tuple, rows), ranges[name][start:], strict=True)
        for condition, allowed in dict.fromkeys(entries):
            rule.add(condition, allowed)
        rules[name] = rule
    return rules


def _explain(labels: Ints, columns: Ints, nominal: Bools) -> tuple[list[int], int, bool]:
    """Which columns decide the labels, from which trial on, and whether the objective has
    provably changed: two trials agree on every column and still differ."""
    start = _last_contradiction(labels, columns)
    labels, columns = labels[start:], columns[:, start:]
    changes = np.flatnonzero(np.diff(labels)) + 1
    if not len(changes):
        return [], start, start > 0

    parents, breaks = _choose_parents(labels, columns, nominal)
    never_returns = len(changes) + 1 == len(np.unique(labels))
    if labels.all():  # only the range differs
        edited = never_returns and (len(parents) > 1 or breaks > len(changes))
    else:
        settled = len(labels) - changes[-1] >= _SETTLED_AFTER
        edited = never_returns and settled and (len(parents) > 1 or breaks > len(changes) + 1)
    return ([], start + int(changes[-1]), start > 0) if edited else (parents, start, start > 0)


def _last_contradiction(labels: Ints, columns: Ints) -> int:
    order = np.lexsort([np.arange(len(labels)), *columns])
    same = (np.diff(columns[:, order]) == 0).all(axis=0)
    return int(order[1:][same & (np.diff(labels[order]) != 0)].max(initial=0))


def _choose_parents(labels: Ints, columns: Ints, nominal: Bools) -> tuple[list[int], int]:
    """Add the column along which the labels break least often, until they decide the labels."""
    parents: list[int] = []
    groups = np.zeros(len(labels), np.intp)
    kinds = labels.max() + 1
    while True:
        cells = groups * (columns.max() + 1) + columns
        cell, label = np.divmod(np.sort(cells * kinds + labels, axis=1), kinds)
        differs, new_cell = np.diff(label) != 0, np.diff(cell) != 0
        clashes = (differs & ~new_cell).sum(axis=1)
        # The order of a categorical's choices means nothing.
        breaks = np.where(nominal & (clashes == 0), len(np.unique(labels)) - 1, differs.sum(axis=1))
        splits = new_cell.sum(axis=1)
        cost = np.where(splits > groups.max(), breaks + clashes, np.inf)
        best = int(np.lexsort([splits, clashes, cost])[0])
        parents.append(best)
        if not clashes[best]:
            return parents, int(breaks[best])
        groups = np.unique(cells[best], return_inverse=True)[1]
