"""A C function of benches/speed.py, with its test rows."""

import ctypes
import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

ROWS = 100_000
TABLE_BYTES = 16 << 20
FLAGS = ("-O3", "-march=native")

SLACK = 1.05
"""Each side has its own estimate of the standard deviation."""

Evaluator = Callable[[np.ndarray], np.ndarray]

ORIGINAL = """
#include <stddef.h>
#include "{file}"
void original(size_t rows, const double *x, double *y) {{
    for (size_t row = 0; row < rows; row++, x += {inputs}, y += {outputs}) {call};
}}
"""
EXPORTED = """
void stand_in_batch(size_t rows, const double *in, double *out, int *flags);
void exported(size_t rows, const double *x, double *y) {{
    static int flags[{rows}];
    stand_in_batch(rows, x, y, flags);
    for (size_t row = 0; row < rows; row++) if (flags[row]) original(1, x + row * {inputs}, y + row * {outputs});
}}
"""


class Case:
    """One entry of a folder's `cases.json`."""

    def __init__(self, folder: Path, name: str, scratch: Path):
        spec = json.loads((folder / "cases.json").read_text())[name]
        self.name, self.scratch, self.tolerances, self.outputs = name, scratch, spec["tolerances"], spec["outputs"]
        self.file, self.domain = (folder / spec.get("file", f"{name}.c")).resolve(), spec["domain"]
        self.low, self.high = np.array([each[:2] for each in self.domain.values()], float).T
        self.is_log = all(len(each) == 3 for each in self.domain.values())
        self.too_hard: list[float] = spec.get("too hard for treeweave", [])
        self.fields = dict(spec, file=self.file, inputs=len(self.low), rows=ROWS)
        self.original = self._compile("original", ORIGINAL)
        low, high = self.warp(np.array([self.low, self.high]))
        self.x = self.unwarp(np.random.default_rng(7).uniform(low, high, (ROWS, len(low)))).clip(self.low, self.high)
        self.y = self.original(self.x).copy()
        self.unit = self.y.std(0)

    @staticmethod
    def names(folder: Path) -> list[str]:
        return list(json.loads((folder / "cases.json").read_text()))

    def warp(self, x: np.ndarray) -> np.ndarray:
        """Logarithms where the domain declares them, which is on all its inputs or on none."""
        return np.log(x) if self.is_log else x

    def unwarp(self, x: np.ndarray) -> np.ndarray:
        return np.exp(x) if self.is_log else x

    def domain_options(self) -> list[str]:
        kind, ranges = "loguniform" if self.is_log else "uniform", zip(self.domain, self.low, self.high, strict=True)
        return [f"--domain={name}={kind}({low},{high})" for name, low, high in ranges]

    def worst(self, y: np.ndarray) -> float:
        return float(np.nan_to_num(np.abs(y.reshape(self.y.shape) - self.y) / self.unit, nan=np.inf).max())

    def with_stand_in(self, export: Path) -> Evaluator:
        return self._compile("exported", ORIGINAL + EXPORTED, export)

    def _compile(self, symbol: str, template: str, *others: Path) -> Evaluator:
        # A library that has been loaded is never read again, so each has its own name.
        source, library = self.scratch / f"{symbol}.c", self.scratch / f"{symbol}-{time.time_ns()}.so"
        source.write_text(template.format(**self.fields))
        shared = ["-shared", "-fPIC", "-fno-semantic-interposition"]
        subprocess.run(["cc", *FLAGS, *shared, source, *others, "-lm", "-o", library], check=True)
        function = ctypes.CDLL(str(library))[symbol]
        function.argtypes = [ctypes.c_size_t, ctypes.c_void_p, ctypes.c_void_p]
        room = np.empty((ROWS, self.outputs))

        def evaluate(x: np.ndarray) -> np.ndarray:
            x = np.ascontiguousarray(x)
            y = room[: len(x)] if len(x) <= ROWS else np.empty((len(x), self.outputs))
            function(len(x), x.ctypes.data, y.ctypes.data)
            return y

        return evaluate


def nanoseconds(action: Callable[[], object], rows: int = ROWS) -> float:
    """For each row, in the quickest of several runs on this thread."""
    times = []
    for _ in range(9):
        start = time.thread_time()
        action()
        times.append(time.thread_time() - start)
    return min(times) / rows * 1e9
