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
from pkcore.errors import UsageError, suggestion
from pkcore.learning.answers import AFTER, Wanted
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
        raise UsageError("a graph's file holds only weights; leave out --emit and --top, or write to a .jsonl file")
    model = Model.load(file)
    chosen = None if key is None else key_named(model, key)
    if writer:
        data = writer(export.network_of(model, key=chosen))
        with writing(output, *own) as write:
            return write(data)
    fields = options.words(emit) or (("weights", "best") if model.engine.learner.members() else ())
    if not set(fields) <= set(AFTER):
        raise UsageError(f"a state can emit {', '.join(AFTER)}")
    wanted = model.engine.chosen(fields, top=top)
    keys = sorted(model.keys(), key=in_order) if key is None else [chosen]
    with writing(output, *own) as write:
        for each in keys or [None]:
            write(msgspec.json.encode(description(model, each, wanted)) + b"\n")


def description(model: Model, key: Any, wanted: Wanted) -> dict[str, Any]:
    summary, S = model.summary(key), model.engine.S
    answer = {} if key is None else {"key": key}
    answer |= {"t": summary.trials, "with_feedback": summary.with_feedback}
    answer |= {"pending": summary.pending, "expired": summary.expired}
    with jit.scope(S):
        losses = options.given({"loss": summary.loss, "best_loss": summary.best_loss, "regret": summary.regret})
        answer |= zip(losses, S.written(np.array(list(losses.values()), S.scalar_dtype)), strict=True)
        if wanted.fields:
            read = model.engine.read(wanted)
            answer |= {field: value for field in wanted.fields for value in read.objects(field, S.written)}
    return answer


def in_order(key: Any) -> tuple[int, Any]:
    """Numbers, then texts, then the other JSON values."""
    if type(key) in (int, float):
        return 0, key
    return (1, key) if isinstance(key, str) else (2, repr(key))


def key_named(model: Model, text: str) -> Any:
    """The key that is this text or, failing that, whose JSON is."""
    if text in (keys := model.keys()):
        return text
    for key in keys:
        if msgspec.json.encode(key).decode() == text:
            return key
    raise UsageError(f"the state has no key {text}; {suggestion(text, map(str, keys))}")
