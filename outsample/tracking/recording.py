"""Writing an evaluation to the store, for the flow and for `Result.log` alike."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from outsample.estimates.measurements import own_rows
from outsample.report.scores import Scores
from outsample.results.environment import Environment, current_environment
from outsample.results.metadata import RunMetadata
from outsample.results.result import Result
from outsample.system.interrupts import when_interrupted, within
from outsample.tracking import contents, descriptions, layout
from outsample.tracking.calls import store_errors
from outsample.tracking.links import Links
from outsample.tracking.location import locate
from outsample.tracking.runs import Runs
from outsample.tracking.series import SeriesWriter
from outsample.tracking.store import Store, open_store
from outsample.tracking.views import save_views

_SECONDS_TO_GIVE_UP = 5


@dataclass(frozen=True)
class Recording:
    runs: Runs
    series: SeriesWriter
    environment: Environment

    def write(self, result: Result, replays: Mapping[str, str]) -> Result:
        """Store everything, and give the result its run ids. `replays` are CSV texts by method."""
        runs, location = self.runs, self.runs.store.location
        with store_errors(location):
            self.series.complete(result.splits)
            pairs = list(zip(result.estimates["model"], result.estimates["method"], strict=True))
            ids = [runs.child(*pair).info.run_id for pair in pairs]
        result = replace(
            result,
            estimates=result.estimates.assign(run_id=ids),
            tracking_uri=str(location),
            run_id=runs.parent_id,
            environment=self.environment,
        )
        scores, links = Scores(result), Links.of(location, runs.parent.info.experiment_id)
        for model, method in dict.fromkeys(pairs):
            self._write_child(result, scores, links, model, method, replays.get(method))
        with self.artifacts(runs.parent) as folder:
            contents.write_parent_files(folder, result)
        name = descriptions.parent_name(result, scores)
        shown = {
            layout.NAME_TAG: name,
            layout.DESCRIPTION_TAG: descriptions.parent_description(result, links),
        }
        facts = contents.origin_tags(result, self.environment) | contents.gate_tags(result.gate)
        points = [(key, value, 0) for key, value in contents.parent_metrics(result, scores).items()]
        with store_errors(location):
            runs.log(runs.parent, points, tags=shown | facts)
            runs.store.log_dataset(runs.parent_id, _dataset(result))
        link = save_views(runs.store, links, scores, runs.parent_id)
        descriptions.describe_experiment(runs.store, links, name, runs.parent_id)
        return replace(result, link=link)

    def write_promotion(self, result: Result) -> None:
        """It is decided after the rest is stored, so what shows it is written again."""
        runs, location = self.runs, self.runs.store.location
        links = Links.of(location, runs.parent.info.experiment_id)
        tags = {
            layout.PROMOTED_TAG: str(result.promoted).lower(),
            layout.PROMOTION_TAG: str(result.promotion),
            layout.DESCRIPTION_TAG: descriptions.parent_description(result, links),
        }
        with store_errors(location):
            runs.log(runs.parent, tags=tags)
        with self.artifacts(runs.parent) as folder:
            result.to_html(folder / layout.REPORT_FILE)

    def finish(self, result: Result) -> None:
        defined = result.estimates.groupby(["model", "method"], observed=True)["value"].count()
        self.runs.store.mend_paths()
        with store_errors(self.runs.store.location):
            self.runs.end("FINISHED", failed=defined.index[defined == 0])

    def abandon(self, status: str) -> None:
        self.series.stop()
        with suppress(Exception), store_errors(self.runs.store.location):
            self.runs.end(status)  # the store may be the very thing that failed

    def _write_child(
        self,
        result: Result,
        scores: Scores,
        links: Links,
        model: str,
        method: str,
        replay: str | None,
    ) -> None:
        run = self.runs.child(model, method)
        values = contents.aggregates(own_rows(result.estimates, model, method))
        rank, digits = scores.pairs.index((model, method)) + 1, len(str(len(scores.pairs)))
        tags = {
            layout.NAME_TAG: descriptions.child_name(scores, model, method),
            layout.DESCRIPTION_TAG: descriptions.child_description(self.runs.parent_id, links),
            layout.RANK_TAG: f"{rank:0{digits}}",
        }
        if model == result.best:
            tags[layout.BEST_TAG] = "true"
        with store_errors(self.runs.store.location):
            points = [(key, value, 0) for key, value in values.items()]
            self.runs.log(run, points, contents.child_params(result, model, method), tags)
        with self.artifacts(run) as folder:
            contents.write_child_files(folder, result, model, method)
            if replay:
                (folder / "replay.csv").write_text(replay, encoding="utf-8")

    @contextmanager
    def artifacts(self, run: Run) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            yield Path(folder)
            with store_errors(self.runs.store.location):
                self.runs.store.client.log_artifacts(run.info.run_id, folder)


@contextmanager
def recording(
    store: Store,
    about: RunMetadata,
    token: str,
    tags: Mapping[str, str],
    environment: Environment | None = None,
) -> Iterator[Recording]:
    """Start or take up the token's runs. An error marks them FAILED, and a signal KILLED.

    The environment is by default that of the working directory, as it is before the first fit.
    """
    environment = environment or current_environment(about)
    with store_errors(store.location):
        runs = Runs(store, about, token, tags)
    record = Recording(runs, SeriesWriter(runs), environment)
    with when_interrupted(lambda: record.abandon("KILLED")):
        try:
            with store_errors(store.location):
                runs.log(runs.parent, params=contents.parent_params(about, environment))
            yield record
        except Exception:
            with suppress(TimeoutError):
                within(_SECONDS_TO_GIVE_UP, lambda: record.abandon("FAILED"))
            raise


def log_result(
    result: Result, experiment: str | None = None, store: str | Path | None = None
) -> Result:
    """Store a finished result as a new evaluation, and return it with its run ids."""
    result = replace(result, about=replace(result.about, name=experiment or result.about.name))
    opened = open_store(locate(store), create=True)
    with recording(opened, result.about, uuid4().hex, {}, result.environment) as record:
        result = record.write(result, {})
        record.finish(result)
    return result


def _dataset(result: Result) -> DatasetInput:
    data = result.about.data
    return DatasetInput(
        Dataset(
            name=data.source,
            digest=result.digest,
            source_type="local",
            source=json.dumps({"uri": data.source}),
            profile=json.dumps({"num_rows": data.rows}),
        ),
        [InputTag("mlflow.data.context", "evaluation")],
    )
