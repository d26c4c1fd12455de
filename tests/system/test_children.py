import sys
from subprocess import PIPE

from outsample.system.children import child
from tests.commands import Command, wait_for

# It ignores SIGTERM, and so does its own child, in a session of its own.
STUBBORN = """
import signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
print("ready", flush=True)
time.sleep(600)
"""
PARENT = """
import sys
from outsample.system.children import child
with child([sys.executable, "-c", sys.argv[1]]) as process:
    process.wait()
"""


def test_a_killed_parent_takes_its_child_and_grandchild_with_it(tmp_path):
    with Command(tmp_path, [sys.executable]) as python:
        parent = python.start("-c", PARENT, STUBBORN)
        assert parent.stdout.readline() == "ready\n"
        assert len(python.processes()) == 4
        parent.kill()
        wait_for(lambda: not python.processes())


def test_the_output_and_exit_code_are_the_commands():
    script = "import os; print(os.environ['WORD']); exit(5)"
    with child([sys.executable, "-c", script], {"WORD": "hello"}, stdout=PIPE) as process:
        assert process.stdout.read() == "hello\n"
        assert process.wait() == 5
