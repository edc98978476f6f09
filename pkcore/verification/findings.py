"""What a check has found, and the report of all the checks."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

SEVERITY = ("skipped", "passed", "certified", "agrees", "undecided", "failed")
SKIPPED, PASSED, CERTIFIED, AGREES, UNDECIDED, FAILED = SEVERITY


class Place(NamedTuple):
    order: int
    """Among all the lines of the log."""
    where: str
    trial: int | None = None
    key: Any = None
    field: str | None = None

    def __str__(self) -> str:
        key = "" if self.key is None else f" of key {json.dumps(self.key, ensure_ascii=False)}"
        trial = self.where if self.trial is None else f"trial {self.trial}{key} ({self.where})"
        return f"{self.field} at {trial}" if self.field else trial

    def plain(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "order" and value is not None}


class Stop(Exception):
    """A check cannot go on from here."""

    def __init__(self, place: Place, why: str) -> None:
        super().__init__(place, why)
        self.place, self.why = place, why


class Wrong(Stop):
    """The run is at fault."""


class BadTrial(Stop):
    """The input is at fault: `pk stream` would have stopped here."""


@dataclass(frozen=True)
class Finding:
    check: str
    status: str
    detail: str = ""
    trials: int = 0
    """How many it covers."""
    at: Place | None = None
    """Where it first failed, or could not decide."""
    digits: float | None = None
    """The correct digits of the `worst` number."""
    worst: Place | None = None
    margin: float | None = None
    """Of a decision that went the wrong way."""
    loss: float | None = None
    bound: float | None = None

    @property
    def slack(self) -> float | None:
        return None if self.loss is None or self.bound is None else self.bound - self.loss

    def plain(self) -> dict[str, Any]:
        fields = vars(self) | {"slack": self.slack}
        return {name: x.plain() if isinstance(x, Place) else x for name, x in fields.items() if x is not None}

    def sentence(self, total: int) -> str:
        digits = "" if self.digits is None else f"{self.digits:g} digits"
        if digits and self.worst not in (None, self.at):
            digits += f", worst in {self.worst}"
        parts = [f"{self.at}: {self.detail}", digits] if self.at else [digits, self.detail]
        if self.status != SKIPPED and not self.at and self.trials < total:
            parts.append(f"only {self.trials:,} of the trials")
        return "; ".join(filter(None, parts))


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One for each check."""
    checks: dict[str, Finding] = {}
    for finding in findings:
        checks[finding.check] = combined(checks[finding.check], finding) if finding.check in checks else finding
    return list(checks.values())


def combined(a: Finding, b: Finding) -> Finding:
    """Of two keys: the more severe, else the earlier, else the one with less slack; with the worst number of either."""

    def rank(each: Finding) -> tuple[float, ...]:
        return -SEVERITY.index(each.status), each.at.order if each.at else math.inf, each.slack or 0

    worst = min(a, b, key=lambda each: math.inf if each.digits is None else each.digits)
    return replace(min(a, b, key=rank), trials=a.trials + b.trials, digits=worst.digits, worst=worst.worst)


@dataclass(frozen=True)
class Verdict:
    """Its text is the table of `pk verify`, and `plain()` is that command's JSON."""

    trials: int
    """The lines that were answered, late feedback among them, but no bad line and no duplicate."""
    findings: list[Finding]

    @property
    def status(self) -> str:
        worst = max((finding.status for finding in self.findings), key=SEVERITY.index, default=SKIPPED)
        return PASSED if worst in (CERTIFIED, AGREES) else worst

    @property
    def passed(self) -> bool:
        """Whether some check ran, and none failed or was undecided."""
        return self.status == PASSED

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, check: str) -> Finding:
        return {finding.check: finding for finding in self.findings}[check]

    def plain(self) -> dict[str, Any]:
        return {"status": self.status, "trials": self.trials, "checks": [each.plain() for each in self.findings]}

    def __str__(self) -> str:
        rows = [(each.check, each.status, each.sentence(self.trials)) for each in self.findings]
        rows.append(("result", self.status, f"{self.trials:,} trial{'s' * (self.trials != 1)}"))
        width = max(len(row[0]) for row in rows)
        return "\n".join(f"{check:<{width}}  {status:<9}  {text}".rstrip() for check, status, text in rows)
