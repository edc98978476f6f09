"""Random numbers as a pure function of a seed and counters (SplitMix64), the same in Python and compiled."""

import numpy as np

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
FIRST, SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def fork(stream: np.uint64, i: int) -> np.uint64:
    """The i-th stream below this one."""
    z = stream + np.uint64(i + 1) * GOLDEN
    z = (z ^ (z >> np.uint64(30))) * FIRST
    z = (z ^ (z >> np.uint64(27))) * SECOND
    return z ^ (z >> np.uint64(31))


def uniform(stream: np.uint64, i: int) -> float:
    """The stream's i-th number in [0, 1)."""
    return float(fork(stream, i) >> np.uint64(11)) * 2.0**-53
