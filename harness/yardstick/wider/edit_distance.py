"""The edit distance of many pairs of short strings, with a private row."""

import numpy as np
from spec import In, Job, Launch, Out, sample

SIZES = {"small": 16, "usual": 16_384, "gpu": 2_097_152}


def make(n: int, rng: np.random.Generator) -> Job:
    a, b = rng.integers(0, 4, (2, n, 32), np.uint8)
    at = sample(rng, n, 256)
    row = np.tile(np.arange(33), (len(at), 1))
    for i in range(32):
        above, row = row, row + 1
        row[:, 1:] = np.minimum(row[:, 1:], above[:, :-1] + (a[at, i, None] != b[at]))
        row = np.minimum.accumulate(row - np.arange(33), axis=1) + np.arange(33)
    out = Out(np.int32, n, row[:, 32], at)
    return Job([Launch("edit_distance", (n,), None, [In(a), In(b), out])], ops=5 * 1024 * n, traffic=68 * n)
