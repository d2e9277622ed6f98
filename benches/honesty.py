"""Whether estimates, intervals and targets hold on generated functions and designs: `honesty.py`.

`honesty.py --calibrated` runs the families that the learner's constants were chosen on, and is no evidence.
"""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from common import section
from generated import CALIBRATED, DESIGNS, HELD_OUT, Function, Random

import turaco

FITS, TARGET_FITS, TEST_ROWS = 240, 40, 2000
NOISES = (0, 0, 0.01, 0.1)
FLOOR = 1e-6
"""Errors below this are rounding, and their ratios mean nothing."""

Family = Callable[[Random, int], Function]


class Trial(NamedTuple):
    family: str
    design: str
    width: int
    noise: float
    error: float
    estimate: float
    covered: float
    flagged: float
    is_cautioned: bool
    model: turaco.Model

    @property
    def ratio(self) -> float:
        return max(FLOOR, self.error) / max(FLOOR, self.estimate)


def noisy(function: Function, noise: float, random: Random, width: int) -> Function:
    deviation = noise * function(random.random((TEST_ROWS, width))).std()
    return lambda x: function(x) + deviation * random.normal(size=len(x))


def trial(families: Sequence[Family], seed: int, target: float | None = None) -> Trial:
    random = np.random.default_rng([seed, len(families)])
    family, design = families[int(random.integers(len(families)))], (None, *DESIGNS)[0 if target else seed % 6]
    width, count = int(random.choice([1, 2, 2, 3, 3, 4, 6])), int(random.choice([30, 60, 120, 250]))
    noise = 0 if target else float(random.choice(NOISES))
    function = noisy(family(random, width), noise, random, width)
    domain = {f"x{at}": (0, 1) for at in range(width)}
    if design is None:
        budget = 600 if target else count
        model = turaco.fit(
            simulator=function, domain=domain, budget=budget, target_error=target, seed=seed, labels=False
        )
    else:
        x = design(random, width, count)
        model = turaco.fit(data=(x, function(x)), domain=domain, seed=seed)
    x = random.random((TEST_ROWS, width))
    truth, predicted = function(x), model.predict(x)[:, 0]
    low, high = (end[:, 0] for end in model.interval(x))
    answered = np.isfinite(predicted)
    error = np.abs(predicted - truth)[answered].mean() / truth.std()
    slack = 1e-12 * truth.std()
    covered = ((low - slack <= truth) & (truth <= high + slack))[answered].mean()
    name = design.__name__ if design else "simulator"
    is_cautioned = bool(model.summary["cautions"])
    return Trial(
        family.__name__,
        name,
        width,
        noise,
        error,
        model.error or np.inf,
        covered,
        1 - answered.mean(),
        is_cautioned,
        model,
    )


def line(name: str, trials: Sequence[Trial]) -> list[object]:
    ratios = np.array([each.ratio for each in trials])
    return [
        name,
        len(trials),
        f"{np.mean((ratios >= 1 / 3) & (ratios <= 2)):.0%}",
        f"{np.median(ratios):.2f}",
        sum(each.ratio > 5 and not each.is_cautioned for each in trials),
        f"{np.mean([each.is_cautioned for each in trials]):.0%}",
        f"{np.mean([each.covered for each in trials]):.1%}",
        f"{np.mean([each.flagged for each in trials]):.1%}",
    ]


def estimates(trials: Sequence[Trial]) -> None:
    lines = [
        line(name, [each for each in trials if each.design == name]) for name in sorted({t.design for t in trials})
    ]
    method = (
        "Functions of 1 to 6 inputs from families that the learner was not calibrated on (`benches/generated.py`), "
        "with 30 to 250 labels and noise of up to 0.1 standard deviations. The error is on the answered rows among "
        f"{TEST_ROWS:,} new runs over the whole box. An estimate is honest if the error is between a third of it and "
        "twice it. It is silently wrong if the error is over five times it, and the fit gave no caution."
    )
    header = [
        "Design",
        "Fits",
        "Honest",
        "Error / estimate",
        "Silently wrong",
        "Cautioned",
        "In the 95% interval",
        "Flagged",
    ]
    section("Estimates and intervals", method, header, [*lines, line("all", trials)])


def targets(families: Sequence[Family]) -> None:
    lines = []
    for target in (1e-2, 1e-3):
        trials = [trial(families, 1000 + seed, target) for seed in range(TARGET_FITS // 2)]
        claimed = [each for each in trials if each.model.summary["met"]]
        labels = np.median([each.model.summary["labels"] for each in claimed])
        lines.append(
            [target, len(trials), len(claimed), sum(each.error <= 2 * target for each in claimed), f"{labels:.0f}"]
        )
    method = "The same families as simulators, with `target_error` and at most 600 labels."
    section("Targets", method, ["Target", "Fits", "Claimed", "Within twice the target", "Median labels"], lines)


def main() -> None:
    families = CALIBRATED if "--calibrated" in sys.argv else HELD_OUT
    estimates([trial(families, seed) for seed in range(FITS)])
    targets(families)


if __name__ == "__main__":
    main()
