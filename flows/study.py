"""The study flow."""

from collections.abc import Callable
from uuid import uuid4

from prefect.runtime import flow_run

from outsample.config.schema import Config
from outsample.flows.flow_runs import as_flow_run
from outsample.flows.notifying import Notifier
from outsample.flows.options import Options
from outsample.study.design import design_study
from outsample.study.trials import StudyResult
from outsample.tasks.load import load
from outsample.tasks.study import sample_and_fit, track_study
from outsample.tracking import layout
from outsample.tracking.calls import store_errors
from outsample.tracking.location import locate
from outsample.tracking.recording import recording
from outsample.tracking.store import open_store


def run_study_flow(
    config: Config, options: Options, keep: Callable[[StudyResult], object]
) -> StudyResult:
    def steps() -> StudyResult:
        study = design_study(load(config, None), config)
        store = open_store(locate(options.store, config.tracking.uri), create=True)
        tags = {**config.tracking.tags, layout.FLOW_RUN_TAG: str(flow_run.id)}
        with recording(store, study.about, uuid4().hex, tags) as record:
            with store_errors(store.location):
                record.runs.log(record.runs.parent, tags={layout.ROLE_TAG: layout.STUDY})
            keep(result := sample_and_fit(study, options.compute, options.on_progress))
            return track_study(record, result)

    return as_flow_run("outsample-study", steps, Notifier(config.name, None))
