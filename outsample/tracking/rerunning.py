"""A stored run's config, and what has changed since it ran."""

import json
from pathlib import Path

from outsample.config.schema import Config
from outsample.core.errors import InputError, errors_about
from outsample.core.secrets import MASK
from outsample.core.text import listed, short_id
from outsample.data.digest import digest
from outsample.data.loading import load
from outsample.results.environment import current_environment, installed_versions
from outsample.results.result import Result
from outsample.tracking.layout import FOLDER_TAG
from outsample.tracking.reading import read_result
from outsample.tracking.store import Store


def stored_config(store: Store, run_id: str) -> tuple[Result, Config]:
    """Each frozen model is the version that ran, whatever its alias stands for by now."""
    result = read_result(store, run_id)
    keys, name = dict(result.about.config), f"run {short_id(str(result.run_id))}"
    data = keys.get("data") or {}
    if not (data.get("path") or data.get("query")):
        raise InputError(
            f"{name} was given its table from Python, so only Python can run it again."
        )
    keys |= {"name": result.about.name, "schedule": None, "notify": None}
    # `register` has a say in which model is gated, so it stays, and the caller switches it off.
    keys["tracking"] = {key: keys["tracking"][key] for key in ("tags", "register")}
    keys["models"] = {
        each: model | {"frozen": result.about.models[each].estimator}
        if model.get("frozen")
        else model
        for each, model in keys["models"].items()
    }
    if (gate := keys.get("gate")) and gate.get("beats") not in (None, *keys["models"]):
        # There was no model to beat yet.
        has_bounds = any(gate.get(key) is not None for key in ("at_least", "at_most", "max_drop"))
        keys["gate"] = gate | {"beats": None, "margin": 0} if has_bounds else None
    if MASK in json.dumps([keys["data"], keys["models"]]):
        raise InputError(f"{name} has a key or password that was not stored. Run its config file.")
    folder = Path(store.run(str(result.run_id)).data.tags.get(FOLDER_TAG, "."))
    with errors_about(name):
        return result, Config.parse(
            keys | {"folder": (folder if folder.is_dir() else Path()).absolute()}
        )


def what_differs(stored: Result, config: Config) -> list[str]:
    assert stored.environment
    then, now = stored.environment, current_environment(stored.about, config.folder)
    dataset, data = load(config), "the same"
    if digest(dataset) != stored.digest:
        data = f"changed, from {stored.about.data.rows:,} rows to {len(dataset):,}"
    if not (then.commit and now.commit):
        code = "not known, for want of a git commit"
    elif then.commit != now.commit:
        code = f"changed, from commit {then.commit[:12]} to {now.commit[:12]}"
    else:
        code = (
            "the same commit, with uncommitted changes"
            if then.uncommitted or now.uncommitted
            else "the same"
        )
    today = installed_versions(then.versions)
    changed = [
        f"{name} {was} is now {today[name]}"
        for name, was in then.versions.items()
        if was != today[name]
    ]
    lines = {"Data": data, "Code": code, "Versions": listed(changed) if changed else "the same"}
    since = f"Since run {short_id(str(stored.run_id))}:"
    return [since, *(f"  {key}: {text}" for key, text in lines.items())]
