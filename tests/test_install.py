"""Installed as a user would install it, away from the checkout."""

import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.commands import Command
from tests.projects import make_project

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree's package, so that edits are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("outsample", "cli", "flows", "tasks"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=0"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_it_runs_a_table_beside_the_users_own_flows_and_tasks(form, repository, tmp_path):
    source = f"git+{repository.as_uri()}"
    if form == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, repository)
        (source,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    packages = next((tmp_path / "venv").glob("lib/*/site-packages"))
    # The dependencies are borrowed. Their folder's .pth files, which lead to the checkout, are not.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    quick = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(python, "-m", "pip", "install", *quick, source, cwd=tmp_path)
    assert {path.name.split("-")[0] for path in packages.iterdir()} == {"outsample", "borrowed.pth"}

    folder = tmp_path / "project"
    (folder / "flows").mkdir(parents=True)
    make_project(folder)
    for name in ("flows/__init__.py", "tasks.py", "cli.py"):
        (folder / name).write_text("raise SystemExit('the wrong module was imported')")
    with Command(folder, [python.with_name("outsample")]) as outsample:
        done = outsample("run", "table.csv", "--target", "y", env={"PYTHONPATH": str(folder)})
    assert (done.returncode, done.stderr) == (0, "")
    assert "logistic" in done.stdout
    assert "outsample ui" in done.stdout
