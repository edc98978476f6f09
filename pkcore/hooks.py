"""The hooks that a plugin implements. They only register: nothing calls a hook once trials are running.

Each returns a mapping from a name to a factory, or to the factory's "module:attribute", which is imported on use.
A factory's keyword-only parameters are the parameters of its spec, and its docstring is its help.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import pluggy

API = 1
"""The version of all that a plugin relies on. A plugin says which it is written for, as `PK_API`."""

hookspec = pluggy.HookspecMarker("pk")
hookimpl = pluggy.HookimplMarker("pk")

Factories: TypeAlias = Mapping[str, Callable[..., Any] | str]


@hookspec
def pk_backends() -> Factories:  # type: ignore[empty-body]
    """`factory(**parameters) -> Backend`, or a bare `Semiring` for kernels. One that takes `digits` gets --digits."""


@hookspec
def pk_graphs() -> Factories:  # type: ignore[empty-body]
    """`factory(**parameters) -> Network, Expression, Dual or Graph`; or `factory(text, /)` to parse its own spec."""


@hookspec
def pk_learners() -> Factories:  # type: ignore[empty-body]
    """`factory(graph, S, **parameters) -> (Learner, Fields)`, or a subclass of `Rule`."""


@hookspec
def pk_formats() -> Factories:  # type: ignore[empty-body]
    """`factory(path) -> Network or Expression`, under the end of the file's name, such as ".csv"."""


@hookspec
def pk_writers() -> Factories:  # type: ignore[empty-body]
    """`factory(network) -> bytes`, under the end of the file's name."""


@hookspec
def pk_readers() -> Factories:  # type: ignore[empty-body]
    """`factory(file, layout) -> Iterator[(line, trial or DataError)]`, under the end of the file's name."""


@hookspec
def pk_losses() -> Factories:  # type: ignore[empty-body]
    """`factory(S) -> Loss`, for `eg:loss=NAME`."""


@hookspec
def pk_theorems() -> Factories:  # type: ignore[empty-body]
    """`factory(graph, S, **parameters) -> Theorem`, under its learner's name. The parameters are the learner's."""
