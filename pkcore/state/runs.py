"""--resume and --abandon: whether the input files start a new run, go on with one, or have been learned already."""

import os
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import structs

from pkcore.errors import UsageError
from pkcore.model import Model
from pkcore.state import models
from pkcore.state.file import StateFile
from pkcore.state.recovery import Run, hash_up_to, hashes, replay_run, run_of
from pkcore.stream.sources import Source
from pkcore.stream.wire import Wire

GIVE_UP = "or give that run up, and take the input as new trials, with --abandon"


def planned(
    file: StateFile,
    model: Model,
    source: Source,
    wire: Wire,
    output: Path | None,
    resume: bool,
    abandon: bool,
    settings: dict[str, Any],
) -> Run | None:
    """The run to start or go on with; None for a pipe."""
    old, new = run_of(file), None
    if source.replayable:
        paths = [os.fsencode(path.resolve()) for path in source.paths]
        at_rest = output is not None and str(output) != "-" and (output.is_file() or not output.exists())
        new = Run(paths, hashes(source.paths), wire, os.fsencode(output.resolve()) if output and at_rest else None)
    elif resume:
        raise UsageError("--resume needs input files. A pipe's state simply goes on, and --sequence finds repeats")
    if old and abandon:
        replay_run(old, model)
    before = dict(model.settings)
    model.adjust(**{name: settings[name] for name in models.MAY_CHANGE if name in settings})
    if new and resume and not (old and old.hashes == new.hashes):  # a second pass may be the unfinished one
        if contents(new.paths, new.hashes) in [contents(*run) for run in finished(file)]:
            return structs.replace(new, finished=True)
        if old is None:
            check_unseen(new, file)
    if old is None or abandon:
        return new
    name = old.files[0]
    if new is None or not resume:
        raise UsageError(f"{file.path} has an unfinished run over {name}; finish it with --resume, {GIVE_UP}")
    mended = old.before_fault is not None and old.before_fault == hash_up_to(source, old.saved)
    if new.hashes != old.hashes and not mended:
        raise UsageError(f"the input is not {name} as it was, but has changed; put that back, {GIVE_UP}")
    if old.output != new.output or not (mended or (old.wire == wire and model.settings == before)):
        raise UsageError(f"the run over {name} had other options, or another --output; use the same, {GIVE_UP}")
    check_output(old)
    return structs.replace(old, paths=new.paths, hashes=new.hashes, wire=wire, before_fault=None)


def finished(file: StateFile) -> list[Any]:
    """The paths and hashes of the last runs that came to their end."""
    return file.facts().get("finished", [])  # type: ignore[no-any-return]


def contents(paths: list[bytes], hashes: list[str]) -> list[tuple[bytes, str]]:
    """What stays the same of a run's files when their folder is moved."""
    return list(zip(map(os.path.basename, paths), hashes, strict=True))


def check_unseen(run: Run, file: StateFile) -> None:
    """--resume learns no file twice, though a pattern such as day*.jsonl matches more of them each day."""
    done = [pair for earlier in finished(file) for pair in zip(*earlier, strict=True)]
    paths, hashes = {path for path, _ in done}, {digest for _, digest in done}
    for path, name, digest in zip(run.paths, run.files, run.hashes, strict=True):
        if digest in hashes and name.stat().st_size:
            raise UsageError(
                f"an earlier run has learned what {name} holds; leave it out, or without --resume learn it again"
            )
        if path in paths and digest not in hashes:
            raise UsageError(f"{name} has changed since its run finished; without --resume it is new trials")


def check_output(run: Run) -> None:
    """The answers that the run has written must still be there, as it will go on after them."""
    if run.output is not None and run.size:
        crc, left = 0, run.size
        if os.path.exists(run.output):
            with open(run.output, "rb") as file:
                while chunk := file.read(min(left, 2**20)):
                    crc, left = crc32(chunk, crc), left - len(chunk)
        if left or crc != run.crc:
            raise UsageError(f"the answers in {os.fsdecode(run.output)} have changed; put them back, {GIVE_UP}")
