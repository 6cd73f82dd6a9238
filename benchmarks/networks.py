"""The shipped networks beside the paper's sizes, once docs/training.md's commands have put those in runs/."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.timing import DATA, ROOT, timed
from cabwatch.datasets.outlines import read_outlines
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.evaluation.vision import detection, segmentation, stills
from cabwatch.training.networks import idln, yolo
from cabwatch.vision import VisionSettings
from cabwatch.vision.detector import detect
from cabwatch.vision.networks import SHIPPED, load

OUTLINES = DATA / "eval" / "eye_outlines.parquet"
RUNS = [
    ("slim", "slim", SHIPPED),
    ("paper", "paper", ROOT / "runs" / "paper"),
    ("paper, no CBAM", "paper", ROOT / "runs" / "no-cbam"),
]


def _cost(network: torch.nn.Module, shapes: list[tuple[int, ...]], work: Callable[[], object]) -> list[str]:
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        for shape in shapes:
            network.eval()(torch.zeros(shape))
    return [
        f"{sum(p.numel() for p in network.parameters()) / 1e6:.2f} M",
        f"{counter.get_total_flops() / 2e6:,.0f} M",
        f"{timed(work, 31)[0]:.2f} ms",
    ]


def _detector(size: str, path: Path) -> list[str]:
    """Costs are for searching one 854x480 picture."""
    network, picture = load("detector", path), np.zeros((480, 854), np.uint8)
    shapes = [(1, 1, -(-side * 480 // 854 // 32) * 32, side) for side in yolo.SIZES[size].long_sides]
    cost = _cost(yolo.YoloV4Tiny(yolo.SIZES[size]), shapes, lambda: detect(network, picture, 0.5))
    scores = detection.precisions(OUTLINES, VisionSettings(detector=path))
    return [*cost, *(f"{np.mean(both):.3f}" for _, _, stage, both in scores if stage == "detector")]


def _segmenter(size: str, cbam: bool, path: Path) -> list[str]:
    """Costs are for the two eyes of one frame."""
    network = load("segmenter", path)
    eyes = np.zeros((2, *network.size_wh[::-1]), np.uint8)
    cost = _cost(idln.IDLN(idln.SIZES[size], cbam), [eyes[:, None].shape], lambda: network(eyes))
    masks = [
        segmentation.mask_scores(segmentation.on_crops(network, faces))
        for faces in read_outlines(OUTLINES).values()
    ]
    infrared = stills.infrared_hits(DATA / "train", network)[0].mean()
    return [*cost, *(" / ".join(f"{score:.3f}" for score in scores) for scores in masks), f"{infrared:.1%}"]


def _trained(role: str) -> Iterator[tuple[str, str, Path]]:
    return ((name, size, path) for name, size, folder in RUNS if (path := folder / f"{role}.onnx").exists())


def main() -> None:
    costs, sets = ["Parameters", "Multiply-adds", "Time"], list(read_outlines(OUTLINES))
    headings = ["YOLOv4-tiny", *costs, *(f"mAP, {s}{masked}" for s in sets for masked in ("", " masked"))]
    rows = [[name, *_detector(size, path)] for name, size, path in _trained("detector")]
    print(markdown_table(headings, rows), end="\n\n")
    headings = ["IDLN", *costs, *(f"IoU / mIoU / mPA, {s}" for s in sets), "Infrared eye state"]
    rows = [[name, *_segmenter(size, "CBAM" not in name, path)] for name, size, path in _trained("segmenter")]
    print(markdown_table(headings, rows))


if __name__ == "__main__":
    main()
