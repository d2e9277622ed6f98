"""Reading and writing tables beside polars, and the memory of the commands that stream them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import EXAMPLES, one_core, run_json, rust_bench, section, turaco

CELLS = 4_000_000
STREAMED_ROWS = 10_000_000

POLARS = """
import json, sys
import polars as pl
from common import least_seconds
source, target, dialect = *sys.argv[1:3], json.loads(sys.argv[3])
parquet = source.endswith(".parquet")
read = lambda: pl.read_parquet(source) if parquet else pl.read_csv(source, **dialect)
frame = read()
write = lambda: frame.write_parquet(target, compression="snappy") if parquet else frame.write_csv(target)
print(json.dumps({"read": least_seconds(read), "write": least_seconds(write), "sum": frame.to_numpy().sum()}))
"""


def formats(folder: Path) -> None:
    bench, normal = rust_bench("turaco", "tables"), np.random.default_rng(0).normal(size=CELLS)
    european = {"separator": ";", "decimal_comma": True}
    cases = [
        ("CSV, 2 columns of 17 digits", "csv", normal.reshape(-1, 2), {}),
        ("CSV, 40 columns of 17 digits", "csv", normal.reshape(-1, 40), {}),
        ("CSV, 8 columns of 4 decimals", "csv", (100 * normal).round(4).reshape(-1, 8), {}),
        ("CSV, 8 columns with decimal commas", "csv", normal.reshape(-1, 8), european),
        ("Parquet, 8 columns", "parquet", normal.reshape(-1, 8), {}),
    ]
    rows = []
    for name, extension, values, dialect in cases:
        frame, source, target = pl.DataFrame(values), folder / f"source.{extension}", folder / f"null.{extension}"
        # Writing to the null device leaves the disk out of both timings.
        if not target.is_symlink():
            target.symlink_to(os.devnull)
        if extension == "csv":
            frame.write_csv(source, separator=";" if dialect else ",", decimal_comma=bool(dialect))
        else:
            frame.write_parquet(source)
        single = ("env", "RAYON_NUM_THREADS=1", "POLARS_MAX_THREADS=1", f"PYTHONPATH={Path(__file__).parent}")
        with one_core():
            ours = run_json(*single, bench, source, target, *frame.columns)
            theirs = run_json(*single, sys.executable, "-c", POLARS, source, target, json.dumps(dialect))
        if not np.isclose(ours["sum"], theirs["sum"]):
            raise RuntimeError(f"{name}: the two read different numbers")
        row = [name]
        for job in ("read", "write"):
            row += [f"{1e3 * ours[job]:.0f}", f"{1e3 * theirs[job]:.0f}", f"{theirs[job] / ours[job]:.2f}×"]
        rows.append(row)
    method = (
        f"Milliseconds for {CELLS:,} numbers on one thread, the best of five, beside polars {pl.__version__}. "
        "Reading is from a cached file into memory. Writing is to the null device, with commas for CSV and Snappy for "
        "Parquet. Turaco gives rows and polars gives columns, so Parquet costs Turaco a transposition."
    )
    section("Tables", method, ["Table", "Read", "polars", "Speed-up", "Write", "polars", "Speed-up"], rows)


def streamed(command: list[object], block: pl.DataFrame) -> list[str]:
    """Pipes copies of a block of rows to a command. Returns its seconds and peak memory."""
    header, _, text = block.write_csv().encode().partition(b"\n")
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    assert process.stdin is not None
    process.stdin.write(header + b"\n")
    for _ in range(STREAMED_ROWS // len(block)):
        process.stdin.write(text)
    # The usage that `wait` reports would include this script's own memory, from before the command replaced it.
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max([peak, *(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM"))])
        process.stdin.close()
        time.sleep(0.002)
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed")
    return [f"{time.perf_counter() - start:.1f}", f"{peak / 1024:.0f}"]


def streaming(folder: Path) -> None:
    def sample(program: Path) -> pl.DataFrame:
        file = folder / "sample.parquet"
        run_json(
            turaco(),
            "sample",
            program,
            "--budget",
            200_000,
            "--strategy",
            "frequency",
            "--no-labels",
            "-o",
            file,
            "--json",
        )
        return pl.read_parquet(file).select(pl.all().round_sig_figs(7))

    pipe, shader, model = EXAMPLES / "pipe.t", EXAMPLES / "shader.t", folder / "model.safetensors"
    run_json(turaco(), "fit", pipe, "--budget", 300, "-o", model, "--json")
    narrow, wide = sample(pipe), sample(shader)
    cases: list[tuple[str, list[object], pl.DataFrame]] = [
        ("`run`", ["run", pipe, "--inputs", "-"], narrow),
        ("`predict`", ["predict", model, "--inputs", "-"], narrow),
        (
            "`predict --gradient`, to Parquet",
            ["predict", model, "--inputs", "-", "--gradient", "-o", folder / "null.parquet"],
            narrow,
        ),
        ("`analyze --workload`", ["analyze", shader, "--workload", "-"], wide),
    ]
    rows = [[name, block.width, *streamed([turaco(), *command, "--quiet"], block)] for name, command, block in cases]
    method = f"{STREAMED_ROWS:,} rows of CSV through a pipe, on all cores. The model is `pipe.t` at 300 labels."
    section("Streaming", method, ["Command", "Columns", "Seconds", "Peak MB"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        formats(Path(folder))
        streaming(Path(folder))


if __name__ == "__main__":
    main()
