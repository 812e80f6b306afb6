"""Runs the missing part of a list of cells, wherever they are stored and computed."""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass

import optuna
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.trial import TrialState
from tqdm.auto import tqdm

from optuna_meta.objectives.checks import check_integer
from optuna_meta.studies.cells import Cell
from optuna_meta.studies.database import Location, connected, locate
from optuna_meta.studies.executors import Parcel, open_pool, run_parcel
from optuna_meta.studies.interrupts import Interrupts
from optuna_meta.studies.ledger import Ledger
from optuna_meta.studies.runs import Run
from optuna_meta.studies.worker import Job, Share, quiet

_POLL_SECONDS = 1.0


@dataclass(frozen=True, kw_only=True)
class Runner:
    """Where and how studies run.

    Attributes:
        storage: ``None`` keeps nothing but each study's `Run`.
        share_trees: Run the studies of one objective and seed in turn, on one objective.
        split: Divide each study among the workers, and leave concluding it to the caller.
    """

    storage: Location | None
    workers: int = 1
    scheduler: str | None = None
    progress: bool = True
    share_trees: bool = False
    split: bool = False

    def __post_init__(self) -> None:
        check_integer("workers", self.workers, 1)
        if isinstance(self.storage, InMemoryStorage) and (self.workers > 1 or self.scheduler):
            raise ValueError("Workers cannot share a study in memory: give them a database.")

    def run(
        self, cells: Sequence[Cell], on_run: Callable[[Cell, Run], None] = lambda cell, run: None
    ) -> list[Run]:
        """Finish every cell, and return their results in the same order."""
        runs: dict[Cell, Run] = {}
        with ExitStack() as stack:
            stack.enter_context(quiet())
            interrupts = stack.enter_context(Interrupts())
            location = None if self.storage is None else locate(self.storage)
            books = _Books(stack.enter_context(connected(location)) if location else None, cells)
            stack.callback(books.release_all)  # after the workers are gone
            pool = stack.enter_context(open_pool(self.workers, self.scheduler))
            shares = books.claim(pool.size if self.split else 1)
            jobs = [Job(group, location, not self.split) for group in self._grouped(shares)]
            stack.enter_context(bar := books.progress_bar(self.progress))

            def advance(count: int = 1) -> None:
                bar.update(count)
                interrupts.check()

            finished = (
                _in_pool(pool.executor, jobs, pool.size, books, advance)
                if pool.executor
                else (each for job in jobs for each in job.run(advance))
            )
            concluded = [(cell, None) for cell in cells if cell not in books.shares_left]
            for cell, run in itertools.chain(concluded, finished):
                if run := books.close(cell, run):
                    runs[cell] = run
                    on_run(cell, run)
        return [runs[cell] for cell in cells]

    def _grouped(self, shares: list[Share]) -> Iterator[list[Share]]:
        def key(share: Share) -> object:
            return (share.cell.problem.label, share.cell.seed) if self.share_trees else share

        return (list(group) for _, group in itertools.groupby(shares, key))


class _Books:
    """The ledgers of one run, and how far each has got."""

    def __init__(self, storage: BaseStorage | None, cells: Sequence[Cell]) -> None:
        self._storage, self._cells = storage, cells
        self._claimed: dict[Cell, tuple[Ledger, str]] = {}
        self.shares_left: dict[Cell, int] = {}
        self.done = dict.fromkeys(cells, 0)
        if storage:
            names = set(optuna.get_all_study_names(storage))
            for cell in cells:  # all of them, before anything is written
                if cell.name in names:
                    Ledger(storage, cell).check()

    def claim(self, parts: int) -> list[Share]:
        """Take over the unfinished studies, and divide each one's tickets into parts."""
        shares = []
        for cell in self._cells:
            owner, tickets = "", list(range(cell.trials))
            if self._storage:
                ledger = Ledger.create(self._storage, cell)
                if ledger.is_concluded:
                    self.done[cell] = cell.trials
                    continue
                owner, tickets = ledger.claim()
                self._claimed[cell] = ledger, owner
            self.done[cell] = cell.trials - len(tickets)
            self.shares_left[cell] = count = max(min(parts, len(tickets)), 1)
            shares += [Share(cell, owner, tickets[part::count]) for part in range(count)]
        return shares

    def progress_bar(self, is_shown: bool) -> tqdm:
        total, done = sum(cell.trials for cell in self._cells), sum(self.done.values())
        return tqdm(
            total=total,
            initial=done,
            unit="trial",
            smoothing=0,  # samplers differ in speed, so the whole past predicts best
            mininterval=0.2 if sys.stderr.isatty() else 30,
            disable=not is_shown or done == total,
        )

    def poll(self, cell: Cell) -> None:
        if cell in self._claimed:
            self.done[cell] = len(self._claimed[cell][0].evaluations)

    def close(self, cell: Cell, run: Run | None) -> Run | None:
        """Note that a share is done. After the cell's last, return its result."""
        self.shares_left[cell] = self.shares_left.get(cell, 1) - 1
        if self.shares_left[cell]:
            return None
        self.done[cell] = cell.trials
        if self._storage is None:
            return run
        if cell not in self._claimed:
            return Run.of(Ledger(self._storage, cell))
        ledger, owner = self._claimed.pop(cell)
        ledger.release(owner, TrialState.FAIL)  # any that a dead worker left without a ticket
        return Run.of(ledger)

    def release_all(self) -> None:
        for ledger, owner in self._claimed.values():
            ledger.release(owner, TrialState.WAITING)


def _in_pool(
    executor: Executor, jobs: list[Job], size: int, books: _Books, advance: Callable[[int], None]
) -> Iterator[tuple[Cell, Run | None]]:
    waiting, counted = iter(jobs), sum(books.done.values())
    running: dict[Future[list[Run | None]], Job] = {}
    while True:
        # A few at a time, since each may carry a copy of the user's data.
        for job in itertools.islice(waiting, 2 * size - len(running)):
            running[executor.submit(run_parcel, Parcel(job))] = job
        if not running:
            return
        done, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
        for future in done:
            cells = [share.cell for share in running.pop(future).shares]
            yield from zip(cells, future.result(), strict=True)
        for cell in {share.cell for job in running.values() for share in job.shares}:
            books.poll(cell)
        before, counted = counted, sum(books.done.values())
        advance(counted - before)
