"""When to interpret, and when to compile. The two give the same bits, so the choice is one of speed alone."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from pkcore.errors import UsageError
from pkcore.jit.fingerprint import compilable, signature

PATIENCE = 30_000
"""Python does this many products of weights in about 0.3 s. A function that has had more work is compiled."""


warm: set[object] = set()
"""The calls that this process has already compiled, so that others like them need not wait."""
spent: dict[object, float] = {}
"""The work that `run` has been given for each kind of call."""


mode: ContextVar[str | None] = ContextVar("mode", default=None)


@contextmanager
def forced(choice: str) -> Iterator[None]:
    """Overrides PK_COMPILE for what is made in here."""
    token = mode.set(choice)
    try:
        yield
    finally:
        mode.reset(token)


def scope(S: object) -> AbstractContextManager[Any]:
    """A backend whose library keeps its precision in a global has a method `scope`, which sets that for a while."""
    return getattr(S, "scope", nullcontext)()


class Tiered:
    """A function that Python runs until it has had enough work to repay the compiler.

    A call whose arguments differ in type or layout from the first compiled call's is right, but slow. The first
    `lasting` arguments, such as a backend, a plan and a learner, are mostly the same objects from call to call.
    """

    def __init__(self, function: Callable[..., Any], lasting: int = 3) -> None:
        self.function, self.lasting = function, lasting
        self.compiled: Callable[..., Any] | None = None
        choices = {"auto": PATIENCE, "always": -1, "never": np.inf}
        if (choice := mode.get() or os.environ.get("PK_COMPILE", "auto")) not in choices:
            raise UsageError("PK_COMPILE must be auto, always or never")
        self.patience = choices[choice]
        self.brief = self.patience / 10
        """A call with less work than this never waits for machine code."""
        self.key: object = None
        self.helper: threading.Thread | None = None

    def __call__(self, work: float, *args: Any) -> Any:
        if self.compiled is not None or self.ready(work, *args):
            return self.compiled(*args)  # type: ignore[misc]
        with np.errstate(all="ignore"), scope(args[0]):  # compiled code is silent too; callers check the results
            return self.function(*args)

    @property
    def never(self) -> bool:
        return self.patience == np.inf

    def ready(self, work: float, *args: Any) -> bool:
        """Whether it is compiled, counting this work. For a function that Python would run too slowly."""
        if self.compiled is None and not self.never:
            self.consider(work, args)
        return self.compiled is not None

    def consider(self, work: float, args: tuple[Any, ...]) -> None:
        if self.key is None:
            self.key = self.function, signature(args)
            self.patience = self.patience if compilable(args) else np.inf
        self.patience -= work
        if self.key in warm or (self.patience < 0 and work > self.brief):
            self.compile(args)
        elif self.patience < 0 and self.helper is None:  # a live pipe must not wait for the compiler
            self.helper = threading.Thread(target=self.compile, args=[args])
            self.helper.start()
        elif self.brief < work and self.patience > 0 and not self.never:  # code on disk repays a far smaller job
            self.compile(args, afresh=False)

    def compile(self, args: tuple[Any, ...], afresh: bool = True) -> None:
        from pkcore.jit.machine import compiled, is_stored

        try:
            if afresh or is_stored(self.function, args):
                self.compiled = compiled(self.function, args, self.lasting)
                warm.add(self.key)
        except UsageError as error:
            if self.brief < 0:  # PK_COMPILE=always
                raise
            self.patience = np.inf
            warnings.warn_explicit(f"{error}; it runs in Python, which is slower", RuntimeWarning, "pk", 0)


def run(function: Callable[..., Any], work: float, *args: Any) -> Any:
    """Call `function` once, compiled if that is worth it. `work` is roughly how many products the call takes."""
    key, tiered = (function, signature(args)), Tiered(function)
    if key in warm and not tiered.never:  # for a small graph, deciding again would cost more than the call
        from pkcore.jit.machine import entry_point

        return entry_point(function, args)(args)
    total = spent[key] = spent.get(key, 0) + work
    return tiered(total if total > 10 * PATIENCE else work, *args)  # many small calls, as for many keys, add up


run_compiled = run
"""The name of `run` in the public API."""


F = TypeVar("F", bound=Callable[..., Any])


def separable(readout: F) -> F:
    """Marks a `readout(S, G, learner, …)`. A learner that must stay in Python can have it compiled by itself."""

    @wraps(readout)
    def call(S: Any, G: Any, learner: Any, *args: Any) -> Any:
        return learner.separately(readout, *args) if hasattr(learner, "separately") else readout(S, G, learner, *args)

    vars(call)["compiled_as"] = readout
    return cast(F, call)
