"""One step of Adam beside JAX and PyTorch, and a whole fit on one and two threads. Needs jax and torch."""

import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import EXAMPLES, least_seconds, one_core, run_json, rust_bench, section, turaco

HIDDEN = 512
ROWS = 1000
RATE = 5e-4


class Shape(NamedTuple):
    inputs: int
    outputs: int
    batch: int
    steps: int


SHAPES = (Shape(2, 1, 20, 10_000), Shape(2, 1, 128, 5000), Shape(35, 8, 24, 2000), Shape(35, 8, 256, 500))


def problem(shape: Shape) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, targets, and the rows of each step's batch."""
    random = np.random.default_rng(0)
    x, y = (random.uniform(-1, 1, (ROWS, width)).astype("f4") for width in (shape.inputs, shape.outputs))
    return x, y, random.integers(ROWS, size=(shape.steps, shape.batch))


def jax_seconds(shape: Shape) -> float:
    import jax
    import jax.numpy as jnp

    def loss(w: Any, x: Any, y: Any) -> Any:
        return jnp.abs(jax.nn.relu(x @ w[0] + w[1]) @ w[2] + w[3] - y).mean()

    @jax.jit
    def train(weights: Any, x: Any, y: Any, batches: Any) -> Any:
        def step(state: Any, batch: Any) -> Any:
            w, m, v, t = state
            g = jax.grad(loss)(w, x[batch], y[batch])
            m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
            v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
            rate, correction = RATE / (1 - 0.9**t), 1 / (1 - 0.999**t)
            w = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v * correction) + 1e-8), w, m, v)
            return (w, m, v, t + 1), None

        zeros = jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(step, (weights, zeros, zeros, 1.0), batches)[0][0]

    random, weights = np.random.default_rng(1), []
    for inputs, outputs in ((shape.inputs, HIDDEN), (HIDDEN, shape.outputs)):
        weights += [random.uniform(-1, 1, size).astype("f4") / inputs**0.5 for size in ((inputs, outputs), outputs)]
    arguments = jax.device_put((weights, *problem(shape)))
    # The first run compiles, and is never the quickest.
    return least_seconds(lambda: jax.block_until_ready(train(*arguments)), repeats=6) / shape.steps


def torch_seconds(shape: Shape) -> float:
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    x, y, batches = map(torch.from_numpy, problem(shape._replace(steps=300)))
    layers = torch.nn.Linear(shape.inputs, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, shape.outputs)
    network = torch.nn.Sequential(*layers)
    adam = torch.optim.Adam(network.parameters(), lr=RATE, fused=True)

    def train() -> None:
        for batch in batches:
            adam.zero_grad()
            torch.nn.functional.l1_loss(network(x[batch]), y[batch]).backward()
            adam.step()

    seconds = least_seconds(train) / len(batches)
    torch.set_flush_denormal(False)
    return seconds


def steps() -> None:
    binary, rows = rust_bench("turaco-nn", "adam"), []
    with one_core():
        for shape in SHAPES:
            ours = run_json(binary, shape.inputs, HIDDEN, shape.outputs, shape.batch, shape.steps)["seconds"]
            peers = jax_seconds(shape), torch_seconds(shape)
            times = [f"{1e6 * seconds:.1f}" for seconds in (ours, *peers)]
            ratios = [f"{seconds / ours:.1f}×" for seconds in peers]
            rows.append([f"{shape.inputs}-{HIDDEN}-{shape.outputs}", shape.batch, *times, *ratios])
    section(
        "One step of Adam",
        f"`python benches/adam.py`: microseconds for a step of the paper's recipe in f32 on one core, with the batch "
        f"drawn from {ROWS:,} rows, as the best of five runs. JAX {version('jax')} compiles the whole loop with `jit` "
        f"over `scan`. PyTorch {version('torch')} runs eagerly, with its fused Adam.",
        ["Network", "Batch", "Turaco", "JAX", "PyTorch", "Against JAX", "Against PyTorch"],
        rows,
    )


def threads() -> None:
    binary, rows = turaco(), []
    with tempfile.TemporaryDirectory() as folder:
        for name in ("option.t", "lighting.t"):
            fit = [binary, "fit", EXAMPLES / name, "--learner", "paper", "--budget", 1000, "--json"]
            fit += ["-o", Path(folder, "model.safetensors"), "--threads"]
            one, two = (least_seconds(partial(run_json, *fit, count), repeats=3) for count in (1, 2))
            rows.append([f"`{name}`", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}×"])
    section(
        "Training on two threads",
        "`python benches/adam.py`: seconds for the whole of `turaco fit --learner paper --budget 1000`, as the best of "
        "three runs. Each path's network trains on one thread.",
        ["Program", "One thread", "Two threads", "Gain"],
        rows,
    )


def main() -> None:
    steps()
    threads()


if __name__ == "__main__":
    main()
