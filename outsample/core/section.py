"""The base of every config section, and validation errors as one line."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from outsample.core.errors import InputError, suggest
from outsample.core.secrets import is_secret_name, secrets_in


class Section(BaseModel):
    """A frozen part of a config that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        if not isinstance(given, Mapping):
            raise ValueError(f"expected keys and values, such as {keys[0]}: ...")
        for key in given:
            if key not in keys:
                # `folder` is set by the code that reads a config file, so it is never suggested.
                offered = [each for each in keys if each != "folder"]
                raise ValueError(f'unknown key "{key}". {suggest(key, offered)}')
        return given

    @classmethod
    def parse(cls, given: Any) -> Self:
        """Validate, or raise an InputError that names the key."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"])
            if first["type"] == "value_error":
                cause = str(first["ctx"]["error"])
            elif first["type"] == "missing":
                cause = "this key is required. Add it."
            else:
                found = _quoted(first["loc"], first["input"])
                cause = f"{first['msg'].replace('Input should', 'should')}{found}."
            raise InputError(f"{key}: {cause}" if key else cause) from None


def _quoted(keys: tuple[int | str, ...], given: Any) -> str:
    """The end of a sentence that quotes a wrong value, unless it may hold a secret."""
    text = repr(given)
    if "://" in text or any(map(is_secret_name, keys)) or secrets_in(given):
        return ""
    return f", not {text:.60}"
