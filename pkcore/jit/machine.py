"""A function's machine code for given arguments: from memory, from disk, or else from the compiler."""

import threading
from collections.abc import Callable
from typing import Any

from pkcore.jit import cache
from pkcore.jit.fingerprint import fingerprint, signature, source

lock = threading.Lock()
entries: dict[object, Callable[[tuple[Any, ...]], Any]] = {}


def compiled(function: Any, args: tuple[Any, ...]) -> Callable[..., Any]:
    """Machine code takes any array for the kind that it was made for, so calls are checked.

    An argument that is the very object of the last call is not looked at again.
    """
    entry, signatures, last = entry_point(function, args), list(map(signature, args)), args

    def call(*args: Any) -> Any:
        nonlocal last
        for new, old, expected in zip(args, last, signatures, strict=True):
            if new is not old and signature(new) != expected:
                return entry_point(function, args)(args)
        last = args
        return entry(args)

    return call


def entry_point(function: Any, args: tuple[Any, ...]) -> Callable[[tuple[Any, ...]], Any]:
    function = source(function)
    with lock:
        if (key := (function, signature(args))) not in entries:
            name = fingerprint(function, args)
            entries[key] = cache.load(name) or compiled_afresh(name, function, args)
        return entries[key]


def compiled_afresh(name: bytes, function: Any, args: tuple[Any, ...]) -> Callable[[tuple[Any, ...]], Any]:
    from pkcore.jit.compiler import compile_for

    entry, code = compile_for(function, args)
    if code is not None:
        cache.store(name, code)
    return lambda args: entry(*args)
