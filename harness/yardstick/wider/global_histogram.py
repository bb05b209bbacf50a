"""A histogram with one global atomic for each byte."""

import numpy as np
from spec import In, Job, Launch, Out

SIZES = {"small": 1024, "usual": 1 << 20, "gpu": 1 << 26}


def make(n: int, rng: np.random.Generator) -> Job:
    data = rng.integers(0, 256, n, np.uint8)
    bins = Out(np.uint32, 256, np.bincount(data, minlength=256), start=np.zeros(256, np.uint32))
    return Job([Launch("count_bytes", (n,), (256,), [In(data), bins])], ops=n, traffic=n)
