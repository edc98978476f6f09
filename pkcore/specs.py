"""Specs, `name` or `name:key=value,…`, checked against the typed parameters of a factory."""

import inspect
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, Literal, get_args, get_origin

from pkcore.errors import DataError, UsageError, listing, suggestion
from pkcore.numbers.literals import rational
from pkcore.registry import registry


def parameters(factory: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    signature = inspect.signature(factory, eval_str=True)
    return {name.replace("_", "-"): p for name, p in signature.parameters.items() if p.kind is p.KEYWORD_ONLY}


def bound(kind: str, spec: str) -> Callable[..., Any]:
    """The factory that the spec names, with the spec's parameters filled in."""
    name, _, text = (part.strip() for part in spec.partition(":"))
    factory = registry().find(kind, name)
    if any(p.kind is p.POSITIONAL_ONLY for p in inspect.signature(factory).parameters.values()):
        return partial(factory, spec.partition(":")[2])  # it reads its own text
    known, values = parameters(factory), {}
    for item in filter(str.strip, text.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise UsageError(f"in {spec!r}, {item!r} is not key=value")
        if key not in known:
            raise UsageError(f"{name} has no parameter {key!r}; {suggestion(key, known)}")
        if known[key].name in values:
            raise UsageError(f"{spec!r} gives {key} twice")
        try:
            values[known[key].name] = converted(value, known[key].annotation)
        except DataError as error:
            raise UsageError(f"{name}'s {key}: {error}") from None
    if missing := [key for key, p in known.items() if p.default is p.empty and p.name not in values]:
        raise UsageError(f"{name} needs {listing(missing)}, as in {name}:{','.join(f'{key}=…' for key in missing)}")
    return partial(factory, **values)


def converted(text: str, kind: Any) -> Any:
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    if kind is bool or get_origin(kind) is Literal:
        choices = {"true": True, "false": False} if kind is bool else {word: word for word in get_args(kind)}
        if text.lower() not in choices:
            raise DataError(f"{text!r} is not a choice; {suggestion(text, choices)}")
        return choices[text.lower()]
    if kind is int and rational(text).denominator != 1:
        raise DataError(f"{text} is not a whole number")
    return kind(rational(text)) if kind in (int, float, Fraction) else text
