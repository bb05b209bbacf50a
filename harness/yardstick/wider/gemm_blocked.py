"""A matrix product with 4 x 4 results for each item, in groups of 8 x 8."""

import numpy as np
from spec import In, Job, Launch, Out, sample_grid, uniform

SIZES = {"small": 32, "usual": 512, "gpu": 4096}


def make(n: int, rng: np.random.Generator) -> Job:
    a, b = uniform(rng, (n, n)), uniform(rng, (n, n))
    row, column = at = sample_grid(rng, n, n, count=1024)
    c = Out(np.float32, (n, n), (a[row].astype(np.float64) * b[:, column].T).sum(axis=1), at, rtol=1e-4)
    return Job([Launch("gemm", (n // 4, n // 4), (8, 8), [n, In(a), In(b), c])], ops=2 * n**3, traffic=12 * n * n)
