"""A bitonic sort of each block of keys in local memory."""

import numpy as np
from spec import In, Job, Launch, Local, Out

SIZES = {"small": 2, "usual": 1024, "gpu": 131_072}


def make(n: int, rng: np.random.Generator) -> Job:
    keys = rng.integers(0, 1 << 30, (n, 256), np.uint32)
    out = Out(np.uint32, keys.shape, np.sort(keys))
    launch = Launch("sort_block", (keys.size,), (256,), [In(keys), out, Local(1024)])
    return Job([launch], ops=36 * 6 * keys.size, traffic=2 * keys.nbytes)
