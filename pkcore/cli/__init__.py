"""The `pk` command."""

import atexit
import gc
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from pkcore.errors import PkError
from pkcore.registry import load_file, registry

Plugins = Annotated[list[Path] | None, typer.Option(metavar="FILE.py", help="Load a plugin that is not installed.")]
COMMANDS = ("stream", "verify", "compare", "report", "state", "kernel", "graph", "simulate", "plugins")


def application(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    """Each command is a module here, with a function of its name or an `app` of subcommands."""
    app = typer.Typer(
        help="Learn online over all the paths of a graph, with one weight per edge.",
        epilog="Example: pk simulate -g grid:rows=3,cols=3 -l hedge | pk stream -g grid:rows=3,cols=3 -l hedge",
        callback=lambda: None,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for name in commands:
        module = import_module(f"{__name__}.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(with_plugins(getattr(module, name)))
    return app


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


def main() -> None:
    gc.set_threshold(100_000)  # neither imports nor batches leave cycles, and sweeping them costs as much as they do
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # no command needs its threads, which are slow to start
    try:
        application([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)()  # the others need not load
    except PkError as error:
        print(f"pk: {error}", file=sys.stderr)
        sys.exit(error.status)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try to flush the same bytes again
        sys.exit(f"pk: {error}")
    except MemoryError:
        sys.exit("pk: out of memory")
    except Exception as error:
        if (blamed := registry().blame(error)) is None or os.environ.get("PK_TRACEBACK"):
            raise
        sys.exit(f"pk: {blamed} (PK_TRACEBACK=1 shows the calls)")
    finally:
        atexit.register(gc.freeze)  # a last collection of all that numba imported would take a tenth of a second
