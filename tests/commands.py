"""Running the real command, and seeing what it leaves behind."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil

PATIENCE = 240  # seconds; only a hang should reach it, however loaded the machine


def wait_for(condition, what="", pause=0.02):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(pause)
    return value


class Command:
    """Every process that it starts, directly or not, carries its mark in the environment."""

    def __init__(self, folder, program=None):
        self.folder = Path(folder)
        self.program = program or [Path(sys.executable).with_name("outsample")]
        self._mark = uuid4().hex
        self.env = {"OUTSAMPLE_TEST_MARK": self._mark}

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def __call__(self, *arguments, **options):
        return finish(self.start(*arguments, **options))

    def json(self, *arguments, **options):
        done = self(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [*map(str, self.program), *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.env | (env or {}),
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )

    def write(self, name, contents):
        """A file in the folder. A dict is written as JSON, which is YAML too."""
        path = self.folder / name
        path.write_text(contents if isinstance(contents, str) else json.dumps(contents))
        return path

    def processes(self):
        return [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("OUTSAMPLE_TEST_MARK") == self._mark
        ]


def finish(process):
    stdout, stderr = process.communicate(timeout=PATIENCE)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
