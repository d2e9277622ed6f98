"""Random functions on the unit cube, and random designs to label them at. The same seed gives the same ones."""

from collections.abc import Callable
from itertools import product

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]
Random = np.random.Generator


def rates(random: Random, width: int, total: float) -> np.ndarray:
    """How fast a function changes with each input. Some inputs matter far more than others."""
    weights = random.random(width) ** 2 + 0.02
    return total * weights / weights.sum()


def waves(random: Random, width: int) -> Function:
    directions = random.normal(size=(8, width)) * rates(random, width, random.uniform(2, 12))
    phases, sizes = random.uniform(0, 6.3, 8), random.normal(size=8)
    return lambda x: np.sin(x @ directions.T + phases) @ sizes


def peak(random: Random, width: int) -> Function:
    rate, centre = rates(random, width, random.uniform(3, 12)), random.random(width)
    return lambda x: np.prod(1 / (1 + (rate * (x - centre)) ** 2), axis=1)


def corner(random: Random, width: int) -> Function:
    rate = rates(random, width, random.uniform(1, 4))
    return lambda x: (1 + x @ rate) ** -(width + 1.0)


def creases(random: Random, width: int) -> Function:
    rate, centre = rates(random, width, random.uniform(2, 6)), random.uniform(0.2, 0.8, width)
    return lambda x: np.exp(-np.abs(x - centre) @ rate)


def jump(random: Random, width: int) -> Function:
    one, other, direction = waves(random, width), waves(random, width), random.normal(size=width)
    level, bend, size = random.uniform(-0.3, 0.3), random.normal() * 0.5, random.uniform(2, 8)
    direction *= rates(random, width, 1) ** 0.5 / np.linalg.norm(direction)
    side = lambda x: (x - 0.5) @ direction + bend * (x[:, 0] - 0.5) ** 2 > level * np.abs(direction).sum() / 2  # noqa: E731
    return lambda x: np.where(side(x), one(x / 2), size + other(x / 2))


def power_law(random: Random, width: int) -> Function:
    powers, spans = random.choice([-1, -0.5, 0.5, 1, 2], (2, width)), random.uniform(0.5, 4, width)
    return lambda x: np.prod(((1 + spans * x[:, None]) / (1 + spans / 2)) ** powers, axis=2).sum(1)


def ridge(random: Random, width: int) -> Function:
    rate, trend = rates(random, width, random.uniform(4, 25)) * random.choice([-1, 1], width), random.normal(size=width)
    return lambda x: np.tanh((x - 0.5) @ rate) + 0.3 * (x * x) @ trend


def formula(random: Random, width: int) -> Function:
    """A random expression of the kind that people write."""
    unary: list[Function] = [
        np.sin,
        np.cos,
        np.tanh,
        np.square,
        lambda u: np.exp(np.tanh(u)),
        lambda u: np.log(1.2 + np.sin(u)),
    ]
    unary += [lambda u: np.sqrt(0.05 + u * u), lambda u: 1 / (1 + u * u), lambda u: np.maximum(u, 0.3 * u)]
    binary: list[Callable[..., np.ndarray]] = [
        np.add,
        np.add,
        np.multiply,
        np.subtract,
        np.hypot,
        lambda a, b: a / (1 + b * b),
    ]

    def grow(inputs: list[int]) -> Function:
        if len(inputs) == 1:
            scale, shift = random.uniform(1, 3), random.uniform(-1.5, 0.5)
            inner: Function = lambda x: scale * x[:, inputs[0]] + shift  # noqa: E731
        else:
            cut, join = random.integers(1, len(inputs)), binary[random.integers(len(binary))]
            left, right = grow(inputs[:cut]), grow(inputs[cut:])
            inner = lambda x: join(left(x), right(x))  # noqa: E731
        outer = unary[random.integers(len(unary))] if random.random() < 0.6 else np.positive
        return lambda x: outer(inner(x))

    return grow([*random.permutation(width), *random.integers(width, size=2)])


def saturation(random: Random, width: int) -> Function:
    inner, share = waves(random, width), random.uniform(0.15, 0.5)
    level, power = np.quantile(inner(random.random((500, width)) / 2), share), random.choice([1, 1.5, 2])
    return lambda x: np.maximum(inner(x / 2) - level, 0) ** power


def bumps(random: Random, width: int) -> Function:
    centres, rate, sizes = random.random((4, width)), rates(random, width, random.uniform(4, 9)), random.normal(size=4)
    return lambda x: np.exp(-(((x[:, None] - centres) * rate) ** 2).sum(2)) @ sizes


def roots(random: Random, width: int) -> Function:
    powers, sizes, inner = random.uniform(0.3, 0.8, width), rates(random, width, 2), waves(random, width)
    return lambda x: x**powers @ sizes * (3 + np.tanh(inner(x / 2)))


def envelope(random: Random, width: int) -> Function:
    one, other = waves(random, width), waves(random, width)
    middle = np.full((1, width), 0.25)
    return lambda x: np.minimum(one(x / 2) - one(middle), other(x / 2) - other(middle))


CALIBRATED = (waves, peak, corner, creases, jump, power_law, ridge)
"""The families that the estimates and the intervals were calibrated on."""
HELD_OUT = (formula, formula, saturation, bumps, roots, envelope)


def scattered(random: Random, width: int, count: int) -> np.ndarray:
    return random.random((count, width))


def grid(random: Random, width: int, count: int) -> np.ndarray:
    levels = np.full(width, 3)
    while levels.prod() < 0.8 * count:
        levels[random.integers(width)] += 1
    return np.array(list(product(*(np.linspace(0, 1, each) for each in levels))))


def clusters(random: Random, width: int, count: int) -> np.ndarray:
    centres = random.random((random.integers(6, 20), width))
    rows = centres[random.integers(len(centres), size=count)] + random.uniform(0.01, 0.08) * random.normal(
        size=(count, width)
    )
    return 1 - np.abs(1 - np.abs(rows))


def replicates(random: Random, width: int, count: int) -> np.ndarray:
    copies = int(random.integers(2, 5))
    return np.repeat(random.random((max(count // copies, 15), width)), copies, axis=0)


def sweep(random: Random, width: int, count: int) -> np.ndarray:
    rows, levels = random.random((count, width)), random.integers(3, 8)
    rows[:, 0] = np.linspace(0, 1, levels)[np.arange(count) % levels]
    return rows


DESIGNS = (scattered, grid, clusters, replicates, sweep)
