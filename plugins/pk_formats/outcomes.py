"""The label of a row, as a trial's y."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pk_formats.decimals import json_number
from pkcore import DataError, Layout, UsageError, rational

TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0}


def outcome_reader(layout: Layout, with_point: Callable[[str], str] = str) -> Callable[[str], Any]:
    """`with_point` rewrites a number that may have a decimal comma."""
    if layout.outcome is None and (layout.column or layout.positive):
        raise UsageError(f"this learner reads {layout.values}, and no outcome; leave out --outcome and --positive")
    if layout.outcome != "binary" and layout.positive is None:
        return lambda label: json_number(with_point(label))

    def meaning(label: str) -> object:
        """The same for "+1", "1.0" and "Yes"."""
        with suppress(DataError):
            return rational(with_point(label))
        return TRUTHS.get(label.casefold(), label.casefold())

    positive = meaning(layout.positive or "1")

    @lru_cache(1000)
    def binary(label: str) -> int:
        if layout.positive is None and meaning(label) not in (0, 1, -1):
            raise DataError(f"the outcome {label!r} is not 0, 1 or −1; name the label that counts as 1 with --positive")
        return int(meaning(label) == positive)

    return binary
