"""The time and memory of a default fit, beside egobox."""

import tempfile
from pathlib import Path

import peers
from accuracy import SEEDS, fit, task
from common import EXAMPLES, peak_megabytes, section, turaco
from task import SUITE, UNSEEN, geomean


def megabytes(file: Path, *options: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return peak_megabytes(turaco(), "fit", file, *options, "-o", Path(folder, "model"))


def main() -> None:
    rows, ratios = [], {}
    for file in SUITE + UNSEEN:
        ours = geomean(fit(file, seed, "--budget", 300).seconds for seed in SEEDS)
        theirs = geomean(peers.trial(task(file), peers.KRIGING["egobox"], 300, seed)[1] for seed in SEEDS)
        peak = max(megabytes(file, "--budget", 300, "--learner", learner) for learner in ("auto", "paper"))
        ratios[file] = theirs / ours
        rows.append([f"`{file.name}`", f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}", f"{peak:.0f}"])
    for name, files in (("the suite", SUITE), ("the other five", UNSEEN)):
        rows.append([f"Geometric mean, {name}", "", "", f"**{geomean(ratios[file] for file in files):.1f}**", ""])
    option = EXAMPLES / "option.t"
    method = (
        "Wall seconds at 300 labels on all cores, as geometric means of three seeds. Turaco's is the whole command, "
        "with the analysis, the labels and the test on 10,000 rows. egobox's is its training alone, path by path. "
        "Memory is the larger peak of the default and the paper's learner. 100,000 labels of `option.t` take "
        f"{fit(option, 0, '--budget', 100_000).seconds:.1f} s and {megabytes(option, '--budget', 100_000):.0f} MB."
    )
    section("Time of a default fit", method, ["Program", "Turaco", "egobox", "× egobox", "Peak MB"], rows)


if __name__ == "__main__":
    main()
