"""A progress bar with the time left, on stderr and only on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the fits done and the fits in all."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = "{task.description}", BarColumn(bar_width=30), "{task.fields[left]}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None, left="")
        # Rich's own estimate forgets after half a minute, which one batch can exceed.
        marks = [(time.monotonic(), 0)]

        def show(done: int, total: int) -> None:
            now, (then, before) = time.monotonic(), marks[-1]
            if len(marks) == 1:
                marks.append((now, done))  # from here on, start-up is left out of the pace
            minutes, seconds = divmod(
                round((now - then) / max(done - before, 1) * (total - done)), 60
            )
            text = f"{done:,} of {total:,} fits" if done < total else "Scoring"
            left = f"{minutes}:{seconds:02} left" if done < total else ""
            bar.update(task, description=text, completed=done, total=total, left=left)

        yield show
