"""Packed RGB bytes to grey."""

import numpy as np
from spec import In, Job, Launch, Out, round_up, sample

SIZES = {"small": 400, "usual": 8_000_000, "gpu": 256_000_000}


def make(n: int, rng: np.random.Generator) -> Job:
    rgb, at = rng.integers(0, 256, (n, 3), np.uint8), sample(rng, n)
    grey = Out(np.uint8, n, rgb[at] @ np.array([77, 150, 29]) >> 8, at)
    return Job([Launch("to_grey", (round_up(n, 256),), (256,), [In(rgb), grey, n])], ops=6 * n, traffic=4 * n)
