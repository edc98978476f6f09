"""Compiles plain Python with numba. Only this module and `lowering` import numba.

Tuples with protocol methods get a numba type of their own, so that declaring those methods touches nobody else's
tuples. The plain functions that they call are found by reading their code, so nothing needs a decorator.
"""

import functools
import inspect
import os
import re
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from numba import extending
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from pkcore.errors import UsageError
from pkcore.jit.cache import Code
from pkcore.jit.fingerprint import METHODS, classes, constants, methods, named_in, reached, source
from pkcore.jit.lowering import Part, Pipeline

# Without its runtime numba cannot allocate, and stops counting references, which would cost more than a small sweep.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": Pipeline}
INNER = {**OPTIONS, "forceinline": True}
WIDE = 8
"""A tuple with this many fields is passed by reference, even if it has no methods."""

known: set[object] = set()


@infer_getattr
class OwnFields(AttributeTemplate):  # type: ignore[misc]
    """Asked before the methods are, so that a field may have the name of another protocol's method."""

    key = Part

    def generic_resolve(self, part: Any, name: str) -> Any:
        if name in (numbers := constants(part.instance_class)):
            return numba.typeof(numbers[name])
        return part[part.fields.index(name)] if name in part.fields else None


def declare(name: str, example: Callable[..., Any]) -> None:
    @functools.wraps(example)
    def resolve(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, name, None)

    extending.overload_method(Part, name, jit_options=INNER, strict=False)(resolve)


for method in METHODS.items():
    declare(*method)


def register_class(kind: type) -> None:
    if kind not in known and (methods(kind) or len(getattr(kind, "_fields", ())) >= WIDE):
        known.add(kind)
        extending.typeof_impl.register(kind)(lambda part, _: Part([numba.typeof(v) for v in part], type(part)))


def register_function(function: Callable[..., Any]) -> None:
    if function not in known:
        known.add(function)
        extending.overload(function, jit_options=INNER, strict=False)(lambda *args, **keywords: source(function))


def compile_for(function: FunctionType, args: tuple[Any, ...]) -> tuple[Callable[..., Any], Code | None]:
    """Compile for exactly these types of argument. Returns the function, and its code if other processes can run it."""
    functions = reached(function, args)
    for kind in classes(args):
        register_class(kind)
    for callee in filter(inspect.isfunction, (value for each in functions for value in named_in(each))):
        register_function(callee)
    dispatcher = numba.njit(function, nogil=True, **OPTIONS)
    try:
        entry = dispatcher.compile(tuple(map(numba.typeof, args)))
    except Exception as error:  # of many kinds, and each some pages long
        raise UsageError(refusal(error, functions)) from error
    known.add(dispatcher)  # which owns the code
    (result,) = dispatcher.overloads.values()
    if result.environment.consts or result.library.has_dynamic_globals:
        return entry, None
    names = result.fndesc.llvm_cpython_wrapper_name, result.fndesc.env_name
    return entry, Code(result.library._get_compiled_object(), *names)


def refusal(error: Exception, functions: list[FunctionType]) -> str:
    """Where numba gave up and why, in one line. It reports the innermost call first."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    files = {os.path.abspath(function.__code__.co_filename) for function in functions}
    places = [(os.path.abspath(file), line) for file, line in re.findall(r'File "(.+?)", line (\d+)', text)]
    place = next((f"{file}, line {line}" for file, line in places if file in files), "this learner")
    inner = re.findall(r"\w+Error: (?:Failed in .*\n\s*)?(?!Failed in)(.+)", text)[-1:]
    reason = [*inner, *re.findall(r"(?m)^(?!Failed in).+", text), type(error).__name__][0]
    if re.search("NRT required|Only accept returning of array", reason):
        reason = "it makes an array, a list or a string, and compiled code cannot allocate"
    return f"numba cannot compile {place}: {reason.strip().rstrip('.:')}"
