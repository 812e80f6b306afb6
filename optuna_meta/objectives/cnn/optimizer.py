"""Torch's fused Adam, without the Optimizer class, whose bookkeeping slows small networks."""

from collections.abc import Iterable

import torch
from torch.optim.adam import adam


class FusedAdam:
    """Adam with torch's default coefficients and an L2 penalty."""

    def __init__(self, weights: Iterable[torch.Tensor], weight_decay: float) -> None:
        self._weights = list(weights)
        self._weight_decay = weight_decay
        self._means = [torch.zeros_like(tensor) for tensor in self._weights]
        self._squares = [torch.zeros_like(tensor) for tensor in self._weights]
        self._steps = [tensor.new_zeros(()) for tensor in self._weights]

    def step(self, loss: torch.Tensor, learning_rate: float) -> None:
        """Differentiate the loss and update the weights."""
        for tensor in self._weights:
            tensor.grad = None
        torch.autograd.backward(loss)
        with torch.no_grad():
            adam(
                params=self._weights,
                grads=[tensor.grad for tensor in self._weights if tensor.grad is not None],
                exp_avgs=self._means,
                exp_avg_sqs=self._squares,
                max_exp_avg_sqs=[],
                state_steps=self._steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=learning_rate,
                weight_decay=self._weight_decay,
                eps=1e-8,
                maximize=False,
            )
