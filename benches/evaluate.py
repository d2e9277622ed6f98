"""Exact evaluation in memory, beside the same function in NumPy and JAX. Needs jax."""

import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from common import EXAMPLES, least_seconds, one_core, run_json, rust_bench, section

ROWS = 1_000_000
# The ranges of lighting.t's inputs, each with its count of columns.
RANGES = [(0, 0.3, 4), (0, 1, 2), (0, 360, 2), (1.8, 2.4, 2), (-1, 1, 3), (0, 1, 18), (-9, 1, 4)]
# Two branches in each round of a chaotic map, so that nearly every row takes a path of its own.
CHAOS = "fun (x) {{ repeat ({}) {{ if (x > 0) {{ x = 1 - 1.99 * x; }} x = 1 - 1.99 * abs(x); }} return x; }}"


def lighting(xp: Any, x: Any) -> Any:
    """`examples/lighting.t` without its paths, for either NumPy or `jax.numpy`."""
    rim, sun, gamma, up, occlusion, albedo = x[:, 0:3], x[:, 6:7], x[:, 8:9], x[:, 12:13], x[:, 13:16], x[:, 16:20]
    diffuse, specular, emission, water, smoke = x[:, 20:23], x[:, 24:27], x[:, 28:31], x[:, 31:32], x[:, 33:34]
    height = xp.sin(sun * np.pi / 180)
    night = (1 - height) / 2
    cool, warm = (xp.maximum(night, 0.5) * xp.array(c) ** gamma for c in ([0.302, 0.451, 0.471], [0.765, 0.573, 0.4]))
    sky, ground = cool + (warm - cool) * night, warm + (cool - warm) * night
    bounce = ground + (sky - ground) * (1 + up) / 2
    glow = xp.where(height < 0.00316228, 0.1, xp.abs(height) ** 0.4)
    color = bounce * albedo[:, :3] * occlusion + glow * emission + diffuse + rim
    return xp.hstack([color, xp.where(water > 0, 0, albedo[:, 3:]), xp.where(smoke > 0, 0, specular), albedo[:, 3:]])


def peers() -> dict[str, float]:
    """Seconds for `ROWS` rows."""
    import jax

    low, high = (np.repeat([span[end] for span in RANGES], [span[2] for span in RANGES]) for end in (0, 1))
    x = np.random.default_rng(0).uniform(low, high, (ROWS, len(low)))
    with jax.enable_x64():
        compiled, placed = jax.jit(lambda x: lighting(jax.numpy, x)), jax.device_put(x)
        jax_seconds = least_seconds(lambda: compiled(placed).block_until_ready(), repeats=6)
    # NumPy is quickest on pieces that stay in the cache.
    numpy_seconds = least_seconds(lambda: [lighting(np, piece) for piece in np.split(x, 500)])
    return {f"NumPy {version('numpy')}": numpy_seconds, f"JAX {version('jax')}": jax_seconds}


def main() -> None:
    binary = rust_bench("turaco", "evaluate")
    with one_core(), tempfile.TemporaryDirectory() as folder:
        cases = [(f"`{name}.t`", EXAMPLES / f"{name}.t", ROWS) for name in ("lighting", "option", "pipe")]
        cases.append(("`pendulum.t`", EXAMPLES / "pendulum.t", 20_000))
        for rounds, count in ((40, 100_000), (40, ROWS), (5000, 1000), (5000, 10_000)):
            file = Path(folder, f"chaos{rounds}.t")
            file.write_text(CHAOS.format(rounds))
            cases.append(("A chaotic map", file, count))
        results = run_json(binary, *(word for _, file, count in cases for word in (file, count)))
        others = peers()

    ours = results[0]["run"]
    section(
        "Exact evaluation",
        f"`python benches/evaluate.py`: `lighting.t` at {ROWS:,} rows in memory, in f64 on one core, as the best of "
        "five runs. Turaco also finds each row's path. The peers run the function as rewritten for arrays, JAX under "
        "`jit`.",
        ["Evaluator", "Million rows a second", "Time against Turaco's"],
        [[name, f"{ROWS / s / 1e6:.1f}", f"{s / ours:.1f}×"] for name, s in {"Turaco": ours, **others}.items()],
    )
    rows = []
    for (name, _, count), result in zip(cases, results, strict=True):
        counts = [f"{number:,}" for number in (count, result["sites"], result["paths"])]
        rows.append([name, *counts, *(f"{1e9 * result[job] / count:,.0f}" for job in ("run", "route"))])
    section(
        "Evaluation by size of program",
        "`python benches/evaluate.py`: nanoseconds a row on one core, for outputs and paths together and for paths "
        "alone.",
        ["Program", "Rows", "Branches", "Paths met", "Run", "Route"],
        rows,
    )


if __name__ == "__main__":
    main()
