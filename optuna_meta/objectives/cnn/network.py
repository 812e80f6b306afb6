"""Builds a plan's network, drawing only from the trial's own generator."""

import torch
from torch import nn

from optuna_meta.objectives.cnn.plan import Plan


class _Dropout(nn.Module):
    """Dropout that leaves alone torch's global generator, which all threads share."""

    def __init__(self, rate: float, generator: torch.Generator) -> None:
        super().__init__()
        self.keep = 1 - rate
        self.generator = generator

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return x
        kept = torch.rand(x.shape, generator=self.generator, device=x.device) < self.keep
        return x * kept / self.keep


def build_network(
    plan: Plan, channels: int, side: int, classes: int, generator: torch.Generator
) -> nn.Sequential:
    """Return the network on the generator's device. It maps images to logits."""
    layers: list[nn.Module] = []
    with torch.device("meta"):  # No weights yet, so no draws from the global generator.
        for filters, kernel, padding in plan.convolutions:
            # Pooling first gives the same values, and leaves ReLU a quarter of the work.
            layers += [nn.Conv2d(channels, filters, kernel, padding=padding)]
            layers += [nn.MaxPool2d(2), nn.ReLU()]
            if plan.batch_norm:
                layers.append(nn.BatchNorm2d(filters))
            channels, side = filters, (side + 2 * padding - kernel + 1) // 2
        layers.append(nn.Flatten())
        width = channels * side**2
        for units, dropout in plan.dense:
            layers += [nn.Linear(width, units), nn.ReLU()]
            if dropout:
                layers.append(_Dropout(dropout, generator))
            if plan.batch_norm:
                layers.append(nn.BatchNorm1d(units))
            width = units
        layers.append(nn.Linear(width, classes))

    network = nn.Sequential(*layers).to_empty(device=generator.device)
    for layer in network:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_uniform_(layer.weight, generator=generator)
            layer.get_parameter("bias").data.zero_()
        elif isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.reset_parameters()
    return network.to(memory_format=torch.channels_last)
