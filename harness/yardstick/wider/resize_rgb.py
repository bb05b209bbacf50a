"""Enlarges a picture of three bytes to a pixel, with bilinear filtering."""

import numpy as np
from spec import In, Job, Launch, Out, sample_grid

SIZES = {"small": (24, 12), "usual": (960, 540), "gpu": (7680, 4320)}
SCALE = 0.75


def make(size: tuple[int, int], rng: np.random.Generator) -> Job:
    w, h = size
    src = rng.integers(0, 256, (h, w, 3), np.uint8)
    shape = (int(h / SCALE), int(w / SCALE))
    at = sample_grid(rng, *shape)
    y, x = ((side + 0.5) * SCALE - 0.5 for side in at)
    want = np.zeros((len(x), 3))
    for j, i in np.ndindex(2, 2):
        sx, sy = np.floor(x).astype(int) + i, np.floor(y).astype(int) + j
        want += ((1 - abs(x - sx)) * (1 - abs(y - sy)))[:, None] * src[np.clip(sy, 0, h - 1), np.clip(sx, 0, w - 1)]
    out = Out(np.uint8, (*shape, 3), want, at, atol=0.51)
    launch = Launch("resize_rgb", shape[::-1], None, [In(src), out, w, h, SCALE])
    return Job([launch], ops=60 * shape[0] * shape[1], traffic=3 * src.nbytes)
