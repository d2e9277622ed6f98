"""Live functions, checked against calling them."""

import contextlib
import copy
import dataclasses
import enum
import functools
import itertools
import logging
import math
import pickle
import types
import warnings
from math import tanh as squash
from typing import NamedTuple

import numpy as np
import pytest
import scipy.interpolate
import scipy.optimize
import scipy.stats
from scipy.special import expit

import turaco

GAIN = np.float64(1.5)
WEIGHTS = np.array([0.5, -2.0, 3.0])


def soften(z, width=2):
    return z / (width + z * z)


shrink = soften


def response(x: float, y: float) -> tuple[float, float]:
    """A docstring is no statement."""
    if x < -0.5:
        return 0.0, math.pi
    elif x < 0.5 and y > 0:
        total = GAIN * squash(x)
    else:
        total = shrink(x) if y > -0.5 else np.exp(y)
    for index in range(3):
        total += WEIGHTS[index] * y**index
    return total, abs(x)


def test_a_function_is_read_with_what_it_names():
    rows = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    np.testing.assert_allclose(turaco.from_function(response)(rows), [response(*row) for row in rows], rtol=1e-12)


def test_a_closure_fits_on_its_domain():
    rate = 0.3

    def decay(time):
        return math.exp(-rate * time)

    program = turaco.from_function(decay, domain={"time": (0, 10)})
    assert program.fit(30).predict([7.0])[0, 0] == pytest.approx(math.exp(-2.1), rel=1e-3)


def test_a_default_is_a_constant_unless_it_gets_a_range():
    assert turaco.from_function(soften).inputs == ("z",)
    program = pickle.loads(pickle.dumps(turaco.from_function(soften, domain={"width": (1, 5)})))
    assert program([1, 3]) == 0.25


def assert_read(function, domain):
    """Its converted source must give the function's values."""
    program = turaco.parse(turaco.from_function(function, domain).convert())
    ranges = {name: ends for name, ends in domain.items() if name in program.inputs}
    for row in np.random.default_rng(1).uniform(*np.transpose(list(ranges.values())), (100, len(ranges))):
        arguments = {**domain, **dict(zip(ranges, row.tolist(), strict=True))}
        expected = np.ravel(function(*arguments.values()))
        np.testing.assert_allclose(
            np.ravel(program({name: [arguments[name]] for name in ranges})), expected, 1e-11, 1e-13
        )


def doubled(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return 2 * function(*args, **kwargs)

    return wrapper


@functools.lru_cache
def cached(x):
    return expit(3 * x)


class Ufunc:
    """As Numba wraps a function."""

    def __init__(self, function):
        self._dispatcher = types.SimpleNamespace(py_func=function)

    def __call__(self, *args):
        return self._dispatcher.py_func(*args)


class Phase(enum.Enum):
    GAS = 1
    LIQUID = 2


class State(NamedTuple):
    density: float
    phase: Phase = Phase.GAS

    @property
    def volume(self):
        return 1 / self.density


@dataclasses.dataclass(frozen=True)
class Vector:
    x: float
    y: float = 1.0

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)


class Body:
    def __init__(self, mass):
        self.mass, self.calls = mass, 0

    @property
    def weight(self):
        return 9.81 * self.mass

    def __call__(self, height):
        self.last = height
        return self.weight * self.last


class Heavy(Body):
    def __init__(self, mass):
        super().__init__(2 * mass)
        if mass > 0.5:
            self.mass += 1


UNITS = None
LAWS = {"linear": lambda x: x, "square": np.square}
LARGE = {number: number**0.5 for number in range(1000)}


def with_options(x, scale=None, law="Square", *, offsets=(1, 2)):
    if not isinstance(x, float | np.ndarray):
        raise TypeError("a number is needed")
    print(f"at {x:.3f}")
    logging.getLogger("quiet").debug("at %s", x)
    if x > 0.9:
        warnings.warn("near the edge", stacklevel=1)
    return LAWS[law.lower()](x) * (scale or LARGE[4]) + sum(offsets) + (UNITS == "SI")


def with_objects(x):
    state = State(x + 2, Phase.LIQUID) if x > 0 else State(density=3 - x)
    return state.volume + state.phase.value, (Vector(x) + Vector(1, x)).y, Heavy(x)(3), Body(2)(x)


def with_arrays(x, y):
    x = np.asarray(x, dtype=np.float64)
    low = np.zeros_like(x)
    low[x < 0] = x[x < 0] ** 2
    turn = np.array([[np.cos(y), -np.sin(y)], [np.sin(y), np.cos(y)]])
    with np.errstate(invalid="ignore"):
        root = np.nan_to_num(np.sqrt(x))
    both = np.concatenate([turn @ np.stack([x, low]), WEIGHTS[[2, 0]] * root])
    return np.linalg.norm(both), both.max(), np.piecewise(x, [x < 0], [np.sin, 2.0]), np.polyval(WEIGHTS, y)


SPLINE = scipy.interpolate.splrep(np.linspace(0, 1, 12), np.linspace(0, 1, 12) ** 4)
SURFACE = ([0, 0, 0, 0.4, 1, 1, 1], [0, 0, 1, 1], [1.0, 2, 0, 5, 3, -1, 2, 7], 2, 1)


def with_scipy(x):
    return (
        scipy.stats.norm.cdf(x, 1, 2),
        scipy.interpolate.splev(x, SPLINE),
        scipy.interpolate.bisplev(x, x * x, SURFACE),
    )


KNOTS = np.linspace(-0.5, 0.5, 7)
CURVES = [
    scipy.interpolate.CubicSpline(KNOTS, np.cos(4 * KNOTS)),
    scipy.interpolate.make_interp_spline(KNOTS, KNOTS**5),
    scipy.interpolate.UnivariateSpline(KNOTS, np.exp(KNOTS), s=0),
    scipy.interpolate.interp1d(KNOTS, KNOTS**2, fill_value="extrapolate"),
    scipy.interpolate.interp1d(KNOTS, KNOTS**2, bounds_error=False, fill_value=(3, 4)),
    np.polynomial.Polynomial.fit(KNOTS, np.sin(KNOTS), 3),
]


def with_curves(x):
    return [curve(x) for curve in CURVES]


def with_outputs(x):
    x, one = np.broadcast_arrays(x, 1.0)
    root = np.sqrt(x, out=np.zeros_like(x), where=x > 0)
    with contextlib.nullcontext():
        try:
            root.name = "root"
        except AttributeError:
            return root + np.sum(x[x < 0]) + copy.deepcopy([one])[0], scipy.special.lambertw(-0.18 + 0.17 * x, -1).real


def with_handlers(x):
    try:
        return math.sqrt(x) + math.exp(900 * x)
    except ValueError:
        return -1.0
    except OverflowError:
        return -2.0


def recursive(x):
    return 1 + recursive(x / 2) if x > 0.1 else x


def with_patterns(x):
    def powers():
        for exponent in range(3):
            yield x**exponent

    match "low" if x < 0 else "high":
        case "low" | "lower":
            return sum(powers())
        case _:
            return 0.5


ONE = {"x": (-1, 1)}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("function", "domain"),
    [
        *[(each, ONE) for each in (cached, doubled(cached), Ufunc(lambda x: x * x), np.vectorize(cached), math.sin)],
        *[(each, ONE) for each in (with_options, with_objects, with_scipy, with_handlers, recursive, with_patterns)],
        *[(each, ONE) for each in (with_curves, with_outputs)],
        (eval("lambda x: x + 1 if x > 0 else -x"), ONE),
        (with_options, {"x": (0, 1), "scale": None, "law": "linear"}),
        (with_arrays, {"x": (-1, 1), "y": (0, 3)}),
        (functools.partial(soften, width=3), {"z": (0, 1)}),
        (Body(3), {"height": (0, 1)}),
    ],
)
def test_code_is_read_as_it_is_shipped(function, domain):
    assert_read(function, domain)


def test_a_global_has_its_value_at_the_time_of_reading(monkeypatch):
    monkeypatch.setitem(globals(), "UNITS", "SI")
    assert turaco.from_function(with_options)(0.5) == 4.5


def test_a_name_means_what_python_takes_it_to_mean():
    abs = functools.partial(max, 0)

    def shadowed(x):
        return abs(x)

    assert turaco.from_function(shadowed)(-1) == 0
    assert turaco.from_function(doubled(soften))(2) == 2 * soften(2)


def solved(load):
    if load < 1:
        return load / 2
    return 3 * scipy.optimize.brentq(lambda y: y**3 + y - load, 0, 10, xtol=1e-14)


def test_what_cannot_be_read_is_unknown_and_the_function_labels_it(caplog):
    program = turaco.from_function(solved, {"load": (0, 5)})
    assert f"line {solved.__code__.co_firstlineno + 3}" in caplog.text and "brentq" in caplog.text
    assert "unknown(load)" in program.convert()
    assert program.paths([0.5, 2]) == ["l", "r"]
    x = [0.5, 0.999, 1.001, 2]
    for model in (
        program.fit(40),
        turaco.fit(solved, 40, domain={"load": (0, 5)}),
        turaco.fit(solved, domain={"load": (0, 5)}),
    ):
        assert model.flags(x).tolist() == [""] * 4
        np.testing.assert_allclose(model.predict(x).ravel(), list(map(solved, x)), atol=1e-3)
    assert "brentq" in model.summary.unread[0]


def test_a_branch_on_what_cannot_be_read_leaves_the_earlier_ones():
    def capped(x):
        if x < 0:
            return 0.0, 1.0
        return (1.0, x) if scipy.special.j0(x) > 0.9 else (x, x)

    program = turaco.from_function(capped, ONE)
    assert (program.paths([-0.5, 0.1, 0.9]), len(program.outputs)) == (["l", "r", "r"], 2)


def test_a_function_of_which_nothing_can_be_read_is_refused_with_its_line_but_fitted(caplog):
    def bessel(x):
        return scipy.special.j0(x)

    with pytest.raises(
        turaco.SourceError, match=rf"(?s)j0.*test_from_function.py:{bessel.__code__.co_firstlineno + 1}:"
    ):
        turaco.from_function(bessel)
    assert turaco.fit(bessel, domain=ONE).predict([0.5]) == pytest.approx(scipy.special.j0(0.5), abs=1e-4)
    assert "called but not read" in caplog.text


def test_code_that_no_row_reaches_is_not_run_and_spoils_nothing(folder):
    def guarded(x):
        if x > 5:
            (folder / "touched").touch()
            return scipy.special.j0(x)
        return 2 * x

    program = turaco.from_function(guarded, ONE)
    assert program(0.5) == 1 and not (folder / "touched").exists()
    with pytest.raises(turaco.DomainError):
        program(6)


def test_a_reading_that_differs_on_a_rare_path_is_refused():
    counter = itertools.count()

    def drifting(x):
        return x + next(counter) if 0.3 < x < 0.30001 else x

    with pytest.raises(turaco.SourceError, match=r"the function gives .* at x=0\.3000"):
        turaco.from_function(drifting, ONE)


def test_a_budget_checks_the_reading_on_its_own_labels(caplog):
    def misleading(x):
        seen.append(x)
        return x * x + 1

    # A wrapper that is not a function is taken for a cache of what it wraps.
    seen, function = [], Ufunc(lambda x: x * x if x > 0 else 0.0)
    function.__class__ = type("Misleading", (Ufunc,), {"__call__": lambda self, x: misleading(x)})
    model = turaco.fit(function, 20, domain=ONE)
    assert "called but not read" in caplog.text and len(set(seen)) <= 21
    assert "the function gives" in model.summary.unread[0]
    assert model.predict([-0.5]) == pytest.approx(1.25, abs=1e-3)


def test_the_users_objects_are_left_as_they_were():
    table = [1.0, 2.0]

    def scratch(x):
        table[0] = x
        return table[0] * table[1]

    assert turaco.from_function(scratch, ONE)(0.25) == 0.5
    assert all(type(entry) is float for entry in table)


def test_lambdas_defaults_and_decorators_that_have_run():
    scales = [lambda x, k=k: k * soften(x, 1) for k in (2, 3)]
    assert [turaco.from_function(scale)(1) for scale in scales] == [1, 1.5]

    @(lambda function: function)
    def shifted(x, *, by=2 * GAIN):
        return x + by

    assert turaco.from_function(shifted)(1) == 4


KNOTS, HEIGHTS = [0.0, 1.0, 2.0, 3.0, 4.0], [0.0, 1.0, -1.0, 2.0, 0.0]


@pytest.mark.parametrize(
    "curve",
    [
        scipy.interpolate.Akima1DInterpolator(KNOTS, HEIGHTS),
        scipy.interpolate.CubicSpline(KNOTS, HEIGHTS, bc_type="periodic"),
        scipy.interpolate.PchipInterpolator(KNOTS, HEIGHTS, extrapolate=False),
        *[scipy.interpolate.BSpline([0, 0, 1, 2, 2], [1, 2, 0], 1, each) for each in (True, False, "periodic")],
        *[scipy.interpolate.UnivariateSpline(KNOTS, HEIGHTS, s=0, ext=ext) for ext in range(4)],
    ],
)
def test_a_spline_keeps_its_rule_outside_its_knots(curve):
    def value(function, x):
        try:
            return np.ravel(function(x))[0]
        except (ValueError, turaco.TuracoError):
            return math.nan

    program = turaco.from_function(lambda x: float(curve(x)), domain={"x": (-2, 6)})
    for x in (-1.3, 0.5, 5.2):
        assert value(program, [x]) == pytest.approx(value(curve, x), nan_ok=True)


def suppressing(x):
    y = 1.0
    with contextlib.suppress(ZeroDivisionError):
        y = math.sin(x) / x
    return y


def only_raising(x):
    with np.errstate(under="raise"):
        return x + np.exp(-2000 * x * x)


def flipping(x):
    a = np.array([x, 2.0])
    view = np.flip(a)
    a[0] = 5.0 if x == 0.123 else x
    return view[1]


def test_a_view_whose_array_has_changed_is_not_read(caplog):
    turaco.from_function(flipping, domain=ONE)
    assert "a view of it" in caplog.text


@pytest.mark.parametrize(("function", "cause"), [(suppressing, "swallow"), (only_raising, "gives .nan.")])
def test_a_reading_that_would_differ_on_some_rows_is_refused(function, cause):
    with pytest.raises(turaco.SourceError, match=cause):
        turaco.from_function(function, domain={"x": (-1, 1)})


def test_vectorize_maps_each_element():
    mapped = np.vectorize(lambda v: v + np.sum(v), otypes=[int])
    program = turaco.from_function(lambda x: mapped(np.array([x, 1.0]))[0], domain={"x": (0, 3)})
    assert np.ravel(program([1.7])) == [3]
