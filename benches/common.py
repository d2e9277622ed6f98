"""What the benchmarks share: building and running the Rust side, timing, and Markdown."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"

FELL_SHORT = 3
"""The exit code of a fit that saved its model and missed its target or tolerance."""


@cache
def _executables() -> dict[tuple[str, str], Path]:
    """By package and name. Built as scripts/test builds, since any other choice compiles the dependencies anew."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", "--bins", "--bench", "*"]
    command += ["--workspace", "--all-features"]
    python = os.environ | {"PYO3_BUILD_EXTENSION_MODULE": "1", "PYO3_PYTHON": str(ROOT / ".venv/bin/python")}
    lines = subprocess.run(command, cwd=ROOT, env=python, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    built = (message for message in map(json.loads, lines) if message.get("executable"))
    return {
        (Path(each["manifest_path"]).parent.name, each["target"]["name"]): Path(each["executable"]) for each in built
    }


def turaco() -> Path:
    """Builds the command, and gives its path."""
    return _executables()["turaco-cli", "turaco"]


def rust_bench(package: str, name: str) -> Path:
    """Builds `crates/PACKAGE/benches/NAME.rs`, and gives its path."""
    return _executables()[package, name]


def run_json(*command: object) -> Any:
    """Runs a command in the repository's root, and parses what it prints. A fit may miss its target."""
    done = subprocess.run([str(word) for word in command], cwd=ROOT, capture_output=True, text=True)
    if done.returncode not in (0, FELL_SHORT):
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def least_seconds(job: Callable[[], object], repeats: int = 5) -> float:
    """The quickest of several runs, which is the one least disturbed by other work."""

    def once() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def peak_megabytes(*command: object) -> float:
    """The peak memory of a command."""
    # A small process starts it, since a child inherits the peak of its parent.
    starter = (
        "import resource, subprocess, sys;"
        f"assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode in (0, {FELL_SHORT});"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return float(run_json(sys.executable, "-S", "-c", starter, *command)) * 1024 / 1e6


@contextmanager
def one_core() -> Iterator[None]:
    """Holds this thread, and the threads and processes that it starts, to one core. Build before entering it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def section(title: str, method: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a heading, a paragraph on the method, and a table whose first column names each row."""
    lines = [header, [":--", *["--:"] * (len(header) - 1)], *rows]
    table = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
    print(f"## {title}\n\n{method}\n\n{table}\n", flush=True)
