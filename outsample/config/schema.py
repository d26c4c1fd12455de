"""The keys of a config. Each method declares its own, in `outsample.splits.methods`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    PlainSerializer,
    PlainValidator,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from outsample.config.data import DataConfig
from outsample.config.describing import plain
from outsample.config.fields import Described, Several, VariableName, listed
from outsample.config.naming import named_methods, named_models
from outsample.config.ranges import Range, checked_range, is_range
from outsample.config.schedule import ScheduleConfig
from outsample.core.limits import MAX_CANDIDATES
from outsample.core.section import Section
from outsample.splits.methods import Method, parse_method


def _to_tune(given: Any) -> list[Any] | Range:
    if is_range(given):
        return checked_range(given)
    if not (values := list(listed(given))):
        raise ValueError("give at least one value to try.")
    if any(is_range(each) and {"range", "log"} & set(each) for each in values):
        raise ValueError("give either a list of values or one range, not a range in a list.")
    return values


class ModelConfig(Section):
    kind: Described
    params: dict[str, Described] = {}
    tune: dict[
        str, Annotated[list[Any] | Range, PlainValidator(_to_tune), PlainSerializer(plain)]
    ] = {}
    trials: int | None = Field(None, ge=1, le=MAX_CANDIDATES)
    search: Literal["nested", "race"] = "nested"
    threshold: float | None = Field(None, gt=0, lt=1)
    preprocess: bool | None = None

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


def _model(given: Any) -> Any:
    return given if isinstance(given, Mapping | ModelConfig) else {"kind": given}


class Settings(Section):
    """What to evaluate and how, whatever the table. An empty section takes its defaults."""

    models: Annotated[
        dict[str, Annotated[ModelConfig, BeforeValidator(_model)]],
        BeforeValidator(named_models),
    ] = {}
    methods: Annotated[
        dict[str, Annotated[SerializeAsAny[Method], BeforeValidator(parse_method)]],
        BeforeValidator(named_methods),
    ] = {}
    metrics: Several[Described] = []
    reference: str | None = None  # the model that the others are set against
    train_scores: bool = False
    seed: int = Field(0, ge=0, lt=2**32)


class TrackingConfig(Section):
    uri: str | None = Field(None, exclude=True, repr=False)  # it may hold a password
    tags: dict[str, str] = {}
    register_as: str | None = Field(None, alias="register")

    @field_validator("register_as", mode="before")
    @classmethod
    def _is_a_model_name(cls, name: Any) -> Any:
        if isinstance(name, bool) or not re.fullmatch(r"\w[\w. -]{0,249}", str(name)):
            raise ValueError("give the model a name of letters, digits, spaces and _.- only.")
        return name


class GateConfig(Section):
    metric: str | None = None
    model: str | None = None
    method: str | None = None
    at_least: FiniteFloat | None = None
    at_most: FiniteFloat | None = None
    max_drop: float | None = Field(None, ge=0)
    reference: str | None = None

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if self.at_least is None and self.at_most is None and self.max_drop is None:
            raise ValueError("a gate needs at_least, at_most or max_drop.")
        if self.reference is not None and self.max_drop is None:
            raise ValueError("reference is what max_drop is measured from. Add max_drop.")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most, so nothing could pass. Swap them.")
        return self


class StudyConfig(Section):
    sample_size: int = Field(100, ge=10)
    repeats: int = Field(50, ge=2)


class Config(Settings):
    name: str = "outsample"
    data: DataConfig
    tracking: TrackingConfig = TrackingConfig()
    schedule: ScheduleConfig | None = None
    gate: GateConfig | None = None
    notify: VariableName | None = None  # it holds an Apprise URL
    study: StudyConfig = StudyConfig()
    # Where relative paths and the user's own modules are looked for: the config file's folder.
    folder: Path = Field(default_factory=Path.cwd, exclude=True)
