"""The peers of benches/speed.py. Each gives its nanoseconds a row, or infinity if it cannot meet the tolerance."""

import itertools
import math
from functools import partial
from typing import Any

import numpy as np
import treeweave
from interpn import MultiBsplineRegular
from speed_case import SLACK, TABLE_BYTES, Case, nanoseconds

MOST_CALLS = 1_000_000


def tree_nanoseconds(case: Case, tolerance: float) -> float:
    """treeweave's cells are cubes, so it is tried on the unit cube, scaled for free, and on the box if not thin."""
    low, high = case.warp(np.array([case.low, case.high]))
    if len(low) > 3 or tolerance in case.too_hard:
        return math.inf
    is_thin = (high - low).max() > 16 * (high - low).min()
    return min(_tree(case, tolerance, sides) for sides in [np.ones(len(low))] + ([] if is_thin else [high - low]))


def _tree(case: Case, tolerance: float, sides: np.ndarray) -> float:
    """Asks for ever less error until it gives enough."""
    low, high = case.warp(np.array([case.low, case.high]))
    calls, step = itertools.count(), (high - low) / sides
    box, x = ([0.0] * len(low), list(sides)), ((case.warp(case.x) - low) / step).squeeze()

    def scaled(point: np.ndarray) -> np.ndarray | float:
        if next(calls) > MOST_CALLS:
            raise TimeoutError
        y = case.original(case.unwarp(low + step * point[None]))[0] / case.unit
        return y if case.outputs > 1 else float(y[0])

    def evaluate(fitted: Any) -> np.ndarray:
        case.warp(case.x)
        return fitted(x)

    for asked in (tolerance, tolerance / 3, tolerance / 10):
        try:
            fitted = treeweave.fit(scaled, *box, asked, tol_kind="absolute_max", max_memory_mib=TABLE_BYTES >> 20)
        except TimeoutError:
            break
        except RuntimeError as error:
            if not any(word in str(error).lower() for word in ("depth", "memory")):
                raise
            break
        if case.worst(evaluate(fitted).reshape(case.y.shape) * case.unit) <= SLACK * tolerance:
            return nanoseconds(partial(evaluate, fitted))
    return math.inf


def spline_nanoseconds(case: Case, tolerance: float) -> float:
    """interpn's cubic B-splines, on the smallest even grid that is good enough."""
    low, high = case.warp(np.array([case.low, case.high]))
    columns, side = [column.copy() for column in case.x.T], 6

    def evaluate(splines: list[Any]) -> list[np.ndarray]:
        warped = [case.warp(column) for column in columns]
        return [spline.eval(warped) for spline in splines]

    while 8 * case.outputs * side ** len(low) <= TABLE_BYTES:
        grid = np.stack(np.meshgrid(*np.linspace(low, high, side).T, indexing="ij"), -1).reshape(-1, len(low))
        values = case.original(case.unwarp(grid).clip(case.low, case.high)).T.copy()
        splines = [MultiBsplineRegular.new([side] * len(low), low, (high - low) / (side - 1), each) for each in values]
        if case.worst(np.column_stack(evaluate(splines))) <= SLACK * tolerance:
            return nanoseconds(partial(evaluate, splines))
        side = round(side * 1.5)
    return math.inf
