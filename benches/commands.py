"""Each command on a small job, a usual one and one ten times that, to show what grows faster than it should."""

import tempfile
import time
from pathlib import Path

from common import ROOT, peak_megabytes, run_json, section, turaco

PROGRAM = ROOT / "benches/unseen/leaf.t"
BUDGETS = (30, 300, 3000)
ROWS = (1000, 100_000, 1_000_000)
LEARNERS = ("auto", "mlp", "paper")


def measure(*words: object) -> str:
    start = time.perf_counter()
    megabytes = peak_megabytes(turaco(), *words)
    return f"{time.perf_counter() - start:.2f} s, {megabytes:.0f} MB"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        out = ("-o", folder / "out")

        def line(title: str, *jobs: tuple[object, ...]) -> None:
            rows.append([title, *(measure(*job) for job in jobs)])

        line("`analyze` (labels)", *(("analyze", PROGRAM, "--budget", n) for n in BUDGETS))
        line("`sample` (rows)", *(("sample", PROGRAM, "--budget", n, "-o", folder / f"{n}.csv") for n in ROWS))
        line("`run` (rows)", *(("run", PROGRAM, "--inputs", folder / f"{n}.csv", *out) for n in ROWS))
        for budget in BUDGETS:
            run_json(turaco(), "sample", PROGRAM, "--budget", budget, "-o", folder / f"{budget}.csv", "--json")
        line("`fit --data` (labels)", *(("fit", PROGRAM, "--data", folder / f"{n}.csv", *out) for n in BUDGETS))
        for learner in LEARNERS:
            models = [folder / f"{learner}-{budget}" for budget in BUDGETS]
            fit = ("fit", PROGRAM, "--learner", learner, "--budget")
            line(f"`fit`, {learner} (labels)", *((*fit, n, "-o", m) for n, m in zip(BUDGETS, models, strict=True)))
            predict = ("predict", models[1], *out, "--inputs")
            line(f"`predict`, {learner} (rows)", *((*predict, folder / f"{n}.csv") for n in ROWS))
            line(f"`eval`, {learner} (labels)", *(("eval", model) for model in models))
            line(f"`export --to c`, {learner} (labels)", *(("export", model, "--to", "c", *out) for model in models))
    method = (
        f"Wall time and peak memory of one run on `{PROGRAM.name}`, with CSV files, and with about 0.02 s for starting "
        "the measurement. The sizes are 30, 300 and 3,000 labels, or 1,000, 100,000 and 1,000,000 rows through the "
        "model of 300 labels."
    )
    section("Each command", method, ["Command", "Small", "Usual", "Ten times that"], rows)


if __name__ == "__main__":
    main()
