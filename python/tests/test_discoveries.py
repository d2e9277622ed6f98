"""What a fit finds from labels alone: borders, shapes, modes and bounds."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from numpy import cos, exp, sin

import turaco

BOX = {"x": (0, 1), "y": (0, 1)}
FRESH = np.random.default_rng(99).random((4000, 2))
SWITCH = "fun (x in [0, 1], y in [0, 1]) { if (x < 0.5) { z = y; } else { z = 2 + x*y; } return z; }"


def simulate(function, budget, domain=BOX, **options):
    return turaco.fit(simulator=function, domain=domain, budget=budget, labels=False, **options)


def error(model, function, rows=FRESH):
    truth = function(rows).reshape(len(rows), -1)
    return (np.abs(model.predict(rows) - truth) / truth.std(0)).mean()


def switch(edge):
    return lambda x: np.where(x[:, 0] < edge, x[:, 1], 2 + x[:, 0] * x[:, 1])


def phases(x):
    return np.where(x[:, 1] > 0.2 + 0.6 * sin(1.3 * x[:, 0]), 5 - x[:, 0] ** 2, exp(x[:, 1] - x[:, 0]))


@pytest.mark.parametrize("seed", range(8))
def test_a_programs_border_that_is_a_little_off_is_moved(seed):
    model = turaco.parse(SWITCH).fit(100, simulator=switch(0.52), labels=False, seed=seed)
    np.testing.assert_allclose(model.predict([[0.7, 0.5], [0.51, 0.5]])[:, 0], [2.35, 0.5], atol=1e-5)
    assert error(model, switch(0.52)) < 1e-3
    assert "so it was moved" in model.summary["findings"][0]


@pytest.mark.parametrize("seed", range(3))
def test_a_table_past_a_programs_border_is_answered_whole(seed):
    x = np.random.default_rng(seed).random((200, 2))
    model = turaco.parse(SWITCH).fit(data=(x, switch(0.505)(x)))
    np.testing.assert_allclose(model.predict(x)[:, 0], switch(0.505)(x), atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_step_is_found(seed):
    function = lambda x: np.floor(1.05 * x[:, 0])  # noqa: E731
    own = turaco.parse("fun (x in [0, 1]) { return floor(1.05*x); }").fit(100, seed=seed)
    for model in own, simulate(function, 100, {"x": (0, 1)}, seed=seed):
        np.testing.assert_array_equal(model.predict([[0.952], [0.953]]), [[0], [1]])


def test_a_curved_jump_is_placed_and_exported(tmp_path):
    model = simulate(phases, 120)
    assert error(model, phases) < 2e-3
    assert "`out0` jumps or bends along a border in `x`, `y`" in model.summary["findings"][0]
    model.export("onnx", tmp_path / "model.onnx")
    exported = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(["y"], {"x": FRESH})[0]
    np.testing.assert_allclose(exported, model.predict(FRESH), atol=1e-6)


def test_a_jump_in_a_table_runs_wild_nowhere_and_has_a_wide_interval():
    function = lambda x: np.where(x[:, 0] + x[:, 1] ** 2 < 0.9, 1.4 + 0.1 * x[:, 0], 907 - 50 * x[:, 1])  # noqa: E731
    x = np.random.default_rng(0).random((300, 2))
    model = turaco.fit(data=(x, function(x)), domain=BOX)
    predicted, (low, high), truth = model.predict(FRESH)[:, 0], model.interval(FRESH), function(FRESH)
    assert predicted.min() > 1.39 and predicted.max() < 908
    wrong = np.abs(predicted - truth) > 100
    assert 0 < wrong.mean() < 0.01
    assert ((low[:, 0] <= truth) & (truth <= high[:, 0]))[wrong].mean() > 0.6
    assert np.median(high - low) < 0.01


def test_a_kink_is_found():
    function = lambda x: np.maximum(sin(2 * x[:, 0]) + x[:, 1], 1.2 * cos(x[:, 1] - x[:, 0]))  # noqa: E731
    model = simulate(function, 150)
    assert len(model.summary["paths"]) > 1
    assert error(model, function) < 1e-4


def test_a_simulator_that_refuses_its_own_border_does_not_end_the_fit():
    def simulator(x):
        if (np.abs(x[:, 0] - 0.4) < 1e-4).any():
            raise ValueError("two phases")
        return switch(0.4)(x)

    model = simulate(simulator, 80)
    assert model.summary["failed_rows"] > 0
    assert error(model, switch(0.4)) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_a_smooth_function_gets_no_border(seed):
    model = simulate(lambda x: sin(6 * x[:, 0] * x[:, 1]) + np.tanh(5 * x[:, 0] - 2), 100, seed=seed)
    assert len(model.summary["paths"]) == 1


def test_idle_inputs_and_sums_are_found_with_their_shares():
    function = lambda x: sin(np.pi * x[:, 0] * x[:, 1]) + 2 * x[:, 2]  # noqa: E731
    model = simulate(function, 80, {name: (0, 1) for name in "abcdef"})
    findings = "\n".join(model.summary["findings"])
    assert "does not depend on `d`, `e`, `f`" in findings
    assert "sum of separate functions: f(`a`, `b`) + f(`c`)" in findings
    # The variance of `2c` is a third, and the total effect of `a` or of `b` on the other term is 0.0727.
    np.testing.assert_allclose(model.summary["shares"], [0.152, 0.152, 0.696, 0, 0, 0], atol=0.04)
    assert error(model, function, np.random.default_rng(0).random((1000, 6))) < 1e-4


def test_a_power_law_is_named():
    function = lambda x: 3 * x[:, 0] ** 1.5 / np.sqrt(x[:, 1]) * (2 + sin(x[:, 2]))  # noqa: E731
    model = simulate(function, 60, {"a": (1, 20), "b": (0.1, 5), "c": (0, 5)})
    assert "`out0` is proportional to `a`^1.5 * `b`^-0.5" in model.summary["findings"]


def test_a_rough_programs_values_are_used_and_that_is_said():
    rough = turaco.parse("fun (x in [0, 1], y in [0, 1]) { return sin(14*x + 9*y*y) * cos(11*x*y); }")
    function = lambda x: 1.2 * rough(x)[:, 0] + 0.1 * x[:, 0]  # noqa: E731
    helped, alone = (rough.fit(30, simulator=function, labels=False, shape_only=each) for each in (False, True))
    assert helped.summary["reads_program"] and not alone.summary["reads_program"]
    assert error(helped, function) < 1e-3 < 0.05 < error(alone, function)


def spectrum(x):
    return 1 / (1 + (np.linspace(0, 1, 300) - x[:, :1]) ** 2 * (1 + 4 * x[:, 1:]))


def test_many_outputs_share_a_few_modes(tmp_path):
    model = simulate(spectrum, 100)
    assert "modes" in model.summary["paths"][0]["learner"]
    assert error(model, spectrum) < min(1e-3, 3 * model.error)
    assert model.summary["speed"]["cost"] < 100_000
    low, high = model.interval(FRESH)
    assert np.mean((low <= spectrum(FRESH)) & (spectrum(FRESH) <= high)) > 0.85
    model.export("onnx", tmp_path / "model.onnx")
    exported = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(["y"], {"x": FRESH[:100]})[0]
    np.testing.assert_allclose(exported, model.predict(FRESH[:100]), atol=1e-6)


def test_relative_errors_mind_the_small_values():
    function = lambda x: exp(12 * x[:, 0] - 4) * (1.1 + sin(6 * x[:, 1] * x[:, 0])) + x[:, 1] + 0.01  # noqa: E731
    model = simulate(function, 100, relative=True)
    shares = np.abs(model.predict(FRESH)[:, 0] / function(FRESH) - 1)
    assert shares.mean() < 0.01
    assert 1 / 4 < shares.mean() / model.error < 3
    assert model.evaluate((FRESH, function(FRESH))).error == pytest.approx(shares.mean())


@pytest.mark.parametrize("learner", ["auto", "mlp"])
@pytest.mark.parametrize("seed", range(3))
def test_no_prediction_passes_a_floor_that_labels_rest_on(learner, seed):
    x = np.random.default_rng(seed).random((60, 2))
    y = np.maximum(0, x[:, 0] + x[:, 1] / 2 - 0.7) ** 1.5
    model = turaco.fit(data=(x, y), domain=BOX, learner=learner)
    assert model.predict(FRESH).min() == model.interval(FRESH)[0].min() == 0


@pytest.mark.parametrize("slope", [0, 1])
@pytest.mark.parametrize("count", [60, 200])
def test_a_step_along_one_input_is_a_border_and_no_warp(count, slope):
    function = lambda x: 5 * (x[:, 0] > 0.5) + sin(3 * x[:, 1]) + slope * x[:, 0]  # noqa: E731
    x = np.random.default_rng(0).random((count, 2))
    model = turaco.fit(data=(x, function(x)), domain=BOX)
    assert len(model.summary["paths"]) == 2
    np.testing.assert_allclose(model.predict(x)[:, 0], function(x), atol=1e-4)


def test_an_output_of_one_phase_costs_the_other_outputs_nothing():
    x = np.random.default_rng(0).random((200, 2))
    model = turaco.fit(data=(x, np.column_stack([phases(x), np.where(phases(x) > 3, np.nan, x[:, 0])])), domain=BOX)
    assert np.abs(model.predict(FRESH)[:, 0] - phases(FRESH)).mean() < 0.1


def test_a_share_of_zero_has_a_floor():
    function = lambda x: np.maximum(0, x[:, 0] - 0.3) ** 2 * exp(5 * x[:, 1])  # noqa: E731
    assert simulate(function, 100, relative=True).evaluate((FRESH, function(FRESH))).error < 0.05


def test_bounds_that_the_labels_ignore_are_pointed_out():
    model = turaco.fit(data=(FRESH[:40], 4 * FRESH[:40, 0]), bounds={"out0": (0, 1)})
    assert "lie outside its bounds" in model.summary["cautions"][0]


@pytest.mark.parametrize("seed", range(2))
def test_a_programs_borders_stay_where_its_simulator_agrees(seed):
    program = turaco.load(Path(__file__).parents[2] / "examples/lighting.t")
    model = program.fit(300, simulator=program.__call__, labels=False, shape_only=True, seed=seed)
    assert model.evaluate(program.sample(2000, strategy="frequency", seed=99)).error < 1e-5
