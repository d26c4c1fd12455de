"""What it takes to get the same figures again."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

from outsample.core.secrets import MASK
from outsample.core.text import short_id, some_of
from outsample.report.blocks import Heading, Paragraph, Remark, Table, Terms
from outsample.report.html import Code, Part
from outsample.results.environment import Environment
from outsample.results.result import Result

# The gate, schedule and registry are left out, so that checking a figure triggers none of them.
_KEYS = (
    "name",
    "data",
    "models",
    "methods",
    "metrics",
    "reference",
    "by",
    "inspect",
    "train_scores",
    "seed",
)
_FEATURES_LISTED = 200


def stamp(result: Result, environment: Environment) -> str:
    """When the result was worked out, and by which code."""
    parts = [f"{result.date.astimezone(UTC):%Y-%m-%d %H:%M} UTC"]
    if environment.commit:
        changes = " with uncommitted changes" if environment.uncommitted else ""
        parts.append(f"git commit {environment.commit[:12]}{changes}")
    if result.run_id:
        parts.append(f"run {short_id(result.run_id)}")
    return ", ".join(parts)


def reproduction(result: Result, environment: Environment) -> Iterator[Part]:
    about = result.about
    data = about.config.get("data", {})
    if data.get("path") or data.get("query"):
        yield Paragraph(
            "Save this as rerun.yaml beside the original config, or in the folder where the "
            "command was given. Then: outsample run rerun.yaml"
        )
    else:
        yield Paragraph("Evaluate the same table from Python, with these settings.")
    settings = _yaml(about.config)
    yield Code(settings)
    if MASK in settings:
        yield Remark(f"{MASK} stands for a key, token or password. Put the real one in its place.")
    yield Heading("Estimators")
    yield Terms([(name, model.estimator) for name, model in about.models.items()])
    yield Heading("Features")
    yield Paragraph(some_of(about.data.features, _FEATURES_LISTED))
    yield Heading("The same data and splits give the same fingerprints")
    rows = [["data", result.digest]]
    rows += [[f"splits of {name}", each.fingerprint] for name, each in about.methods.items()]
    yield Table(["of", "fingerprint"], rows)
    yield Heading("Code")
    versions = sorted(environment.versions.items())
    code = {
        "Git commit": environment.commit or "none on record",
        "Versions": ", ".join(f"{name} {version}" for name, version in versions),
    }
    yield Terms([*code.items(), *([("MLflow run", result.run_id)] if result.run_id else [])])


def _yaml(config: Mapping[str, Any]) -> str:
    def without_blanks(section: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in section.items() if value not in (None, [], {})}

    shown = json.loads(json.dumps({key: config.get(key) for key in _KEYS}, default=str))
    shown["data"] = without_blanks(shown["data"] or {})
    for key in ("models", "methods"):
        shown[key] = {name: without_blanks(each) for name, each in shown[key].items()}
    yaml, text = YAML(), StringIO()
    yaml.default_flow_style, yaml.width = None, 1000
    yaml.dump(without_blanks(shown), text)
    return text.getvalue()
