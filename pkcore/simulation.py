"""Seeded example trials: each input has a mean of its own, and noise around it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from pkcore.model import Model

NUMBERS_AT_ONCE = 2**16


def simulated(model: Model, count: int, seed: int) -> Iterator[list[dict[str, Any]]]:
    """Batches of trials. A longer run begins with the shorter one."""
    random, field, n = np.random.default_rng(seed % 2**64), model.engine.fields.values or "", len(model.graph.inputs)
    outcome = model.engine.fields.outcome
    if examples := model.engine.fields.examples:
        yield from ([trial] for trial in islice(examples(random), count))
        return
    means, step = random.uniform(0.2, 0.8, n), max(1, NUMBERS_AT_ONCE // max(1, n))
    for start in range(0, count, step):
        values = means + random.uniform(-0.19, 0.19, (min(step, count - start), n))
        if outcome is None:
            yield [{field: row} for row in values.round(3).tolist()]
        else:  # a forecast is right up to its mean's distance from the best one
            truth = values[:, means.argmin()] - means.min() if n else np.zeros(len(values))
            x = (truth[:, None] + (values - means) * (means - means.min(initial=1))).round(3)
            y = truth.round(3) if outcome == "real" else (truth > 0).astype(int)
            yield [{"x": row, "y": y_t} for row, y_t in zip(x.tolist(), y.tolist(), strict=True)]
