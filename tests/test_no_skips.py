"""The plugin with which CI fails on a skip, tried on a real pytest."""

import sys
from pathlib import Path

import pytest

from tests.commands import Command

GUARD = ("-p", "tests.no_skips")
WORKERS = ("-p", "xdist", "-n", 1)
SKIPS = {
    "test_a.py::test_it": "def test_it(): pytest.skip('no database')",
    "test_a.py": "pytest.skip('no database', allow_module_level=True)",
}


@pytest.fixture
def run_pytest(tmp_path):
    """Runs a passing test and the given code, without the options of the pytest that runs this."""

    def run(code, *options):
        command.write("test_a.py", f"import pytest\n{code}")
        return command(*options)

    with Command(
        tmp_path, [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
    ) as command:
        command.env |= {"PYTEST_ADDOPTS": "", "PYTHONPATH": str(Path(__file__).parents[1])}
        command.write("test_b.py", "def test_it(): pass")
        yield run


@pytest.mark.parametrize("workers", [(), WORKERS], ids=["one process", "xdist"])
@pytest.mark.parametrize("name", SKIPS)
def test_a_skipped_test_or_module_fails_the_run_and_is_named(run_pytest, name, workers):
    done = run_pytest(SKIPS[name], *GUARD, *workers)
    assert done.returncode == pytest.ExitCode.TESTS_FAILED
    assert f"{name}: Skipped: no database" in done.stdout.splitlines()


def test_a_run_without_skips_passes(run_pytest):
    assert run_pytest("", *GUARD, *WORKERS).returncode == pytest.ExitCode.OK
