import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import turaco

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in its own folder, with the examples. Processes that it starts find the package under test."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(turaco.__file__).parents[1]), prepend=os.pathsep)
    return tmp_path


@pytest.fixture(scope="session")
def pipe():
    return turaco.load(ROOT / "examples/pipe.t")


@pytest.fixture(scope="session")
def model(pipe):
    return pipe.fit(budget=80)


@pytest.fixture(scope="session")
def rows(pipe):
    return pipe.sample(500, labels=False, strategy="frequency", seed=9).x


@pytest.fixture
def command():
    """Runs the command that the package installs, and returns what it prints under --json."""

    def run(line):
        arguments = [sys.executable, "-m", "turaco", *line.split(), "--json"]
        return json.loads(subprocess.run(arguments, check=True, stdout=subprocess.PIPE).stdout)

    return run
