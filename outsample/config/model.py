"""The keys that define one model."""

from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from outsample.config.describing import plain
from outsample.config.fields import Described, Several, listed
from outsample.config.ranges import Range, checked_range, is_range
from outsample.core.limits import MAX_CANDIDATES
from outsample.core.section import Section
from outsample.splits.rolling import Extent


def _to_tune(given: Any) -> list[Any] | Range:
    if is_range(given):
        return checked_range(given)
    if not (values := list(listed(given))):
        raise ValueError("give at least one value to try.")
    if any(is_range(each) and {"range", "log"} & set(each) for each in values):
        raise ValueError("give either a list of values or one range, not a range in a list.")
    return values


def _threshold(given: Any) -> Any:
    if given is None or given == "tune":
        return given
    with suppress(TypeError, ValueError):
        if 0 < float(given) < 1:
            return float(given)
    raise ValueError("give a probability between 0 and 1, or tune.")


class ModelConfig(Section):
    kind: Described = None
    frozen: Described = None  # a model that is scored as it is
    column: str | None = None  # predictions that the table holds
    params: dict[str, Described] = {}
    tune: dict[
        str, Annotated[list[Any] | Range, PlainValidator(_to_tune), PlainSerializer(plain)]
    ] = {}
    trials: int | None = Field(None, ge=1, le=MAX_CANDIDATES)
    search: Literal["nested", "race"] = "nested"
    threshold: Annotated[
        float | Literal["tune"] | None, PlainValidator(_threshold), PlainSerializer(plain)
    ] = None
    preprocess: bool | None = None
    features: Several[str] = []
    drop: Several[str] = []
    target: Literal["log"] | None = None
    period: Extent | None = None  # of a seasonal baseline

    @property
    def is_refitted(self) -> bool:
        return self.frozen is None and self.column is None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(each is not None for each in (self.kind, self.frozen, self.column)) != 1:
            raise ValueError("a model needs exactly one of kind, frozen and column.")
        if self.features and self.drop:
            raise ValueError("give features or drop, not both.")
        if self.period is not None and not (isinstance(self.kind, str) and self.kind == "baseline"):
            raise ValueError("period makes a baseline seasonal. Set kind: baseline, or remove it.")
        of_a_fit = ("params", "tune", "features", "drop", "target", "preprocess")
        given = [key for key in of_a_fit if getattr(self, key) not in (None, [], {})]
        if self.threshold == "tune":
            given.append("threshold: tune")
        if given and not self.is_refitted:
            raise ValueError(f"this model is never fitted, so {given[0]} has no effect. Remove it.")
        return self

    @field_validator("trials", mode="before")
    @classmethod
    def _is_a_count(cls, trials: Any) -> Any:
        if isinstance(trials, bool):
            raise ValueError("give the number of candidates to draw, such as 30.")
        return trials

    @model_validator(mode="after")
    def _trials_go_with_ranges(self) -> Self:
        if self.trials is not None and not self.tune:
            raise ValueError("trials draws candidates from tune. Add tune, or remove trials.")
        if self.search == "race" and not self.tune:
            raise ValueError("search says how to choose among tune's candidates. Add tune.")
        for name, values in self.tune.items():
            if self.trials is None and not isinstance(values, list):
                raise ValueError(
                    f"tune.{name} is a range, which needs a number of draws. "
                    "Add trials: 30, or list the values."
                )
        return self
