"""What numba is told so that it compiles a learner in seconds. None of it changes a result.

By default numba passes a tuple as all the words within it, and optimises and assembles each function that it meets.
Here a learner has a thousand words, and its hundred functions are only ever inlined.
"""

from typing import Any

from numba import extending, typeof, types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from pkcore.jit.fingerprint import constants


class Part(types.NamedTuple):  # type: ignore[misc]
    """The numba type of a semiring, plan, update or learner, and of any wide tuple, that Python has passed in."""

    def __bool__(self) -> bool:
        return True  # or numba would call the methods of a tuple without fields with no `self`


@extending.register_model(Part)
class ByReference(extending.models.PrimitiveModel):  # type: ignore[misc]
    """A pointer to its fields, which are on the stack of the call from Python."""

    def __init__(self, manager: Any, part: Part) -> None:
        super().__init__(manager, part, manager.lookup(types.Tuple(part.types)).get_value_type().as_pointer())


@extending.unbox(Part)  # type: ignore[untyped-decorator]
def unbox(part: Part, given: Any, c: Any) -> Any:
    fields = c.unbox(types.Tuple(part.types), given)
    with c.builder.goto_entry_block():
        pointer = c.builder.alloca(fields.value.type)
    c.builder.store(fields.value, pointer)
    return extending.NativeValue(pointer, fields.is_error, fields.cleanup)


def field(builder: Any, pointer: Any, i: int) -> Any:
    value = builder.load(cgutils.gep_inbounds(builder, pointer, 0, i))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))  # so that loops need not load it again
    return value


@extending.lower_getattr_generic(Part)  # type: ignore[untyped-decorator]
def by_name(context: Any, builder: Any, part: Part, pointer: Any, name: str) -> Any:
    if name in (numbers := constants(part.instance_class)):
        return context.get_constant_generic(builder, typeof(numbers[name]), numbers[name])
    return field(builder, pointer, part.fields.index(name))


@extending.lower_builtin("static_getitem", Part, types.IntegerLiteral)  # type: ignore[untyped-decorator]
def by_place(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return field(builder, args[0], args[1] % len(signature.args[0]))


class Whole(JITCodeLibrary):  # type: ignore[misc]
    """The code that Python calls. It is optimised once, with all that it has inlined."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            # Fields are invariant only once they are unboxed, so the wrapper that does that must stay apart.
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class Inlined(Whole):
    """The code of a function that only compiled code calls. It needs no machine code of its own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, environment: Any) -> None:
        pass


class Pipeline(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        state = self.state
        kind = Inlined if state.flags.forceinline else Whole
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()
