"""Simulators with no program, beside scikit-learn, egobox and OpenTURNS: `blackbox.py [SIMULATOR...]`.

The peers take most of the time, so their errors are kept in `target/peers`. Delete that to run them again.
"""

import json
import logging
import sys
import time
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from common import ROOT, peak_megabytes, section
from regressors import peers, through_modes
from scipy.stats import qmc
from simulators import Case, tuned, unseen

import turaco

BUDGETS, SEEDS, PEER_SEEDS, TEST_ROWS = (50, 200), range(10), range(3), 2000
FLOOR = 1e-6
"""Errors below this are rounding, and their ratios mean nothing."""

SPECTRUM = """
import numpy as np, turaco
t = np.linspace(0, 1, 1000)
def spectrum(x):
    return (1 + x[:, 2:3]) / (1 + ((t - x[:, :1]) / (0.1 + 0.2 * x[:, 1:2])) ** 2) + x[:, 3:] * t
turaco.fit(simulator=spectrum, domain={name: (0, 1) for name in "abcd"}, budget=300, labels=False)
"""


class Run(NamedTuple):
    error: float
    estimate: float
    covered: float
    sharpness: float
    seconds: float


def geomean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def error(predicted: np.ndarray, truth: np.ndarray) -> float:
    """A row with no answer scores as the mean would."""
    predicted = np.where(np.isfinite(predicted), predicted, truth.mean(0))
    return max(FLOOR, float((np.abs(predicted - truth) / truth.std(0)).mean()))


def sharpness(predicted: np.ndarray, low: np.ndarray, high: np.ndarray, truth: np.ndarray) -> float:
    def interval_score(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.nanmean(high - low + 40 * np.maximum(0, np.maximum(low - truth, truth - high)), axis=0)

    half = np.nanquantile(np.abs(predicted - truth), 0.95, axis=0)
    return geomean(interval_score(predicted - half, predicted + half) / interval_score(low, high))


def best_peer(case: Case, budget: int, test: np.ndarray, truth: np.ndarray) -> tuple[str, float]:
    file = ROOT / f"target/peers/{case.name}-{budget}.json"
    if not file.exists():
        errors: dict[str, list[float]] = {}
        for seed in PEER_SEEDS:
            x = qmc.Sobol(len(case.domain), seed=seed).random(budget)
            y = case.function(case.inputs(x))
            for name, learn in peers().items():
                errors.setdefault(name, []).append(error(through_modes(learn, x, y, test), truth))
                if (truth > 0).all():
                    predicted = np.exp(through_modes(learn, x, np.log(y), test))
                    errors.setdefault(f"{name}-log", []).append(error(predicted, truth))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({name: geomean(each) for name, each in errors.items()}))
    return min(json.loads(file.read_text()).items(), key=lambda each: each[1])


def run(case: Case, budget: int, seed: int, x: np.ndarray, truth: np.ndarray) -> Run:
    waits = []

    def simulator(rows: np.ndarray) -> np.ndarray:
        start = time.perf_counter()
        outputs = case.function(rows)
        waits.append(time.perf_counter() - start)
        return outputs

    domain = {name: f"loguniform({a}, {b})" if log else (a, b) for name, (a, b, *log) in case.domain.items()}
    start = time.perf_counter()
    model = turaco.fit(simulator=simulator, domain=domain, budget=budget, seed=seed, labels=False)
    seconds = time.perf_counter() - start - sum(waits)
    predicted, (low, high) = model.predict(x), model.interval(x)
    covered = ((low <= truth) & (truth <= high)).mean()
    estimate = max(FLOOR, model.error or 0)
    return Run(error(predicted, truth), estimate, covered, sharpness(predicted, low, high, truth), seconds)


def table(title: str, method: str, cases: Sequence[Case]) -> None:
    lines, figures = [], []
    for case in (case for case in cases if case.name in sys.argv[1:] or not sys.argv[1:]):
        test = np.random.default_rng(999).random((TEST_ROWS, len(case.domain)))
        truth = case.function(case.inputs(test))
        for budget in BUDGETS:
            peer, theirs = best_peer(case, budget, test, truth)
            own = Run(*np.array([run(case, budget, seed, case.inputs(test), truth) for seed in SEEDS]).T)
            gain, spread = theirs / geomean(np.ravel(own.error)), np.max(own.error) / np.median(own.error)
            figures.append([gain, spread, geomean(np.ravel(own.error / own.estimate))])
            figures[-1] += [np.mean(own.covered), geomean(np.ravel(own.sharpness)), np.max(own.seconds)]
            lines.append([case.name, budget, f"{theirs / gain:.1e}", peer, *formatted(figures[-1])])
    if figures:
        gains, spreads, ratios, covers, sharps, times = np.array(figures).T
        whole = [geomean(gains), geomean(spreads), geomean(ratios), covers.mean(), geomean(sharps), times.max()]
        header = ["Simulator", "Labels", "Error", "Best peer", "Times less", "Worst seed / median", "Error / estimate"]
        header += ["In the 95% interval", "Sharpness", "Slowest fit, s"]
        section(title, method, header, [*lines, ["all", "", "", "", *formatted(whole)]])


def formatted(figures: Sequence[float]) -> list[str]:
    forms = ("{:,.2f}", "{:.1f}", "{:.2f}", "{:.1%}", "{:.2f}", "{:.1f}")
    return [form.format(figure) for form, figure in zip(forms, figures, strict=True)]


def many_outputs() -> None:
    start = time.perf_counter()
    megabytes = peak_megabytes(sys.executable, "-c", SPECTRUM)
    line = ["1,000", 300, f"{time.perf_counter() - start:.1f}", f"{megabytes:.0f}"]
    method = "A spectrum with a moving peak, of four inputs. Time and memory are those of the whole Python process."
    section("Many outputs", method, ["Outputs", "Labels", "Seconds", "Peak MB"], [line])


def main() -> None:
    warnings.filterwarnings("ignore")
    logging.disable()
    method = (
        f"Each simulator is given only its ranges. The error is on {TEST_ROWS:,} fresh rows, as a geometric mean of "
        "ten seeds, with a floor of 1e-6. The peers get Sobol points for three seeds, with the output and with its "
        "logarithm, and the best is picked on the test rows. Sharpness is the interval score of the best even band, "
        "chosen with hindsight, over that of the model's intervals. The time leaves out the simulator's own."
    )
    table("Black boxes", method, tuned())
    method = "The same, on simulators from five other libraries that were first run after the learner was tuned."
    table("Black boxes that were not tuned on", method, unseen())
    if not sys.argv[1:]:
        many_outputs()


if __name__ == "__main__":
    main()
