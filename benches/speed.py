"""Stand-ins at a tolerance, beside the original, treeweave and interpn: `speed.py [FUNCTION...]`.

Needs numpy, treeweave, interpn, pydantic and the Python package.
"""

import ctypes
import json
import math
import statistics
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np
from common import ROOT, one_core, peak_megabytes, run_json, rust_bench, section
from interpolators import spline_nanoseconds, tree_nanoseconds
from speed_case import FLAGS, ROWS, SLACK, TABLE_BYTES, Case, nanoseconds

import turaco


class Line(NamedTuple):
    """One function at one tolerance. Times are nanoseconds a row, and infinite for a stand-in that missed."""

    name: str
    original: float
    tree: float
    spline: float
    exported: float
    worst: float
    unresolved: float
    fit_seconds: float
    fit_megabytes: float
    model_kilobytes: float
    compile_seconds: float
    expected: float
    rust: float
    python: float


def measure(case: Case, tolerance: float) -> Line:
    binary, timer = common.turaco(), rust_bench("turaco", "predict")
    model, source, rows = (case.scratch / name for name in ("model.safetensors", "stand_in.c", "rows"))
    start = time.perf_counter()
    options = ["--function", case.name, *case.domain_options(), "--tolerance", tolerance, "--quiet", "--json"]
    summary = case.scratch / "summary.json"
    megabytes = peak_megabytes("sh", "-c", 'exec "$@" >"$0"', summary, binary, "fit", case.file, *options, "-o", model)
    fit_seconds = time.perf_counter() - start
    run_json(binary, "export", model, "--to", "c", "--name", "stand_in", "-o", source, "--json")
    start = time.perf_counter()
    exported = case.with_stand_in(source)
    compile_seconds, worst, loaded = time.perf_counter() - start, case.worst(exported(case.x)), turaco.load_model(model)
    counts = worst <= SLACK * tolerance and model.stat().st_size <= TABLE_BYTES
    case.x.tofile(rows)
    with one_core():
        return Line(
            f"`{case.name}` ({len(case.low)}), {tolerance:.0e}",
            nanoseconds(lambda: case.original(case.x[:2000]), 2000),
            tree_nanoseconds(case, tolerance),
            spline_nanoseconds(case, tolerance),
            nanoseconds(lambda: exported(case.x)) if counts else math.inf,
            worst / tolerance,
            float(np.mean(loaded.flags(case.x) != "")),
            fit_seconds,
            megabytes,
            model.stat().st_size / 1e3,
            compile_seconds,
            json.loads(summary.read_text())["expected_nanoseconds"],
            1e9 * run_json("env", "RAYON_NUM_THREADS=1", timer, model, rows)["batch"],
            1e9 * common.least_seconds(lambda: loaded.predict(case.x)) / ROWS,
        )


def measure_all(folder: str) -> list[Line]:
    lines = []
    for name in Case.names(ROOT / "benches" / folder):
        if name in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                case = Case(ROOT / "benches" / folder, name, Path(scratch))
                lines += [measure(case, tolerance) for tolerance in case.tolerances]
            print(f"measured {name}", file=sys.stderr)
    return lines


def figure(value: float) -> str:
    return "–" if math.isinf(value) else f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


def compare(title: str, method: str, lines: list[Line]) -> None:
    """A stand-in that missed its tolerance counts as no faster than the original."""
    table, to_original, to_peer = [], [], []
    for line in lines:
        ours, peer = line.original if math.isinf(line.exported) else line.exported, min(line.tree, line.spline)
        to_original.append(line.original / ours)
        to_peer += [] if math.isinf(peer) else [min(peer, line.original) / ours]
        times = map(figure, (line.original, line.tree, line.spline, line.exported))
        table.append([line.name, *times, f"{figure(to_original[-1])}×", f"{line.worst:.2f}", f"{line.unresolved:.2%}"])
    for ratios, against in (to_original, "the original"), (to_peer, "the better peer, where there is one"):
        if ratios:
            mean, least = figure(statistics.geometric_mean(ratios)), figure(min(ratios))
            method += f" Against {against}, the speed-up has a geometric mean of {mean}× and is at least {least}×."
    header = ["Function (inputs), tolerance", "Original", "treeweave", "interpn", "Turaco", "Speed-up"]
    section(title, method, [*header, "Worst error / tolerance", "Flagged"], table)


def costs(lines: list[Line]) -> None:
    def cells(line: Line) -> list[str]:
        sizes = line.fit_seconds, line.fit_megabytes, line.model_kilobytes, line.compile_seconds
        return [line.name, *map(figure, (*sizes, line.expected, line.exported, line.rust, line.python))]

    section(
        "What a stand-in costs",
        "The same fits, on all cores and with the compiling of the original included. The last four columns are "
        "nanoseconds a row on one core: what the cost model expects, the exported C, and `predict` in Rust and in "
        "Python. Only the C calls the original for flagged rows.",
        ["Function, tolerance", "Fit, s", "Peak, MB", "Model, kB", "Compile, s", "Expected", "C", "Rust", "Python"],
        map(cells, lines),
    )


def kepler(mean: float, eccentricity: float) -> float:
    anomaly, step = mean + 0.85 * eccentricity, 1.0
    while abs(step) > 1e-13:
        step = (anomaly - eccentricity * math.sin(anomaly) - mean) / (1 - eccentricity * math.cos(anomaly))
        anomaly -= step
    return anomaly


def accelerated() -> None:
    start = time.perf_counter()
    fast = turaco.accelerate(domain={"mean": (0, math.pi), "eccentricity": (0, 0.9)}, tolerance=1e-6)(kepler)
    seconds, rows = time.perf_counter() - start, np.random.default_rng(0).uniform(0, (math.pi, 0.9), (10_000, 2))
    calls = {"By position": "f(a, b)", "By keyword": "f(mean=a, eccentricity=b)"}
    with one_core():
        lines = [
            [name]
            + [
                figure(1e9 * min(timeit.repeat(f"for a, b in rows: {call}", number=1, globals=names)) / len(rows))
                for names in ({"f": function, "rows": rows.tolist()} for function in (kepler, fast))
            ]
            for name, call in calls.items()
        ]
    method = (
        f"Kepler's equation by Newton's method in Python, at a tolerance of 1e-6, which took {seconds:.1f} s to fit. "
        "Nanoseconds for one call on random arguments, the loop around it included."
    )
    section("An accelerated Python function", method, ["Call", "Original", "Accelerated"], lines)


def main() -> None:
    # The peers allocate their results. Keeping freed memory spares them page faults that the exported C does not pay.
    for trim_or_map_threshold in (-1, -3):
        ctypes.CDLL(None).mallopt(trim_or_map_threshold, 32 << 20)
    turaco.set_threads(1)
    tuned, unseen = measure_all("functions"), measure_all("unseen")
    method = (
        f"Nanoseconds a row on one core, for {ROWS:,} random rows in one batch, with the C functions of "
        f"`benches/functions`. The original and Turaco's exported C are compiled with `{' '.join(FLAGS)}`, and a row "
        "that Turaco flags is charged a call of the original. A stand-in counts only if it takes at most 16 MiB and "
        f"its worst error on those rows is within {SLACK} times the tolerance, in standard deviations; a dash marks "
        "one that does not. treeweave takes up to three inputs, and is allowed a million calls."
    )
    compare("Speed at a tolerance", method, tuned)
    compare("Speed on functions that were not tuned on", "The same, for the C functions of `benches/unseen`.", unseen)
    costs(tuned + unseen)
    turaco.set_threads(None)
    accelerated()


if __name__ == "__main__":
    main()
