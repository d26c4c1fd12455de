"""From held-out predictions to estimates, and the gate's verdict on them."""

import pandas as pd

from outsample.core.finding import Finding
from outsample.fitting.accumulator import Accumulator
from outsample.fitting.driver import FitCounts
from outsample.fitting.plan import Plan
from outsample.results.gate import Gate, Reference
from outsample.results.result import Result
from outsample.results.summary import summarise
from outsample.tasks.step import step


@step("score")
def score(
    plan: Plan,
    held_out: list[Accumulator],
    fits: FitCounts,
    findings: list[Finding],
    inspected: dict[str, pd.DataFrame],
) -> Result:
    return summarise(plan, held_out, fits, findings, inspected)


@step("gate")
def judge(result: Result, gate: Gate, reference: Reference | None) -> Result:
    return gate.applied_to(result, reference)
