"""pk state"""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from typer import Argument, Option

from pkcore import export, jit
from pkcore.cli import options
from pkcore.cli.files import writing
from pkcore.cli.graph import To, writer_of
from pkcore.errors import UsageError
from pkcore.learning.answers import AFTER
from pkcore.model import Model


def state(
    file: Annotated[Path, Argument(metavar="FILE", help="What --state has kept.")],
    key: Annotated[str | None, Option(metavar="VALUE", help="Of this key alone; by default, a line for each.")] = None,
    emit: Annotated[str | None, Option(metavar="A,B,…", help="From weights, marginals, best, top and entropy.")] = None,
    top: options.Top = None,
    to: To = None,
    output: options.Output = None,
) -> None:
    """Read a state's totals, weights and best path, even while its stream is running.

    With --to, or an --output whose name ends in a format, write its graph instead, with its weights for priors.

    \b
    Examples:
      pk state routes.db
      pk state shops.db --key berlin --emit marginals
      pk state routes.db --output learned.dot
    """
    writer, own = writer_of(to, output), [Path(f"{file}{ending}") for ending in ("", "-wal", "-shm")]
    if writer and (emit or top):
        raise UsageError(
            "a graph's file holds the weights alone; leave out --emit and --top, or write to a .jsonl file"
        )
    model = Model.load(file)
    if writer:
        data = writer(export.network_of(model, key=None if key is None else key_named(model, key)))
        with writing(output, *own) as write:
            return write(data)
    if set(fields := options.words(emit) or ("weights", "best") * bool(model.engine.learner.members())) - set(AFTER):
        raise UsageError(f"a state can emit {', '.join(AFTER)}")
    wanted = model.engine.chosen(fields, top=top)
    with writing(output, *own) as write:
        for each in (sorted(model.keys(), key=in_order) or [None]) if key is None else [key_named(model, key)]:
            summary, S = model.summary(each), model.engine.S
            numbers = options.given({"loss": summary.loss, "best_loss": summary.best_loss})
            with jit.scope(S):
                numbers |= options.given({"regret": summary.regret})
                answer = {} if each is None else {"key": each}
                answer |= {"t": summary.trials, "with_feedback": summary.with_feedback}
                answer |= {"pending": summary.pending, "expired": summary.expired}
                answer |= dict(zip(numbers, S.written(np.array([*numbers.values()], S.scalar_dtype)), strict=True))
                read = model.engine.read(wanted) if wanted.fields else None
                answer |= {field: value for field in wanted.fields if read for value in read.objects(field, S.written)}
            write(msgspec.json.encode(answer) + b"\n")


def in_order(key: Any) -> tuple[int, Any]:
    """Numbers, then texts, then the other JSON values."""
    return (0, key) if type(key) in (int, float) else (1, key) if isinstance(key, str) else (2, repr(key))


def key_named(model: Model, text: str) -> Any:
    """The key that is this text or, failing that, is written as it."""
    keys = model.keys()
    for key in [text] * (text in keys) or [key for key in keys if msgspec.json.encode(key).decode() == text]:
        return key
    raise UsageError(f"the state has no key {text}")
