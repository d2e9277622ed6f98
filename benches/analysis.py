"""Time and memory of `turaco analyze`: many paths, long programs, rare paths, the examples, and a large workload."""

import math
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from common import EXAMPLES, least_seconds, peak_megabytes, run_json, section, turaco

SUITE = ["daylight", "lighting", "luminance", "option", "pendulum", "pipe", "transistor"]

# The inputs, the condition and its exact probability.
RARE = {
    "sliver": ("x", "0.5 < x && x < 0.500000001", 5e-10),
    "disc": ("x, y", f"(x - 0.3) ^ 2 + (y + 0.2) ^ 2 < {4e-8 / math.pi}", 1e-8),
    "disc, multiplied out": ("x, y", f"x * x - 0.6 * x + y * y + 0.4 * y + 0.13 < {4e-8 / math.pi}", 1e-8),
    "thin ring": ("x, y", "x * x + y * y > 0.25 && x * x + y * y < 0.25000004", math.pi * 1e-8),
    "diagonal band": ("x, y", "x - y < 1e-8 && y - x < 1e-8", 1e-8),
    "ball in 5 inputs": ("v[5]", "dot(v, v) < 0.001", 8 * math.pi**2 / 15 * 0.001**2.5 / 32),
    "corner in 6 inputs": ("v[6] in [0, 1]", "dot(v, [1, 1, 1, 1, 1, 1]) > 5.9", 1e-6 / 720),
    "ball in 20 inputs": ("v[20]", "dot(v, v) < 1", math.pi**10 / math.factorial(10) / 2**20),
}


def command(program: Path, *options: object) -> list[object]:
    return [turaco(), "analyze", program, "--json", "--quiet", *options]


def cost(words: list[object], repeats: int = 3) -> list[str]:
    """Milliseconds and peak megabytes of the whole command."""
    quiet = partial(subprocess.run, [str(word) for word in words], check=True, stdout=subprocess.DEVNULL)
    return [f"{1000 * least_seconds(quiet, repeats):,.0f}", f"{peak_megabytes(*words):.0f}"]


def many_paths() -> str:
    """180 lines with three-way and two-way branches on separate inputs, so all 3³·2⁶ = 1,728 paths occur."""
    lines = ["fun (v[9], a, b, c) {"]
    for i in range(9):
        lines += [f"if (v[{i}] < -0.3) {{", f"a = a * 0.{i + 1} + sin(b);", "c += a * b;"]
        if i < 3:
            lines += [f"}} else if (v[{i}] < 0.3) {{", f"b = b * v[{i}] + 0.5;", "c *= 0.9;"]
        lines += ["} else {", f"b = b * 0.{9 - i} - c * v[{i}];", "a += exp(0.1 * c);", "}"]
        lines += [f"{x} = 0.{i + 1} * {x} + 0.0{j + 1} * {y};" for j in range(4) for x, y in ("ab", "bc", "ca")]
    return "\n".join([*lines[:178], "return a + b * c;", "}"])


def long_program(statements: int, every: int) -> str:
    """A chain of statements in which each uses the last, with a branch on its value at the given spacing."""
    lines = ["fun (x, y, z) {"]
    for i in range(statements):
        a, b = "xyz"[i % 3], "xyz"[(i - 1) % 3]
        update = f"{a} += {1e-5 * (1 + i % 97):.5f} * sin({b});" if i % 2 else f"{a} = 0.99999 * {a} - 1e-5 * {b};"
        lines.append(f"if ({b} > 0) {{ {update} }}" if i % every == every // 2 else update)
    return "\n".join([*lines, "return x + y + z;", "}"])


def write_workload(path: Path, rows: int) -> None:
    """Pixels for `lighting.t`, with constant and repeated columns as a renderer has them."""
    widths = {"rim": 4, "cel": 2, "sun_angle": 2, "gamma": 2, "normal": 3, "occlusion": 3, "albedo": 4}
    widths |= {"diffuse": 4, "specular": 4, "emission": 3, "water": 2, "smoke": 2}
    names = [f"{name}[{i}]" for name, width in widths.items() for i in range(width)]
    generator, block = np.random.default_rng(0), 250_000
    with pq.ParquetWriter(path, pa.schema([(name, pa.float32()) for name in names]), use_dictionary=False) as writer:
        for _ in range(rows // block):
            columns = {name: generator.random(block, np.float32) for name in names}
            columns["sun_angle[0]"] = columns["sun_angle[1]"] = 360 * columns["sun_angle[0]"]
            columns["gamma[0]"] = columns["gamma[1]"] = np.full(block, 2.2, np.float32)
            columns["water[0]"] -= 0.9
            columns["smoke[0]"] -= 0.9
            writer.write_table(pa.table(columns))


def sizes(folder: Path) -> None:
    programs = {"180 lines, 1,728 paths": many_paths(), "2^80 paths": (EXAMPLES / "thermostat.t").read_text()}
    for count in (25_000, 50_000, 100_000, 200_000):
        programs[f"{count:,} statements, 4 branches"] = long_program(count, count // 4)
    for count in (25_000, 50_000, 100_000, 200_000):
        programs[f"{count:,} statements, every tenth a branch"] = long_program(count, 10)
    rows = []
    for name, text in programs.items():
        (folder / "program.t").write_text(text)
        words = command(folder / "program.t")
        listed = sum(path["path"] != "rest" for path in run_json(*words)["paths"])
        rows.append([name, f"{listed:,}", *cost(words)])
    method = (
        f"The whole `turaco analyze --json` command, parsing included, on {os.cpu_count()} threads; the best of three "
        "runs. In the long programs each statement feeds the next, and the conditions read the running value."
    )
    section("Analysis of large programs", method, ["Program", "Paths listed", "ms", "Peak MB"], rows)


def plans() -> None:
    rows = []
    for name in SUITE:
        words = command(EXAMPLES / f"{name}.t", "--budget", 300)
        paths = run_json(*words)["paths"]
        bounded = sum(path["complexity"] is not None for path in paths)
        samples = " ".join(str(path["samples"]) for path in paths)
        rows.append([f"`{name}.t`", len(paths), bounded, samples, *cost(words)])
    method = "`turaco analyze --budget 300`, the best of three runs. Samples are in the order of the paths' names."
    section("A plan for each example", method, ["Program", "Paths", "Bounded", "Samples", "ms", "Peak MB"], rows)


def rare_paths(folder: Path) -> None:
    rows = []
    for name, (inputs, condition, exact) in RARE.items():
        (folder / "rare.t").write_text(f"fun ({inputs}) {{ r = 0; if ({condition}) {{ r = 1; }} return r; }}")
        runs = [run_json(*command(folder / "rare.t", "--seed", seed))["paths"] for seed in range(20)]
        found = [sum(path["frequency"] for path in paths if path["path"] == "l") / exact for paths in runs]
        rows.append([name, f"{exact:.1e}", f"{min(found):.2f} to {max(found):.2f}", *cost(command(folder / "rare.t"))])
    method = "The weight given to a rare branch, over its exact probability, for twenty seeds; 0 is not found."
    section("Rare paths", method, ["Region", "Probability", "Weight / exact", "ms", "Peak MB"], rows)


def workloads(folder: Path) -> None:
    rows = []
    for count in (1_000_000, 10_000_000):
        write_workload(folder / "pixels.parquet", count)
        words = command(EXAMPLES / "lighting.t", "--workload", folder / "pixels.parquet")
        rows.append([f"{count:,}", len(run_json(*words)["paths"]), *cost(words, repeats=1)])
    method = "`turaco analyze examples/lighting.t --workload` on a Parquet file of 35 columns."
    section("Recorded inputs", method, ["Rows", "Paths", "ms", "Peak MB"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        sizes(Path(name))
        plans()
        rare_paths(Path(name))
        workloads(Path(name))


if __name__ == "__main__":
    main()
