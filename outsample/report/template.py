"""The commented config that `outsample init` prints."""

import sys
import textwrap
from collections.abc import Iterator, Mapping
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

from outsample.config.schema import Config
from outsample.core.text import printable
from outsample.fitting.findings import planned_findings
from outsample.fitting.plan import Plan

# Keys that are shown commented out unless they are set: an example value, and what it does.
_DATA_HINTS = {
    "features": "[a, b]  # default: every usable column",
    "drop": "[a, b]  # columns to leave out",
    "categorical": "[a, b]  # numbers that are really codes",
    "missing": "[-200]  # further spellings of a missing cell",
    "group": "a  # rows of one group never straddle a split",
    "time": "a  # training rows always precede test rows",
    "duplicates": "together  # identical rows never straddle a split",
    "test": "0.2  # a share or a file: set aside, and scored once by the chosen model",
}
_HINTS = {
    "tracking": "{register: my-model}  # refit the chosen model on all rows and register it",
    "schedule": '{cron: "0 6 * * 1", timezone: UTC}  # for `outsample serve`',
    "gate": "{max_drop: 0.02}  # exit 3 if the first metric worsens by more",
}


def config_template(config: Config, plan: Plan) -> str:
    """It runs as it stands, and gives the same results as the flags that it was made from."""
    return "".join(f"{line}\n" for line in _lines(config, plan))


def _lines(config: Config, plan: Plan) -> Iterator[str]:
    dataset = plan.whole
    given = config.model_dump(exclude_defaults=True)
    data = given.pop("data") | {"task": dataset.task}
    if dataset.positive is not None:
        data["positive"] = dataset.classes[dataset.positive]

    yield "# Run it with `outsample run FILE`. Paths start from this file's folder."
    for finding in planned_findings(plan):
        note = textwrap.wrap(f"{finding.code}: {finding.message}", 96, subsequent_indent="  ")
        yield from (f"# {printable(line)}" for line in note)
    yield f"{_entry('name', config.name)}  # the MLflow experiment"
    yield "data:"
    hints = dict(_DATA_HINTS)
    if dataset.group_inferred:
        hints["group"] = f"false  # default: {printable(str(dataset.group))}, an id that recurs"
    yield from (f"  {line}" for line in _section(data, hints))
    yield "models:  # each also takes params: {max_depth: 4}, or tune: {max_depth: [2, 4, 8]}"
    for name, model in plan.settings.models.items():
        yield f"  {_entry(name, model.model_dump(exclude_defaults=True))}"
    yield "methods:  # holdout, subsample, kfold, loo, bootstrap, rolling, predefined or apparent"
    for name, method in plan.settings.methods.items():
        yield f"  {_entry(name, {'kind': method.kind} | method.model_dump(exclude_defaults=True))}"
    metrics = [metric.name for metric in plan.metrics]
    yield f"{_entry('metrics', metrics)}  # the first ranks the models"
    shown = ("name", "models", "methods", "metrics")
    rest = {key: value for key, value in given.items() if key not in shown}
    yield from _section({"seed": config.seed} | rest, _HINTS)


def _section(values: Mapping[str, Any], hints: Mapping[str, str]) -> Iterator[str]:
    yield from (_entry(key, value) for key, value in values.items())
    yield from (f"# {key}: {hint}" for key, hint in hints.items() if key not in values)


def _entry(key: str, value: Any) -> str:
    """One line of YAML, quoted wherever a name or a label needs it."""
    yaml, stream = YAML(typ="safe", pure=True), StringIO()
    yaml.default_flow_style, yaml.width = True, sys.maxsize
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump({key: value}, stream)
    return stream.getvalue().strip()[1:-1]
