"""A 3 x 3 convolution layer with padding, bias and ReLU, on a flat index."""

import numpy as np
from spec import In, Job, Launch, Out, sample_grid, uniform

SIZES = {"small": (2, 8), "usual": (32, 56), "gpu": (256, 112)}


def make(size: tuple[int, int], rng: np.random.Generator) -> Job:
    channels, side = size
    image, weights = uniform(rng, (channels, side, side)), uniform(rng, (channels, channels, 3, 3), -1, 1)
    bias, padded = uniform(rng, channels), np.pad(image, ((0, 0), (1, 1), (1, 1))).astype(np.float64)
    f, y, x = at = sample_grid(rng, channels, side, side, count=2048)
    taps = [(padded[:, y + j, x + i].T * weights[f, :, j, i]).sum(axis=1) for j in range(3) for i in range(3)]
    out = Out(np.float32, image.shape, np.maximum(bias[f] + sum(taps), 0), at, rtol=1e-4, atol=1e-3)
    launch = Launch("conv3x3", (image.size,), None, [In(image), In(weights), In(bias), out, channels, side])
    return Job([launch], ops=18 * channels * image.size, traffic=2 * image.nbytes)
