"""The study's own steps."""

from collections.abc import Callable

from outsample.study.design import Study
from outsample.study.trials import StudyResult, run_study
from outsample.system.compute import Compute
from outsample.tasks.step import step
from outsample.tracking.recording import Recording
from outsample.tracking.study import write_study


@step("sample and fit")
def sample_and_fit(
    study: Study, compute: Compute, on_progress: Callable[[int, int], object]
) -> StudyResult:
    return run_study(study, compute, on_progress)


@step("track")
def track_study(record: Recording, result: StudyResult) -> StudyResult:
    return write_study(record, result)
