"""pk plugins"""

import inspect
import sys
import textwrap
from functools import partial
from itertools import groupby
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from pkcore import specs
from pkcore.cli.command import with_plugins
from pkcore.entries import KINDS, Entry
from pkcore.errors import UsageError, suggestion
from pkcore.registry import clash, registry

app = typer.Typer(help="List, write and check plugins.", no_args_is_help=True)


Kind = Literal["learner", "graph", "semiring", "backend", "loss", "format"]


@app.command("list")
@with_plugins
def list_plugins(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Show all the help of this one.")] = None,
) -> None:
    """List the backends, graph families, learners, losses and file formats, with their parameters.

    \b
    Examples:
      pk plugins list
      pk plugins list hedge
    """
    known = registry()
    entries = sorted((e for e in known.entries if name in (None, e.name)), key=lambda e: e.name)
    faults = list(known.broken.values())
    if not entries:
        hint = suggestion(name or "", sorted({entry.name for entry in known.entries}))
        raise UsageError("\n".join([f"nothing is called {name!r}; {hint}", *faults]))
    for kind, hook in KINDS.items():
        if chosen := [entry for entry in entries if entry.kind == kind]:
            print(hook.removeprefix("pk_"))
        for entry in chosen:
            if len(rivals := known.rivals(entry)) > 1:
                faults.append(clash(rivals))
            try:
                print(described(entry, whole=name is not None))
            except UsageError as error:
                faults.append(str(error))
    for fault in dict.fromkeys(faults):
        print(f"pk: {fault}", file=sys.stderr)


def described(entry: Entry, whole: bool) -> str:
    factory = entry.load()
    parameters = {} if entry.kind == "theorem" else specs.parameters(factory)  # a theorem has its learner's
    text = inspect.getdoc(factory.func if isinstance(factory, partial) else factory) or ""
    keys = ",".join(key if p.required else f"[{key}]" for key, p in parameters.items())
    spec = f"{entry.name}:{keys}" if keys else entry.name
    lines = [text, *(f"{key}: {p}" for key, p in parameters.items())] if whole else [text.partition("\n")[0]]
    head = f"  {spec}  ({entry.plugin.name})"
    return "\n".join([head, *(textwrap.indent(line, " " * 6) for line in lines if line.strip())])


@app.command()
def new(
    name: Annotated[str, Argument(metavar="NAME", help="Of the folder, and of what it registers.")],
    kind: Annotated[Kind, Option(help="What the plugin adds.")] = "learner",
) -> None:
    """Write ./NAME, an installable plugin with a working example and its tests.

    \b
    Examples:
      pk plugins new prod
      pk plugins new ladder --kind graph
    """
    from pkcore.scaffold import write

    for path in write(name, kind):
        print(path)
    print(f"Next: pip install -e ./{name} && pk plugins check {name}", file=sys.stderr)


@app.command()
@with_plugins
def check(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="A plugin, a FILE.py or one spec; by default, all there are.")
    ] = None,
    compiled: Annotated[bool, Option("--compiled", help="Also compile each learner, which is slow.")] = False,
) -> None:
    """Run the conformance suite. A failure shows a small counter-example, and gives the exit status 3.

    \b
    Examples:
      pk plugins check bayes
      pk plugins check hedge:eta=2
    """
    from pkcore.conformance import Inapplicable, Nonconforming, checks

    passed = failed = 0
    for subject, group in groupby(checks(name, compiled=compiled), lambda each: each.subject):
        print(subject)
        shown: set[str] = set()
        for each in group:
            try:
                each.run()
                passed += 1
                print(f"  ok    {each.claim}", flush=True)
            except Inapplicable as reason:
                print(f"  skip  {each.claim} ({reason})", flush=True)
            except Nonconforming as error:
                failed += 1
                why = "for the same reason" if str(error) in shown else str(error)
                print(f"  FAIL  {each.claim}\n{textwrap.indent(why, ' ' * 8)}", flush=True)
                shown.add(why)
    print(f"{passed} passed, {failed} failed")
    if failed:
        raise typer.Exit(3)
