"""The config's `notify`: which outcomes send a message, and what it says."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from outsample.core.errors import InputError, RunError, one_line
from outsample.core.secrets import masked
from outsample.core.text import printable
from outsample.system.messages import Message, MessageError, send
from outsample.tracking.location import Location

if TYPE_CHECKING:
    from outsample.config.schema import Config
    from outsample.results.result import Result


def message_for(name: str, result: "Result | None", cause: str | None) -> Message | None:
    """`cause` says why the run failed, if it did. There is no result if it failed early."""
    if result and result.gate and result.gate.outcome == "failed":
        # The answer opens with the gate's reason, so only another cause is added.
        other = None if cause and result.gate.reason in cause else cause
        return Message("failure", f"{name}: the gate failed", _body(result, other))
    if cause:
        return Message("failure", f"{name}: the run failed", _body(result, cause))
    if result and result.promoted:
        return Message("success", f"{name}: a model was promoted", _body(result, None))
    return None


def _body(result: "Result | None", cause: str | None) -> str:
    lines = [printable(cause)] if cause else []
    if result:
        from outsample.report.answer import short_answer

        if result.promoted:  # also if another model, or the store, failed the run
            lines.append(printable(str(result.promotion)))
        lines += [short_answer(result), *link_lines(result)]
    return "\n".join(lines)


def link_lines(result: "Result") -> list[str]:
    if not (result.link and result.tracking_uri):
        return []
    if Location(result.tracking_uri).is_database:
        return [result.link, "The link opens while `outsample ui` runs on the run's machine."]
    return [result.link]


def cause_of(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError | RunError) else masked(one_line(error))


@dataclass(frozen=True)
class Notifier:
    """A message that cannot be sent is a line on stderr, and fails nothing."""

    name: str
    variable: str | None  # the environment variable that holds the URL

    @classmethod
    def of(cls, config: "Config") -> Self:
        return cls(config.name, config.notify)

    def check(self) -> None:
        """Warn now of a URL that would not work when it is needed."""
        self._send(None, "no message can be sent")

    def tell(self, message: Message) -> None:
        self._send(message, "no message was sent")

    def report(self, result: "Result | None", cause: str | None) -> None:
        if self.variable and (message := message_for(self.name, result, cause)):
            self.tell(message)

    def report_error(self, error: Exception) -> None:
        self.report(error.result if isinstance(error, RunError) else None, cause_of(error))

    def around(self, run: Callable[[], "Result"]) -> "Result":
        """Make the run and report its outcome. An interruption is meant, and sends nothing."""
        self.check()
        try:
            result = run()
        except Exception as error:
            self.report_error(error)
            raise
        self.report(result, None)
        return result

    def _send(self, message: Message | None, failure: str) -> None:
        if not self.variable:
            return
        try:
            if not (url := os.environ.get(self.variable)):
                raise MessageError("it is not set")
            send(url, message)
        except MessageError as error:
            print(f"outsample: notify: {failure} to {self.variable}: {error}.", file=sys.stderr)
