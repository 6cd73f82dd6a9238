"""The paper's feature extractor: a ResNet, fine-tuned on frame labels through a head that is then dropped."""

from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from cabwatch.anomaly.clips import Floats
from cabwatch.anomaly.recipes import BackboneRecipe
from cabwatch.errors import CabwatchError
from cabwatch.observations import Grey
from cabwatch.progress import with_progress
from cabwatch.training.autoencoder.learn import best_device, export, falling_rate


class Backbone(nn.Module):
    """Grey face crops, as bytes, to features of length 1."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, recipe: BackboneRecipe) -> None:
        super().__init__()
        torch.manual_seed(recipe.seed)
        self.resnet = _resnet(recipe.name, recipe.weights)
        self.register_buffer("mean", 255 * torch.tensor(IMAGENET_DEFAULT_MEAN)[:, None, None], False)
        self.register_buffer("deviation", 255 * torch.tensor(IMAGENET_DEFAULT_STD)[:, None, None], False)
        self.to(best_device(), memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    def pooled(self, crops: Tensor) -> Tensor:
        return self.resnet((crops[:, None].float() - self.mean) / self.deviation)

    def forward(self, crops: Tensor) -> Tensor:
        return nn.functional.normalize(self.pooled(crops))

    @torch.inference_mode()
    def embed(self, crops: Grey) -> Floats:
        return self(torch.from_numpy(crops).to(self.mean.device)).cpu().numpy()

    def to_onnx(self, size: int) -> bytes:
        """As ONNX, for crops of this size."""
        return export(self, torch.zeros(1, size, size, dtype=torch.uint8, device=self.mean.device), "crops")

    def save(self, path: Path) -> None:
        """Write weights that `BackboneRecipe.weights` can name."""
        torch.save(self.resnet.state_dict(), path)


def fine_tune(backbone: Backbone, crops: Grey, labels: NDArray, recipe: BackboneRecipe) -> None:
    """Teach the backbone to tell label 1 from label 0, with as many of each in a batch."""
    random = np.random.default_rng(recipe.seed)
    device, resnet = backbone.mean.device, backbone.resnet
    head = nn.Sequential(nn.Linear(resnet.num_features, 128), nn.ReLU(), nn.Linear(128, 2)).to(device)
    stages: list[list] = [
        [resnet.conv1, resnet.bn1, resnet.layer1],
        [resnet.layer2],
        [resnet.layer3],
        [resnet.layer4],
    ]
    backbone.train()
    for stage in stages[: recipe.frozen_stages]:
        nn.ModuleList(stage).eval().requires_grad_(False)
    parameters = [*resnet.parameters(), *head.parameters()]
    optimiser = torch.optim.Adam(parameters, lr=0.001, weight_decay=0.001, fused=True)
    schedule = falling_rate(optimiser, recipe.steps)
    by_label = [np.flatnonzero(labels == label) for label in (0, 1)]
    for _ in with_progress(range(recipe.steps), "Fine-tuning the backbone"):
        rows = np.concatenate([random.choice(rows, recipe.batch // 2) for rows in by_label])
        flipped = random.random((len(rows), 1, 1)) < 0.5
        batch = torch.from_numpy(np.where(flipped, crops[rows, :, ::-1], crops[rows])).to(device)
        targets = torch.from_numpy(labels[rows]).to(device, torch.long)
        optimiser.zero_grad()
        nn.functional.cross_entropy(head(backbone.pooled(batch)), targets).backward()
        optimiser.step()
        schedule.step()
    backbone.eval()


def _resnet(name: str, weights: str) -> timm.models.ResNet:
    from_file = weights not in ("imagenet", "random")
    if from_file and not Path(weights).is_file():
        raise CabwatchError(f"{weights}: no such file of backbone weights")
    try:
        resnet = timm.create_model(
            name,
            pretrained=weights != "random",
            pretrained_cfg_overlay={"file": weights} if from_file else None,
            num_classes=0,
        )
    except Exception as error:  # from timm, the hub's client or either file format
        cause = str(error).strip().partition("\n")[0]
        raise CabwatchError(f"cannot load the backbone {name} with the weights {weights}: {cause}") from error
    if not isinstance(resnet, timm.models.ResNet):
        raise CabwatchError(f"the backbone {name} is not one of timm's ResNets")
    return resnet
