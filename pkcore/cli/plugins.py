"""pk plugins"""

import inspect
import sys

import typer

from pkcore import specs
from pkcore.errors import UsageError
from pkcore.registry import KINDS, registry

app = typer.Typer(help="See what is installed.", no_args_is_help=True)


@app.command("list")
def list_plugins() -> None:
    """List the backends, graph families, learners and file formats, with their parameters.

    \b
    Example:
      pk plugins list
    """
    faults: list[str] = []
    for kind in KINDS:
        print(f"{kind}s")
        for entry in sorted((entry for entry in registry().entries if entry.kind == kind), key=lambda e: e.name):
            try:
                factory = entry.load()
            except UsageError as error:
                faults.append(str(error))
                continue
            parameters = [key if p.required else f"[{key}]" for key, p in specs.parameters(factory).items()]
            summary = (inspect.getdoc(factory) or "").partition("\n")[0]
            print(
                f"  {entry.name}{':' * bool(parameters)}{','.join(parameters)}  ({entry.plugin.name})\n      {summary}"
            )
    for fault in [*registry().broken.values(), *faults]:
        print(f"pk: {fault}", file=sys.stderr)
