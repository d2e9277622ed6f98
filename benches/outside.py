"""How well labels from a simulator are learnt, beside the program's own. Install the package first: `pip install .`"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from common import EXAMPLES, section

import turaco

PROGRAMS = ("daylight", "lighting", "luminance", "option", "pendulum", "pipe", "transistor")
BUDGETS = (60, 300)
NOISE = 0.01
OUTSIDE: Any = {"labels": False, "shape_only": True}

# Errors below this are rounding, and their ratios mean nothing.
FLOOR = 1e-6


def with_other_constants(program: turaco.Program) -> turaco.Program:
    """Changes by 7% each decimal constant that no condition depends on."""
    rows, text = program.sample(100_000, labels=False, strategy="uniform").x, program.source
    body = text.index("{", text.index("fun ("))
    for constant in reversed(list(re.compile(r"(?<![\w.])\d+\.\d+(?![\w.])").finditer(text, body))):
        changed = f"{text[: constant.start()]}{1.07 * float(constant[0])!r}{text[constant.end() :]}"
        if turaco.parse(changed).paths(rows) == program.paths(rows):
            text = changed
    return turaco.parse(text)


def error(model: turaco.Model, truth: turaco.Program) -> float:
    return max(FLOOR, model.evaluate(truth.sample(5000, strategy="frequency", seed=99)).error)


def noisy(program: turaco.Program) -> Callable[[np.ndarray], np.ndarray]:
    deviation = NOISE * program(program.sample(5000, strategy="frequency").x).std(axis=0)
    generator = np.random.default_rng(0)
    return lambda rows: program(rows) + deviation * generator.normal(size=(len(rows), len(deviation)))


def main() -> None:
    table = []
    for name in PROGRAMS:
        program = turaco.load(EXAMPLES / f"{name}.t")
        other = with_other_constants(program)
        for budget in BUDGETS:
            row = [f"`{name}.t`", str(budget)]
            for truth in (program, other):
                own = error(truth.fit(budget), truth)
                simulated = error(program.fit(budget, simulator=truth.__call__, **OUTSIDE), truth)
                row += [f"{own:.1e}", f"{simulated / own:.2f}×"]
            table.append([*row, f"{error(program.fit(budget, simulator=noisy(program), **OUTSIDE), program):.4f}"])
    method = (
        "Error on 5,000 fresh rows, for seed 0, with a floor of 1e-6. The simulator computes the program, or the "
        "program with other inner constants, and each is set beside a fit to that function's own labels. The last "
        f"column is the error against the clean function under noise of {NOISE} standard deviations. No fit "
        "reads the program's values."
    )
    header = ["Program", "Labels", "Own labels", "Simulator", "Other constants, own", "Simulator", "With noise"]
    section("Outside labels", method, header, table)


if __name__ == "__main__":
    main()
