"""What the user can choose about thermal pictures."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from cabwatch.errors import CabwatchError

# "paper" is the modified bee colony followed by K-means, and "abc" the plain colony.
Clustering = Literal["exact", "paper", "abc", "pso", "ga", "kmeans", "otsu", "fcm", "region-growing"]
CLUSTERINGS: tuple[Clustering, ...] = get_args(Clustering)
MAX_CLASSES = 32

Unit = Literal["celsius", "kelvin", "centikelvin", "fahrenheit", "counts", "auto-scaled"]
# "paper" takes the green channel for the nose and the blue for the forehead.
Palette = Literal[
    "paper", "white-hot", "black-hot", "iron", "rainbow", "jet", "turbo", "hot", "inferno", "magma", "plasma",
    "viridis", "parula",
]  # fmt: skip
Method = Literal["default", "paper"]
Finder = Literal["network", "viola-jones"]
BreathUnit = Literal["per-mille", "percent", "mg/L"]


@dataclass(frozen=True)
class SearchSettings:
    """The values with which the paper makes its comparisons."""

    sources: int = 100  # SN: food sources, particles or individuals
    iterations: int = 100
    best_of: float = 0.2  # p: a bee is guided by the best of this share of the sources
    selection_limit: int = 15  # failed trials after which a source is exhausted
    seed: int = 0

    def __post_init__(self) -> None:
        if not (3 <= self.sources <= 2000 and 1 <= self.iterations <= 100_000):
            raise CabwatchError("a search takes 3 to 2,000 sources and 1 to 100,000 iterations")
        if not (0 < self.best_of <= 1 and self.selection_limit >= 1 and 0 <= self.seed < 2**31):
            raise CabwatchError(
                "best_of must be over 0 and at most 1, selection_limit at least 1, and seed 0 to 2**31 - 1"
            )


@dataclass(frozen=True)
class ThermalSettings:
    """The paper's method clusters each picture afresh with its bee colony, and reads colour by channel."""

    method: Method = "default"
    classes: int = 8
    clustering: Clustering | None = None  # None follows the method
    finder: Finder = "network"
    unit: Unit | None = None  # None tells it from each file
    palette: Palette | None = None  # None recognises it, or follows the paper under its method
    search: SearchSettings = field(default_factory=SearchSettings)

    def __post_init__(self) -> None:
        if self.method not in get_args(Method) or self.finder not in get_args(Finder):
            raise CabwatchError("method must be default or paper, and finder network or viola-jones")
        if self.clustering == "region-growing" and self.method != "paper":
            raise CabwatchError(
                "region growing has no class edges to fix at the baseline: add --method paper"
            )

    @property
    def chosen_clustering(self) -> Clustering:
        return self.clustering or ("paper" if self.method == "paper" else "exact")
