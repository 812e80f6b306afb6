"""Pick one candidate that no trial has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from optuna_meta.engine.algorithm import Brood
from optuna_meta.engine.arrays import Floats
from optuna_meta.engine.cube import Cube
from optuna_meta.engine.history import Taken
from optuna_meta.engine.ranges import DORMANT
from optuna_meta.engine.space import Space

NEAREST, SECOND_TRY, _REPEAT = "nearest untried", "second try", "repeat"
_SECOND_BROOD = 64
_LARGE_BROOD = 256
_NUDGES = (0.02, 0.1, 0.4)  # widths, as shares of the range


@dataclass(frozen=True, slots=True)
class Choice:
    """Genes (as unrounded values), the configuration that they lead to, and their source."""

    genes: Floats
    values: Floats
    operator: str
    parents: list[int]

    @property
    def is_repeat(self) -> bool:
        return self.operator == _REPEAT


def choose(
    propose: Callable[[int], Brood],
    promise: Callable[[Floats], Floats] | None,
    space: Space,
    cube: Cube,
    taken: Taken | None,
    first_count: int,
) -> Choice:
    """The first untried candidate, or with ``promise`` the most promising one.

    If the algorithm offers none, its candidates are pushed further and further. After that the
    space is listed, which finds the last untried configuration or else the least-tried.
    """
    broods = _broods(propose, cube, _LARGE_BROOD if promise else first_count)
    for attempt, (brood, unit) in enumerate(broods):
        genes = space.axes.from_unit(np.minimum(np.maximum(unit, 0.0), 1.0))
        values = space.express(genes)
        if attempt == 0:
            wish = Choice(genes[0], values[0], *brood.origin_of(0))
        order = np.argsort(-promise(values), kind="stable") if promise else np.arange(len(values))
        place = 0 if taken is None else taken.first_free(space.keys(values.take(order, axis=0)))
        if place is not None:
            row = int(order[place])
            return Choice(genes[row], values[row], *brood.origin_of(row))

    assert taken is not None
    listed, counts = _listed(space, taken)
    rarest = listed[counts == counts.min()]
    completed = np.where(rarest == DORMANT, wish.genes, rarest)
    nearest = cube.distance(space.axes.to_unit(completed), space.axes.to_unit(wish.genes)).argmin()
    operator = _REPEAT if counts.min() else NEAREST
    return Choice(completed[nearest], rarest[nearest], operator, wish.parents)


def is_used_up(space: Space, cube: Cube, taken: Taken) -> bool:
    """Whether every configuration of the space, as far as it is known, is taken."""
    drawn = space.express(space.axes.from_unit(cube.random(_LARGE_BROOD // 4)))
    return taken.first_free(space.keys(drawn)) is None and bool(_listed(space, taken)[1].all())


def _broods(
    propose: Callable[[int], Brood], cube: Cube, first_count: int
) -> Iterator[tuple[Brood, Floats]]:
    brood = propose(first_count)
    yield brood, brood.genes
    if first_count < _SECOND_BROOD:
        brood = propose(_SECOND_BROOD)
        yield brood, brood.genes
    for width in _NUDGES:
        yield brood, cube.mutate(brood.genes, max(1 / cube.size, 2 * width), width)
    drawn = Brood(cube.random(_LARGE_BROOD), "random")
    yield drawn, drawn.genes


def _listed(space: Space, taken: Taken) -> tuple[Floats, Floats]:
    # One more than are taken must hold an untried one, if there is any.
    listed = space.configurations(len(taken) + 1)
    return listed, np.array([taken.count(key) for key in space.keys(listed)])
