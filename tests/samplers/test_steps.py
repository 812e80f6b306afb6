"""One step of each algorithm, against numbers worked out by hand from its equations."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import optuna_meta as om
from optuna_meta.engine import Cube, Judge, Member, Turn
from optuna_meta.engine.member import Outcome, Score, Tier
from optuna_meta.engine.ranges import Range
from optuna_meta.engine.rule import Rule
from optuna_meta.engine.space import Space
from optuna_meta.samplers.pso import Particle

SQUARE = Space({name: Rule.always(Range(0, 1)) for name in "xy"})
numbers = itertools.count()


class Dice:
    """Stands in for a generator: each kind of draw gives its listed values, then the last again."""

    def __init__(self, random=(0.5,), integers=(0,), normal=(1.0,)):
        self._queues = {"random": list(random), "integers": list(integers), "normal": list(normal)}

    def _next(self, kind, size):
        queue = self._queues[kind]
        return np.full(size or (), queue.pop(0) if len(queue) > 1 else queue[0])[()]

    def random(self, size=None):
        return self._next("random", size)

    def integers(self, low, high=None, size=None):
        return self._next("integers", size)

    def standard_normal(self, size):
        return self._next("normal", size)

    def permuted(self, values, axis):
        return values


def member(x, y, loss=0.0, slot=None, parent=None):
    outcome = Outcome(Score(Tier.FEASIBLE, 0.0, 0.0, (loss,)), None)
    parents = [parent.number] if parent else []
    return Member(next(numbers), (x, y), parents, slot, outcome, {"x": x, "y": y}, {})


def step(sampler, population, dice, slot=0, elapsed=0, best=None, count=1, space=SQUARE):
    turn = Turn(slot, elapsed, best or population[0], dice, Cube(space.axes, dice), None, space)
    genes = sampler.propose(population, turn, count).genes
    return genes[0].tolist() if count == 1 else genes


def judge(rng=None, elapsed=0, recent=()):
    return Judge(elapsed, recent, [], lambda: rng)


def test_sdsga_selects_the_best_unique_parents():
    best, twin, second = member(0.1, 0.1, 1), member(0.1, 0.1, 1), member(0.2, 0.2, 2)
    others = [member(0.5, 0.5, 5), second, twin, member(0.3, 0.3, 3)]
    parents = om.SDSGASampler(population_size=10).survive([best], others, judge())
    assert [each.values["x"] for each in parents] == [0.1, 0.2, 0.3]
    parents = om.GASampler(selection="truncation").survive([best], others, judge())
    assert [each.values["x"] for each in parents] == [0.1, 0.1, 0.2]


def test_sdsga_crosses_then_mutates():
    # Crossed (0.1 < 0.6); x from the first parent, y from the second; y mutates by -1.5 * 0.2.
    dice = Dice(random=[0.1, [0.2, 0.7], [0.9, 0.1]], integers=[0, 1], normal=[-1.5])
    child = step(om.SDSGASampler(), [member(0.1, 0.2), member(0.7, 0.8)], dice)
    assert child == approx([0.1, 0.8 - 0.3])


def test_reset_mutation_draws_between_the_parents_in_odd_slots():
    dice = Dice(random=[0.1, 0.2, 0.25, 0.99, 0.0], integers=[0, 1])
    child = step(om.GASampler(mutation="reset"), [member(0.2, 0.5), member(0.6, 0.5)], dice, slot=1)
    assert child == approx([0.2 + 0.25 * 0.4, 0.99])


@pytest.mark.parametrize(
    ("selection", "weights"), [("raw_roulette", [1, 1 / 3, 1 / 9]), ("roulette", [1, 1 / 2, 1 / 5])]
)
def test_ga_keeps_the_elite_and_spins_the_wheel(selection, weights):
    # The gaps are 0, 2 and 8; the spread, from best to median, is 2.
    members = [member(0.1, 0, 3), member(0.2, 0, 5), member(0.3, 0, 11)]
    sampler = om.GASampler(population_size=20_000, parent_share=0.5, selection=selection)
    parents = sampler.survive([], members, judge(np.random.default_rng(0)))
    assert parents[0] is members[0]
    shares = [parents.count(each) / len(parents) for each in members]
    assert shares == approx(np.array(weights) / sum(weights), abs=0.015)


def test_pso_flies_by_eqs_4_and_5():
    particle = Particle(member(0.3, 0.5), member(0.4, 0.4), member(0.6, 0.4))
    sampler = om.PSOSampler(inertia=0.5, social=2, cognitive=1)
    moved = step(sampler, [particle], Dice(random=[0.25, 0.5]), best=member(0.8, 0.0))
    assert moved == approx([0.4 + 0.05 + 0.5 * 0.4 + 0.5 * 0.2, 0.4 - 0.05 - 0.5 * 0.4])


def test_pso_moves_on_but_remembers_its_best():
    start = member(0.1, 0.1, 1)
    worse = member(0.2, 0.2, 2, slot=0, parent=start)
    swarm = om.PSOSampler().survive([Particle(start, start, start)], [worse], judge())
    assert swarm == [Particle(start, worse, start)]


def test_bbo_migrates_by_rank():
    # Emigration 2:1:0, so 0.5 picks the best and 0.9 the second. The middle immigrates with 1/2.
    habitats = [member(0.1, 0.2), member(0.3, 0.4), member(0.5, 0.6)]
    sampler = om.BBOSampler(mutation_probability=0)
    assert step(sampler, habitats, Dice(random=[[0.5, 0.9], 0.99]), slot=2) == approx([0.1, 0.4])
    assert step(sampler, habitats, Dice(random=[0.5, [0.4, 0.6]]), slot=1) == approx([0.1, 0.4])
    assert step(sampler, habitats, Dice(random=[0.9, 0.0]), slot=0) == approx([0.1, 0.2])


def test_bbo_elites_replace_the_worst_children():
    old = [member(0, 0, loss) for loss in (1, 2, 3)]
    new = [member(0, 0, loss) for loss in (6, 4, 5)]
    survivors = om.BBOSampler(population_size=3, elites=1).survive(old, new, judge())
    assert survivors == [old[0], new[1], new[2]]


@pytest.mark.parametrize(("draw", "x"), [(0.7, 0b111), (0.6, 0b011)])
def test_tabu_ga_crosses_bits_with_the_best_and_mutates_by_rank(draw, x):
    # 111|1 01 with 000|0 10, cut after four bits: 111 110. The second of three has P = 2/3.
    population = [member(7 / 7, 5 / 7), member(0, 2 / 7), member(0.5, 0.5)]
    dice = Dice(random=[0.1, draw], integers=[4, 0, 2])
    assert step(om.TabuGASampler(bits=3), population, dice) == approx([x / 7, 0b110 / 7])


def test_tabu_ga_survival_and_closing_search():
    old, new = [member(0.5, 0.5, 1), member(0, 0, 4)], [member(0, 0, 5), member(0, 0, 2)]
    sampler = om.TabuGASampler(population_size=2, bits=2, n_trials=10, search_share=0.2)
    assert sampler.survive(old, new, judge()) == [old[0], new[1]]
    assert step(sampler, old, Dice(), elapsed=8) == approx([0.5 - 1 / 3, 0.5])


def test_tabu_search_sweeps_the_neighbours_and_accepts_a_worse_one():
    here, sampler = member(0.5, 0.5, 1), om.TabuSearchSampler(levels=11)
    sweep = [[0.4, 0.5], [0.6, 0.5], [0.5, 0.4], [0.5, 0.6], [0.3, 0.5]]
    assert step(sampler, [here], Dice(), count=5) == approx(np.array(sweep))
    tried = [member(0, 0, loss, slot=0, parent=here) for loss in (3, 2)]
    assert sampler.survive([here], tried, judge()) == [tried[1]]


def test_annealing_cools_and_accepts_by_metropolis():
    sampler = om.AnnealingSampler(
        n_trials=100, temperature=2, step_size=0.3, mutation_probability=1
    )
    here, heat = member(0.5, 0.5, 1), math.sqrt(0.1)
    assert step(sampler, [here], Dice(), elapsed=50) == approx([0.5 + 0.3 * heat] * 2)
    worse, recent = member(0, 0, 2, slot=0, parent=here), [member(0, 0, 5)] * 3  # spread 4
    chance = math.exp(-0.25 / (2 * heat))
    for draw, survivor in ((chance - 0.001, worse), (chance + 0.001, here)):
        assert sampler.survive([here], [worse], judge(Dice([draw]), 50, recent)) == [survivor]


FOREST = [member(0.2, 0.2, 1), member(0.4, 0.6, 2), member(0.5, 0.9, 3), member(0.9, 0.9, 4)]
GROUPS = {"population_size": 5, "best_share": 0.4, "competing_share": 0.4, "seedling_share": 0.2}


@pytest.mark.parametrize(
    ("literal", "slot", "expected"),
    [
        (True, 1, [0.4 * 1.75, 0.6 * 1.75]),  # Eq. 6: 1 / 0.8 + 0.5
        (False, 1, [0.4 - 0.75 * 0.2, 0.6 - 0.75 * 0.4]),
        (True, 2, [0.5 + 0.5 * 0.65, 0.9 + 0.5 * 0.75]),  # Eqs. 9 and 10: y = (0.65, 0.75)
        (False, 2, [0.5 + 0.5 * 0.15, 0.9 - 0.5 * 0.15]),
        (False, 4, [0.5, 0.5]),  # N3
    ],
)
def test_tga_groups(literal, slot, expected):
    assert step(om.TGASampler(literal=literal, **GROUPS), FOREST, Dice(), slot) == approx(expected)


def test_tga_masks_with_the_best_and_accepts_greedily():
    sampler = om.TGASampler(**GROUPS)
    assert step(sampler, FOREST, Dice(random=[0.7, [0.1, 0.9]]), slot=5) == approx([0.2, 0.7])
    worse, better = member(0, 0, 1.5, 0, FOREST[0]), member(0, 0, 0.5, 1, FOREST[1])
    planted = member(0, 0, 9)
    survivors = sampler.survive([*FOREST, member(1, 1, 5)], [worse, better, planted], judge())
    assert survivors == [better, FOREST[0], FOREST[2], FOREST[3], planted]


def test_eetga_walks_around_the_best_with_a_shrinking_step():
    sampler = om.EETGASampler(n_trials=100, step_size=0.2, **GROUPS)
    walked = step(sampler, FOREST, Dice(normal=[[1, -2]]), slot=0, elapsed=75)
    assert walked == approx([0.2 + 0.05, 0.2 - 0.1])
    assert step(sampler, FOREST, Dice(), slot=1) == approx([0.25, 0.3])  # Eq. 6, as in TGA


def test_firefly_moves_toward_each_brighter_one():
    swarm = [member(0.3, 0.4), member(0.5, 0.5), member(0, 0)]
    sampler = om.FASampler(attractiveness=0.2, absorption=1, noise=0.5, noise_decay=0.04)
    noise = 0.5 * 0.2 * (0.9 - 0.5)  # halfway through the schedule
    first = 0.2 * math.exp(-0.25) * np.array([0.3, 0.4]) + noise
    second = first + 0.2 * math.exp(-((0.5 - first) ** 2).sum()) * (0.5 - first) + noise
    assert step(sampler, swarm, Dice(random=[0.9]), slot=1, elapsed=50) == approx(second)


def test_e3fa_walks_follows_or_replaces():
    settings = {"population_size": 10, "walk_probability": 0.5, "absorption": 0, "noise": 0}
    sampler = om.E3FASampler(step_size=0.2, attractiveness=0.5, **settings)
    swarm = [member(0.2, 0.4), *[member(0.6, 0.6)] * 9]
    assert step(sampler, swarm, Dice([0.4]), elapsed=50) == approx([0.3, 0.5])
    assert step(sampler, swarm, Dice([0.6])) == approx([0.4, 0.5])
    assert step(sampler, swarm, Dice([0.1]), slot=6) == approx([0.4, 0.6])
    assert step(sampler, swarm, Dice([0.1]), slot=7) == approx([0.1, 0.1])


def test_no_move_prefers_the_neighbour_of_a_choice():
    space = Space({"c": Rule.always(Range(0, 9, 1, False, tuple("abcdefghij")))})
    cube, here = Cube(space.axes, np.random.default_rng(0)), np.full((20_000, 1), 0.15)
    between = cube.toward(here, np.array([0.85]), 0.5)
    assert set(between.ravel()) == {0.15, 0.85}
    for moved in (cube.shift(here, np.full(here.shape, 0.25)), cube.mutate(here, 0.5, 0.01)):
        counts = np.delete(np.bincount((moved.ravel() * 10).astype(int)), 1)
        assert counts == approx(np.full(9, 1000), rel=0.15)
