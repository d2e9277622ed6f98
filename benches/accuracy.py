"""Error for each label, beside kriging and the paper's recipe, and what each part of the learner is worth."""

import json
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import peers
from common import run_json, rust_bench, section, turaco
from task import BUDGETS, FLOOR, SUITE, TUNING, UNSEEN, Task, geomean

SEEDS = range(3)
PARTS = {
    "shape": "Terms read off the program",
    "routing-values": "Reading routing's values",
    "sharing": "One process over several paths",
    "rounds": "Choosing labels in rounds",
    "logarithms": "Logarithms of outputs",
    "shears": "Sheared length scales",
    "warps": "Warped inputs",
    "matern": "The Matérn kernel",
}
task = cache(Task)


class Outcome(NamedTuple):
    error: float
    seconds: float
    summary: Any


@cache
def fit(file: Path, seed: int, *options: object) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        model, binary, start = Path(folder, "model.safetensors"), turaco(), time.perf_counter()
        summary = run_json(binary, "fit", file, "--seed", seed, "-o", model, "--json", *options)
        seconds = time.perf_counter() - start
        return Outcome(task(file).model_error(model), seconds, summary)


def error(file: Path, *options: object) -> float:
    return geomean(fit(file, seed, *options).error for seed in SEEDS)


def anchor(file: Path, budget: int) -> Any:
    return json.loads(peers.ANCHORS.read_text())[file.stem][str(budget)]


def against_peers(title: str, files: list[Path], method: str) -> None:
    cases = [(file, budget, error(file, "--budget", budget)) for file in files for budget in BUDGETS]
    ratios = {
        peer: [anchor(file, budget)[peer] / ours for file, budget, ours in cases] for peer in ("kriging", "paper")
    }
    rows: list[list[object]] = [
        [
            f"`{file.name}`",
            budget,
            f"{ours:.1e}",
            anchor(file, budget)["kriging_tool"],
            f"{kriging:,.1f}",
            f"{paper:,.0f}",
        ]
        for (file, budget, ours), kriging, paper in zip(cases, *ratios.values(), strict=True)
    ]
    rows.append(
        ["Geometric mean", "", "", "", f"**{geomean(ratios['kriging']):,.1f}**", f"**{geomean(ratios['paper']):,.0f}**"]
    )
    section(title, method, ["Program", "Labels", "Error", "Best kriging", "× kriging", "× the paper"], rows)


def ablation() -> None:
    results = run_json(rust_bench("turaco-learn", "ablation"), *SUITE, *TUNING)

    def mean(variant: str, files: list[Path]) -> float:
        chosen = [row for row in results if row["variant"] == variant and Path(row["file"]) in files]
        return geomean(max(FLOOR, row["error"]) for row in chosen)

    kriging = geomean(anchor(file, budget)["kriging"] for file in SUITE for budget in BUDGETS)
    pairs = [(name, part, "nothing") for part, name in PARTS.items()]
    rows = [
        [
            name,
            *(f"{mean(worse, files) / mean(better, files):.2f}" for files in (SUITE, TUNING)),
            f"{kriging / mean(worse, SUITE):.1f}",
        ]
        for name, worse, better in [*pairs, ("The compact network as a rival", "nothing", "compact")]
    ]
    method = (
        "The factor by which error rises when one part is left out, as a geometric mean over 60 and 300 labels and "
        "three seeds, on the suite and on the twelve programs of `benches/tuning`. The last column is the suite's "
        "score without the part. All rows but the last use `--learner kernel`."
    )
    section("What each part of the learner is worth", method, ["Part", "Suite", "Tuning", "× kriging without it"], rows)


def budgets() -> None:
    sizes = (30, 100, 300, 1000, 3000, 10_000, 100_000)
    rows = [[f"`{file.name}`", *(f"{fit(file, 0, '--budget', size).error:.1e}" for size in sizes)] for file in SUITE]
    method = "The default fit with one seed, and the same floor of 1e-6."
    section("Error against the budget", method, ["Program", *(f"{size:,}" for size in sizes)], rows)


def targets() -> None:
    rows = []
    for target in (1e-2, 1e-3, 1e-4):
        runs = [fit(file, seed, "--target-error", target) for file in SUITE for seed in range(5)]
        labels = geomean(run.summary["labels"] for run in runs)
        rows.append(
            [f"{target:.0e}", f"{labels:.0f}", f"{sum(run.error <= 2 * target for run in runs)} of {len(runs)}"]
        )
    method = "`--target-error` on the suite, five seeds. Labels are a geometric mean."
    section("Stopping at a target", method, ["Target", "Labels", "Runs within twice the target"], rows)


def papers_recipe() -> None:
    def ratio(file: Path, budget: int) -> float:
        return float(anchor(file, budget)["paper"] / error(file, "--budget", budget, "--learner", "paper"))

    ratios = [[ratio(file, budget) for file in SUITE] for budget in BUDGETS]
    method = "The error of the paper's recipe in JAX over that of `--learner paper`, on the suite."
    rows = [[budget, f"{geomean(each):.2f}", f"{min(each):.2f}"] for budget, each in zip(BUDGETS, ratios, strict=True)]
    section("The paper's learner", method, ["Labels", "Geometric mean", "Worst"], rows)


def main() -> None:
    against_peers(
        "Error for each label",
        SUITE,
        "`turaco fit` with no options, as a geometric mean of three seeds on 10,000 fresh rows. An error below 1e-6 "
        "counts as 1e-6. Kriging is the best of SMT, egobox and scikit-learn, with and without a logarithm, each "
        "fitted path by path on space-filling rows. `benches/peers.py` measures the peers, with five seeds, into "
        "`benches/anchors.json`.",
    )
    against_peers(
        "Error on programs that were not tuned on",
        UNSEEN,
        "The same measure on five programs of 1 to 12 inputs, which played no part in tuning.",
    )
    ablation()
    budgets()
    targets()
    papers_recipe()


if __name__ == "__main__":
    main()
