"""A 3 x 3 median filter on bytes, by a sorting network."""

import numpy as np
from spec import In, Job, Launch, Out, sample_grid

SIZES = {"small": (32, 16), "usual": (1920, 1080), "gpu": (15360, 8640)}


def make(size: tuple[int, int], rng: np.random.Generator) -> Job:
    w, h = size
    image = rng.integers(0, 256, (h, w), np.uint8)
    y, x = at = sample_grid(rng, h, w)
    padded = np.pad(image, 1, "edge")
    want = np.median([padded[y + j, x + i] for j in range(3) for i in range(3)], axis=0)
    launch = Launch("median", size, None, [In(image), Out(np.uint8, (h, w), want, at), w, h])
    return Job([launch], ops=60 * w * h, traffic=2 * w * h)
