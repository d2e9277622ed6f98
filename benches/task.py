"""A benchmark program with its test rows, and the error measure that Turaco and its peers are both held to."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
from common import EXAMPLES, ROOT, turaco

SUITE = [
    EXAMPLES / f"{name}.t" for name in ("daylight", "lighting", "luminance", "option", "pendulum", "pipe", "transistor")
]
UNSEEN = sorted((ROOT / "benches/unseen").glob("*.t"))
TUNING = sorted((ROOT / "benches/tuning").glob("*.t"))
BUDGETS = (60, 300)
FLOOR = 1e-6  # Smaller errors count as this one, so that a trivial program cannot carry a mean.
DECLARATION = r"(\w+)(?:\[(\d+)\])?\s*(?:in\s*\[|~\s*(loguniform)\()([^,]+),([^\])]+)[\])]"


def geomean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


class Task:
    """A program with 10,000 test rows drawn from its declared input distribution."""

    def __init__(self, file: Path):
        self.file = file
        self.columns: dict[str, tuple[float, float, bool]] = {}
        header = re.sub(r"//.*", "", file.read_text()).split("{")[0]
        for name, width, log, low, high in re.findall(DECLARATION, header):
            names = [f"{name}[{index}]" for index in range(int(width))] if width else [name]
            self.columns |= dict.fromkeys(names, (float(low), float(high), bool(log)))
        self.unit = np.random.default_rng(999).random((10_000, len(self.columns)))
        self.outputs, self.paths = self.run(self.unit)

    def through(self, command: str, file: Path, unit: np.ndarray) -> pl.DataFrame:
        """What a command makes of points of the unit cube, mapped to the declared distribution."""
        columns = {
            name: low * (high / low) ** u if log else low + (high - low) * u
            for (name, (low, high, log)), u in zip(self.columns.items(), unit.T, strict=True)
        }
        words = [str(turaco()), command, str(file), "--inputs", "-", "-o", "-"]
        table = subprocess.run(words, input=pl.DataFrame(columns).write_csv().encode(), capture_output=True, check=True)
        return pl.read_csv(table.stdout, infer_schema=False)

    def run(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's true outputs and its path."""
        table = self.through("run", self.file, unit)
        return table.drop("path").cast(pl.Float64).to_numpy(), table["path"].to_numpy().astype(str)

    def error(self, predicted: np.ndarray) -> float:
        """Mean absolute error in units of each output's standard deviation, averaged over the outputs."""
        error = float((np.abs(predicted - self.outputs) / self.outputs.std(0)).mean())
        return max(FLOOR, error) if np.isfinite(error) else np.inf

    def model_error(self, model: Path) -> float:
        """A flagged row was not predicted by the surrogate, so it scores as the mean would."""
        table = self.through("predict", model, self.unit)
        predicted = table.drop("path", "flag").cast(pl.Float64).to_numpy(writable=True)
        predicted[table["flag"].is_not_null().to_numpy()] = self.outputs.mean(0)
        return self.error(predicted)
