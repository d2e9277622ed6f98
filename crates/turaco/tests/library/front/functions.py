"""Functions that the Python front end must read. Run this file to print what Python itself makes of them."""

import json
import math
import math as m
from functools import lru_cache
from math import sqrt as root

import numpy as np

GRAVITY: float = 9.81
LOW, HIGH = -0.5, 2 * math.pi / 8
TERMS = tuple(1 / math.factorial(n) for n in range(6))
exponential = np.exp


@lru_cache(maxsize=8)
def normal_cdf(x, mean=0.0, *, deviation=1.0):
    return 0.5 * (1 + m.erf((x - mean) / (deviation * root(2))))


def arithmetic(x, y):
    """A docstring."""
    z = -(x**2) + 2**-y - +x / 3 + 1_000
    z += (7 * x) // 2 + (7 * y) % -3
    return z, round(4 * x), int(3 * y), float(x > y), (x > 0) * y, 0x10


def branches(x, y):
    if LOW < x <= HIGH and not y > 0.5:
        return GRAVITY
    elif x < -0.75 or (w := y * 2) > 1:
        z = 1 if y else 2
    else:
        z = np.where((x > 0) & (w < 0), np.sqrt(abs(x)), -1.0)
    return z + max(x, y, 0.1) - min((x, y))


def loops(x, y):
    total, steps = 0.0, 0
    for i in range(10, 0, -3):
        if i == 7:
            continue
        total += i * x
        if total > 5:
            break
    while steps < 5 and abs(y) > 0.1:
        y, steps = y / 2, steps + 1
    for power, (a, b) in enumerate(zip(TERMS[1:], reversed(TERMS), strict=False), 1):
        total += a * b * x**power
    return total, y, steps


def helpers(x, y, scale=3, count=2):
    def shifted(z):
        return z + x * scale

    pair = [shifted(y) * k for k in range(4) if k % 2]
    return normal_cdf(*pair, deviation=count), sum(c * x**n for n, c in enumerate(TERMS)), pair[-1], len(pair)


def libraries(x, y):
    return (
        math.log(2 + x, 3) + math.hypot(x, y, 1) + math.atan2(y, x) + math.gamma(2 + y) + math.tau,
        np.arctan2(y, x) + np.arcsinh(x) + np.clip(x, -0.2, 0.3) + np.sign(y) + exponential(x) + np.e,
        np.polyval((1, 2, 3), x) + np.dot((x, y), (2, 3)) + np.linalg.norm((x, y)) + np.deg2rad(y),
        np.mod(5 * x, 2) + math.fmod(5 * x, 2) + np.maximum(x, y) + np.max((x, y)) + math.prod((x, y, 2)),
    )


if __name__ == "__main__":
    GRID = [-0.9, -0.625, -0.3, 0.0, 0.375, 0.7, 0.95]
    cases = [(f, (x, y)) for f in (arithmetic, branches, loops, helpers, libraries) for x in GRID for y in GRID]
    print(json.dumps([(f.__name__, row, np.ravel(f(*row)).astype(float).tolist()) for f, row in cases]))
