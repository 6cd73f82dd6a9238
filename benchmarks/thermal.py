"""Thermal speed: clustering beside OpenCV and scikit-learn, the bee colony, and a whole series."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import tifffile

from benchmarks.timing import CABWATCH, DATA, run, timed
from cabwatch.evaluation.metrics import markdown_table
from cabwatch.thermal import read_image, segment

CLASSES, SIZE_WH = 8, (640, 480)


def enlarged(path):
    return cv2.resize(read_image(path).pages[0].astype(np.float32), SIZE_WH, interpolation=cv2.INTER_CUBIC)


def write_in_degrees(source, path):
    tifffile.imwrite(path, enlarged(source) / 20 + 22)


def series_rows():
    """First, because a child's peak memory includes what its parent held."""
    files = [path for person in ("s25", "s26") for path in sorted((DATA / "eval/thermal" / person).iterdir())]
    with tempfile.TemporaryDirectory() as folder:
        large = [Path(folder, f"{index}.tif") for index in range(len(files))]
        for source, path in zip(files, large, strict=True):
            write_in_degrees(source, path)
        for name, paths in (("160x128, five pages each", files), ("640x480 in degrees", large)):
            cost = run([CABWATCH, "thermal", "track", *paths, "--out", Path(folder, "out")], repeats=3)
            yield f"six pictures of {name}", "whole process", f"{cost.wall_s:.2f} s", f"{cost.peak_mb:.0f} MB"


def clustering_rows(name, picture):
    from sklearn.cluster import KMeans

    samples = picture.reshape(-1, 1).astype(np.float32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 0.2 * float(np.ptp(samples)) / 255)
    cv2.setRNGSeed(0)
    peers = {  # one k-means++ start each; OpenCV stops as in its own tutorial, at 0.2 of 255 levels
        "cv2.kmeans": lambda: cv2.kmeans(samples, CLASSES, None, stop, 1, cv2.KMEANS_PP_CENTERS)[1].ravel(),
        "scikit-learn": lambda: KMeans(CLASSES, n_init=1, random_state=0).fit(samples).labels_,
    }
    exact_ms, exact = timed(lambda: segment(picture, CLASSES), 51)
    yield name, "exact", f"{exact_ms:.2f} ms", "the least error"
    for peer, work in peers.items():
        ms, labels = timed(work, 5)
        means = np.bincount(labels, samples.ravel()) / np.bincount(labels)
        more = np.mean((samples.ravel() - means[labels]) ** 2) / exact.mean_squared_error - 1
        yield name, peer, f"{ms:.0f} ms", f"{ms / exact_ms:.0f} times the time, {more:+.2%} error"


def colony_row(name, picture):
    from cabwatch.evaluation.thermal.comparison import least_variance_sum

    ms, found = timed(lambda: segment(picture, CLASSES, "paper"), 9)
    gap = found.convergence.best[-1] / least_variance_sum(picture, CLASSES) - 1
    return name, "bee colony, 100 by 100", f"{ms:.0f} ms", f"{gap:.2%} over its objective's optimum"


def main():
    rows = list(series_rows())
    degrees = enlarged(DATA / "formats/thermal/face_ex320.jpg").round(2)
    levels = cv2.normalize(degrees, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    for name, picture in (("640x480, 8 bits", levels), ("640x480, steps of 0.01 K", degrees)):
        rows += [*clustering_rows(name, picture), colony_row(name, picture)]
    print(markdown_table(["Real face, enlarged where 640x480", "Method", "Time", "Result"], rows))


if __name__ == "__main__":
    main()
