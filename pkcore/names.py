"""The names of inputs and edges."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from pkcore.errors import DataError, suggestion
from pkcore.protocols import Array


class Names(Sequence[str]):
    """Distinct names, in order. `Names(range(n))` is "0" … "n−1", without storing a string for each."""

    def __init__(self, names: Sequence[str] | range) -> None:
        self.names = names

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, i: Any) -> Any:
        return list(map(str, self.names[i])) if isinstance(i, slice) else str(self.names[i])

    def __iter__(self) -> Iterator[str]:
        return map(str, self.names)

    def __repr__(self) -> str:
        return f"<{len(self):,} names: {', '.join(self[:8])}{', …' * (len(self) > 8)}>"

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self)}

    def positions(self, names: Sequence[str]) -> Array:
        if isinstance(self.names, range) and (at := whole_numbers(names, len(self))) is not None:
            return at
        try:
            return np.fromiter(map(self.places.__getitem__, names), np.int64, len(names))
        except KeyError as error:
            (unknown,) = error.args
            raise DataError(f"the graph has no input {unknown!r}; {suggestion(unknown, self)}") from None


def whole_numbers(names: Sequence[str], n: int) -> Array | None:
    """The names as numbers, if each is one of "0" … "n−1". JSON converts them much faster than `int` would."""
    with suppress(ValueError, OverflowError):
        text = f"[{','.join(names)}]".encode()
        numbers = msgspec.json.decode(text, type=list[int])
        at = np.fromiter(numbers, np.int64, len(numbers))
        # Writing them again rules out other spellings, such as " 1".
        if len(at) == len(names) and msgspec.json.encode(numbers) == text and ((at >= 0) & (at < n)).all():
            return at
    return None


class NamesByEnds(Sequence[str]):
    """The names "from->to", with #2, #3 … after repeats. Each is made when it is asked for, to save memory.

    The names are distinct only if no vertex has "->" or "#" in its own.
    """

    def __init__(self, vertices: Sequence[str], tails: Array, heads: Array) -> None:
        self.vertices, self.tails, self.heads = vertices, tails, heads
        pairs = tails.astype(np.int64) * len(vertices) + heads
        order = np.argsort(pairs, kind="stable")
        self.repeats: dict[int, int] = {}
        for i in np.flatnonzero(np.diff(pairs[order]) == 0).tolist():
            self.repeats[int(order[i + 1])] = self.repeats.get(int(order[i]), 1) + 1

    def __len__(self) -> int:
        return len(self.tails)

    def __getitem__(self, e: Any) -> Any:
        if isinstance(e := range(len(self))[e], range):
            return [self[i] for i in e]
        return self.name(e, self.tails[e], self.heads[e])

    def __iter__(self) -> Iterator[str]:
        return map(self.name, range(len(self)), self.tails.data, self.heads.data)

    def name(self, e: int, u: int, v: int) -> str:
        return f"{self.vertices[u]}->{self.vertices[v]}" + (f"#{self.repeats[e]}" if e in self.repeats else "")


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with #2, #3 … after repeats. A name that was given with such an ending keeps it."""
    names = list(names)
    taken, counts = set(names), dict.fromkeys(names, 0)
    if len(taken) < len(names):
        for i, name in enumerate(names):
            counts[name] += 1
            if counts[name] > 1:
                while f"{name}#{counts[name]}" in taken:
                    counts[name] += 1
                names[i] = f"{name}#{counts[name]}"
    return names
