"""Reads and fits functions of Python libraries as they are shipped, and prints the figures of docs/importing.md.

pip install --group realcode && python benches/realcode.py
"""

import importlib
import json
import logging
import time
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import psychrolib
from common import section

import turaco

ROWS, TOLERANCE = 1000, 1e-3

SLACK = 1.5
"""So few rows give only a rough standard deviation."""


def attempt(case: dict[str, Any]) -> list[str]:
    """The cells of its row, after the name."""
    module, name = case["function"].split(":")
    function = eval(f"module.{name}", {"module": importlib.import_module(module)})
    random, fixed = np.random.default_rng(0), case.get("fixed", {})
    domain, columns = dict(fixed), {name: np.full(ROWS, x) for name, x in fixed.items() if not isinstance(x, str)}
    for name, (low, high, *is_logarithmic) in case["domain"].items():
        domain[name] = f"loguniform({low}, {high})" if is_logarithmic else (low, high)
        places = random.random(ROWS)
        columns[name] = low * (high / low) ** places if is_logarithmic else low + (high - low) * places
    try:
        model = turaco.fit(function, domain=domain, tolerance=TOLERANCE)
    except turaco.SimulatorError:
        return ["no", "", "no", "", ""]
    rows = ({**fixed, **{name: x[row].item() for name, x in columns.items()}} for row in range(ROWS))
    is_ufunc = hasattr(function, "nin")  # It takes no keywords.
    truth = np.array([np.ravel(function(*row.values()) if is_ufunc else function(**row)) for row in rows], float)

    def misses(y: np.ndarray) -> np.ndarray:
        return (np.abs(y - truth) / truth.std(0)).max(1)

    start = time.process_time()
    program = turaco.from_function(function, domain) if not model.summary.unread else None
    seconds = f"{time.process_time() - start:.2f}" if program else ""
    read = (
        "no" if program is None else "yes" if misses(turaco.parse(program.convert())(columns)).max() < 1e-9 else "wrong"
    )
    answered = model.flags(columns) == ""
    worst = misses(model.predict(columns))[answered].max(initial=0)
    fitted = "wrong" if not worst <= SLACK * TOLERANCE else "yes" if answered.mean() >= 0.9 else "no"
    return [read, seconds, fitted, f"{answered.mean():.0%}", f"{worst:.1e}"]


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    psychrolib.SetUnitSystem(psychrolib.SI)
    for title, cases in json.loads(Path(__file__).with_suffix(".json").read_text()).items():
        rows = [[f"`{case['function']}`", *attempt(case)] for case in cases]
        read, fitted = (Counter(row[column] for row in rows) for column in (1, 3))
        wrong = read["wrong"] + fitted["wrong"]
        counts = f"Of {len(rows)}, {read['yes']} are read, {fitted['yes']} are fitted and {wrong} are wrong."
        section(title, counts, ["Function", "Read", "Seconds to read", "Fitted", "Answered", "Worst error"], rows)


if __name__ == "__main__":
    main()
