"""A step of particles kept as an array of structs, which bounce off the walls."""

import numpy as np
from spec import In, Job, Launch, Out, round_up, sample, uniform

SIZES = {"small": 100, "usual": 500_000, "gpu": 16_000_000}


def make(n: int, rng: np.random.Generator) -> Job:
    before, at = uniform(rng, (n, 7), 1, 2), sample(rng, n)
    want = before[at].astype(np.float64)
    want[:, 4] -= 9.8 * 0.5 / want[:, 6]
    want[:, :3] += 0.5 * want[:, 3:6]
    low = want[:, 1] < 1
    want[low, 1], want[low, 4] = 2 - want[low, 1], -want[low, 4]
    after = Out(np.float32, (n, 7), want, at, atol=1e-5, outliers=1e-4)
    return Job([Launch("advance", (round_up(n, 64),), (64,), [In(before), after, 0.5, n])], ops=12 * n, traffic=56 * n)
