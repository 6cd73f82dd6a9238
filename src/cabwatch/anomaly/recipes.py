"""How the autoencoder is sized and trained for each kind of features."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    hidden: int
    steps: int
    batch: int
    optimiser: Literal["adam", "sgd"]
    learning_rate: float
    group: int = 1  # clip steps that the LSTMs take at once
    denoise: bool = False  # learn to undo `signal.damage`
    seed: int = 0


SIGNAL = Recipe(hidden=32, steps=2000, batch=64, optimiser="adam", learning_rate=0.006, group=4, denoise=True)
# The optimiser, rate and batch are the paper's. It gives neither the hidden size nor the length of training.
PAPER = Recipe(hidden=256, steps=50_000, batch=4, optimiser="sgd", learning_rate=0.01)
# For one driver's faces, in minutes on a CPU.
FACE = Recipe(hidden=64, steps=500, batch=16, optimiser="adam", learning_rate=0.002)


@dataclass(frozen=True)
class BackboneRecipe:
    """The batch is the paper's. It does not give the length of training."""

    name: str = "resnet34.a1_in1k"  # one of timm's ResNets
    weights: str = "imagenet"  # downloaded by timm; or "random"; or the path of a file of timm's weights
    steps: int = 2000
    batch: int = 128
    frozen_stages: int = 0  # how many of the four stages, from the first, keep their weights
    seed: int = 0
