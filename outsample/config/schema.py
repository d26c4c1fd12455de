"""The keys of a config. Each method declares its own, in `outsample.splits.methods`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from outsample.config.data import DataConfig
from outsample.config.fields import Described, Several, VariableName
from outsample.config.model import ModelConfig
from outsample.config.naming import named_methods, named_models
from outsample.config.schedule import ScheduleConfig
from outsample.core.section import Section
from outsample.splits.methods import Method, parse_method

IN_TIME = ("period", "horizon")  # what `by` takes besides columns
Inspection = Literal["importance", "coefficients", "learning_curve", "chance"]


def _model(given: Any) -> Any:
    if type(given).__name__ == "FrozenEstimator":
        return {"frozen": given}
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
    by: Several[str] = []
    inspect: Several[Inspection] = []
    train_scores: bool = False
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def predicted_columns(self) -> dict[str, str]:
        """By model: the column that holds its predictions."""
        return {name: each.column for name, each in self.models.items() if each.column is not None}


class TrackingConfig(Section):
    uri: str | None = Field(None, exclude=True, repr=False)  # it may hold a password
    tags: dict[str, str] = {}
    register_as: str | None = Field(None, alias="register")
    promote: str | None = None  # an alias of the registered model

    @field_validator("promote", mode="before")
    @classmethod
    def _is_an_alias(cls, alias: Any) -> Any:
        """MLflow keeps "latest" and names such as v2 for itself."""
        wrong = isinstance(alias, bool) or re.fullmatch(r"(?i)latest|v\d+", str(alias))
        if alias is not None and (wrong or not re.fullmatch(r"[\w-]{1,255}", str(alias), re.ASCII)):
            raise ValueError("give an alias of letters, digits, _ and -, such as champion.")
        return alias

    @model_validator(mode="after")
    def _promotes_what_it_registers(self) -> Self:
        if self.promote and not self.register_as:
            raise ValueError("promote moves an alias of the registered model. Add register: NAME.")
        return self

    @field_validator("register_as", mode="before")
    @classmethod
    def _is_a_model_name(cls, name: Any) -> Any:
        if name is None:
            return None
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
    beats: str | None = None
    margin: float = Field(0, ge=0, allow_inf_nan=False)  # by which it may be worse than that model
    reference: str | None = None

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if self.margin and self.beats is None:
            raise ValueError("margin says how much worse than another model is allowed. Add beats.")
        if self.beats is not None and self.beats == self.model:
            raise ValueError("a model cannot beat itself. Name another one in beats.")
        if (self.at_least, self.at_most, self.max_drop, self.beats) == (None,) * 4:
            raise ValueError("a gate needs at_least, at_most, max_drop or beats.")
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
