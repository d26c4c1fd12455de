"""The keys of a config's `data` section."""

from typing import Any, Literal, Self

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from outsample.config.fields import Several, VariableName
from outsample.core.section import Section


class DataConfig(Section):
    path: str | None = None
    query: str | None = None
    url_env: VariableName | None = None
    target: str
    features: Several[str] = []
    drop: Several[str] = []
    categorical: Several[str] = []
    missing: Several[str] = []
    task: Literal["classification", "regression"] | None = None
    positive: Any = None
    group: str | Literal[False] | None = None  # false: not even by an id that recurs
    time: str | None = None
    weight: str | None = None
    duplicates: Literal["auto", "together", "apart"] = "auto"
    test: float | str | None = None
    sheet: str | None = None
    header: bool | None = None  # true: even if the first row looks like values
    columns: Several[str] = []
    header_row: int | None = Field(None, ge=1)
    dayfirst: bool | None = None
    separator: Literal[",", ";", "\t", "|", " ", ":", "^", "~"] | None = None
    decimal: Literal[".", ","] | None = None

    @property
    def has_header(self) -> bool:
        return not self.columns if self.header is None else self.header

    @field_validator("separator", mode="before")
    @classmethod
    def _tab_as_typed(cls, separator: Any) -> Any:
        """A shell, and YAML outside double quotes, leave the backslash as it is."""
        return "\t" if separator == r"\t" else separator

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

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path is not None and self.query is not None:
            raise ValueError("give path or query, not both.")
        if (self.query is None) != (self.url_env is None):
            raise ValueError("query and url_env, the variable that holds its URL, go together.")
        return self
