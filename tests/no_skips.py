"""A pytest plugin that fails the run if anything was skipped: `pytest -p tests.no_skips`.

CI has all that the tests need, so a skip there means that a check has silently stopped running.
"""

import pytest


def skipped(config):
    """The reports of skipped tests and modules, including those that xdist's workers sent."""
    return config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])


def pytest_sessionfinish(session):
    if session.exitstatus == pytest.ExitCode.OK and skipped(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if reports := skipped(config):
        terminalreporter.section("this run fails, because no test may be skipped", red=True)
        for report in reports:
            _, _, reason = report.longrepr
            terminalreporter.line(f"{report.nodeid}: {reason}")
