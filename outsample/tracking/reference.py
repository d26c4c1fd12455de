"""The stored estimate that a gate's `max_drop` is measured from."""

from mlflow.entities import Run

from outsample.core.errors import InputError
from outsample.estimates.selection import SELECTED
from outsample.results.gate import Gate, Reference
from outsample.tracking import layout
from outsample.tracking.reading import find_run
from outsample.tracking.store import Store


def find_reference(store: Store, experiment: str, gate: Gate) -> Reference | None:
    """The run that the gate names, else the first that passed, so small drops cannot add up."""
    if gate.config.max_drop is None:
        return None
    if gate.config.reference:
        return _named(store, gate, gate.config.reference)
    finished = layout.finished(layout.ESTIMATE)
    for child in store.search(store.experiment_id(experiment, create=True), finished):
        value = _estimate(child, gate)
        if value is None or gate.broken_bound(value):
            continue
        parent = store.run(child.data.tags[layout.PARENT_TAG])
        if not _is_judged(child, parent, gate):
            continue
        whole = (parent.info.status, parent.info.lifecycle_stage) == ("FINISHED", "active")
        if whole and parent.data.tags.get(layout.GATE_TAG) != "failed":
            return Reference(parent.info.run_id, value)
    return None


def _named(store: Store, gate: Gate, run_id: str) -> Reference:
    try:
        run = find_run(store, run_id)
    except InputError as error:
        raise InputError(f"gate.reference: {error}") from None
    children = store.children(run)
    for candidate in [run, *(child for child in children if _is_judged(child, run, gate))]:
        if (value := _estimate(candidate, gate)) is not None:
            return Reference(run.info.run_id, value)
    raise InputError(
        f"gate.reference: run {run_id} has no estimate of {gate.metric} for "
        f"{gate.config.model or 'its best model'} under {gate.method}. Name a run that has one."
    )


def _is_judged(child: Run, parent: Run, gate: Gate) -> bool:
    """Without `gate.model`, the best; or where a frozen model led, the one that was gated."""
    if gate.config.model is None and layout.GATE_MODEL_TAG not in parent.data.tags:
        return layout.BEST_TAG in child.data.tags
    judged = gate.config.model or parent.data.tags[layout.GATE_MODEL_TAG]
    return bool(child.data.tags.get(layout.MODEL_TAG) == judged)


def _estimate(child: Run, gate: Gate) -> float | None:
    method = child.data.tags.get(layout.METHOD_TAG), child.data.params.get("method.kind")
    if method != (gate.method, gate.method_kind):
        return None
    figures: dict[str, float] = child.data.metrics
    key = layout.key(gate.metric)
    if gate.config.model is None:  # as the gate itself goes by the corrected figure
        return figures.get(f"{key}.{SELECTED}", figures.get(key))
    return figures.get(key)
