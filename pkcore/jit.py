"""When to interpret, and when to compile. The two give the same bits, so the choice is one of speed alone."""

import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from pkcore.errors import UsageError

PATIENCE = 50_000
"""Python does about this many products of weights in the time that numba takes to start."""


def compilable(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(compilable, value))
    if isinstance(value, np.ndarray):
        return not value.dtype.hasobject
    return value is None or isinstance(value, int | float | complex | np.generic)


class Tiered:
    """A function that Python runs until it has had enough work to repay the compiler. Argument types must not vary."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.compiled: Callable[..., Any] | None = None
        choices = {"auto": PATIENCE, "always": -1, "never": np.inf}
        if (choice := os.environ.get("PK_COMPILE", "auto")) not in choices:
            raise UsageError("PK_COMPILE must be auto, always or never")
        self.patience = choices[choice]
        self.brief = self.patience / 10
        self.helper: threading.Thread | None = None

    def __call__(self, work: float, *args: Any) -> Any:
        if self.compiled is None:
            self.patience -= work
            if self.patience < 0 and compilable(args):
                if work > self.brief:
                    self.compile(args)
                elif self.helper is None:  # a live pipe must not wait for the compiler
                    self.helper = threading.Thread(target=self.compile, args=[args])
                    self.helper.start()
        if self.compiled is not None:
            return self.compiled(*args)
        with np.errstate(all="ignore"):  # compiled code is silent too; the callers check their results
            return self.function(*args)

    def compile(self, args: tuple[Any, ...]) -> None:
        from pkcore.compiler import compile_for

        self.compiled = compile_for(self.function, args)


def run(function: Callable[..., Any], work: float, *args: Any) -> Any:
    """One call, compiled if it is worth it."""
    return Tiered(function)(work, *args)
