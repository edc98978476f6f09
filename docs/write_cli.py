"""The manual's page on the commands, from their own help. `make docs` writes it."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from pkcore.cli import application

HEAD = """# Commands

`make docs` writes this page from the program, whose `--help` says the same. An option is described under the first
command that has it."""


def commands(group: Any, name: str) -> Iterator[tuple[str, Any]]:
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def escaped(text: str) -> str:
    return re.sub(r"[\\*_<|]", r"\\\g<0>", " ".join(text.split()))


def row(usage: str, meaning: str) -> tuple[str, str]:
    """Of a line of `--help`, less an argument's Python type."""
    usage = re.sub(r"^([^-]\S*) <.*", r"\1", usage).replace("|", "\\|")
    return f"`{usage}`", escaped(re.sub(r"(\d+)<=x<=\d{12,}", r"x>=\1", meaning))


def section(name: str, command: Any, first: dict[tuple[str, str], str]) -> Iterator[str]:
    yield f"## {name}"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        examples = re.fullmatch(r"\x08\nExamples?:\n(.*)", paragraph, re.DOTALL)
        yield f"```sh\n{textwrap.dedent(examples[1])}\n```" if examples else escaped(paragraph)
    records = (parameter.get_help_record(typer.Context(command)) for parameter in command.params)
    rows = [row(*record) for record in records if record]
    if own := [cells for cells in rows if first.setdefault(cells, name) == name]:
        yield "\n".join(["| Option | Meaning |", "|---|---|", *(f"| {usage} | {text} |" for usage, text in own)])
    if shared := [(usage, first[usage, text].replace(" ", "-")) for usage, text in rows if (usage, text) not in own]:
        links = (f"[`{re.sub(r'^-., | .*', '', usage.strip('`'))}`](#{anchor})" for usage, anchor in shared)
        yield f"Also: {', '.join(links)}."


def page() -> str:
    first: dict[tuple[str, str], str] = {}
    named = commands(typer.main.get_command(application()), "pk")
    return "\n\n".join([HEAD, *(part for name, command in named for part in section(name, command, first))]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("cli.md").write_text(page(), "utf-8")
