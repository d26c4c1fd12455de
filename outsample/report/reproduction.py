"""What it takes to get the same figures again."""

import json
from collections.abc import Iterator, Mapping
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

from outsample.core.secrets import MASK
from outsample.core.text import some_of
from outsample.report.blocks import Heading, Paragraph, Remark, Table, Terms
from outsample.report.html import Code, Part
from outsample.results.result import Result
from outsample.system.provenance import versions

# The gate, schedule and registry are left out, so that checking a figure triggers none of them.
_KEYS = ("name", "data", "models", "methods", "metrics", "train_scores", "seed")
_FEATURES_LISTED = 200


def reproduction(result: Result) -> Iterator[Part]:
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
    if result.run_id:
        yield Remark(f"MLflow run {result.run_id}")
    yield Remark(", ".join(f"{name} {version}" for name, version in versions().items()))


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
