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
    """Distinct names, in order. `Names(range(n))` is "0" … "n−1", which a million inputs need no strings for."""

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
        with suppress(KeyError, ValueError, OverflowError):
            if not isinstance(self.names, range):
                return np.fromiter(map(self.places.__getitem__, names), np.int64, len(names))
            text = ",".join(names).encode()
            # JSON has one way to write a whole number, so what reads back as the same text was written that way.
            found = msgspec.json.decode(b"[%b]" % text, type=list[int])
            at = np.array(found, np.int64)
            if (
                len(at) == len(names)
                and msgspec.json.encode(found)[1:-1] == text
                and ((at >= 0) & (at < len(self))).all()
            ):
                return at
        unknown = next(name for name in names if name not in self.places)
        raise DataError(f"the graph has no input {unknown!r}; {suggestion(unknown, self)}")


class Spelled(Sequence[str]):
    """ "from->to" for each edge, with #2, #3 … after repeats. A million edges need no strings for that.

    The names are distinct only if no vertex has "->" or "#" in its own.
    """

    def __init__(self, vertices: Sequence[str], tails: Array, heads: Array) -> None:
        self.vertices, self.tails, self.heads = vertices, tails, heads
        pairs = tails.astype(np.int64) * len(vertices) + heads
        order = np.argsort(pairs, kind="stable")
        self.turns: dict[int, int] = {}
        for i in np.flatnonzero(np.diff(pairs[order]) == 0).tolist():
            self.turns[int(order[i + 1])] = self.turns.get(int(order[i]), 1) + 1

    def __len__(self) -> int:
        return len(self.tails)

    def __getitem__(self, e: Any) -> Any:
        if isinstance(e := range(len(self))[e], range):
            return [self[i] for i in e]
        return self.name(e, self.tails[e], self.heads[e])

    def __iter__(self) -> Iterator[str]:
        return map(self.name, range(len(self)), self.tails.data, self.heads.data)

    def name(self, e: int, u: int, v: int) -> str:
        return f"{self.vertices[u]}->{self.vertices[v]}" + (f"#{self.turns[e]}" if e in self.turns else "")


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with #2, #3 … after repeats. A name that was given with such an ending keeps it."""
    names = list(names)
    taken, turns = set(names), dict.fromkeys(names, 0)
    if len(taken) < len(names):
        for i, name in enumerate(names):
            turns[name] += 1
            if turns[name] > 1:
                while f"{name}#{turns[name]}" in taken:
                    turns[name] += 1
                names[i] = f"{name}#{turns[name]}"
    return names
