"""A step of the game of life on a torus of bytes."""

import numpy as np
from spec import In, Job, Launch, Out, sample_grid

SIZES = {"small": 32, "usual": 2000, "gpu": 16_000}


def make(n: int, rng: np.random.Generator) -> Job:
    cells = rng.integers(0, 2, (n, n), np.uint8)
    y, x = at = sample_grid(rng, n, n)
    alive = sum(cells[(y + j) % n, (x + i) % n] for j in (-1, 0, 1) for i in (-1, 0, 1) if i or j)
    out = Out(np.uint8, (n, n), np.asarray((alive == 3) | ((alive == 2) & (cells[at] == 1))), at)
    return Job([Launch("life", (n, n), None, [In(cells), out, n, n])], ops=12 * n * n, traffic=2 * n * n)
