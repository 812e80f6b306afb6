"""The training loop: batches sliced from decoded images, with no DataLoader."""

import copy
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from optuna_meta.objectives.cnn.images import Images
from optuna_meta.objectives.cnn.network import build_network
from optuna_meta.objectives.cnn.optimizer import FusedAdam
from optuna_meta.objectives.cnn.plan import Fidelity, Plan

type Rows = NDArray[np.intp]

_SCORING_BATCH = 128


class Hardware(NamedTuple):
    """Where and how a network is computed."""

    device: torch.device
    bfloat16: bool


def choose_hardware(device: str | None, precision: str) -> Hardware:
    """Default to a GPU, and on a CPU to bfloat16 if it has instructions for that."""
    chosen = torch.device(device or torch.accelerator.current_accelerator(True) or "cpu")
    if precision != "auto":
        return Hardware(chosen, precision == "bfloat16")
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return Hardware(chosen, chosen.type == "cpu" and native)


def check_device(device: str) -> None:
    """Raise a one-line error unless torch can compute on the device."""
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"Cannot use device {device!r}: {str(error).splitlines()[0]}") from error


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Set the size of torch's thread pool, on which the order of its sums depends."""
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(previous)


class Training:
    """One network's training, with all its randomness drawn from one seed.

    Attributes:
        accuracies: The validation accuracy after each epoch so far.
        seconds: Time spent on training steps, without validation.
        ended: ``"finished"``, ``"stopped early"`` or ``"diverged"``, once the epochs run out.
    """

    def __init__(self, plan: Plan, images: Images, hardware: Hardware, seed: int) -> None:
        self._plan = plan
        self._images = images
        self._hardware = hardware
        self._shuffler = np.random.default_rng([seed, *b"batches"])
        generator = torch.Generator(hardware.device).manual_seed(seed)
        _, side, _, channels = images.pixels.shape
        self.network = build_network(plan, channels, side, len(images.classes), generator)
        self._optimizer = FusedAdam(self.network.parameters(), plan.weight_decay)
        self.model_size = sum(weights.numel() for weights in self.network.parameters())
        self.accuracies: list[float] = []
        self.steps = 0
        self.seconds = 0.0
        self.ended: str | None = None

    @property
    def score(self) -> float:
        """The best epoch's validation accuracy, or 0 after divergence."""
        return 0.0 if self.ended == "diverged" else max(self.accuracies)

    def epochs(self, train: Rows, validation: Rows, fidelity: Fidelity) -> Iterator[float]:
        """Train, and yield the validation accuracy after each epoch."""
        while self.ended is None:
            if not self.train_epoch(train, fidelity.steps):
                self.ended = "diverged"
                return
            self.accuracies.append(self.accuracy(validation))
            if len(self.accuracies) == fidelity.epochs or self.steps == fidelity.steps:
                self.ended = "finished"
            elif self._plan.stop and self._plan.stop(self.accuracies, self.steps):
                self.ended = "stopped early"
            yield self.accuracies[-1]

    def test_best_epoch(self, epochs: Iterator[float], test: Rows) -> float:
        """Run the epochs, then score on the test rows the weights that validation chose."""
        for accuracy in epochs:
            if accuracy > max(self.accuracies[:-1], default=-math.inf):
                best_weights = copy.deepcopy(self.network.state_dict())
        if self.ended == "diverged":
            return self.score
        self.network.load_state_dict(best_weights)
        return self.accuracy(test)

    def train_epoch(self, rows: Rows, last_step: int | None = None) -> bool:
        """Make one pass over the rows, and return whether the loss stayed finite."""
        start, plan = time.perf_counter(), self._plan
        self.network.train()
        rows = self._shuffler.permutation(rows)
        total_loss = torch.zeros((), device=self._hardware.device)
        # Batch norm cannot train on a last batch of one image.
        for first in range(0, len(rows) - plan.batch_norm, plan.batch_size):
            decay = plan.decay_per_100_steps ** (self.steps // 100)
            loss = self._loss(*self._predict(rows[first : first + plan.batch_size]))
            self._optimizer.step(loss, plan.learning_rate * decay)
            total_loss += loss.detach()
            self.steps += 1
            if self.steps == last_step:
                break
        finite = bool(total_loss.isfinite())  # Read once an epoch, since a GPU must wait for it.
        self.seconds += time.perf_counter() - start
        return finite

    def accuracy(self, rows: Rows) -> float:
        """Return the share of the rows that the network now labels correctly."""
        self.network.eval()
        correct = 0
        with torch.no_grad():
            for first in range(0, len(rows), _SCORING_BATCH):
                logits, labels = self._predict(rows[first : first + _SCORING_BATCH])
                correct += int(((logits.argmax(1) == labels) & logits.isfinite().all(1)).sum())
        return correct / len(rows)

    def _predict(self, rows: Rows) -> tuple[torch.Tensor, torch.Tensor]:
        device, bfloat16 = self._hardware
        # Pixels are stored channels-last, so this permutation copies nothing.
        batch = torch.from_numpy(self._images.pixels[rows]).to(device).permute(0, 3, 1, 2)
        if batch.dtype == torch.uint8:
            batch = batch / 255
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            logits = self.network(batch)
        return logits.float(), torch.from_numpy(self._images.labels[rows]).to(device)

    def _loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        if self._plan.loss == "mse":
            wanted = functional.one_hot(labels, logits.shape[1]).float()
            return functional.mse_loss(logits.softmax(1), wanted)
        return functional.cross_entropy(logits, labels)
