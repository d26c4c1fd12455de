"""One run of a study: what it was given, and what it has produced so far."""

from functools import cached_property
from typing import TYPE_CHECKING

from outsample.job import Job

if TYPE_CHECKING:
    from outsample.study.design import Study
    from outsample.study.trials import StudyResult


class StudyJob(Job):
    outcome: "StudyResult | None" = None

    @cached_property
    def study(self) -> "Study":
        from outsample.study.design import design_study

        return design_study(self.dataset, self.config)

    def check(self) -> None:
        _ = self.study
        self.store.experiment_id(self.config.name, create=True)

    def run_untracked(self) -> None:
        from outsample.study.trials import run_trials, sum_up

        trials = run_trials(self.study, self.jobs, self.dask, self.on_progress)
        self.outcome = sum_up(self.study, trials)
