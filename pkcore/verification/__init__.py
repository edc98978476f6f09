"""Proves that a run was right, or shows where it was not.

`verifier` copies the trials into a `log`, makes a `job` of each key's trials, runs four checks on it, and merges
their `findings`. Each check replays the job by itself:

    digits       chooses an arithmetic and a precision for a `replay`, which compares `accuracy` and `paths`
    invariants   P1–P4 after every update
    direct       the same learner on an `enumerated` plan, with one weight per path
    theorems     the total loss against the learner's bounds

`walks` lists and recognises a graph's paths, and `carrying` copies a learner's state into another arithmetic.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pkcore.intake.checks import as_line
from pkcore.learning.instance import Factory
from pkcore.model import Model
from pkcore.verification.findings import Verdict
from pkcore.verification.job import Answer
from pkcore.verification.log import Line
from pkcore.verification.verifier import Verifier


def verify(
    graph: Any,
    learner: str | Factory,
    trials: Iterable[Mapping[str, Any]],
    against: Iterable[Answer] | None = None,
    **options: Any,
) -> Verdict:
    """Check a run over these trials, each as `Model.learn` takes it; or the answers `against`, each as it gives them.

    The options are `Model`'s, and emit, every, top, tolerance, max_digits, checks, rule, theorem and skip.

    >>> verify("experts:n=2", "bayes", [{"factor": [1, 0.5]}])["digits"].status
    'certified'
    """
    own = {name: options.pop(name) for name in list(options) if name in Verifier.__annotations__}
    return Verifier(Model(graph, learner, **options), **own).verdict(numbered(trials), against)


def numbered(trials: Iterable[Mapping[str, Any]]) -> Iterator[Line]:
    for row, trial in enumerate(trials):
        yield Line(f"row {row}", as_line(trial))
