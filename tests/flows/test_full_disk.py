"""A real small disk: a tmpfs in a mount namespace of the test's own."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from outsample.system.children import child
from tests.commands import Command, finish, wait_for
from tests.projects import NEVER, fits, hold, make_project

MOUNT = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo $$ && exec sleep 3600'


@pytest.fixture
def small_disk(tmp_path):
    """The command, working on that disk, and the way to its files from outside."""
    disk = tmp_path / "disk"
    disk.mkdir()
    with child(["unshare", "-rm", "sh", "-c", MOUNT, str(disk)], stdout=subprocess.PIPE) as holder:
        if not (pid := holder.stdout.readline().strip()):
            pytest.skip("this system does not let a user mount a small disk")
        enter = ["nsenter", "-t", pid, "-U", "-m", "--preserve-credentials", "env", "-C", disk]
        with Command(tmp_path, [*enter, Path(sys.executable).with_name("outsample")]) as command:
            yield command, Path(f"/proc/{pid}/root{disk}")


def test_a_full_disk_gets_one_line_and_the_run_goes_on_once_there_is_room(small_disk, tmp_path):
    outsample, disk = small_disk
    make_project(tmp_path)
    arguments = ("run", tmp_path / "run.yaml", "--jobs", 1)
    hold(tmp_path, 5)
    process = outsample.start(*arguments)
    wait_for((tmp_path / "held").exists)
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))
    hold(tmp_path, NEVER)
    done = finish(process)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "is full" in line or "No space left" in line

    (disk / "ballast").unlink()
    assert outsample.json(*arguments)["estimates"][0]["splits"] == 10
    assert len(fits(tmp_path)) <= 10 + 1  # the fit that could not be saved
