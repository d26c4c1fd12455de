"""Moving an alias of a registered model, only from the version that was beaten."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from mlflow.exceptions import MlflowException

from outsample.core.errors import InputError, RunError
from outsample.results.contest import contest
from outsample.results.failures import why_not_registered
from outsample.results.gate import Gate, default_method
from outsample.results.result import Result
from outsample.tracking.calls import store_errors
from outsample.tracking.model_uris import version_under
from outsample.tracking.store import Store

# Of a version: the one that it was to replace, and the digest of the rows that it was fitted on.
REPLACES_TAG, DIGEST_TAG = "outsample_replaces", "outsample_digest"
_FLAG = "outsample_promoting_"
SECONDS_TO_GIVE_UP_ON_A_FLAG = 60  # its run has then been killed
_NONE = "none"


def incumbent(store: Store, name: str, alias: str, digest: str) -> str | None:
    """The number of the version to beat.

    A run that was killed after it moved the alias goes on against the version that it replaced.
    """
    if (version := version_under(store, name, alias)) is None:
        return None
    if version.tags.get(DIGEST_TAG) == digest and REPLACES_TAG in version.tags:
        with suppress(InputError):  # its run has been removed
            if store.run(version.run_id or "").info.status != "FINISHED":
                return None if version.tags[REPLACES_TAG] == _NONE else version.tags[REPLACES_TAG]
    return str(version.version)


def promoted(
    store: Store, result: Result, gate: Gate | None, rival: str | None, beaten: str | None
) -> Result:
    """With the alias moved to the version that the run registered, if that beats the incumbent."""
    name, alias = (result.about.config["tracking"][key] for key in ("register", "promote"))
    stays = f"{alias} stays on version {beaten}" if beaten else f"{alias} is not set"
    if not (result.registered and result.chosen):
        return replace(
            result, promoted=False, promotion=f"{stays}, as {why_not_registered(result)}."
        )
    won, reason = True, "there was no model to beat."
    if rival:
        method = gate.method if gate else default_method(result.about, "tracking.promote")
        metric = gate.metric if gate else next(iter(result.about.metrics))
        won, reason = contest(result, result.chosen, rival, method, metric)
    version = result.registered.rpartition("/")[2]
    if won and not move_alias(store, name, alias, beaten, version, result.digest):
        moved = f"{alias} was moved during this run, to a version that {result.chosen} has not met."
        return replace(result, promoted=False, promotion=moved)
    start = f"{alias} is now {result.registered}" if won else stays
    return replace(result, promoted=won, promotion=f"{start}: {reason}")


def move_alias(
    store: Store, name: str, alias: str, beaten: str | None, to: str, digest: str
) -> bool:
    """False if another run, or a person, has moved it since the comparison."""
    client = store.client
    with store_errors(store.registry), _alone(store, name, to):
        now = version_under(store, name, alias)
        if (now and str(now.version)) not in (beaten, to):
            return False
        client.set_model_version_tag(name, to, DIGEST_TAG, digest)
        client.set_model_version_tag(name, to, REPLACES_TAG, beaten or _NONE)
        client.set_registered_model_alias(name, alias, to)
    return True


@contextmanager
def _alone(store: Store, name: str, version: str) -> Iterator[None]:
    """MLflow cannot compare and swap, so runs take turns by flags on the registered model.

    Each raises its flag and then looks. Of two that overlap, at least one sees the other's.
    """
    client, own, first_seen = store.client, _FLAG + version, dict[tuple[str, str], float]()
    deadline = time.monotonic() + 5 * SECONDS_TO_GIVE_UP_ON_A_FLAG

    def lower(flag: str) -> None:
        with suppress(MlflowException):  # another run may have done it
            client.delete_registered_model_tag(name, flag)

    try:
        while time.monotonic() < deadline:
            client.set_registered_model_tag(name, own, random.getrandbits(64))
            tags = client.get_registered_model(name).tags
            others = [each for each in tags.items() if each[0].startswith(_FLAG) and each[0] != own]
            if not others:
                yield
                return
            lower(own)
            for flag in others:
                if (
                    time.monotonic() - first_seen.setdefault(flag, time.monotonic())
                    > SECONDS_TO_GIVE_UP_ON_A_FLAG
                ):
                    lower(flag[0])
            time.sleep(random.uniform(0.05, 0.5))
        raise RunError(f"other runs keep promoting {name}, so the alias was not moved.")
    finally:
        lower(own)
