"""An experiment's finished evaluations in order, from run records alone, with no downloads."""

from collections import defaultdict
from datetime import UTC, datetime

from mlflow.entities import Run

from outsample.core.errors import InputError
from outsample.report.history import Estimate, PastRun
from outsample.tracking import layout
from outsample.tracking.store import Store


def read_history(store: Store, experiment: str) -> list[PastRun]:
    """Oldest first."""
    experiment_id, role = store.experiment_id(experiment), f"tags.`{layout.ROLE_TAG}`"
    # Parents are read first, so that every finished one has all its children when those are read.
    parents = list(store.search(experiment_id, layout.finished(layout.EVALUATION)))
    if not parents:
        raise InputError(
            f'the experiment "{experiment}" has no finished run of `outsample run`. Studies and '
            "unfinished runs are left out."
        )
    children = defaultdict(list)
    for child in store.search(experiment_id, f"{role} = '{layout.ESTIMATE}'"):
        children[child.data.tags[layout.PARENT_TAG]].append(child)
    digests = [parent.data.tags[layout.DIGEST_TAG] for parent in parents]
    return [
        PastRun(
            run_id=parent.info.run_id,
            started=datetime.fromtimestamp(parent.info.start_time / 1000, UTC),
            digest=digest,
            rows=int(parent.data.params["data.rows"]),
            data_changed=digest != before,
            gate=parent.data.tags.get(layout.GATE_TAG),
            estimates=_estimates(parent, children[parent.info.run_id]),
        )
        for parent, digest, before in zip(parents, digests, [digests[0], *digests], strict=False)
    ]


def _estimates(parent: Run, children: list[Run]) -> list[Estimate]:
    return [
        Estimate(
            child.data.tags[layout.MODEL_TAG],
            child.data.tags[layout.METHOD_TAG],
            metric,
            *(child.data.metrics.get(layout.key(metric) + end) for end in ("", ".low", ".high")),
        )
        for child in sorted(children, key=lambda child: child.data.tags.get(layout.RANK_TAG, ""))
        for metric in parent.data.params["metrics"].split(", ")
    ]
