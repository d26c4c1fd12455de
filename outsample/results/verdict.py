"""What a gate says of a run."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Outcome = Literal["passed", "failed", "not checked"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome  # "not checked" if no check failed, but one could not be made
    reason: str
    model: str | None
    method: str | None  # None only for a run that 0.1.0 stored

    @property
    def passed(self) -> bool | None:
        return None if self.outcome == "not checked" else self.outcome == "passed"

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self)}
