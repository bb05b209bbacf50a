"""A Sobel filter through a local tile with a halo."""

import numpy as np
from spec import In, Job, Launch, Out, sample_grid, uniform

SIZES = {"small": (32, 16), "usual": (1920, 1088), "gpu": (7680, 8704)}


def make(size: tuple[int, int], rng: np.random.Generator) -> Job:
    w, h = size
    image = uniform(rng, (h, w))
    y, x = at = sample_grid(rng, h, w)
    padded, taps = np.pad(image, 1, "edge"), list(enumerate([1, 2, 1]))
    gx = sum(weight * (padded[y + k, x + 2] - padded[y + k, x]) for k, weight in taps)
    gy = sum(weight * (padded[y + 2, x + k] - padded[y, x + k]) for k, weight in taps)
    out = Out(np.float32, (h, w), np.hypot(gx, gy), at, atol=1e-5)
    return Job([Launch("sobel", size, (16, 16), [In(image), out, w, h])], ops=18 * w * h, traffic=8 * w * h)
