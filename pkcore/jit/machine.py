"""A function's machine code for given arguments: from memory, from disk, or else from the compiler."""

import os
import threading
from collections.abc import Callable
from operator import is_
from typing import Any

from pkcore.jit import cache
from pkcore.jit.fingerprint import fingerprint, signature, source

lock = threading.Lock()
entries: dict[object, Callable[[tuple[Any, ...]], Any]] = {}


def compiled(function: Any, args: tuple[Any, ...], lasting: int) -> Callable[..., Any]:
    """Machine code takes any array for the kind that it was made for, so calls are checked.

    The first `lasting` arguments seldom change. While they are the very objects of the last call, they need no look.
    """
    entry, kept = entry_point(function, args), args[:lasting]
    whole, rest = signature(args), signature(args[lasting:])

    def call(*args: Any) -> Any:
        nonlocal kept
        if not (all(map(is_, args, kept)) and signature(args[lasting:]) == rest):
            if signature(args) != whole:
                return entry_point(function, args)(args)
            kept = args[:lasting]
        return entry(args)

    return call


def entry_point(function: Any, args: tuple[Any, ...]) -> Callable[[tuple[Any, ...]], Any]:
    function = source(function)
    with lock:
        if (key := (function, signature(args))) not in entries:
            name = fingerprint(function, args)
            entries[key] = cache.load(name) or compiled_afresh(name, function, args)
        return entries[key]


def is_stored(function: Any, args: tuple[Any, ...]) -> bool:
    return any(map(os.path.exists, cache.places(fingerprint(source(function), args))))


def compiled_afresh(name: bytes, function: Any, args: tuple[Any, ...]) -> Callable[[tuple[Any, ...]], Any]:
    from pkcore.jit.compiler import compile_for

    entry, code = compile_for(function, args)
    if code is not None:
        cache.store(name, code)
    return lambda args: entry(*args)
