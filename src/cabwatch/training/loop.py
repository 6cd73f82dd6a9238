"""The training loop: seeded by step, so that a resumed run equals an unbroken one."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from cabwatch.errors import CabwatchError
from cabwatch.files import atomic
from cabwatch.training.muon import Muon
from cabwatch.training.restore import restore
from cabwatch.vision.networks import shipped

CHECKPOINT_FORMAT = 1
CHECKPOINT_STEPS = 200

Outputs = Tensor | tuple[Tensor, ...]


class Task(ABC):
    """One network, its samples, its loss and its export."""

    name: str
    network: nn.Module
    batch_size: int
    learning_rate: float = 8e-3
    bfloat16: bool = True  # where the hardware has it; the narrowest layers are slower that way

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> tuple[NDArray, ...]:
        """A grey picture, then its targets."""

    def batch(self, rng: np.random.Generator) -> list[tuple[NDArray, ...]]:
        return [self.sample(rng) for _ in range(self.batch_size)]

    @abstractmethod
    def losses(self, outputs: Outputs, *targets: Tensor) -> dict[str, Tensor]:
        """Named terms, which are summed."""

    @abstractmethod
    def finish(self, outputs: Outputs) -> tuple[Tensor, ...]:
        """The outputs as the ONNX file gives them."""

    @abstractmethod
    def export(self, network: nn.Module, path: Path) -> None:
        """Write the ONNX file that `cabwatch.vision` reads."""


def _batch(task: Task, seed: int, step: int, device: str) -> list[Tensor]:
    rng = np.random.default_rng([seed, step])
    samples = task.batch(rng)
    grey, *targets = (
        torch.from_numpy(np.stack(c)).to(device, torch.float32) for c in zip(*samples, strict=True)
    )
    return [grey[:, None].to(memory_format=torch.channels_last), *targets]


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _schedule(step: int, steps: int) -> float:
    """Warm up, hold, then fall over the last 40%. Until then a run can be lengthened at no cost."""
    return min((step + 1) / 50, 1, (steps - step) / (0.4 * steps))


def train(
    make_task: Callable[[], Task],
    out: Path,
    steps: int,
    seed: int = 0,
    report: Callable[[int, dict[str, float]], None] = lambda step, losses: None,
    start: str | Path | None = None,
    rate: float = 1.0,
) -> Path:
    """Train up to `steps`, and return the ONNX file.

    It goes on from a checkpoint in `out` if there is one, or else from `start`: an ONNX file, or "shipped".
    `rate` scales the task's learning rate.
    """
    torch.manual_seed(seed)
    cv2.setNumThreads(0)
    task, device = make_task(), "cuda" if torch.cuda.is_available() else "cpu"
    network = task.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    matrices = [p for p in network.parameters() if p.dim() > 1 and min(len(p), p[0].numel()) >= 16]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimisers = [Muon(matrices), torch.optim.AdamW(others, weight_decay=0, betas=(0.9, 0.99), fused=True)]
    parts: list[nn.Module | torch.optim.Optimizer] = [network, average, *optimisers]
    halved = task.bfloat16 and _has_bfloat16(device)

    checkpoint, done, seconds = out / f"{task.name}.pt", 0, 0.0
    if checkpoint.exists():
        done, seconds = _resume(checkpoint, parts)
    elif start:
        path = shipped(task.name) if start == "shipped" else Path(start)
        restore(network, task.name, path, torch.cat([_batch(task, seed, n, device)[0] for n in range(4)]))
    started, totals = time.process_time() - seconds, []
    for step in range(done, steps):
        grey, *targets = _batch(task, seed, step, device)
        with torch.autocast(device, torch.bfloat16, halved):
            outputs = network(grey)
        losses = task.losses(outputs, *targets)
        network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * task.learning_rate * _schedule(step, steps)
            with torch.autocast(device, torch.bfloat16, halved):
                optimiser.step()
        if step < CHECKPOINT_STEPS:  # the first weights are not worth remembering
            average.n_averaged.zero_()
        average.update_parameters(network)
        totals.append([loss.item() for loss in losses.values()])
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            seconds = time.process_time() - started
            state = {"format": CHECKPOINT_FORMAT, "step": step + 1, "cpu_s": seconds}
            with atomic(checkpoint) as partial:
                torch.save(state | {"parts": [part.state_dict() for part in parts]}, partial)
            report(step + 1, dict(zip(losses, np.mean(totals, 0).tolist(), strict=True)) | {"cpu_s": seconds})
            totals.clear()

    path = out / f"{task.name}.onnx"
    task.export(average.module.to("cpu", memory_format=torch.contiguous_format).eval(), path)  # type: ignore[call-overload]
    return path


def _resume(checkpoint: Path, parts: list[nn.Module | torch.optim.Optimizer]) -> tuple[int, float]:
    try:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        for part, saved in zip(parts, state["parts"], strict=True):
            part.load_state_dict(saved)
    except Exception as error:
        raise CabwatchError(
            f"{checkpoint}: not a checkpoint of this network and size; choose another --out"
        ) from error
    return state["step"], state["cpu_s"]
