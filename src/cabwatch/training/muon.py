"""The Muon optimiser (Jordan et al. 2024), which needs fewer steps than AdamW on small networks.

PyTorch's own takes no convolution kernels, and always works in bfloat16, which many CPUs only emulate.
"""

from typing import Any

import torch
from torch import Tensor, nn


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):  # Newton-Schulz steps, with the authors' coefficients
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: list[nn.Parameter]) -> None:
        super().__init__(parameters, {"lr": 0.0, "momentum": 0.9, "weight_decay": 0.05})

    @torch.no_grad()
    def step(self, closure: None = None) -> Any:  # type: ignore[override]
        group = self.param_groups[0]
        for weight in group["params"]:
            velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
            velocity.lerp_(weight.grad, 1 - group["momentum"])
            update = _orthogonalised(weight.grad.lerp(velocity, group["momentum"]).flatten(1))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            # Scaled to the usual size of an AdamW step, so that both share one learning rate.
            weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)
