"""The `pk` command."""

import atexit
import gc
import os
import sys

import typer

from pkcore.cli import graph, kernel, plugins, simulate, stream
from pkcore.errors import PkError

app = typer.Typer(
    help="Learn online over all the paths of a graph, with one weight per edge.",
    epilog="Example: pk simulate -g grid:rows=3,cols=3 -l hedge | pk stream -g grid:rows=3,cols=3 -l hedge",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for command in (stream.stream, kernel.kernel, graph.graph, simulate.simulate):
    app.command()(command)
app.add_typer(plugins.app, name="plugins")


def main() -> None:
    try:
        app()
    except PkError as error:
        print(f"pk: {error}", file=sys.stderr)
        sys.exit(error.status)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try to flush the same bytes again
        sys.exit(f"pk: {error}")
    except MemoryError:
        sys.exit("pk: out of memory")
    finally:
        atexit.register(gc.freeze)  # a last collection of all that numba imported would take a tenth of a second
