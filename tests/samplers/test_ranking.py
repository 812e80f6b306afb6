"""The one order that all kinds of result fall into."""

import math
import random

import optuna
import pytest
from optuna.trial import TrialState

from optuna_meta.engine.member import Member, Outcome, Score
from optuna_meta.engine.ranking import leaders, rank


def members_of(trials, signs):
    return [
        Member(n, n, [], None, Outcome(Score.of(t, signs, [*t.constraints.values()]), None), {}, {})
        for n, t in enumerate(trials)
    ]


@pytest.mark.parametrize("sign", [1, -1])
def test_one_objective(sign):
    def complete(loss, violation=0.0):
        return optuna.create_trial(value=sign * loss, system_attrs={"constraints:c": violation})

    def pruned(losses):
        reported = {step: sign * loss for step, loss in enumerate(losses)}
        return optuna.create_trial(state=TrialState.PRUNED, intermediate_values=reported)

    best_first = [
        complete(-math.inf),
        complete(5, violation=-9),
        complete(math.inf),
        complete(9, violation=0.1),
        complete(0, violation=2),
        pruned([9, 1]),
        pruned([0, 2]),
        pruned([-7]),
        pruned([]),
        optuna.create_trial(state=TrialState.FAIL),
    ]
    members = members_of(best_first, [sign])
    assert rank(random.Random(0).sample(members, len(members))) == members


def test_several_objectives_go_by_front_then_by_room():
    points = [(0, 10), (1, 8.5), (2, 8), (6, 2), (10, 0), (7, 7), (math.inf, 9)]
    ranked = rank(members_of([optuna.create_trial(values=list(p)) for p in points], [1, 1]))
    order = [member.number for member in ranked]
    assert (set(order[:2]), order[2:]) == ({0, 4}, [3, 2, 1, 5, 6])
    assert leaders(ranked) == ranked[:5]
