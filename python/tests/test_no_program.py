"""Fits and samples from a table or a simulator, with no program."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import turaco

FACTORS = {"water": 1.0, "ethanol": 3.0, "none": 2.0}
DOMAIN = {"heat": (0, 1), "solvent": {"water", "ethanol", "none"}}


def runs(count=60):
    heat, solvent = np.random.default_rng(0).random(count), np.resize(list(FACTORS), count)
    product = np.exp(heat) * [FACTORS[word] for word in solvent]
    names = [f"run {row}" for row in range(count)]
    return pd.DataFrame({"id": names, "Heat (kW)": heat, "solvent": solvent, "Yield (%)": product, "waste": heat**2})


def react(rows):
    return {"product": [np.exp(heat) * FACTORS[solvent] for heat, solvent in rows]}


@pytest.mark.parametrize("budget", [1, 7, 40])
def test_ranges_and_a_simulator_are_enough(budget):
    asked = []

    def simulator(rows):
        asked.extend(map(tuple, rows))
        return np.stack([np.sin(rows[:, 0]) + np.log(rows[:, 1]), rows[:, 0]], axis=1)

    domain = {"a": (0, 2), "b": "loguniform(1, 100)"}
    model = turaco.fit(simulator=simulator, domain=domain, budget=budget, seed=0, labels=False)
    assert len(asked) == len(set(asked)) == model.labels == budget
    assert (model.inputs, model.outputs) == (("a", "b"), ("out0", "out1"))
    if budget == 40:
        np.testing.assert_allclose(model.predict([1, 10]), [np.sin(1) + np.log(10), 1], atol=1e-2)


def test_a_simulator_may_have_a_thousand_outputs():
    times = np.linspace(0, 1, 1000)
    model = turaco.fit(simulator=lambda x: np.exp(-x * times), domain={"rate": (1, 2)}, budget=12, labels=False)
    np.testing.assert_allclose(model.predict([[1.5]])[0], np.exp(-1.5 * times), atol=1e-3)


def test_a_simulator_is_given_words_and_its_journal_keeps_them(tmp_path):
    journal = tmp_path / "journal.csv"
    turaco.fit(simulator=react, domain=DOMAIN, budget=30, labels=journal)
    assert set(pd.read_csv(journal, skiprows=1).solvent) == set(FACTORS)
    # The same words in another order have other codes.
    model = turaco.fit(simulator=react, domain={**DOMAIN, "solvent": list(FACTORS)}, budget=45, labels=journal)
    assert (model.summary.simulator.reused, model.summary.simulator.simulated) == (30, 15)
    assert model.words == {"solvent": list(FACTORS)}
    np.testing.assert_allclose(model.predict([0.5, "ethanol"]), [3 * np.exp(0.5)], rtol=1e-2)


@pytest.mark.parametrize("form", ["pandas", "category", "polars", "mapping", "csv", "parquet"])
def test_a_table_and_the_names_of_its_outputs_are_enough(form, tmp_path):
    frame = runs()
    frame.loc[::2, "waste"] = np.nan
    frame.to_csv(tmp_path / "csv")
    frame.to_parquet(tmp_path / "parquet")
    data = {
        "pandas": frame,
        "category": frame.astype({"solvent": "category"}),
        "polars": pl.DataFrame(frame.to_dict("list")),
        "mapping": frame.to_dict("list"),
    }.get(form, tmp_path / form)
    model = pickle.loads(pickle.dumps(turaco.fit(data=data, outputs=["yield", "waste"], ignore="id")))
    assert (model.inputs, model.outputs, model.labels) == (("Heat (kW)", "solvent"), ("Yield (%)", "waste"), 60)
    rows = pd.DataFrame({"solvent": ["none", "water", "oil"], "Heat (kW)": 0.5})
    for same in [rows, rows[list(model.inputs)].to_numpy(), rows[list(model.inputs)].to_numpy().tolist()]:
        expected = [[2 * np.exp(0.5), 0.25], [np.exp(0.5), 0.25], [np.nan, np.nan]]
        np.testing.assert_allclose(model.predict(same), expected, rtol=2e-2)
        assert model.flags(same).tolist() == ["", "", "outside-domain"]
    assert model.predict([0.5, model.words["solvent"].index("water")]).tolist() == model.predict(rows)[1].tolist()
    assert model.evaluate(data).error < 0.01


def test_a_pair_keeps_what_names_it_has():
    frame = runs()
    x, y = frame[["Heat (kW)", "solvent"]], frame["Yield (%)"]
    for data, options, names in [
        ((x, y), {}, ("Heat (kW)", "solvent", "Yield (%)")),
        ((x.to_numpy(), y.to_numpy()), {}, ("x[0]", "x[1]", "out0")),
        ((x.to_numpy(), y.tolist()), {"domain": DOMAIN, "outputs": "mass"}, ("heat", "solvent", "mass")),
        ((x, frame[["waste", "Yield (%)"]]), {"outputs": ["yield"]}, ("Heat (kW)", "solvent", "Yield (%)")),
    ]:
        model = turaco.fit(data=data, **options)
        assert (*model.inputs, *model.outputs) == names
        np.testing.assert_allclose(model.predict([0.5, "water"]), [np.exp(0.5)], rtol=1e-2)


def test_a_column_is_matched_by_hand_and_the_model_remembers_it():
    frame, program = runs(20), turaco.parse("fun (power in [0, 1]) { waste = power * power; return waste; }")
    frame["power"] = 1 - frame["Heat (kW)"]
    model = program.fit(data=frame, column={"Heat (kW)": "power"})
    np.testing.assert_allclose(model.predict(frame)[:, 0], frame.waste, atol=1e-3)
    np.testing.assert_allclose(model.predict({"power": [0.4]}), [[0.16]], atol=1e-3)


def test_rows_can_be_labelled_elsewhere():
    x, y = turaco.sample(15, domain=DOMAIN)
    assert y is None and set(x[:, 1]) == set(FACTORS)
    first = {"heat": x[:, 0], "solvent": x[:, 1], **react(x)}
    for data, outputs in [(first, "product"), (first, None), (x, None), ((x, first["product"]), None)]:
        more = turaco.sample(10, domain=DOMAIN, data=data, outputs=outputs).x
        assert len({*map(tuple, x), *map(tuple, more)}) == 25
    heat = turaco.sample(10, data=first, outputs="product").x[:, 0]
    assert x[:, 0].min() <= heat.min() and heat.max() <= x[:, 0].max()


def test_a_simulator_adds_to_a_table():
    table, asked = runs(12)[["Heat (kW)", "solvent", "Yield (%)"]], []

    def simulator(rows):
        asked.extend(rows)
        return react(rows)["product"]

    model = turaco.fit(data=table, outputs="yield", simulator=simulator, budget=30, labels=False)
    assert (len(asked), model.labels) == (18, 30)


def test_bounds_hold_every_prediction():
    x = np.linspace(0, 1, 25)
    y = np.clip(4 * x - 1.5, 0, 1) + np.random.default_rng(0).normal(0, 0.02, 25)
    predicted = turaco.fit(data=(x, y), bounds={"out0": (0, 1)}).predict(np.linspace(0, 1, 500))
    assert (predicted.min(), predicted.max()) == (0, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"data": runs()}, "`outputs`"),
        ({"data": runs(), "outputs": "waste"}, "column `id` has 60 different texts.*`ignore`"),
        ({"data": runs(), "outputs": "solvent", "ignore": "id"}, "`water` is not a number"),
        ({"data": runs(), "outputs": "waste", "ignore": "name"}, "no column `name`"),
        ({"data": runs(), "outputs": "waste", "ignore": "id", "bounds": {"mass": (0, None)}}, "no output `mass`"),
        ({"data": runs(), "outputs": "waste", "ignore": "id", "bounds": {"waste": (1, 0)}}, "not below the ceiling"),
        ({"data": runs(), "outputs": "waste", "ignore": "id", "bounds": {"waste": 0}}, "their ends"),
        ({"data": np.ones((5, 2)), "outputs": "y"}, r"the pair \(x, y\)"),
        ({"data": (np.ones((5, 2)), np.ones(4))}, "expected 5 rows"),
        ({"simulator": react, "budget": 5}, "give each input a range"),
        ({"simulator": pytest.fail, "domain": DOMAIN, "labels": False}, "`budget`"),
        ({"function": lambda heat, solvent: heat, "domain": DOMAIN}, "give a `simulator`"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, cause):
    with pytest.raises(turaco.TuracoError, match=cause):
        turaco.fit(**options)
