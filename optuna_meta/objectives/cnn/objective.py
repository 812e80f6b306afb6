"""What the CNN objectives share: data, fidelity, pruning and scoring."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, override

import numpy as np
from optuna import TrialPruned
from optuna.trial import BaseTrial, FixedTrial

from optuna_meta.objectives.base import Objective, Params, record_cost
from optuna_meta.objectives.checks import check_choice, check_integer, require_extra
from optuna_meta.objectives.cnn.image_sets import load_images
from optuna_meta.objectives.cnn.plan import Fidelity, Plan
from optuna_meta.objectives.splits import DEFAULT_SPLIT, Split, check_shares, digest, split_rows
lazy from optuna_meta.objectives.cnn.training import (
    Training,
    check_device,
    choose_hardware,
    using_threads,
)

_MNIST_PAPER_SPLIT = (5 / 7, 1 / 7, 1 / 7)


class CNNObjective(Objective):
    """Tunes a convolutional network. The score is the best epoch's validation accuracy.

    Args:
        data: ``"mnist"``, ``"flowers"``, ``"flowers_64"``, a folder with one subfolder for each
            class, or a torchvision-style data set. By default, the paper's data.
        seed: Fixes the split, the first weights, the batches and dropout.
        full: Takes the paper's training length, data and search space as the defaults.
        epochs: How long to train.
        steps: How long to train, in batches, in place of ``epochs``.
        data_share: The share of the training and validation images that trials use.
        paper_space: Searches the paper's own scale or grid, where ours differs.
        split: The shares of images for training, validation and testing. MNIST keeps its own
            test set, and its other images are divided in the ratio of the first two shares.
        image_size: The side of the square that images are scaled and cropped to, 16 to 256.
        batch_norm: Adds batch normalisation after every hidden layer.
        threads: The CPU threads of one trial. Scores depend on it.
        device: A torch device; by default the GPU if there is one.
        precision: ``"auto"`` computes in bfloat16 on CPUs that have it, and else in float32.

    Attributes:
        images: The decoded ``pixels``, ``labels`` and ``classes``.
        rows: The positions of the ``train``, ``validation`` and ``test`` images in use.
        fidelity: The ``epochs``, ``steps`` and ``data_share`` in use.
    """

    network: ClassVar[str] = "custom"
    default_data: ClassVar[str] = "mnist"
    default_image_size: ClassVar[int] = 28
    quick_fidelity: ClassVar[Fidelity] = Fidelity(epochs=4, data_share=0.2)
    full_fidelity: ClassVar[Fidelity] = Fidelity(epochs=20)

    def __init__(
        self,
        data: Any = None,
        *,
        seed: int = 0,
        full: bool = False,
        epochs: int | None = None,
        steps: int | None = None,
        data_share: float | None = None,
        paper_space: bool | None = None,
        split: Sequence[float] | None = None,
        image_size: int | None = None,
        batch_norm: bool = False,
        threads: int = 1,
        device: str | None = None,
        precision: Literal["auto", "float32", "bfloat16"] = "auto",
    ) -> None:
        require_extra("cnn")
        data = self.default_data if data is None else data
        source = os.fspath(data) if isinstance(data, str | os.PathLike) else "data"
        suffix = "" if source == self.default_data else f":{source}"
        super().__init__(f"cnn:{self.network}{suffix}", seed)

        is_mnist = source == "mnist"
        self.fidelity = self._fidelity(full, is_mnist, epochs, steps, data_share)
        self.paper_space = bool(full if paper_space is None else paper_space)
        if split is None:
            split = _MNIST_PAPER_SPLIT if full and is_mnist else DEFAULT_SPLIT
        self._shares = check_shares(split)
        size = self.default_image_size if image_size is None else image_size
        self.image_size = check_integer("image_size", size, 16, 256)
        self.batch_norm = bool(batch_norm)
        self.threads = check_integer("threads", threads, 1)
        check_choice("precision", precision, ("auto", "float32", "bfloat16"))
        if device is not None:
            check_device(device)
        self.device, self.precision = device, precision

        with using_threads(self.threads):
            self.images = load_images(data, self.image_size)
        self.rows = self._split()
        self.has_test_data = len(self.rows.test) > 0
        self._digest = digest(self.images.pixels, self.images.labels)

    @abstractmethod
    def plan(self, trial: BaseTrial) -> Plan:
        """Ask the trial for its parameters, and return the network and training that they mean."""

    @override
    def __call__(self, trial: BaseTrial) -> float:
        with using_threads(self.threads):
            training, epochs = self._start(trial, self.seed)
            for epoch, accuracy in enumerate(epochs, start=1):
                trial.report(accuracy, epoch)
                # After the last epoch, pruning would save nothing and lose the score.
                if training.ended is None and trial.should_prune():
                    break
        record_cost(trial, training.seconds, training.model_size)
        trial.set_user_attr("ended", training.ended or "pruned")
        if training.ended is None:
            raise TrialPruned(f"Pruned after epoch {len(training.accuracies)}.")
        return training.score

    @override
    def _score(self, params: Params, training_seed: int, *, on_test: bool) -> float:
        with using_threads(self.threads):
            training, epochs = self._start(FixedTrial(dict(params)), training_seed)
            if on_test:
                return training.test_best_epoch(epochs, self.rows.test)
            list(epochs)
            return training.score

    def _start(self, trial: BaseTrial, seed: int) -> tuple[Training, Iterator[float]]:
        hardware = choose_hardware(self.device, self.precision)
        training = Training(self.plan(trial), self.images, hardware, seed)
        return training, training.epochs(self.rows.train, self.rows.validation, self.fidelity)

    def _fidelity(
        self, full: bool, is_mnist: bool, epochs: int | None, steps: int | None, share: float | None
    ) -> Fidelity:
        default = self.full_fidelity if full else self.quick_fidelity
        if share is None:
            share = default.data_share if is_mnist else 1  # Other sets may have none to spare.
        if not 0 < share <= 1:
            raise ValueError(f"data_share must be above 0 and at most 1, not {share!r}.")
        if epochs is not None and steps is not None:
            raise ValueError("Give epochs or steps, not both.")
        if epochs is not None:
            default = Fidelity(epochs=check_integer("epochs", epochs, 1))
        if steps is not None:
            default = Fidelity(steps=check_integer("steps", steps, 1))
        return default._replace(data_share=float(share))

    def _split(self) -> Split[Any]:
        labels, own_test_size = self.images.labels, self.images.own_test_size
        if own_test_size:
            parts = split_rows(labels[:-own_test_size], [*self._shares[:2], 0], self.seed)
            parts = parts._replace(test=np.arange(len(labels))[-own_test_size:])
        else:
            parts = split_rows(labels, self._shares, self.seed)
        share = self.fidelity.data_share
        train, validation = (rows[: round(share * len(rows))] for rows in parts[:2])
        if len(train) < len(self.images.classes) or len(validation) < 2:
            raise ValueError(
                f"With data_share {share:g}, {len(train)} training and {len(validation)} "
                f"validation images are too few for {len(self.images.classes)} classes."
            )
        return Split(train, validation, parts.test)

    @override
    def _definition(self) -> dict[str, Any]:
        return {
            "model": f"cnn:{self.network}",
            "data": self._digest,
            "split": [*self._shares],
            **self.fidelity._asdict(),
            "paper_space": self.paper_space,
            "image_size": self.image_size,
            "batch_norm": self.batch_norm,
            "precision": self.precision,
        }
