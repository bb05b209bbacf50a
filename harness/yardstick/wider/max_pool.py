"""A 2 x 2 max pool on a flat index with constant sizes."""

import numpy as np
from spec import In, Job, Launch, Out, uniform

SIZES = {"small": 1, "usual": 256, "gpu": 8192}


def make(n: int, rng: np.random.Generator) -> Job:
    planes = uniform(rng, (n * 56, 2, 56, 2))
    out = Out(np.float32, (n * 56, 56), planes.max(axis=(1, 3)))
    return Job([Launch("pool", (planes.size // 4,), None, [In(planes), out])], ops=planes.size, traffic=5 * planes.size)
