"""Specs, `name` or `name:key=value,…`, checked against the typed parameters of a factory."""

import inspect
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from pkcore.errors import DataError, UsageError, listing, suggestion
from pkcore.numbers.literals import rational
from pkcore.registry import registry

TYPES = {int: "a whole number", float: "a number", Fraction: "a number", str: "text", Path: "a file"}


class Parameter(NamedTuple):
    name: str
    kind: Any
    default: Any
    help: str
    """The text in `Annotated[kind, "text"]`."""

    def __str__(self) -> str:
        default = "required" if self.required else "optional" if self.default is None else f"default {self.default}"
        return f"{' or '.join(self.choices) or TYPES.get(self.kind, 'text')}; {default}. {self.help}".rstrip()

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def choices(self) -> dict[str, Any]:
        words = (True, False) if self.kind is bool else get_args(self.kind) if get_origin(self.kind) is Literal else ()
        return {str(word).lower(): word for word in words}

    def converted(self, text: str) -> Any:
        if self.choices:
            if text.lower() not in self.choices:
                raise DataError(f"{text!r} is not a choice; {suggestion(text, self.choices)}")
            return self.choices[text.lower()]
        if self.kind not in (int, float, Fraction):
            return Path(text) if self.kind is Path else text
        if self.kind is int and rational(text).denominator != 1:
            raise DataError(f"{text} is not a whole number")
        try:
            return self.kind(rational(text))
        except OverflowError:
            raise DataError(f"{text} is too large for a double") from None


def parameters(factory: Callable[..., Any]) -> dict[str, Parameter]:
    """The keyword-only parameters, by their names in a spec. One without a type has that of its default."""
    found = {}
    for name, p in inspect.signature(factory, eval_str=True).parameters.items():
        if p.kind is p.KEYWORD_ONLY:
            guess = str if p.default is p.empty or p.default is None else type(p.default)
            kind, text = guess if p.annotation is p.empty else p.annotation, ""
            while get_origin(kind) is Annotated or type(None) in get_args(kind):
                if get_origin(kind) is Annotated:
                    kind, text, *_ = get_args(kind)
                else:
                    kind = next(each for each in get_args(kind) if each is not type(None))
            found[name.replace("_", "-")] = Parameter(name, kind, p.default, str(text))
    return found


def reads_text(factory: Callable[..., Any]) -> bool:
    """Whether it parses the rest of its spec itself."""
    return any(p.kind is p.POSITIONAL_ONLY for p in inspect.signature(factory).parameters.values())


def bound(kind: str, spec: str) -> Callable[..., Any]:
    """The factory that the spec names, with the spec's parameters filled in."""
    name, _, text = (part.strip() for part in spec.partition(":"))
    factory = registry().find(kind, name)
    if reads_text(factory):
        return partial(factory, spec.partition(":")[2])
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
            values[known[key].name] = known[key].converted(value)
        except DataError as error:
            raise UsageError(f"{name}'s {key}: {error}") from None
    if missing := [key for key, p in known.items() if p.required and p.name not in values]:
        raise UsageError(f"{name} needs {listing(missing)}, as in {name}:{','.join(f'{key}=…' for key in missing)}")
    return partial(factory, **values)
