"""What every command shares: the option --plugin, and a start without typer's validation where none is needed."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand, TyperGroup

from pkcore.registry import load_file

Plugins = Annotated[list[Path] | None, Option(metavar="FILE.py", help="Load a plugin that is not installed.")]
UNCHECKED: dict[Any, Callable[[Any], Any]] = {
    str: str,
    str | None: str,
    Path | None: Path,
    list[str] | None: list,
    list[Path] | None: lambda texts: [*map(Path, texts)],
}


class Quick:
    """typer validates with pydantic, whose import is a quarter of the start-up. Defaults, texts and paths skip it."""

    def get_params(self: Any, ctx: Any) -> list[Any]:
        params: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            kind = getattr(self.callback.__annotations__.get(param.name), "__origin__", None)
            vars(param)["process_value"] = partial(processed, param, UNCHECKED.get(kind))
        return params


class Command(Quick, TyperCommand):
    pass


class Group(Quick, TyperGroup):
    pass


def processed(param: Any, convert: Callable[[Any], Any] | None, ctx: Any, value: Any) -> Any:
    if value in (None, ()) or value is param.default:
        return type(param).process_value(param, ctx, value) if param.required else param.default
    return convert(value) if convert else type(param).process_value(param, ctx, value)


def with_plugins(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the option --plugin."""

    @wraps(command)
    def run(plugin: list[Path] | None = None, **options: Any) -> None:
        for path in plugin or ():
            load_file(path)
        command(**options)

    own = inspect.signature(command)
    added = inspect.Parameter("plugin", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Plugins)
    vars(run)["__signature__"] = own.replace(parameters=[*own.parameters.values(), added])
    run.__annotations__ = command.__annotations__ | {"plugin": Plugins}
    return run
