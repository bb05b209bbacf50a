"""One pass of a merge sort: each item merges two sorted runs."""

import numpy as np
from spec import In, Job, Launch, Out

SIZES = {"small": 64, "usual": 4096, "gpu": 262_144}
RUN = 128


def make(n: int, rng: np.random.Generator) -> Job:
    runs = np.sort(rng.integers(0, 1 << 30, (2 * n, RUN), np.int32))
    out = Out(np.int32, runs.shape, np.sort(runs.reshape(n, -1)))
    return Job([Launch("merge_runs", (n,), None, [In(runs), out, RUN])], ops=4 * runs.size, traffic=2 * runs.nbytes)
