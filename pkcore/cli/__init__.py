"""The `pk` command."""

import atexit
import gc
import os
import sys
from collections.abc import Iterable
from importlib import import_module

import typer

from pkcore.cli.command import Command, Group, with_plugins
from pkcore.errors import PkError
from pkcore.registry import registry

COMMANDS = ("stream", "verify", "compare", "report", "state", "kernel", "graph", "simulate", "plugins")


def application(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    """Each command is a module here, with a function of its name or an `app` of subcommands."""
    app = typer.Typer(
        help="Learn online over all the paths of a graph, with one weight per edge.",
        epilog="Example: pk simulate -g grid:rows=3,cols=3 -l hedge | pk stream -g grid:rows=3,cols=3 -l hedge",
        cls=Group,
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
            app.command(cls=Command)(with_plugins(getattr(module, name)))
    return app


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
