"""All that decides a function's machine code: the types of its arguments, and the code and constants that it reaches.

numba's own cache watches only the file of the outermost function, and so goes stale when any other is edited.
"""

import dis
import inspect
import marshal
import math
from collections.abc import Hashable, Iterator
from operator import attrgetter
from types import FunctionType, ModuleType
from typing import Any, Protocol

import numpy as np

from pkcore import protocols

PYTHON_ONLY = {"number", "written", *vars(protocols.Graph)}
METHODS = {
    name: member
    for protocol in vars(protocols).values()
    if inspect.isclass(protocol) and Protocol in protocol.__bases__
    for name, member in vars(protocol).items()
    if inspect.isfunction(member) and not name.startswith("_") and name not in PYTHON_ONLY
}
"""The methods that compiled code can call."""
NUMBERS: dict[type, type] = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}
LAYOUT = attrgetter("dtype", "ndim")


def signature(value: Any) -> Hashable:
    """The type of a value, in as much detail as machine code depends on."""
    kind = type(value)
    if isinstance(value, tuple):  # each call of compiled code comes here, so the usual array is spared a call
        return kind, *[LAYOUT(v) if type(v) is np.ndarray and v.flags.carray else signature(v) for v in value]
    if isinstance(value, np.ndarray):
        return LAYOUT(value), value.flags.carray or value.flags.num
    return NUMBERS.get(kind, kind)


def parts(value: Any) -> Iterator[Any]:
    """The value, and all that is within its tuples."""
    yield value
    for item in value if isinstance(value, tuple) else ():
        yield from parts(item)


def compilable(value: Any) -> bool:
    return all(
        not part.dtype.hasobject if isinstance(part, np.ndarray) else isinstance(part, (tuple, np.generic, *NUMBERS))
        for part in parts(value)
        if part is not None
    )


def classes(value: Any) -> list[type]:
    return list(dict.fromkeys(type(part) for part in parts(value) if isinstance(part, tuple)))


def methods(kind: type) -> list[FunctionType]:
    return [method for name in sorted(METHODS) if inspect.isfunction(method := getattr(kind, name, None))]


def constants(kind: type) -> dict[str, Any]:
    """The numbers that a class holds, such as a semiring's `one`. The compiler folds them in."""
    return {name: value for name in dir(kind) if type(value := getattr(kind, name, None)) in NUMBERS}


def source(function: Any) -> Any:
    """What is compiled in place of this function."""
    return getattr(function, "compiled_as", function)


def named_in(function: FunctionType) -> list[Any]:
    """The values of its free variables, of the globals that it names, and of what it takes from modules."""
    code, scope = function.__code__, function.__globals__
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    values += [scope[name] for name in code.co_names if name in scope]
    if any(isinstance(value, ModuleType) and value not in (np, math) for value in values):
        scope, value = scope | dict(zip(code.co_freevars, values, strict=False)), None
        for instruction in dis.get_instructions(code):
            if isinstance(value, ModuleType) and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                values.append(value := getattr(value, instruction.argval, None))
            elif instruction.opname != "EXTENDED_ARG":
                value = scope.get(instruction.argval) if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF") else None
    return values


def reached(function: FunctionType, args: tuple[Any, ...]) -> list[FunctionType]:
    """The function, the methods of its arguments, and all the functions that these call."""
    found = [function, *(method for kind in classes(args) for method in methods(kind))]
    for caller in found:  # the list grows
        for value in named_in(caller):
            callee = getattr(value, "py_func", source(value))  # a plugin may have its own numba functions
            if inspect.isfunction(callee) and callee not in found:
                found.append(callee)
    return found


def fingerprint(function: FunctionType, args: tuple[Any, ...]) -> bytes:
    facts: list[Any] = [signature(args), [(getattr(k, "_fields", None), constants(k)) for k in classes(args)]]
    for each in reached(function, args):
        code = each.__code__
        facts += [
            marshal.dumps((code.co_code, code.co_consts, code.co_names), 2),
            each.__defaults__,
            each.__kwdefaults__,
        ]
        facts += map(frozen, named_in(each))
    return repr(facts).encode()


def frozen(value: Any) -> Any:
    """What the compiler takes from a global."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), [*map(frozen, value)]
    if isinstance(value, (str, np.generic, type, *NUMBERS)):
        return value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
    return getattr(value, "__name__", None)
