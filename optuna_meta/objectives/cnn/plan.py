"""A network and its training as plain data, which needs no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# Takes each epoch's validation accuracy and the number of steps so far.
type StopRule = Callable[[Sequence[float], int], bool]


class Convolution(NamedTuple):
    """A convolution with stride 1, then ReLU and 2x2 max pooling."""

    filters: int
    kernel: int
    padding: int = 0


class Dense(NamedTuple):
    """A fully connected layer, then ReLU and dropout."""

    units: int
    dropout: float = 0.0


@dataclass(frozen=True)
class Plan:
    """One setting, decoded: the hidden layers, and how Adam trains them."""

    convolutions: Sequence[Convolution]
    dense: Sequence[Dense]
    learning_rate: float
    batch_size: int
    weight_decay: float = 0.0
    decay_per_100_steps: float = 1.0
    batch_norm: bool = False
    loss: Literal["cross_entropy", "mse"] = "cross_entropy"
    stop: StopRule | None = None


class Fidelity(NamedTuple):
    """How long to train, in epochs or else in steps, and on what share of the images."""

    epochs: int | None = None
    steps: int | None = None
    data_share: float = 1.0


def below_70_percent_after_3_epochs(accuracies: Sequence[float], steps: int) -> bool:
    """The SDSGA paper's stop (section 5.3)."""
    return len(accuracies) >= 3 and max(accuracies) < 0.7


def best_in_first_half(accuracies: Sequence[float], steps: int) -> bool:
    """The Tabu_GA paper's stop (the text above Eq. 2)."""
    best_epoch = accuracies.index(max(accuracies)) + 1
    return steps > 100 and best_epoch < len(accuracies) / 2
