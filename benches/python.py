"""What calling from Python costs, beside the same prediction in Rust. Install the package first: `pip install .`"""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from common import EXAMPLES, least_seconds, one_core, run_json, rust_bench, section

import turaco

ROWS = 1_000_000
CALLS = 20_000


def measure(bench: Path, folder: Path, name: str, model: turaco.Model, rows: np.ndarray) -> list[str]:
    model.save(folder / "model")
    frame, row = pd.DataFrame(rows, columns=model.inputs), rows[:1]
    rows.tofile(folder / "rows")
    as_list = row.tolist()
    rust = run_json("env", "RAYON_NUM_THREADS=1", bench, folder / "model", folder / "rows")
    batch, framed = least_seconds(lambda: model.predict(rows)), least_seconds(lambda: model.predict(frame))
    single = min(timeit.repeat(lambda: model.predict(row), number=CALLS, repeat=5)) / CALLS
    listed = min(timeit.repeat(lambda: model.predict(as_list), number=CALLS, repeat=5)) / CALLS
    return [
        name,
        *(f"{1e3 * seconds:.1f}" for seconds in (rust["batch"] * ROWS, batch)),
        f"{batch / rust['batch'] / ROWS - 1:+.0%}",
        f"{1e3 * framed:.1f}",
        *(f"{1e6 * seconds:.2f}" for seconds in (rust["single"], single, listed)),
    ]


def main() -> None:
    bench, table = rust_bench("turaco", "predict"), []
    turaco.set_threads(1)
    cases: list[tuple[str, turaco.program.Learner]] = [("pipe.t", "mlp"), ("pipe.t", "kernel"), ("option.t", "kernel")]
    with tempfile.TemporaryDirectory() as folder, one_core():
        for file, learner in cases:
            program = turaco.load(EXAMPLES / file)
            drawn = program.sample(ROWS // 10, labels=False, strategy="frequency").x
            rows = np.random.default_rng(0).choice(drawn, ROWS)
            table.append(measure(bench, Path(folder), f"`{file}`, {learner}", program.fit(100, learner=learner), rows))
    method = (
        f"`model.predict` on one thread, the best of five, for models of 100 labels. A batch is {ROWS:,} rows, in "
        "milliseconds. One row is in microseconds; in Rust it is `predict_row`, which allocates nothing."
    )
    header = ["Model", "Batch, Rust", "Array", "Difference", "pandas", "One row, Rust", "Array", "List"]
    section("Python", method, header, table)


if __name__ == "__main__":
    main()
