"""The names of inputs and edges."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from pkcore.errors import DataError, suggestion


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
        return f"Names({self.names!r})"

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self)}

    def positions(self, names: Sequence[str]) -> list[int]:
        try:
            if not isinstance(self.names, range):
                return list(map(self.places.__getitem__, names))
            found = list(map(int, names))
            if list(map(str, found)) == list(names) and all(map(self.names.__contains__, found)):
                return found
        except (KeyError, ValueError):
            pass
        unknown = next(name for name in names if name not in self.places)
        raise DataError(f"the graph has no input {unknown!r}; {suggestion(unknown, self)}")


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
