"""Compiles plain Python with numba. Only this module and `lowering` import numba.

Tuples with protocol methods get a numba type of their own, so that declaring those methods touches nobody else's
tuples. The plain functions that they call are found by reading their code, so nothing needs a decorator.
"""

import functools
import hashlib
import inspect
import marshal
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any, Protocol

import numba
import numpy as np
from numba import extending, types
from numba._dispatcher import compute_fingerprint
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from pkcore import protocols
from pkcore.errors import UsageError
from pkcore.lowering import Part, Pipeline

PYTHON_ONLY = {"number", "written", *vars(protocols.Graph)}
METHODS = {
    name: member
    for protocol in vars(protocols).values()
    if inspect.isclass(protocol) and Protocol in protocol.__bases__
    for name, member in vars(protocol).items()
    if inspect.isfunction(member) and not name.startswith("_") and name not in PYTHON_ONLY
}

# Without its runtime numba cannot allocate, and stops counting references, which would cost more than a small sweep.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": Pipeline}
INNER = {**OPTIONS, "forceinline": True}
WIDE = 8
"""A tuple with this many fields is passed by reference, even if it has no methods."""

lock = threading.Lock()
known: set[object] = set()
entries: dict[object, Callable[..., Any]] = {}


@infer_getattr
class OwnFields(AttributeTemplate):  # type: ignore[misc]
    """Asked before the methods are, so that a field may have the name of another protocol's method."""

    key = Part

    def generic_resolve(self, part: Any, name: str) -> Any:
        return part[part.fields.index(name)] if name in part.fields else None


def declare(name: str, example: Callable[..., Any]) -> None:
    @functools.wraps(example)
    def resolve(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, name, None)

    extending.overload_method(Part, name, jit_options=INNER, strict=False)(resolve)


for method in METHODS.items():
    declare(*method)


def methods_of(value: object) -> Iterator[FunctionType]:
    """The protocol methods of every tuple within `value`, whose classes are registered on the way."""
    if isinstance(value, tuple):
        kind = type(value)
        found = [f for name in sorted(METHODS) if inspect.isfunction(f := getattr(kind, name, None))]
        if (found or len(getattr(kind, "_fields", ())) >= WIDE) and kind not in known:
            known.add(kind)
            extending.typeof_impl.register(kind)(lambda part, _: Part([numba.typeof(v) for v in part], type(part)))
        yield from found
        for item in value:
            yield from methods_of(item)


def fingerprint(functions: list[FunctionType]) -> bytes:
    """Register all that `functions` call, and describe that code and the constants that it freezes."""
    parts = []
    for function in functions:  # the list grows
        code = function.__code__
        parts.append(marshal.dumps((code.co_code, code.co_consts, code.co_names, function.__defaults__), 2))
        for name in code.co_names:
            value = function.__globals__.get(name)
            if inspect.isfunction(value):
                register(value)
                if source(value) not in functions:
                    functions.append(source(value))
            elif isinstance(value, np.ndarray):
                parts.append(value.tobytes())
            elif isinstance(value, int | float | complex | str | tuple | np.generic | type):
                parts.append(repr((value, getattr(value, "_fields", None))).encode())
    return b"".join(parts)


def source(function: Any) -> Any:
    return getattr(function, "compiled_as", function)


def register(function: Callable[..., Any]) -> None:
    if function not in known:
        known.add(function)
        extending.overload(function, jit_options=INNER, strict=False)(lambda *args, **keywords: source(function))


def layout(kind: Any) -> object:
    """A numba type with the names of its classes and fields, which its own name leaves out."""
    if isinstance(kind, types.BaseTuple):
        owner = getattr(kind, "instance_class", tuple)
        return repr(owner), getattr(kind, "fields", None), [layout(item) for item in kind]
    return str(kind)


class LeanCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing the rest of the compiler, which takes 0.4 s and 60 MB."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def compile_for(function: Any, args: tuple[Any, ...]) -> Callable[..., Any]:
    """`function`, compiled. Machine code takes any array for the kind that it was made for, so calls are checked.

    numba's dispatcher would walk through every tuple on every call. Here an argument that is the very object of the
    last call is not looked at again.
    """
    entry, forms, last = entry_point(function, args), list(map(compute_fingerprint, args)), args

    def call(*args: Any) -> Any:
        nonlocal last
        for new, old, form in zip(args, last, forms, strict=True):
            if new is not old and (type(new) is not type(old) or compute_fingerprint(new) != form):
                return entry_point(function, args)(*args)
        last = args
        return entry(*args)

    return call


def entry_point(function: Any, args: tuple[Any, ...]) -> Callable[..., Any]:
    """The machine code for arguments of exactly these types, from the disk cache if it is there."""
    with lock:
        function = source(function)
        reached = [function, *methods_of(args)]
        signature = tuple(map(numba.typeof, args))
        if (function, signature) not in entries:
            described = repr(([layout(kind) for kind in signature], INNER, numba.config.BOUNDSCHECK)).encode()
            digest = hashlib.sha256(fingerprint(reached) + described).hexdigest()[:24]
            # numba names its cache files after the function, and watches only that function's file. A name of its
            # own for each digest keeps stale code out, and keeps two processes from writing each other's files.
            copy = FunctionType(function.__code__, function.__globals__)
            copy.__qualname__ = f"{function.__name__}_{digest}"
            dispatcher = numba.njit(copy, nogil=True, **OPTIONS)
            # numba cannot find a class again that has no module to import, and would only pile up files.
            if not re.search(rb"__main__|<locals>", described):
                with suppress(RuntimeError):  # there is no folder to write to
                    dispatcher._cache = LeanCache(copy)
            try:
                entries[function, signature] = dispatcher.compile(signature)
            except Exception as error:  # of many kinds, and each some pages long
                raise UsageError(refusal(error, reached)) from error
            known.add(dispatcher)  # which owns the code
        return entries[function, signature]


def refusal(error: Exception, reached: list[FunctionType]) -> str:
    """Where numba gave up and why, in one line. It reports the innermost call first."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    files = {os.path.abspath(function.__code__.co_filename) for function in reached}
    places = [(os.path.abspath(file), line) for file, line in re.findall(r'File "(.+?)", line (\d+)', text)]
    place = next((f"{file}, line {line}" for file, line in places if file in files), "this learner")
    inner = re.findall(r"\w+Error: (?:Failed in .*\n\s*)?(?!Failed in)(.+)", text)[-1:]
    reason = [*inner, *re.findall(r"(?m)^(?!Failed in).+", text), type(error).__name__][0]
    if re.search("NRT required|Only accept returning of array", reason):
        reason = "it makes an array, a list or a string, and compiled code cannot allocate"
    return f"numba cannot compile {place}: {reason.strip().rstrip('.:')}"
