"""Tabu search, and Tabu_GA, a binary genetic algorithm that closes with one."""

import functools
from dataclasses import dataclass, field
from typing import override

import numpy as np

from optuna_meta.engine import (
    Brood,
    Cube,
    Floats,
    Ints,
    Judge,
    Member,
    PopulationSampler,
    Turn,
    check_choice,
    check_float,
    check_int,
)


def neighbours(centre: Member, turn: Turn, levels: int, count: int) -> Brood:
    """Points that differ from the centre in one gene: by one grid step first, then by two, ...

    The engine skips those on the tabu list, so the nearest free neighbour is taken.
    """
    cube, rng = turn.cube, turn.rng
    moves = 2 * cube.size
    rounds = -(-count // moves)
    move = rng.permuted(np.tile(np.arange(moves), (rounds, 1)), axis=1).ravel()[:count]
    gene, steps = move // 2, (1 + np.arange(count) // moves) * (move % 2 * 2 - 1)
    step = np.where(cube.levels <= levels, 1 / cube.levels, 1 / (levels - 1))[gene]
    points = np.repeat(cube.rounded(turn.genes([centre])), count, axis=0)
    rows = np.arange(count)
    moved = points[rows, gene] + steps * step
    points[rows, gene] = np.where(cube.unordered[gene], rng.random(count), moved)
    return Brood(points, "tabu search", [centre])


@dataclass(kw_only=True, eq=False)
class TabuSearchSampler(PopulationSampler):
    """Tabu search (Algorithm 1): move to the best free neighbour, even if it is worse.

    The tabu list holds every configuration tried, whatever ``allow_repeats`` says. Besides the
    arguments of `optuna_meta.engine.PopulationSampler`, less ``population_size``:

    Args:
        n_startup_trials: The random points, of which the best is the start.
        neighbours: How many neighbours are tried before a move. A whole sweep is two for each
            parameter.
        levels: The grid that a finer parameter is searched on.
    """

    population_size: int = field(init=False, repr=False)
    n_startup_trials: int = 10
    neighbours: int = 6
    levels: int = 12

    _smallest_population = 1

    def __post_init__(self) -> None:
        check_int("n_startup_trials", self.n_startup_trials, 1)
        self.population_size = self.n_startup_trials
        super().__post_init__()
        check_int("neighbours", self.neighbours, 1)
        check_int("levels", self.levels, 2)

    @property
    @override
    def _may_repeat(self) -> bool:
        return False

    @property
    @override
    def brood_size(self) -> int:
        return self.neighbours

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        return neighbours(population[0], turn, self.levels, count)

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        # A crashed or stray trial is no place to go on from, unless it beats the present one.
        moves = [m for m in newcomers if m.slot is not None and not m.has_failed]
        return judge.rank(newcomers if moves else population + newcomers)[:1]


@dataclass(kw_only=True, eq=False)
class TabuGASampler(PopulationSampler):
    """Tabu_GA: a binary genetic algorithm with a tabu list and a closing tabu search.

    The tabu list holds every configuration tried, whatever ``allow_repeats`` says. Besides the
    arguments of `optuna_meta.engine.PopulationSampler`:

    Args:
        n_trials: The budget that the closing search ends. After it, the two phases start again.
        search_share: The share of the budget that goes to the closing search.
        bits: The length of a gene's code. A parameter with fewer values gets fewer bits.
        tabu_list: Turn off, with ``search_share=0`` and ``allow_repeats=True``, for the plain
            binary GA of the paper's ablation.
    """

    population_size: int = 8
    n_trials: int = 100
    search_share: float = 0.3
    bits: int = 5
    tabu_list: bool = True

    first_candidates = 64  # on a grid, most children of a settled population are tabu

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("n_trials", self.n_trials, 1)
        check_float("search_share", self.search_share, 0, 1)
        check_int("bits", self.bits, 1, 30)
        check_choice("tabu_list", self.tabu_list, True, False)

    @property
    @override
    def _may_repeat(self) -> bool:
        return self.allow_repeats and not self.tabu_list

    @override
    def propose(self, population: list[Member], turn: Turn, count: int) -> Brood:
        closing = round((1 - self.search_share) * self.n_trials)
        if (turn.elapsed + turn.slot) % self.n_trials >= closing:
            return neighbours(turn.best, turn, 2**self.bits, count)
        size = len(population)
        place = 1 + turn.slot % (size - 1) if size > 1 else 0  # the mate's, with the best at 0
        parents = [turn.best, population[place]]
        code = _BinaryCode(turn.cube, self.bits, turn.rng)
        best, mate = code.encode(turn.genes(parents))
        children = code.cross(best, mate, count)
        # Eq. 3 counts from the worst, i = size - place. A child takes its mate's rank.
        mutates = turn.rng.random(count) < 1 - (size - place - 1) / size
        children = np.where(mutates[:, None], code.flip_one_bit(children), children)
        operators = ["mutation" if each else "crossover" for each in mutates.tolist()]
        return Brood(code.decode(children), operators, parents)

    @override
    def survive(
        self, population: list[Member], newcomers: list[Member], judge: Judge
    ) -> list[Member]:
        return judge.rank(population + newcomers)[: self.population_size]  # (mu + lambda)


@functools.lru_cache(maxsize=16)
def _layout(
    levels: tuple[float, ...], unordered: tuple[bool, ...], bits: int
) -> tuple[Ints, Floats, Floats, Ints, Ints]:
    """Each gene's top code, its inset and span in codes, and its length and end in the string."""
    needed = np.maximum(np.ceil(np.log2(levels)), 1)
    widths = np.where(unordered, needed, np.minimum(needed, bits)).astype(np.intp)
    top, lengths = 2**widths - 1, np.where(unordered, 1, widths)
    # With a code for each value, codes stand for the middles of cells, and never for a border.
    inset = np.where(widths >= needed, 0.5, 0.0)
    return top, inset, top + 2 * inset, lengths, np.cumsum(lengths)


class _BinaryCode:
    """Genes as one bit string, held as an integer for each gene. A categorical is never cut."""

    def __init__(self, cube: Cube, bits: int, rng: np.random.Generator) -> None:
        self._cube, self._rng = cube, rng
        self._top, self._inset, self._span, self._lengths, self._ends = _layout(
            tuple(cube.levels.tolist()), tuple(cube.unordered.tolist()), bits
        )

    def encode(self, genes: Floats) -> Ints:
        codes = np.rint(self._cube.rounded(genes) * self._span - self._inset)
        return np.asarray(codes, np.intp)

    def decode(self, codes: Ints) -> Floats:
        return np.asarray((codes + self._inset) / self._span)

    def cross(self, first: Ints, second: Ints, count: int) -> Ints:
        """Single-point crossover, giving either of the two children."""
        cuts = self._rng.integers(1, max(int(self._ends[-1]), 2), size=(count, 1))
        tail_bits = np.maximum(self._ends - cuts, 0)
        tail = np.where(tail_bits < self._lengths, (1 << tail_bits) - 1, self._top)
        swaps = (first ^ second) & tail
        heads = np.where(self._rng.random((count, 1)) < 0.5, first, second)
        return np.asarray(heads ^ swaps)

    def flip_one_bit(self, codes: Ints) -> Ints:
        count = len(codes)
        gene = self._rng.integers(self._cube.size, size=count)
        rows, flipped = np.arange(count), codes.copy()
        flips = codes[rows, gene] ^ 1 << self._rng.integers(self._lengths[gene])
        if (unordered := self._cube.unordered[gene]).any():
            flips = np.where(unordered, self.encode(self._cube.random(count))[rows, gene], flips)
        flipped[rows, gene] = flips
        return flipped
