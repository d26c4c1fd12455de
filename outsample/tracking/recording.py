"""Writing an evaluation to the store, for the flow and for `Result.log` alike."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from mlflow.entities import Dataset, DatasetInput, InputTag, Run
from mlflow.utils.validation import MAX_TAG_VAL_LENGTH

from outsample.estimates.measurements import own_rows
from outsample.report.markdown import leaderboard
from outsample.results.metadata import RunMetadata
from outsample.results.result import Result
from outsample.system.interrupts import when_interrupted, within
from outsample.tracking import contents, layout, links
from outsample.tracking.location import locate
from outsample.tracking.runs import Runs
from outsample.tracking.series import SeriesWriter
from outsample.tracking.store import Store, open_store, store_errors

_SECONDS_TO_GIVE_UP = 5


@dataclass(frozen=True)
class Recording:
    runs: Runs
    series: SeriesWriter

    def write(self, result: Result, replays: Mapping[str, str], tags: Mapping[str, str]) -> Result:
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
        )
        for model, method in dict.fromkeys(pairs):
            self._write_child(result, model, method, replays.get(method))
        with self.artifacts(runs.parent) as folder:
            contents.write_parent_files(folder, result)
        described = {
            layout.DESCRIPTION_TAG: whole_lines(leaderboard(result)),
            layout.DIGEST_TAG: result.digest,
        }
        with store_errors(location):
            runs.log(runs.parent, tags=described | dict(tags))
            runs.store.log_dataset(runs.parent_id, _dataset(result))
        links.save_view(runs.store, result, runs.parent.info.experiment_id)
        return result

    def finish(self, result: Result) -> None:
        defined = result.estimates.groupby(["model", "method"], observed=True)["value"].count()
        self.runs.store.mend_paths()
        with store_errors(self.runs.store.location):
            self.runs.end("FINISHED", failed=defined.index[defined == 0])

    def abandon(self, status: str) -> None:
        self.series.stop()
        with suppress(Exception), store_errors(self.runs.store.location):
            self.runs.end(status)  # the store may be the very thing that failed

    def _write_child(self, result: Result, model: str, method: str, replay: str | None) -> None:
        run = self.runs.child(model, method)
        values = contents.aggregates(own_rows(result.estimates, model, method))
        with store_errors(self.runs.store.location):
            self.runs.log(
                run,
                [(key, value, 0) for key, value in values.items()],
                contents.child_params(result.about, model, method),
                {layout.BEST_TAG: "true"} if model == result.best else None,
            )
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
    store: Store, about: RunMetadata, token: str, tags: Mapping[str, str]
) -> Iterator[Recording]:
    """Start or take up the token's runs. An error marks them FAILED, and a signal KILLED."""
    with store_errors(store.location):
        runs = Runs(store, about, token, tags)
    record = Recording(runs, SeriesWriter(runs))
    with when_interrupted(lambda: record.abandon("KILLED")):
        try:
            with store_errors(store.location):
                runs.log(runs.parent, params=contents.parent_params(about))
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
    with recording(open_store(locate(store), create=True), result.about, uuid4().hex, {}) as record:
        result = record.write(result, {}, {})
        record.finish(result)
    return result


def whole_lines(text: str) -> str:
    fits = len(text) <= MAX_TAG_VAL_LENGTH
    return text if fits else text[:MAX_TAG_VAL_LENGTH].rpartition("\n")[0]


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
