"""Where a trial stands in time: its generation, its slot, and the share of a schedule passed."""

from typing import NamedTuple


class Calendar(NamedTuple):
    """Maps tickets to generations. A ticket counts trials from the algorithm's first one."""

    first_size: int
    brood_size: int

    def place_of(self, ticket: int) -> tuple[int, int]:
        """The generation and the slot."""
        if ticket < self.first_size:
            return 0, ticket % self.brood_size
        return divmod(ticket - self.first_size + self.brood_size, self.brood_size)

    def start_of(self, generation: int) -> int:
        return self.first_size + (generation - 1) * self.brood_size if generation else 0


class Schedule:
    elapsed: int

    def progress(self, n_trials: int) -> float:
        """The share of a schedule that has passed. Past its end, a schedule starts again."""
        return self.elapsed % n_trials / n_trials
