"""The keys of a config's `schedule` section."""

import re
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import field_validator

from outsample.core.errors import suggest
from outsample.core.section import Section

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


class ScheduleConfig(Section):
    cron: str
    timezone: str = "UTC"
    timeout: float | None = None  # in seconds

    @field_validator("timeout", mode="before")
    @classmethod
    def _is_a_duration(cls, given: Any) -> float | None:
        if given is None:
            return None
        found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", str(given))
        if not found or not float(found[1]):
            raise ValueError("give a number of seconds, or a time such as 90s, 30m, 2h or 1d.")
        return float(found[1]) * _SECONDS[found[2] or "s"]

    @field_validator("timezone")
    @classmethod
    def _is_a_time_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = suggest(name, sorted(available_timezones()))
            raise ValueError(f'unknown time zone "{name}". {hint}') from None
        return name
