"""The peers' errors. Run as a script, it measures them again and rewrites anchors.json, in about half an hour.

Every peer gets what an expert would give it by hand: the true split into paths, inputs scaled to the unit cube
(logarithmically where declared) and samples in proportion to frequency^(2/3).
"""

import json
import time
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import qmc
from task import BUDGETS, SUITE, UNSEEN, Task, geomean

Predictor = Callable[[np.ndarray], np.ndarray]
Learner = Callable[[np.ndarray, np.ndarray, int], Predictor]
ANCHORS = Path(__file__).with_name("anchors.json")
SEEDS = range(5)


@cache
def paper_trainer() -> Any:
    import jax
    import jax.numpy as jnp

    def train(weights: Any, x: Any, y: Any, batches: Any) -> Any:
        def step(state: Any, batch: Any) -> Any:
            w, m, v, t = state
            g = jax.grad(lambda w: jnp.abs(jax.nn.relu(x[batch] @ w[0] + w[1]) @ w[2] + w[3] - y[batch]).mean())(w)
            m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
            v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
            move = jax.tree.map(lambda m, v: m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8), m, v)
            return (jax.tree.map(lambda w, move: w - 5e-4 * move, w, move), m, v, t + 1), None

        zeros = jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(step, (weights, zeros, zeros, 1.0), batches)[0][0]

    return jax.jit(train)


def paper(x: np.ndarray, y: np.ndarray, seed: int) -> Predictor:
    """Section 2: 512 ReLU units, 10,000 Adam steps at 5e-4, batches of 128, absolute loss."""
    rng = np.random.default_rng(seed)
    inputs, outputs = x.shape[1], y.shape[1]
    shapes = (((inputs, 512), inputs), ((512,), inputs), ((512, outputs), 512), ((outputs,), 512))
    weights = [(rng.uniform(-1, 1, shape) / fan_in**0.5).astype("f4") for shape, fan_in in shapes]
    padding = ((0, max(BUDGETS) - len(x)), (0, 0))  # One shape, so one compilation.
    batches = rng.integers(len(x), size=(10_000, 128))
    w = [np.asarray(p) for p in paper_trainer()(weights, np.pad(2 * x - 1, padding), np.pad(y, padding), batches)]
    return lambda test: np.maximum((2 * test - 1) @ w[0] + w[1], 0) @ w[2] + w[3]


def smt(x: np.ndarray, y: np.ndarray, seed: int) -> Any:
    from smt.surrogate_models import KRG

    model = KRG(print_global=False, n_start=3)
    model.set_training_values(x, y)
    model.train()
    return model.predict_values


def egobox(x: np.ndarray, y: np.ndarray, seed: int) -> Any:
    from egobox import Gpx

    return Gpx.builder(seed=seed).fit(x, y).predict


def sklearn(x: np.ndarray, y: np.ndarray, seed: int) -> Any:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel

    kernel = ConstantKernel(1, (1e-3, 1e6)) * RBF(np.ones(x.shape[1]), (1e-2, 1e4))
    return GaussianProcessRegressor(kernel, alpha=1e-10, normalize_y=True).fit(x, y).predict


def per_output(learner: Learner, logarithmic: bool) -> Learner:
    def column(x: np.ndarray, y: np.ndarray, seed: int) -> Predictor:
        if len(y) < 3 or np.ptp(y) == 0:
            return lambda test: np.full(len(test), y.mean())
        if logarithmic and (y > 0).all():
            predict = learner(x, np.log(y), seed)
            return lambda test: np.exp(predict(test))
        return learner(x, np.ascontiguousarray(y), seed)

    def train(x: np.ndarray, y: np.ndarray, seed: int) -> Predictor:
        columns = [column(x, each, seed) for each in y.T]
        return lambda test: np.column_stack([predict(test) for predict in columns])

    return train


KRIGING = {
    tool.__name__ + suffix: per_output(tool, bool(suffix)) for tool in (smt, egobox, sklearn) for suffix in ("", "-log")
}


def apportion(weights: np.ndarray, budget: int) -> np.ndarray:
    ideal = budget * weights / weights.sum()
    counts: np.ndarray = np.maximum(1, ideal.astype(int))
    while counts.sum() < budget:
        counts[np.argmax(ideal - counts)] += 1
    while counts.sum() > budget:
        counts[np.argmax(counts)] -= 1
    return counts


def trial(task: Task, learner: Learner, budget: int, seed: int) -> tuple[float, float]:
    """The error, and the seconds spent on training alone."""
    width = task.unit.shape[1]
    random = learner is paper  # The paper draws at random; kriging users fill the space.
    unit = np.random.default_rng(seed).random((2**14, width)) if random else qmc.Sobol(width, seed=seed).random(2**14)
    outputs, paths = task.run(unit)
    shift, scale = (task.outputs.mean(0), task.outputs.std(0)) if random else (0, 1)
    names, frequencies = np.unique(paths, return_counts=True)
    predicted, seconds = np.tile(task.outputs.mean(0), (len(task.unit), 1)), 0.0
    for name, count in zip(names, apportion(frequencies ** (2 / 3), budget), strict=True):
        rows, tested = np.flatnonzero(paths == name)[:count], task.paths == name
        if tested.any():
            start = time.perf_counter()
            predict = learner(unit[rows], (outputs[rows] - shift) / scale, seed)
            seconds += time.perf_counter() - start
            predicted[tested] = shift + scale * predict(task.unit[tested])
    return task.error(predicted), seconds


def anchor(task: Task, budget: int) -> dict[str, float | str]:
    def error(learner: Learner) -> float:
        return float(f"{geomean(trial(task, learner, budget, seed)[0] for seed in SEEDS):.3g}")

    kriging, tool = min((error(learner), name) for name, learner in KRIGING.items())
    return {"paper": error(paper), "kriging": kriging, "kriging_tool": tool}


if __name__ == "__main__":
    warnings.filterwarnings("ignore")
    anchors = {file.stem: {budget: anchor(Task(file), budget) for budget in BUDGETS} for file in SUITE + UNSEEN}
    ANCHORS.write_text(json.dumps(anchors, indent=2) + "\n")
