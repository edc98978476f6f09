"""Many trials from Python: a table for each field in, and a column for each field of the answers out."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pkcore.errors import DataError
from pkcore.intake.checks import Intake, pieces
from pkcore.intake.keys import name_of
from pkcore.intake.rows import ABSENT
from pkcore.intake.tables import Sparse, numbers_in_a_row, table_of
from pkcore.learning.answers import NUMBERS_AT_ONCE, PATHS, Answers, Wanted
from pkcore.learning.engine import Refusal
from pkcore.learning.sequence import Sequencer, Trials
from pkcore.learning.trials import Batch

ROWS_AT_ONCE = 2**14  # so that a batch's arrays stay in the cache, and their memory is used again


def run_many(
    intake: Intake, sequencer: Sequencer, trials: Mapping[str, Any], key: Any, wanted: Wanted
) -> dict[str, Any]:
    """`key` is None, one key for all the rows, or a key for each."""
    intake.check_fields(trials)
    tables = {field: table_of(intake.S, field, trials[field]) for field in intake.reads if field in trials}
    if not tables:
        raise DataError(f"give {' or '.join(intake.reads)}, with a row for each trial")
    counts, keys = {field: len(table) for field, table in tables.items()}, None
    if key is not None:
        keys = [name_of(key)] * max(counts.values()) if is_one_key(key) else list(map(name_of, key))
        counts["key"] = len(keys)
    if len(set(counts.values())) > 1:
        lengths = " and ".join(f"{field} has {count:,}" for field, count in counts.items())
        raise DataError(f"each field needs a row for each trial, but {lengths}")
    parts: dict[str, list[Any]] = {field: [] for field in wanted.fields}
    for start, batch in batches(intake, tables, range(max(counts.values()))):
        own = None if keys is None else keys[start : start + len(batch.feedback)]
        for answers in sequencer.run(Trials(batch, own), wanted):
            if isinstance(answers, Refusal):
                raise DataError(f"row {start + answers.row}: {answers.error}")
            assert isinstance(answers, Answers)
            for field, columns in parts.items():
                columns.append(answers.objects(field, np.ndarray.tolist) if field == "top" else answers.column(field))
    return {
        field: [x for part in columns for x in part] if field in (*PATHS, "top") else np.concatenate(columns or [[]])
        for field, columns in parts.items()
    }


def is_one_key(key: Any) -> bool:
    return isinstance(key, str | Mapping) or not isinstance(key, Iterable)


def batches(intake: Intake, tables: Mapping[str, Any], rows: range) -> Iterator[tuple[int, Batch]]:
    """The tables as checked batches, each with the number of its first row."""

    def gathered(rows: range) -> Batch:
        absent = dict.fromkeys({*intake.reads} - {intake.fields.extra}, [ABSENT] * len(rows))
        with intake.tentatively():
            return intake.columns(absent | {field: table[rows.start : rows.stop] for field, table in tables.items()})

    def width(field: str, table: Any) -> int:
        spread_out = isinstance(table, Sparse) and (field == "route" or not intake.rows.skips_zeros)
        return len(intake.inputs) if spread_out else numbers_in_a_row(table)

    numbers = sum(width(*item) for item in tables.items() if rows)
    step = max(1, min(ROWS_AT_ONCE, NUMBERS_AT_ONCE // (1 + numbers)))
    for start in rows[::step]:
        for offset, batch in pieces(rows[start : start + step], gathered, start):
            if isinstance(batch, DataError):
                raise DataError(f"row {offset}: {batch}")
            yield offset, batch
