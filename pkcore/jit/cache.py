"""Machine code on disk. It is loaded with LLVM alone, as importing numba would take 0.2 s and 50 MB more."""

import ctypes
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import msgspec
import numpy as np

HERE = Path(__file__).parent
PYTHON_CALL = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object)
"""numba's wrapper takes a closure, which it does not use, and the tuple of arguments."""
libraries: list[Any] = []
"""The loaded libraries, whose code is freed when they are."""


class Code(msgspec.Struct):
    image: bytes
    """An object file."""
    wrapper: str
    environment: str
    """A pointer that the wrapper wants to find set. Code that would follow it is not stored."""


def helpers_spec() -> Any:
    """The module of the C functions that numba's code calls, found without importing numba."""
    numba: Any = find_spec("numba")
    return PathFinder.find_spec("numba._helperlib", numba.submodule_search_locations)


@cache
def toolchain() -> bytes:
    """What makes the code, and the processor that it is for."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_") and "CACHE" not in item[0])
    installed = sys.version, np.__version__, os.stat(helpers_spec().origin).st_mtime_ns
    processor = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    own = [(HERE / name).read_bytes() for name in ("compiler.py", "lowering.py")]
    return repr((settings, installed, processor, own)).encode()


def places(fingerprint: bytes) -> list[Path]:
    name = f"{hashlib.sha256(toolchain() + fingerprint).hexdigest()[:32]}.code"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, name)]
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "pk")
    return [HERE / "__pycache__" / name, *[users / name] * users.is_absolute()]  # there may be no home


def store(fingerprint: bytes, code: Code) -> None:
    """Write to the first folder that allows it, if any does. Other processes see the whole file or none."""
    data = msgspec.msgpack.encode(code)
    for place in places(fingerprint):
        with suppress(OSError):
            place.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=place.parent) as folder:
                Path(folder, "code").write_bytes(hashlib.sha256(data).digest() + data)
                Path(folder, "code").replace(place)
            return


def load(fingerprint: bytes) -> Callable[[tuple[Any, ...]], Any] | None:
    """A function of the tuple of arguments; None if no file holds it whole."""
    for place in places(fingerprint):
        with suppress(OSError, RuntimeError):  # which is LLVM's, for code that needs more of numba than its helpers
            data = place.read_bytes()
            if hashlib.sha256(data[32:]).digest() == data[:32]:
                return linked(msgspec.msgpack.decode(data[32:], type=Code))
    return None


def linked(code: Code) -> Callable[[tuple[Any, ...]], Any]:
    builder = llvm.JITLibraryBuilder().add_object_img(code.image).add_current_process()
    for name, address in helpers().items():
        builder.import_symbol(name, address)
    library = builder.export_symbol(code.wrapper).export_symbol(code.environment).link(linker(), os.urandom(8).hex())
    libraries.append(library)
    ctypes.c_void_p.from_address(library[code.environment]).value = id(None)
    return partial(PYTHON_CALL(library[code.wrapper]), None)


@cache
def helpers() -> dict[str, int]:
    spec = helpers_spec()
    module = sys.modules.get(spec.name)
    if module is None:
        module = module_from_spec(spec)
        sys.modules.pop(spec.name, None)  # or numba, if it is imported later, would not bind it
    return {f"numba_{name}": address for name, address in module.c_helpers.items()}


@cache
def linker() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler()
