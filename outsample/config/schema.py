"""The keys of a config. Each method declares its own, in `outsample.splits.methods`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo, available_timezones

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

from outsample.config.describing import plain
from outsample.config.naming import named_methods, named_models
from outsample.config.ranges import Range, checked_range, is_range
from outsample.core.errors import suggest
from outsample.core.limits import MAX_CANDIDATES
from outsample.core.section import Section
from outsample.splits.methods import Method, parse_method

T = TypeVar("T")


def _listed(given: Any) -> Any:
    if given is None:
        return []
    if isinstance(given, range) or (hasattr(given, "__len__") and hasattr(given, "tolist")):
        return list(given)
    return given if isinstance(given, list | tuple) else [given]


# A list, where one item may stand alone.
Several = Annotated[list[T], BeforeValidator(_listed)]
# From Python this may be any object; it is stored as text.
Described = Annotated[Any, PlainSerializer(plain)]


class DataConfig(Section):
    path: str | None = None
    query: str | None = None
    url_env: str | None = None
    target: str
    features: Several[str] = []
    drop: Several[str] = []
    categorical: Several[str] = []
    missing: Several[str] = []
    task: Literal["classification", "regression"] | None = None
    positive: Any = None
    group: str | Literal[False] | None = None  # false: not even by an id that recurs
    time: str | None = None
    duplicates: Literal["auto", "together", "apart"] = "auto"
    test: float | str | None = None
    sheet: str | None = None
    header_row: int | None = Field(None, ge=1)
    dayfirst: bool | None = None
    separator: Literal[",", ";", "\t", "|", " ", ":", "^", "~"] | None = None
    decimal: Literal[".", ","] | None = None

    @field_validator("test")
    @classmethod
    def _share_or_file(cls, test: float | str | None) -> float | str | None:
        if isinstance(test, float) and not 0 < test < 1:
            raise ValueError("give a share between 0 and 1, such as 0.2, or a file.")
        return test

    @field_validator("group", mode="before")
    @classmethod
    def _column_or_false(cls, group: Any) -> Any:
        if group is None or group is False:
            return group
        if group is True or not isinstance(group, str | int | float):
            raise ValueError("give the name of one column, or false for no groups.")
        return str(group)

    @field_validator("url_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("give the name of a variable that holds the URL, not the URL itself.")
        return name

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path is not None and self.query is not None:
            raise ValueError("give path or query, not both.")
        if (self.query is None) != (self.url_env is None):
            raise ValueError("query and url_env, the variable that holds its URL, go together.")
        return self


def _to_tune(given: Any) -> list[Any] | Range:
    if is_range(given):
        return checked_range(given)
    if not (values := list(_listed(given))):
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


class ScheduleConfig(Section):
    cron: str
    timezone: str = "UTC"

    @field_validator("timezone")
    @classmethod
    def _is_a_time_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = suggest(name, sorted(available_timezones()))
            raise ValueError(f'unknown time zone "{name}". {hint}') from None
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
    study: StudyConfig = StudyConfig()
    # Where relative paths and the user's own modules are looked for: the config file's folder.
    folder: Path = Field(default_factory=Path.cwd, exclude=True)
