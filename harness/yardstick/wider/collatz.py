"""The length of Collatz sequences, in 64 bits."""

import numpy as np
from spec import Job, Launch, Out, sample

SIZES = {"small": 64, "usual": 131_072, "gpu": 16_777_216}


def make(n: int, rng: np.random.Generator) -> Job:
    at = sample(rng, n, 512)
    value, count = at.astype(np.int64) + 1, np.zeros(len(at), np.uint32)
    while (value != 1).any():
        count += value != 1
        value = np.where(value == 1, 1, np.where(value % 2 == 1, 3 * value + 1, value // 2))
    return Job([Launch("collatz", (n,), None, [Out(np.uint32, n, count, at)])], ops=1000 * n, traffic=4 * n)
