"""The keys of a config's `schedule` section."""

from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    field_validator,
)

from outsample.core.errors import suggest
from outsample.core.section import Section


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
