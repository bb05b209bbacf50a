"""A matrix product whose first dimension counts rows, so that neighbours are far apart."""

import numpy as np
from spec import In, Job, Launch, Out, sample_grid, uniform

SIZES = {"small": 16, "usual": 400, "gpu": 2000}


def make(n: int, rng: np.random.Generator) -> Job:
    a, b = uniform(rng, (n, n)), uniform(rng, (n, n))
    row, column = at = sample_grid(rng, n, n, count=1024)
    c = Out(np.float32, (n, n), (a[row].astype(np.float64) * b[:, column].T).sum(axis=1), at, rtol=1e-4)
    return Job([Launch("multiply", (n, n), None, [n, In(a), In(b), c])], ops=2 * n**3, traffic=12 * n * n)
