"""What a reader of tables needs to know, to make trials of their rows."""

from typing import NamedTuple

from pkcore.names import Names


class Layout(NamedTuple):
    inputs: Names
    open: bool
    """Whether a new name takes a free input."""
    values: str | None
    """The field for a row's values: "loss", "factor" or "x"."""
    outcome: str | None
    """What y is: "real", "binary" or "symbol". None if the learner reads none."""
    sparse: bool
    """Whether a trial may leave inputs out."""
    column: str | None
    """--outcome"""
    positive: str | None
    """--positive"""
    header: list[str] | None
    """--columns"""
    carried: dict[str, str]
    """The columns that are no inputs, and the field that each becomes."""
