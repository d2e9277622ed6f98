"""Prediction and exports, beside the program in C, ONNX Runtime and egobox. Needs numpy, polars and those two."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import polars as pl
from common import EXAMPLES, ROOT, least_seconds, one_core, peak_megabytes, run_json, rust_bench, section, turaco
from egobox import Gpx

ROWS = 200_000
STREAMED_ROWS = 10_000_000
ORT_BATCHES = (1_000, 4_000, 20_000, ROWS)
CORES = len(os.sched_getaffinity(0))


class Bench:
    """Fits, exports and times the examples, keeping each file in one folder."""

    def __init__(self, folder: Path):
        self.folder, self.binary, self.timer = folder, turaco(), rust_bench("turaco", "predict")

    def command(self, *words: object) -> Any:
        return run_json(self.binary, *words, "--json")

    def fit(self, program: str, learner: str, *options: object) -> Path:
        model = self.folder / f"{program}-{learner}.safetensors"
        if not model.exists():
            self.command("fit", EXAMPLES / f"{program}.t", "--learner", learner, *options, "-o", model)
        return model

    def export(self, model: Path, target: str, *options: object) -> Path:
        file = self.folder / f"export.{target}"
        self.command("export", model, "--to", target, *options, "-o", file)
        return file

    def rows(self, program: str) -> pl.DataFrame:
        """Inputs in which the paths have their own frequencies, in random order."""
        file = self.folder / f"{program}-rows.parquet"
        if not file.exists():
            options = ["--budget", ROWS, "--strategy", "frequency", "--no-labels"]
            self.command("sample", EXAMPLES / f"{program}.t", *options, "-o", file)
        return pl.read_parquet(file).sample(fraction=1, shuffle=True, seed=0)

    def paths(self, source: Path, rows: pl.DataFrame) -> pl.Series:
        inputs, routed = self.folder / "inputs.parquet", self.folder / "routed.parquet"
        rows.write_parquet(inputs)
        self.command("run", source, "--inputs", inputs, "-o", routed)
        return pl.read_parquet(routed)["path"]

    def time(self, model: Path, rows: np.ndarray, threads: int) -> Any:
        rows.tofile(self.folder / "rows")
        return run_json("env", f"RAYON_NUM_THREADS={threads}", self.timer, model, self.folder / "rows")


def nanoseconds(seconds: float) -> str:
    return f"{seconds * 1e9:,.0f}" if seconds > 2e-8 else f"{seconds * 1e9:.1f}"


def exported_c(bench: Bench) -> None:
    lines = []
    for learner, budget, flags in ("mlp", 2000, "-O3"), ("mlp", 2000, "-O3 -march=native"), ("kernel", 300, "-O3"):
        source = bench.export(bench.fit("pendulum", learner, "--budget", budget), "c")
        binary = bench.folder / "pendulum"
        subprocess.run(["cc", *flags.split(), ROOT / "benches/pendulum.c", source, "-lm", "-o", binary], check=True)
        result = run_json(binary)
        times = [nanoseconds(result[side]) for side in ("program", "surrogate")]
        ratio = f"{result['program'] / result['surrogate']:.0f}×"
        lines.append(
            [f"`--learner {learner} --budget {budget}`", f"`{flags}`", f"{result['error']:.1e}", *times, ratio]
        )
    section(
        "Exported C",
        "`pendulum.t` written in C beside its exported surrogate, with the same compiler and flags. Each is called "
        "for one row at a time on 4,000 random rows, and the error is measured between the two.",
        ["Model", "Flags", "Error", "Program, ns", "Surrogate, ns", "Speed-up"],
        lines,
    )


def time_runtime(file: Path, rows: np.ndarray, threads: int, expected: list[float]) -> tuple[float, float]:
    """Seconds for each row at ONNX Runtime's best batch size, and for a single row."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options)
    np.testing.assert_allclose(session.run(["y"], {"x": rows[:100]})[0].ravel(), expected, rtol=1e-3, atol=1e-3)

    def in_batches(size: int, count: int) -> Callable[[], object]:
        return lambda: [session.run(["y"], {"x": rows[start : start + size]}) for start in range(0, count, size)]

    batch = min(least_seconds(in_batches(size, len(rows)), 3) for size in ORT_BATCHES)
    return batch / len(rows), least_seconds(in_batches(1, 500)) / 500


def against_runtime(bench: Bench) -> None:
    lines = []
    for program in "pendulum", "option", "pipe":
        model, rows = bench.fit(program, "mlp", "--budget", 2000), bench.rows(program).to_numpy(order="c")
        for threads in sorted({1, CORES}):
            ours = bench.time(model, rows, threads)
            wide, narrow = (
                time_runtime(
                    bench.export(model, "onnx", "--precision", name), rows.astype(kind), threads, ours["first"]
                )
                for name, kind in (("f64", np.float64), ("f32", np.float32))
            )
            batches = [f"{nanoseconds(batch)} ({batch / ours['batch']:.1f}×)" for batch, _ in (wide, narrow)]
            singles = [nanoseconds(ours["single"]), nanoseconds(wide[1])]
            lines.append([f"`{program}.t`", threads, nanoseconds(ours["batch"]), *batches, *singles])
    section(
        "Prediction beside ONNX Runtime",
        f"Nanoseconds for each of {ROWS:,} rows in memory, routing included, with `--learner mlp --budget 2000`. "
        f"Turaco computes in f64. ONNX Runtime {onnxruntime.__version__} runs the exported model from Python, at the "
        "best of four batch sizes.",
        ["Program", "Threads", "Turaco", "Runtime, f64", "Runtime, f32", "One row: Turaco", "One row: Runtime"],
        lines,
    )


def time_egobox(labels: pl.DataFrame, rows: pl.DataFrame, paths: pl.Series) -> tuple[float, float]:
    """One model for each path and each output that varies there. Routing the rows is not timed."""
    outputs = [name for name in labels.columns if name not in (*rows.columns, "path")]
    batch = single = 0.0
    for path in labels["path"].unique(maintain_order=True):
        own, tested = labels.filter(pl.col("path") == path), rows.filter(paths == path).to_numpy(order="c")
        for output in (output for output in outputs if own[output].n_unique() > 2 and len(tested)):
            model = Gpx.builder(seed=0).fit(own.select(rows.columns).to_numpy(order="c"), own[output].to_numpy().copy())
            batch += least_seconds(partial(model.predict, tested), 3)
            alone = least_seconds(partial(model.predict, tested[:1]), 50)
            single += alone * len(tested)
    return batch / len(rows), single / len(rows)


def against_egobox(bench: Bench) -> None:
    lines = []
    for program in "pendulum", "option", "pipe", "transistor":
        source, rows = EXAMPLES / f"{program}.t", bench.rows(program)[:20_000]
        bench.command("sample", source, "--budget", 300, "-o", bench.folder / "labels.parquet")
        labels = pl.read_parquet(bench.folder / "labels.parquet")
        labels, paths = labels.with_columns(bench.paths(source, labels)), bench.paths(source, rows)
        model = bench.fit(program, "kernel", "--budget", 300)
        with one_core():
            ours = bench.time(model, rows.to_numpy(order="c"), 1)
            batch, single = time_egobox(labels, rows, paths)
        theirs = f"{nanoseconds(batch)} ({batch / ours['batch']:.1f}×)"
        times = [nanoseconds(time) for time in (ours["gradient"], ours["single"], single)]
        lines.append([f"`{program}.t`", nanoseconds(ours["batch"]), theirs, *times])
    section(
        "Prediction beside egobox",
        "Nanoseconds for each of 20,000 rows on one core, with `--learner kernel` and 300 labels on each side. egobox "
        "has one kriging model for each path, and is given the rows already routed.",
        ["Program", "Turaco", "egobox", "Turaco with gradients", "One row: Turaco", "One row: egobox"],
        lines,
    )


def streaming(bench: Bench) -> None:
    model, rows, lines = bench.fit("pendulum", "mlp", "--budget", 2000), bench.rows("pendulum"), []
    table = pl.concat([rows.lazy()] * (STREAMED_ROWS // ROWS))
    for kind, write in ("csv", table.sink_csv), ("parquet", table.sink_parquet):
        inputs, outputs = bench.folder / f"many.{kind}", bench.folder / f"predictions.{kind}"
        write(inputs)
        start = time.perf_counter()
        megabytes = peak_megabytes(bench.binary, "predict", model, "--inputs", inputs, "-o", outputs)
        lines.append(
            [kind, f"{inputs.stat().st_size / 1e6:.0f}", f"{time.perf_counter() - start:.1f}", f"{megabytes:.0f}"]
        )
        inputs.unlink()
        outputs.unlink()
    section(
        "Streaming predictions",
        f"`turaco predict` on {STREAMED_ROWS:,} rows of `pendulum.t`, from file to file, on {CORES} threads.",
        ["Format", "Input, MB", "Seconds", "Peak memory, MB"],
        lines,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for part in exported_c, against_runtime, against_egobox, streaming:
            part(bench)


if __name__ == "__main__":
    main()
