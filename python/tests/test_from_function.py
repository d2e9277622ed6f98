"""Live functions, checked against calling them."""

import functools
import inspect
import math
import pickle
from math import tanh as squash

import numpy as np
import pytest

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


def test_anything_else_is_refused_with_its_own_line():
    def noisy(x):
        print(x)
        return x

    with pytest.raises(turaco.SourceError, match=rf"test_from_function.py:{inspect.getsourcelines(noisy)[1] + 1}:"):
        turaco.from_function(noisy)


def test_a_name_means_what_python_takes_it_to_mean():
    abs = functools.partial(max, 0)

    def shadowed(x):
        return abs(x)

    def doubled(function):
        @functools.wraps(function)
        def wrapper(x):
            return 2 * function(x)

        return wrapper

    assert turaco.from_function(doubled(soften))(2) == 2 * soften(2)
    line = shadowed.__code__.co_firstlineno + 1
    refusals = {shadowed: f"line {line}: `abs` is a partial", math.sin: "not a plain", eval("lambda x: x"): "source"}
    for function, cause in refusals.items():
        with pytest.raises(turaco.SourceError, match=cause):
            turaco.from_function(function)


def test_lambdas_defaults_and_decorators_that_have_run():
    scales = [lambda x, k=k: k * soften(x, 1) for k in (2, 3)]
    assert [turaco.from_function(scale)(1) for scale in scales] == [1, 1.5]

    @(lambda function: function)
    def shifted(x, *, by=2 * GAIN):
        return x + by

    assert turaco.from_function(shifted)(1) == 4
