"""A model's estimate, intervals and flags, against the functions that gave its labels."""

import numpy as np
import onnxruntime
import pytest
from numpy import cos, exp, sin
from safetensors.numpy import load_file

import turaco

BOX = {"x": (0, 1), "y": (0, 1)}
FRESH = np.random.default_rng(99).random((4000, 2))
TAILS = "fun (x ~ normal(0, 1), y ~ normal(0, 1)) { return exp(3*x) + y; }"


def smooth(x):
    return sin(3 * x[:, 0]) * exp(x[:, 1])


def error(model, function, rows=FRESH):
    """On the answered rows, of which there must be many."""
    truth, misses = function(rows), np.abs(model.predict(rows)[:, 0] - function(rows))
    assert np.isfinite(misses).mean() > 0.9
    return np.nanmean(misses) / truth.std()


def is_honest(model, function, rows=FRESH):
    return 1 / 3 < error(model, function, rows) / model.error < 2


def flags(model, rows):
    return list(model.flags(rows))


def test_repeated_rows_are_as_good_as_one_copy():
    random = np.random.default_rng(0)
    x, function = random.random((60, 2)), lambda x: sin(3 * x[:, 0]) + x[:, 1] ** 2
    y = function(x) + 0.05 * random.normal(size=60)
    model = turaco.fit(data=(np.tile(x, (2, 1)), np.tile(y, 2)))
    assert error(model, function) < 0.05
    assert is_honest(model, lambda x: function(x) + 0.05 * np.random.default_rng(1).normal(size=len(x)))


@pytest.mark.parametrize("seed", range(3))
def test_replicates_are_left_out_together(seed):
    random = np.random.default_rng(seed)
    x, function = np.repeat(random.random((30, 2)), 3, axis=0), lambda x: sin(12 * x[:, 0]) * cos(9 * x[:, 1])
    assert is_honest(turaco.fit(data=(x, function(x) + 0.01 * random.normal(size=90)), domain=BOX), function)


@pytest.mark.parametrize("learner", ["auto", "kernel", "mlp"])
def test_a_sweep_with_few_levels_says_that_it_needs_more(learner):
    x = np.array([(a, b) for a in np.linspace(0, 1, 4) for b in np.linspace(0, 1, 50)])
    function = lambda x: sin(9 * x[:, 0]) * exp(x[:, 1])  # noqa: E731
    model = turaco.fit(data=(x, function(x)), domain=BOX, learner=learner)
    assert is_honest(model, function)
    assert "4 levels of `x`, so it needs more" in model.summary["cautions"][0]


@pytest.mark.parametrize("seed", range(5))
def test_a_quick_wave_is_not_taken_for_noise(seed):
    x, function = 10 * np.random.default_rng(seed).random((60, 2)), lambda x: sin(x[:, 0]) * cos(x[:, 1])
    model = turaco.fit(data=(x, function(x)))
    assert error(model, function, 10 * FRESH) < 0.15
    assert is_honest(model, function, 10 * FRESH)


def test_ranges_from_the_table_hold_new_rows_like_its_own():
    x, function = 10 * np.random.default_rng(0).random((60, 2)), lambda x: np.hypot(x[:, 0] - 5, x[:, 1] - 5)
    model = turaco.fit(data=(x, function(x)))
    assert error(model, function, 10 * FRESH) < max(2 * model.error, 1e-6)
    assert np.isnan(model.predict(10 * FRESH)).mean() < 0.02
    assert np.isnan(model.predict([[12, 5]])).all()


def test_equal_labels_prove_nothing():
    model = turaco.fit(data=(FRESH[:50], np.zeros(50)))
    assert model.error > 0.01
    assert "every label of `out0` is the same" in model.summary["cautions"][0]


@pytest.mark.parametrize("seed", range(3))
def test_outliers_are_named_and_left_out(seed):
    x = np.random.default_rng(seed).random((200, 2))
    y = smooth(x)
    y[17], y[40] = -9999, y[40] + 10
    model = turaco.fit(data=(x, y))
    named = sorted((each["value"], each["input"]) for each in model.summary["outliers"])
    assert named == [(y[row], list(x[row])) for row in (17, 40)]
    assert model.predict([0.5, 0.5]) == pytest.approx(1.644591, abs=1e-4)


@pytest.mark.parametrize(
    "feature",
    [
        lambda x: 5 * exp(-((x - 0.4) ** 2).sum(1) / 0.08**2),
        lambda x: 100 * (x[:, 0] + x[:, 1] > 1.75),
        lambda x: 0.1 / (x[:, 0] + x[:, 1] + 0.01) ** 2,
    ],
    ids=["peak", "jump", "pole"],
)
def test_a_real_feature_stays_in(feature):
    x = np.random.default_rng(0).random((200, 2))
    y = smooth(x) + feature(x)
    model = turaco.fit(data=(x, y))
    assert not model.summary["outliers"]
    assert model.predict(x[y.argmax()]) == pytest.approx(y.max(), rel=0.05)


def test_a_simulators_one_bad_run_is_tested_and_left_out():
    calls = []

    def simulator(x):
        calls.append(len(x))
        return np.where((len(calls) == 1) & (np.arange(len(x)) == 3), 1e4, smooth(x))

    model = turaco.fit(simulator=simulator, domain=BOX, budget=80, labels=False)
    assert [each["value"] for each in model.summary["outliers"]] == [1e4]
    assert sum(calls) == 80
    assert error(model, smooth) < 1e-4


@pytest.mark.parametrize("source", ["data", "workload"])
def test_a_row_far_from_the_data_is_flagged(source):
    line = np.repeat(np.random.default_rng(0).random((300, 1)), 2, axis=1)
    program = turaco.parse("fun (x in [0, 1], y in [0, 1]) { return sin(3*x) * exp(y); }")
    model = program.fit(data=(line, smooth(line))) if source == "data" else program.fit(50, workload=line)
    assert flags(model, [[0.9, 0.1], [0.5, 0.5]]) == ["no-data", ""]
    assert flags(model, np.repeat(FRESH[:, :1], 2, axis=1)).count("no-data") < 0.02 * len(FRESH)


def test_an_interval_widens_away_from_the_labels():
    x = np.random.default_rng(0).random((150, 2))
    x = x[np.hypot(*(x - 0.5).T) > 0.3]
    model = turaco.fit(data=(x, sin(9 * x[:, 0]) * cos(7 * x[:, 1] + x[:, 0])), domain=BOX)
    low, high = model.interval(np.array([[0.5, 0.5], [0.15, 0.5], [1.5, 0.5]]), extrapolate=True)
    middle, among, outside = (high - low)[:, 0]
    assert among < middle / 3 < outside


@pytest.mark.parametrize("seed", range(3))
def test_a_failing_region_is_avoided_and_flagged(seed):
    function = lambda x: np.where(x[:, 0] > 0.75, np.nan, exp(10 * x[:, 0] * (1 + x[:, 1] ** 2)))  # noqa: E731
    model = turaco.fit(simulator=function, domain=BOX, budget=100, seed=seed, labels=False)
    assert model.summary["failed_rows"] <= 20
    assert flags(model, [[0.99, 0.5], [0.6, 0.5]]) == ["simulator-fails", ""]


def test_failures_at_random_flag_nothing():
    random = np.random.default_rng(0)
    function = lambda x: np.where(random.random(len(x)) < 0.15, np.nan, smooth(x))  # noqa: E731
    assert error(turaco.fit(simulator=function, domain=BOX, budget=100, labels=False), smooth) < 1e-4


@pytest.mark.parametrize("seed", range(3))
def test_a_tail_is_right_or_flagged_or_in_its_interval(seed):
    program = turaco.parse(TAILS)
    for model in program.fit(200, seed=seed), program.fit(200, simulator=program.__call__, labels=False, seed=seed):
        low, high = model.interval([[4, 0]])
        assert flags(model, [[4, 0]]) == ["no-data"] or low[0, 0] <= exp(12) <= high[0, 0]


def test_a_target_is_claimed_only_where_fresh_rows_agree():
    model = turaco.parse(TAILS).fit(300, target_error=1e-4)
    assert model.summary["labels"] > 16
    assert model.summary["met"] == (model.error <= 1e-4)
    assert model.summary["met"] or model.summary["labels"] == 300


def test_a_simulators_target_is_confirmed_and_a_second_fit_pays_nothing(tmp_path):
    calls = []

    def simulator(x):
        calls.append(len(x))
        return sin(7 * x[:, 0] * x[:, 1]) + np.sqrt(x[:, 0] + 0.02)

    options = {"simulator": simulator, "domain": BOX, "target_error": 1e-3, "labels": tmp_path / "journal.csv"}
    model, paid = turaco.fit(**options), sum(calls)
    assert model.summary["met"] and calls[-1] >= 16
    assert turaco.fit(**options, trust_labels=True).summary["met"] and sum(calls) == paid
    assert error(model, simulator) < 2e-3


@pytest.mark.parametrize(("learner", "budget"), [("auto", 3), ("auto", 60), ("mlp", 60), ("paper", 60)])
def test_every_learner_has_intervals_that_hold_new_runs(learner, budget):
    random = np.random.default_rng(0)
    function = lambda x: smooth(x) + 0.1 * random.normal(size=len(x))  # noqa: E731
    model = turaco.fit(simulator=function, domain=BOX, budget=budget, learner=learner, labels=False)
    (low, high), runs = model.interval(FRESH), function(FRESH)[:, None]
    assert np.isfinite(high - low).all()
    assert np.mean((low <= runs) & (runs <= high)) > (0.85 if budget > 3 else 0.6)
    assert budget == 3 or np.median(high - low) < 1


@pytest.mark.parametrize("options", [{}, {"max_cost": 600}, {"domain": BOX}], ids=str)
def test_no_row_can_be_read_back(tmp_path, options):
    """A centre is an affine image of a row's inputs, or a monotone one, so a leak would keep the rows' order."""
    x = np.random.default_rng(0).random((120, 2))
    y = sin(9 * x[:, 0] * x[:, 1]) + cos(8 * x[:, 0] - 5 * x[:, 1] ** 2)
    turaco.fit(data=(x, y), **options).save(tmp_path / "model.safetensors")
    tensors = load_file(tmp_path / "model.safetensors")
    assert "reference" not in tensors
    numbers = np.concatenate([each.ravel() for each in tensors.values() if each.dtype == float])
    assert not np.isin(x, numbers).any()
    for centres in (each for name, each in tensors.items() if name.endswith("centres") and each.shape == (2, 120)):
        affine = np.column_stack([x, np.ones(120)])
        assert np.abs(affine @ np.linalg.lstsq(affine, centres.T)[0] - centres.T).max() > 1e-2 * centres.std()


@pytest.mark.parametrize("seed", range(8))
def test_the_saved_and_exported_model_has_the_error_that_the_fit_gave(tmp_path, seed):
    random = np.random.default_rng(seed)
    forms = [
        "{a} + {b}*y",
        "{a}*x*y + {b}",
        "sin({a}*x) * exp({b}*y)",
        "{a} / (1 + {b}*x*x + y)",
        "sqrt({a} + x*y) + {b}*x",
    ]
    chosen, edge = random.choice(forms, 2), random.uniform(0.3, 0.7)

    def program(edge):
        one, other = (form.format(a=random.uniform(1, 4), b=random.uniform(1, 2)) for form in chosen)
        body = f"if (x + 0.2*y < {edge}) {{ z = {one}; }} else {{ z = {other}; }} return z;"
        return turaco.parse(f"fun (x in [0, 1], y in [0, 1]) {{ {body} }}")

    rough, truth = program(edge), program(edge + random.choice([0, 0.03, -0.03]))
    model = rough.fit(100, simulator=truth.__call__, labels=False, seed=seed)
    model.save(tmp_path / "model.safetensors")
    loaded = turaco.load_model(tmp_path / "model.safetensors")
    loaded.export("onnx", tmp_path / "model.onnx")
    exported = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(["y"], {"x": FRESH})[0]
    np.testing.assert_array_equal(loaded.predict(FRESH), model.predict(FRESH))
    for predicted in (loaded.predict(FRESH), exported):
        misses = np.abs(predicted - truth(FRESH))[:, 0] / truth(FRESH).std()
        # One row on the wrong side of a border may be chance.
        assert np.sort(misses)[:-1].mean() < max(3 * model.error, 1e-6)


def test_equal_outcomes_of_noisy_replicates_all_count():
    x = np.repeat(np.linspace(0, 1, 11), 100)[:, None]
    y = 1.0 * (np.random.default_rng(0).random(len(x)) < 0.1 + 0.8 * x[:, 0])
    np.testing.assert_allclose(
        turaco.fit(data=(x, y)).predict([[0.1], [0.5], [0.9]])[:, 0], [0.18, 0.5, 0.82], atol=0.07
    )


def test_a_table_of_one_corner_neither_confirms_a_target_nor_speaks_for_the_rest():
    function = lambda x: smooth(x) + 3 * exp(-((x - 0.8) ** 2).sum(1) / 0.03)  # noqa: E731
    x = np.random.default_rng(0).random((100, 2)) * [1, 0.3]
    options = {"simulator": function, "data": (x, function(x)), "domain": BOX, "labels": False}
    assert error(turaco.fit(**options, target_error=0.02), function) < 0.04
    assert flags(turaco.fit(**options, budget=100), [[0.8, 0.8], [0.5, 0.15]]) == ["no-data", ""]


def test_an_output_that_is_blank_in_a_region_has_a_wide_interval_there():
    x = np.random.default_rng(0).random((200, 2))
    bent = smooth(x) + 40 * np.maximum(0, x[:, 0] - 0.55) ** 3
    model = turaco.fit(data=(x, np.column_stack([np.where(x[:, 0] > 0.5, np.nan, bent), smooth(x)])), domain=BOX)
    low, high = model.interval([0.95, 0.5])
    assert high[0] - low[0] > 1 and high[1] - low[1] < 1e-3
    assert "`out0` is blank in a part" in model.summary["cautions"][0]


def test_a_budget_is_spent_where_most_of_the_domain_fails():
    function = lambda x: np.where(x[:, 0] < 0.2, sin(40 * x[:, 0] * x[:, 1]), np.nan)  # noqa: E731
    summary = turaco.fit(simulator=function, domain=BOX, budget=200, labels=False).summary
    assert summary["labels"] + summary["failed_rows"] == 200


def test_inputs_that_were_changed_one_at_a_time_say_nothing_of_each_other():
    x = np.full((33, 3), 0.5)
    for column in range(3):
        x[11 * column : 11 * column + 11, column] = np.linspace(0, 1, 11)
    model = turaco.fit(data=(x, exp(2 * x[:, 0] * x[:, 1]) * (1 + x[:, 2])))
    assert flags(model, [[0.05, 0.95, 0.5], [0.05, 0.5, 0.5]]) == ["no-data", ""]
    assert "one at a time" in model.summary["cautions"][0]
    assert not model.summary["findings"]


@pytest.mark.parametrize("levels", [6, 8, 10])
def test_a_kink_between_levels_is_allowed_for_or_cautioned(levels):
    x = np.array([(a, b) for a in np.linspace(0, 1, levels) for b in np.linspace(0, 1, 20)])
    function = lambda x: 4 * np.maximum(x[:, 0] - 0.5, 0) + x[:, 1]  # noqa: E731
    model = turaco.fit(data=(x, function(x)))
    assert model.summary["cautions"] or error(model, function) < 5 * model.error


@pytest.mark.parametrize("seed", range(3))
def test_a_code_for_failed_runs_is_left_out(seed):
    random = np.random.default_rng(seed)
    x = random.random((150, 2))
    y = np.where(np.arange(150) < 15, 0, 5 + smooth(x) + 0.01 * random.normal(size=150))
    model = turaco.fit(data=(x, y))
    assert [each["value"] for each in model.summary["outliers"]] == [0] * 15
    assert error(model, lambda x: 5 + smooth(x)) < 0.02
