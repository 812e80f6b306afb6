"""The four networks of the papers, each with its search space."""

from typing import Any, override

import numpy as np
from optuna.trial import BaseTrial

from optuna_meta.objectives.cnn.objective import CNNObjective
from optuna_meta.objectives.cnn.plan import (
    Convolution,
    Dense,
    Fidelity,
    Plan,
    below_70_percent_after_3_epochs,
    best_in_first_half,
)


class TwoConvObjective(CNNObjective):
    """The SDSGA paper's network: tunes ``learning_rate`` and ``batch_size``.

    For the arguments, see `CNNObjective`.
    """

    network = "two_conv"
    quick_fidelity = Fidelity(epochs=5, data_share=0.2)

    @override
    def plan(self, trial: BaseTrial) -> Plan:
        lowest_rate = 0 if self.paper_space else 1e-5
        log = not self.paper_space
        return Plan(
            convolutions=[Convolution(10, 5), Convolution(20, 5)],
            dense=[Dense(50, dropout=0.5)],
            learning_rate=trial.suggest_float("learning_rate", lowest_rate, 1, log=log),
            batch_size=trial.suggest_int("batch_size", 20, 2000, log=log),
            batch_norm=self.batch_norm,
            stop=below_70_percent_after_3_epochs,
        )


class _TabuGANetwork(CNNObjective):
    """The Tabu_GA paper's two networks differ in their layers and in one bound."""

    convolutions: tuple[Convolution, ...]
    dense_suffixes: tuple[str, ...]
    max_weight_decay: float

    @override
    def plan(self, trial: BaseTrial) -> Plan:
        batch_step, units_step = (4, 64) if self.paper_space else (1, 1)
        return Plan(
            convolutions=self.convolutions,
            learning_rate=self._log_scaled(trial, "learning_rate", 1e-4, 0.1, levels=25),
            batch_size=trial.suggest_int("batch_size", 16, 128, step=batch_step),
            dense=[
                Dense(
                    trial.suggest_int(f"units{suffix}", 128, 1024, step=units_step),
                    self._log_scaled(trial, f"dropout{suffix}", 0.1, 0.5, levels=9),
                )
                for suffix in self.dense_suffixes
            ],
            weight_decay=self._log_scaled(
                trial, "weight_decay", 1e-4, self.max_weight_decay, levels=20
            ),
            decay_per_100_steps=0.99,
            batch_norm=self.batch_norm,
            stop=best_in_first_half,
        )

    def _log_scaled(
        self, trial: BaseTrial, name: str, low: float, high: float, levels: int
    ) -> float:
        if not self.paper_space:
            return trial.suggest_float(name, low, high, log=True)
        # Optuna has no distribution that is both logarithmic and stepped.
        level = trial.suggest_int(f"{name}_level", 0, levels - 1)
        return float(low * (high / low) ** (level / (levels - 1)))


class LeNetObjective(_TabuGANetwork):
    """The Tabu_GA paper's LeNet-5 (Tables 1 and 2), with five parameters.

    For the arguments, see `CNNObjective`.
    """

    network = "lenet"
    full_fidelity = Fidelity(steps=10_000)
    convolutions = (Convolution(32, 5, padding=2), Convolution(64, 5, padding=2))
    dense_suffixes = ("",)
    max_weight_decay = 0.01


class DeepCNNObjective(_TabuGANetwork):
    """The Tabu_GA paper's deep network (Tables 4 and 5), with eleven parameters.

    For the arguments, see `CNNObjective`.
    """

    network = "deep"
    default_data = "flowers"
    default_image_size = 32
    full_fidelity = Fidelity(steps=20_000)
    convolutions = (
        Convolution(64, 3, padding=1),
        Convolution(128, 3, padding=1),
        Convolution(256, 5, padding=2),
        Convolution(512, 5, padding=2),
    )
    dense_suffixes = ("_1", "_2", "_3", "_4")
    max_weight_decay = 0.1


class ArchitectureObjective(CNNObjective):
    """The EE-TGA and E3-FA paper's search over layers (Table 2).

    Call `prepare` on the study for the paper's shallow start. For the arguments, see
    `CNNObjective`.
    """

    network = "architecture"
    quick_fidelity = Fidelity(epochs=1, data_share=0.2)
    full_fidelity = Fidelity(epochs=1)

    @override
    def first_trials(self) -> list[dict[str, Any]]:
        """Return the paper's first eight networks: each pairing of one or two layers, twice."""
        return [
            {"conv_layers": 1 + i % 2, "dense_layers": 1 + i // 2 % 2}
            for i in np.random.default_rng(self.seed).permutation(8).tolist()
        ]

    @override
    def plan(self, trial: BaseTrial) -> Plan:
        side = self.image_size
        depth = trial.suggest_int("conv_layers", 0, min(6, side.bit_length() - 1))
        dense_depth = trial.suggest_int("dense_layers", 1, 4)
        convolutions = []
        for layer in range(1, depth + 1):
            # This layer's pooling, and each later one's, must have something left to halve.
            widest = min(8, side + 1 - 2 ** (depth - layer + 1))
            kernel = trial.suggest_int(f"kernel_{layer}", 1, widest)
            convolutions.append(Convolution(trial.suggest_int(f"filters_{layer}", 1, 128), kernel))
            side = (side - kernel + 1) // 2
        return Plan(
            convolutions=convolutions,
            dense=[
                Dense(trial.suggest_int(f"units_{layer}", 16, 2048))
                for layer in range(1, dense_depth + 1)
            ],
            learning_rate=1e-4,
            batch_size=54,
            batch_norm=self.batch_norm,
            loss="mse",
        )


NETWORKS: dict[str, type[CNNObjective]] = {
    kind.network: kind
    for kind in (TwoConvObjective, LeNetObjective, DeepCNNObjective, ArchitectureObjective)
}
