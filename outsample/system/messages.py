"""Messages to Slack, Teams, mail or a webhook, through Apprise.

Apprise runs in a process of its own. It and its HTTP library log the URL, which is a secret, and a
service that never answers can then be given up on.
"""

import json
import subprocess
import sys
from dataclasses import asdict, dataclass
from typing import Literal

from outsample.system.children import python_module

_SECONDS_TO_SEND = 30
_UNKNOWN_URL = 3


@dataclass(frozen=True)
class Message:
    kind: Literal["success", "warning", "failure"]
    title: str
    body: str


class MessageError(Exception):
    """Says why nothing was sent, without the URL."""


def send(url: str, message: Message | None) -> None:
    """With no message, this only checks the URL."""
    try:
        done = subprocess.run(
            python_module(__name__),
            input=json.dumps([url, message and asdict(message)]).encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS_TO_SEND,
        )
    except subprocess.TimeoutExpired:
        raise MessageError("its service does not answer") from None
    except OSError as error:
        raise MessageError(f"no process could be started ({error.strerror})") from None
    if done.returncode == _UNKNOWN_URL:
        raise MessageError("it holds no URL that Apprise knows, such as slack://... or json://...")
    if done.returncode:
        raise MessageError("its service could not be reached, or refused the message")


def _send_here(url: str, message: dict[str, str] | None) -> int:
    from apprise import Apprise, NotifyFormat, NotifyType

    services = Apprise()
    if not services.add(url) or not len(services):
        return _UNKNOWN_URL
    if message is None:
        return 0
    sent = services.notify(
        message["body"], message["title"], NotifyType(message["kind"]), NotifyFormat.TEXT
    )
    return 0 if sent else 1


if __name__ == "__main__":
    sys.exit(_send_here(*json.loads(sys.stdin.buffer.read())))
