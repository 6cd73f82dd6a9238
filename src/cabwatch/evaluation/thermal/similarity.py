"""The paper's seven measures of how well a segmentation matches a gold mask."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.stats import entropy
from skimage.metrics import contingency_table, structural_similarity

MEASURES = ("correlation", "rand_index", "vi", "mse", "psnr", "ssim", "fsim")
LOWER_IS_BETTER = ("vi", "mse")

_SCALES, _ORIENTATIONS = 4, 4


class Gold:
    """A gold mask. For the measures between pictures, each class is painted in its mean grey (0 to 255)."""

    def __init__(self, picture: NDArray, mask: NDArray) -> None:
        self.labels = np.unique(mask, return_inverse=True)[1].reshape(mask.shape)
        means = np.bincount(self.labels.ravel(), picture.ravel()) / np.bincount(self.labels.ravel())
        self.painted = means.astype(np.float32)[self.labels]
        self._features = features(self.painted)

    def compare(self, labels: NDArray, centres: NDArray) -> dict[str, float]:
        painted = centres.astype(np.float32)[labels]
        pairs = contingency_table(self.labels, labels).toarray()
        mse = float(np.mean((painted - self.painted) ** 2, dtype=np.float64))
        with np.errstate(divide="ignore", invalid="ignore"):
            values = (
                np.nan_to_num(np.corrcoef(painted.ravel(), self.painted.ravel())[0, 1]),
                rand_index(pairs),
                variation_of_information(pairs),
                mse,
                10 * np.log10(np.divide(255**2, mse)),
                structural_similarity(self.painted, painted, data_range=255),
                fsim(self._features, features(painted)),
            )
        return dict(zip(MEASURES, map(float, values), strict=True))


def rand_index(table: NDArray) -> float:
    """Equation 10, from the count of pixels in each pair of classes."""
    total = table.sum()
    disagree = (table.sum(axis=0) ** 2).sum() + (table.sum(axis=1) ** 2).sum() - 2 * (table**2).sum()
    return float(1 - disagree / (total * (total - 1)))


def variation_of_information(table: NDArray) -> float:
    """Equation 11, in bits."""
    both, first, second = (entropy(counts, base=2) for counts in (table.ravel(), table.sum(1), table.sum(0)))
    return float(2 * both - first - second)


def features(picture: NDArray) -> NDArray:
    """Phase congruency and gradient magnitude, at about 256 pixels on the shorter side."""
    step = max(1, round(min(picture.shape) / 256))
    rows, columns = picture.shape[0] // step, picture.shape[1] // step
    small = picture[: rows * step, : columns * step].reshape(rows, step, columns, step).mean(axis=(1, 3))
    slopes = [cv2.Scharr(small, -1, *axis, borderType=cv2.BORDER_CONSTANT) / 16 for axis in ((1, 0), (0, 1))]
    return np.stack([_phase_congruency(small), np.hypot(*slopes)])


def fsim(first: NDArray, second: NDArray) -> float:
    """The feature similarity index (Zhang, Zhang, Mou and Zhang, 2011) of two pictures' `features`."""
    steady = np.array([0.85, 160])[:, None, None]
    alike = ((2 * first * second + steady) / (first**2 + second**2 + steady)).prod(axis=0)
    return float(np.average(alike, weights=np.maximum(first[0], second[0]) + 1e-12))


def _phase_congruency(picture: NDArray) -> NDArray:
    """Kovesi's measure: how far the phases agree over scales, less what noise would give."""
    filters, noise_gain = _log_gabor(picture.shape)
    responses = fft.ifft2(fft.fft2(picture) * filters)  # (orientations, scales, rows, columns)
    amplitude, total = np.abs(responses), responses.sum(axis=1, keepdims=True)
    aligned = responses * np.conj(total / (np.abs(total) + 1e-4))
    energy = (aligned.real - np.abs(aligned.imag)).sum(axis=1)
    rayleigh = np.sqrt(np.median(amplitude[:, 0] ** 2, axis=(1, 2)) / np.log(2) * noise_gain)
    threshold = rayleigh * (np.sqrt(np.pi / 2) + 2 * np.sqrt(2 - np.pi / 2)) / 1.7
    return np.maximum(energy - threshold[:, None, None], 0).sum(axis=0) / (amplitude.sum(axis=(0, 1)) + 1e-4)


@lru_cache(maxsize=4)
def _log_gabor(shape: tuple[int, int]) -> tuple[NDArray, NDArray]:
    """The filters, and for each orientation the power of noise over all scales against the finest alone."""
    down, across = np.meshgrid(*(fft.fftfreq(n) * n / (n - n % 2) for n in shape), indexing="ij")
    radius, angle = np.maximum(np.hypot(down, across), 1e-9), np.arctan2(-across, down)
    wavelengths = 6.0 * 2.0 ** np.arange(_SCALES)[:, None, None]
    bands = np.exp(-(np.log(radius * wavelengths) ** 2) / (2 * np.log(0.55) ** 2)) / (
        1 + (radius / 0.45) ** 30
    )
    turn = np.angle(np.exp(1j * (angle - np.pi / _ORIENTATIONS * np.arange(_ORIENTATIONS)[:, None, None])))
    filters = np.exp(-(turn**2) / (2 * (np.pi / _ORIENTATIONS / 1.2) ** 2))[:, None] * bands
    power = (fft.ifft2(filters.sum(axis=1)).real ** 2).sum(axis=(1, 2)) * radius.size
    return filters.astype(np.float32), power / (filters[:, 0] ** 2).sum(axis=(1, 2))
