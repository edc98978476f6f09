"""The label of a row, as a trial's y."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pkcore import DataError, Layout, UsageError, rational

TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0}


def outcome_reader(
    layout: Layout, number: Callable[[str], Any], text: Callable[[str], str] = str
) -> Callable[[str], Any]:
    """`number` reads a label that is a number, and `text` spells one with a decimal point."""
    if layout.outcome is None and (layout.column or layout.positive):
        raise UsageError(f"this learner reads {layout.values}, and no outcome; leave out --outcome and --positive")
    if layout.outcome != "binary" and layout.positive is None:
        return number

    def meaning(label: str) -> object:
        with suppress(DataError):
            return rational(text(label))
        return TRUTHS.get(label.casefold(), label.casefold())

    positive, known = meaning(layout.positive or "1"), dict[str, int]()

    def binary(label: str) -> int:
        if label not in known:
            if layout.positive is None and meaning(label) not in (0, 1, -1):
                raise DataError(
                    f"the outcome {label!r} is not 0, 1 or −1; name the label that counts as 1 with --positive"
                )
            if len(known) > 1000:
                known.clear()
            known[label] = int(meaning(label) == positive)
        return known[label]

    return binary
