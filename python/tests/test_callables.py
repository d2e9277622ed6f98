"""Stand-ins for Python callables, against the callables themselves."""

import collections
import functools
import inspect
import math
import pickle
import random

import numpy as np
import pytest

import turaco

UNIT = {"x": (0, 1)}
GRID = np.linspace(0, 1, 201)
Pair = collections.namedtuple("Pair", ["lift", "drag"])
wave_calls = []


@turaco.accelerate(domain={"x": (0, 2), "n": {1, 2}, "g": 9.81, "fluid": "water"}, tolerance=1e-8)
def wave(x, n=1, g=9.81, *, fluid="water", shift=0.0):
    """A wave."""
    wave_calls.append(x)
    return sum(math.sin(x) for _ in range(n)) * g * {"water": 1, "oil": 2}[fluid] + shift


def test_an_accelerated_function_is_called_as_its_original_was():
    assert (wave.__name__, wave.__doc__) == ("wave", "A wave.")
    assert inspect.signature(wave) == inspect.signature(wave.__wrapped__)
    assert pickle.loads(pickle.dumps(wave)) is wave
    wave_calls.clear()
    answers = [wave(1), wave(1.0, 1, 9.81), wave(n=1, x=np.float32(1)), wave(1.0, fluid="".join("water"), shift=0)]
    assert answers == pytest.approx([9.81 * math.sin(1)] * 4, abs=1e-7)
    assert {type(answer) for answer in answers} == {float}
    assert wave_calls == []


@pytest.mark.parametrize(
    "keywords", [{"x": 3.0}, {"x": 1, "n": 3}, {"x": 1, "g": 1.6}, {"x": 1, "fluid": "oil"}, {"x": 1, "shift": 1e-12}]
)
def test_other_arguments_go_to_the_original(keywords):
    assert wave(**keywords) == wave.__wrapped__(**keywords)
    assert wave(**{**keywords, "x": [keywords["x"]] * 2}).tolist() == [wave.__wrapped__(**keywords)] * 2


def test_wrong_calls_raise_as_the_original_does():
    for args, keywords in [((), {}), ((1, 1, 9.81, "water"), {}), ((1,), {"x": 1}), ((1,), {"y": 1}), (("1",), {})]:
        with pytest.raises(TypeError):
            wave(*args, **keywords)
    assert math.isnan(wave(math.nan))


def test_arrays_broadcast():
    x, n = np.random.default_rng(0).uniform(-1, 3, (50, 1)), np.array([1, 2, 3])
    assert np.abs(wave(x, n) - 9.81 * n * np.sin(x)).max() < 1e-7
    assert np.abs(wave(x, shift=n) - 9.81 * np.sin(x) - n).max() < 1e-12
    assert wave(np.empty((0, 4))).shape == (0, 4)


@pytest.mark.parametrize(
    "pack", [tuple, list, np.array, lambda both: Pair(*both), lambda both: dict(zip("ab", both, strict=True))]
)
def test_several_outputs_keep_their_form(pack):
    fast = turaco.accelerate(domain=UNIT, tolerance=1e-9)(lambda x: pack([math.exp(x), math.cos(x)]))
    for x in 0.5, np.array([0.5, 2.0, 0.25]):
        got, expected = fast(x), pack([np.exp(x), np.cos(x)])
        assert type(got) is type(expected)
        if isinstance(got, dict):
            got, expected = [got["a"], got["b"]], [*expected.values()]
        np.testing.assert_allclose(got, expected, atol=1e-9)


def test_an_exception_or_nan_is_a_flagged_region(caplog):
    fast = turaco.accelerate(domain=UNIT, tolerance=1e-6)(lambda x: math.nan if x > 0.9 else math.sqrt(x - 0.25))
    assert "ValueError" in caplog.text
    assert fast.model.flags([0.1, 0.5, 0.95]).tolist() == ["unresolved", "", "unresolved"]
    assert fast.model.summary.unresolved == pytest.approx(0.35, abs=0.03)
    assert math.isnan(fast(0.95))
    for x in 0.1, [0.5, 0.1]:
        with pytest.raises(ValueError, match=r"math domain|nonnegative"):
            fast(x)
    inside = GRID[50:180]
    assert np.abs(fast(inside) - np.sqrt(inside - 0.25)).max() < 1e-6


def test_a_model_answers_flagged_rows_by_calling():
    model = turaco.fit(math.erf, domain={"z": (0, 1)}, tolerance=1e-10)
    assert model.inputs == ("z",)
    assert model.predict([0.5, 3.0])[:, 0] == pytest.approx([math.erf(0.5), math.erf(3)], abs=1e-10)
    assert model.predict(3.0) == pickle.loads(pickle.dumps(model)).predict(3.0) == math.erf(3)
    assert model.evaluate().worst < 1.1e-10
    assert "`erf`" in model.summary.speed.against
    model.save("m")
    assert np.isnan(turaco.load_model("m").predict(3.0))


def test_whole_arrays_are_used_only_where_they_agree_with_single_calls():
    sizes = []

    def elementwise(x):
        sizes.append(np.size(x))
        return np.tanh(3 * x)

    def clipped(x):
        return np.tanh(3 * x) if np.any(x < 0.99) else 2.0

    assert "arrays" in turaco.fit(elementwise, domain=UNIT).summary.speed.against
    assert 20_000 in sizes and sizes.count(1) >= 20_000
    assert np.abs(turaco.fit(clipped, domain=UNIT)(GRID)[:, 0] - [clipped(x) for x in GRID]).max() < 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_a_narrow_branch_that_whole_arrays_skip_is_found(seed):
    def notched(x):
        return 0 * x if np.all(np.abs(x - 0.4) < 5e-4) else np.sin(x)

    assert abs(turaco.fit(notched, domain=UNIT, seed=seed).predict(0.4)) < 1e-4


def test_a_wide_integer_range_is_refused():
    def halved(n: int):
        return n / 2

    with pytest.raises(turaco.OptionsError, match="limit is 10,000"):
        turaco.fit(halved, domain={"n": (1, 10**9)})


def test_a_fixed_list_that_changes_goes_to_the_original():
    terms = [1.0, 2.0, 3.0]
    fast = turaco.accelerate(domain=UNIT)(functools.partial(lambda x, c: c[0] + c[1] * x + c[2], c=terms))
    assert fast(0.5) == pytest.approx(5)
    terms[0] = 2.0
    assert fast(0.5) == 6


def test_a_budget_rations_the_calls():
    calls = []
    model = turaco.fit(lambda x: calls.append(x) or math.sin(3 * x), 20, domain=UNIT)
    assert model.labels <= 20
    assert np.abs(model(GRID)[:, 0] - np.sin(3 * GRID)).mean() < 1e-3
    assert len(set(calls)) <= 21


def test_a_program_is_fitted_as_the_command_fits_it(pipe, command):
    printed = command("fit examples/pipe.t --tolerance 1e-3 --max-size 1MiB -o cli")
    assert turaco.fit(pipe, tolerance=1e-3, max_size=2**20).summary.worst == printed["worst"] <= 1e-3


def interrupted(x):
    if x > 0.99:
        raise KeyboardInterrupt
    return x


@pytest.mark.parametrize(
    ("function", "domain", "kind", "cause"),
    [
        (lambda x, y: x, UNIT, turaco.OptionsError, "needs `y`"),
        (lambda y: y, UNIT, turaco.OptionsError, "no parameter `x`"),
        (lambda x: x, {"x": "loguniform(0, 1)"}, turaco.OptionsError, "above 0"),
        (lambda x: x.absent, UNIT, turaco.SimulatorError, "AttributeError"),
        (lambda x: "one", UNIT, turaco.DataError, "not a real number"),
        (lambda x: x + random.random(), UNIT, turaco.SimulatorError, "inputs alone"),
        (interrupted, UNIT, KeyboardInterrupt, None),
        ("f.c", UNIT, TypeError, "a callable or a Program"),
    ],
)
def test_mistakes_are_named(function, domain, kind, cause):
    with pytest.raises(kind, match=cause):
        turaco.fit(function, domain=domain)
