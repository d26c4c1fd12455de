"""The rules of Windows that Linux lets a program break, imposed on one process.

`in_force` does that for a block, and `impose` for good, as a test's sitecustomize does.
"""

import errno
import os
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

_CHANGES = {"os.rename": 2, "os.remove": 1, "os.rmdir": 1, "shutil.rmtree": 1}  # and their paths
_ABSENT = {
    os: ["fork", "forkpty", "killpg", "getpgid", "setsid", "getppid"],  # the last never changes
    signal: ["SIGKILL", "SIGHUP", "SIGALRM", "SIGUSR1", "SIGQUIT", "SIGSTOP", "alarm", "setitimer"],
}
_refusals = []  # a function for each block in force, which is told what was refused


def _open_files():
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if link.is_file():
                yield link.readlink()


def _caller():
    """The top-level package whose code makes the call, past the standard library's own."""
    frame = sys._getframe(2)
    while frame:
        name = frame.f_globals.get("__name__", "").partition(".")[0]
        if name not in sys.stdlib_module_names:
            return name
        frame = frame.f_back
    return None


def _audit(event, arguments):
    # filelock has other code for Windows, which closes a file before it removes it.
    if not _refusals or event not in _CHANGES or _caller() == "filelock":
        return
    for path in arguments[: _CHANGES[event]]:
        place = Path(os.fsdecode(path)).resolve()
        if any(file.is_relative_to(place) for file in _open_files()):
            _refusals[-1](f"{event} {place}")
            raise PermissionError(errno.EACCES, "The file is being used by another process", path)


sys.addaudithook(_audit)


@contextmanager
def in_force():
    """Gives the list of what was refused."""
    _refusals.append((refused := []).append)
    try:
        yield refused
    finally:
        _refusals.pop()


def impose(log):
    """Each breach is also a line in the file `log`, in case its error is swallowed."""

    def note(breach):
        with Path(log).open("a", encoding="utf-8") as file:
            print(breach, file=file)

    _refusals.append(note)
    for module, names in _ABSENT.items():
        hidden = {name: vars(module).pop(name) for name in names}

        # Libraries choose their code by `sys.platform`, so they keep what Linux has.
        def look_up(name, hidden=hidden):
            asker = sys._getframe(1).f_globals
            ours = str(getattr(asker.get("__spec__"), "name", "")).startswith("outsample")
            if name in hidden and ours:
                note(f"no {name}")
            if name not in hidden or ours:
                raise AttributeError(name)
            return hidden[name]

        module.__getattr__ = look_up
