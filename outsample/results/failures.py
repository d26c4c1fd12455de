"""Results that a scheduled run must not take for a success."""

from outsample.core.errors import RunError
from outsample.core.text import count
from outsample.results.result import Result


class GateError(RunError):
    """The run finished, and its estimate did not pass the gate."""

    exit_code = 3


def why_not_registered(result: Result) -> str | None:
    if result.gate and result.gate.outcome == "failed":
        return "the gate failed"
    if failed := result.failed_splits(result.chosen):
        return f"{result.chosen} failed on {count(failed, 'split')}"
    return None if result.chosen in result.ranking else "no model has an estimate"


def raise_for_failure(result: Result, registering: bool) -> None:
    """A failed gate outranks a failed model, since scripts act on its exit code."""
    if result.gate and result.gate.outcome == "failed":
        raise GateError(f"gate failed: {result.gate.reason}")
    if registering and (cause := why_not_registered(result)):
        raise RunError(f"nothing was registered, because {cause}.")
    if result.failed:
        raise RunError("a model has no estimate, because over a tenth of its fits failed.")
