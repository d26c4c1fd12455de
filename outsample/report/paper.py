"""What was done, as a paragraph for the methods section of a paper."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from outsample.core.text import count, listed, number_format, some_of
from outsample.estimates.measurements import own_rows
from outsample.estimates.selection import SELECTED
from outsample.report import words
from outsample.report.scores import Scores
from outsample.results.metadata import ModelSummary
from outsample.results.result import Result
from outsample.splits.derived import INNER_FOLDS

_MOST_LISTED = 5
# Any other kind is described by its estimator.
_KINDS = {
    "linear": "least-squares regression",
    "ridge": "linear regression",
    "logistic": "logistic regression",
    "lasso": "the lasso",
    "elastic_net": "the elastic net",
    "lda": "linear discriminant analysis",
    "naive_bayes": "Gaussian naive Bayes",
}
_BASELINES = {
    "DummyClassifier": "the training rows' commonest class and class shares",
    "DummyRegressor": "the training rows' mean",
    "LastValue": "the last training value",
    "LastValueByGroup": "each group's last training value",
}
_INTERVALS = {
    "influence": "95% confidence intervals came from the influence values of the held-out rows",
    "corrected_t": "95% confidence intervals used Nadeau and Bengio's corrected t",
    "conservative_z": "95% confidence intervals used Nadeau and Bengio's conservative z",
    "next_period": "ranges are 95% prediction intervals for the score of the next test period",
}
_TESTS = {
    "influence": "paired tests on the held-out rows' influence values",
    "mcnemar": "McNemar's test",
    "corrected_t": "Nadeau and Bengio's corrected t test",
    "periods": "paired t tests over the test periods",
}


def methods_paragraph(result: Result, scores: Scores, versions: Mapping[str, str]) -> str:
    parts = (_table, _missing_values, _models, _preprocessing, _tuning, _splits, _inference)
    sentences = [sentence for part in parts for sentence in part(result, scores)]
    used = {name for model in result.about.models.values() for name in model.libraries}
    names = ["outsample", "scikit-learn", *sorted(used)]
    software = [f"{name} {versions[name]}" for name in names if name in versions]
    return " ".join([*sentences, f"The analysis used {listed(software)}."])


def _table(result: Result, scores: Scores) -> Iterator[str]:
    data = result.about.data
    rows = data.rows - data.test_rows
    text = f"We predicted {data.target} from {count(len(data.features), 'feature')}"
    text += f" in {count(rows, 'row')}"
    actual = own_rows(result.rows, scores.models[0], scores.method)["actual"]
    if data.positive is not None:
        events = int((actual == data.positive).sum())
        text += f', of which {events:,} ({events / len(actual):.1%}) were "{data.positive}"'
    elif data.classes:
        sizes = actual.value_counts()
        text += f", in {len(sizes):,} classes of {sizes.min():,} to {count(sizes.max(), 'row')}"
    else:
        show = number_format([actual.std()], has_unit=True)
        text += f" (mean {show(actual.mean())}, standard deviation {show(actual.std())})"
    yield f"{text}."
    if data.test_rows:
        whence = (
            "came from a separate file" if words.has_test_file(result.about) else "were set aside"
        )
        yield (
            f"A further {count(data.test_rows, 'row')} {whence} as a test set, which had no say in "
            "the choice of model and was scored once."
        )
    if data.weight:
        yield f"Rows were weighted by {data.weight} in fitting and in scoring."
    for code in ("rows_without_target", "total_row"):
        yield from result.findings.loc[result.findings["code"] == code, "message"]


def _missing_values(result: Result, scores: Scores) -> Iterator[str]:
    data = result.about.data
    if data.missing:
        most = sorted(data.missing.items(), key=lambda item: -item[1])
        where = some_of([f"{name} ({cells:,})" for name, cells in most], _MOST_LISTED)
        whole = ", counting the test set" if data.test_rows else ""
        yield f"Values were missing in {where}{whole}."
    elif data.missing is not None:
        yield "No feature had missing values."


def _models(result: Result, scores: Scores) -> Iterator[str]:
    described = [f"{name} ({_model(each)})" for name, each in result.about.models.items()]
    yield f"The {'model was' if len(described) == 1 else 'models were'} {listed(described)}."


def _model(model: ModelSummary) -> str:
    if not model.is_refitted:
        rows = (
            "scored on rows that were new to it"
            if model.remembers
            else "assumed not to have seen these rows"
        )
        return f"{model.estimator}, not refitted and {rows}"
    if model.period:
        return f"the latest training value a whole number of periods of {model.period} earlier"
    if model.kind == "baseline" and not (model.params or model.tune):
        return _BASELINES.get(model.estimator.partition("(")[0], model.estimator)
    text = _KINDS.get(model.kind, model.estimator)
    if model.kind in _KINDS:
        text += _penalty(model)
        others = {k: v for k, v in model.params.items() if k not in model.penalty}
        text += "".join(f", {name} = {value}" for name, value in others.items())
    elif "C" in model.penalty and "C" not in model.tune:
        text += f" with C = {model.penalty['C']:g}"
    if model.kind == "boosting":
        text += ", with trees sized to each training set unless set here"
    if model.features:
        text += f", on {some_of(model.features, _MOST_LISTED)}"
    if model.log_target:
        text += ", fitted on the logarithm of 1 + the target"
    if model.threshold == "tune":
        text += ", with a decision threshold chosen on inner folds of each training set"
    elif model.threshold is not None:
        text += f", with a decision threshold of {model.threshold}"
    return text


def _penalty(model: ModelSummary) -> str:
    settings: Mapping[str, Any] = model.penalty
    if {"C", "alpha", "l1_ratio", "penalty"} & set(model.tune):
        fixed = [f", {k} = {v}" for k, v in settings.items() if k not in model.tune]
        return " with a tuned penalty" + "".join(fixed)
    strength = next((name for name in ("C", "alpha") if name in settings), None)
    if strength is None:
        chooses = model.kind in ("lasso", "elastic_net")
        return ", its penalty chosen by cross-validation in each training set" if chooses else ""
    named = settings.get("penalty", "unset")
    if named is None or settings[strength] in (0, math.inf):
        return " without a penalty"
    mix = {"l2": 0, "l1": 1}.get(named, settings.get("l1_ratio") or 0)
    form = {0: "an L2 penalty", 1: "an L1 penalty"}.get(mix, f"a penalty that is {mix:.0%} L1")
    return f" with {form}, {strength} = {settings[strength]:g}"


def _preprocessing(result: Result, scores: Scores) -> Iterator[str]:
    models = {
        name: m for name, m in result.about.models.items() if m.kind != "baseline" and m.is_refitted
    }
    gaps = result.about.data.missing != {}
    if prepared := [name for name in models if models[name].preprocess]:
        steps = "numbers were scaled to unit variance and categories one-hot encoded"
        if gaps:
            steps = f"missing numbers were filled with the mean, {steps} with missing as a level"
        yield f"For {listed(prepared)}, {steps}, all learned from the training rows of each split."
    own = [name for name in models if name not in prepared]
    if gaps and (as_given := [name for name in own if not models[name].falls_back]):
        yield f"Missing values were left for {listed(as_given)} to handle."
    if unsure := [name for name in own if models[name].falls_back]:
        yield (
            f"The columns went to {listed(unsure)} as they were, or if that was refused, filled "
            "with the training mean, standardised and one-hot encoded."
        )


def _tuning(result: Result, scores: Scores) -> Iterator[str]:
    metric = next(iter(result.about.metrics))
    for name, model in result.about.models.items():
        if not model.tune:
            continue
        start = f"For {name}, {listed(list(model.tune))} {'were' if len(model.tune) > 1 else 'was'}"
        if result.about.config["models"].get(name, {}).get("search") == "race":
            yield (
                f"{start} chosen by {metric} in a race within the training rows, which dropped "
                "poor candidates early. No choice saw the rows that it was scored on."
            )
        else:
            yield (
                f"{start} chosen by {metric} on up to {INNER_FOLDS} inner splits of each training "
                "set (nested resampling)."
            )


def _splits(result: Result, scores: Scores) -> Iterator[str]:
    about = result.about
    for name, method in about.methods.items():
        if method.kind == "apparent":
            yield "Apparent performance was measured on the training rows, and is optimistic."
        elif method.kind != "test":
            how = words.what_it_does(method, scores.repeats_run(name), in_full=True)
            options = [
                f"{key} {method.params[key]:.3g}"
                if isinstance(method.params[key], float)
                else f"{key} {method.params[key]}"
                for key in ("test_size", "gap", "window")
                if method.params.get(key)
            ]
            yield f"Performance was estimated by {', '.join([how, *options])} (seed {about.seed})."
    if about.data.ordered:
        yield "Training rows always preceded test rows in time."
    elif about.data.groups is not None:
        which = f"Rows with the same {about.data.group}" if about.data.group else "Identical rows"
        yield f"{which} were kept on one side of every drawn split ({about.data.groups:,} groups)."


def _inference(result: Result, scores: Scores) -> Iterator[str]:
    if len(scores.ranking) > 1:
        yield f"Models were ranked by {scores.metric}."
    named = {row.interval for row in scores.rows}
    for name, text in _INTERVALS.items():
        if name in named:
            yield f"The {text}."
    if tests := [text for name, text in _TESTS.items() if name in set(result.comparisons["test"])]:
        allowing = ", allowing for the number of comparisons" if len(scores.ranking) > 2 else ""
        yield f"Models were compared on the same splits by {listed(tests)}{allowing}."
    if scores.ranking and scores.under_rule(SELECTED, scores.ranking[0]):
        yield (
            "The first-ranked model's figure was also corrected for its selection, by the "
            "bootstrap bias correction of Tsamardinos et al. (2018) in its normal limit."
        )
