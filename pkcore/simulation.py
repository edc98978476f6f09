"""Seeded example trials: each input has a mean of its own, and noise around it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from pkcore.model import Model
from pkcore.protocols import Array

NUMBERS_AT_ONCE = 2**16


def simulated(model: Model, count: int, seed: int) -> Iterator[list[dict[str, Any]]]:
    """Batches of trials. A longer run begins with the shorter one."""
    random, fields, n = np.random.default_rng(seed % 2**64), model.fields, len(model.graph.inputs)
    if fields.examples:
        yield from ([trial] for trial in islice(fields.examples(random), count))
        return
    means, step = random.uniform(0.2, 0.8, n), max(1, NUMBERS_AT_ONCE // max(1, n))
    for start in range(0, count, step):
        values = means + random.uniform(-0.19, 0.19, (min(step, count - start), n))
        if fields.outcome:
            yield forecasts(values - means, means, binary=fields.outcome != "real")
        else:
            yield [{fields.values or "": row} for row in values.round(3).tolist()]


def forecasts(noise: Array, means: Array, binary: bool) -> list[dict[str, Any]]:
    """y is the noise of the input with the least mean. Another errs the more, the further its mean is from that one."""
    truth = noise[:, means.argmin()] if len(means) else np.zeros(len(noise))
    x = (truth[:, None] + noise * (means - means.min(initial=1))).round(3)
    y = (truth > 0).astype(int) if binary else truth.round(3)
    return [{"x": row, "y": y_t} for row, y_t in zip(x.tolist(), y.tolist(), strict=True)]
