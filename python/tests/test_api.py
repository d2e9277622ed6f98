"""The package's calls, which must give what the command gives."""

import doctest
import inspect
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT

import turaco


def test_the_program_gives_its_exact_values(pipe):
    assert (pipe.inputs, pipe.outputs) == (("reynolds", "roughness"), ("friction",))
    assert pipe([[100, 0.001], [640, 0.001]]).tolist() == [[0.64], [0.1]]
    assert pipe.paths([[100, 0.001], [3000, 0.001], [np.nan, 0.001]]) == ["l", "rl", None]
    assert np.array_equal(turaco.parse(pipe.convert())([1e5, 1e-3]), pipe([1e5, 1e-3]))


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, ""),
        ({"strategy": "flat", "domain": {"reynolds": (1e3, 1e4)}}, "--strategy flat --domain reynolds=1e3..1e4"),
        (
            {"learner": "paper", "steps": 50, "lr": 0.01, "loss": "squared"},
            "--learner paper --steps 50 --lr 0.01 --loss squared",
        ),
        ({"frequencies": {"l": 1, "rr": 3}, "delta": 0.2}, "--frequencies l=1,rr=3 --delta 0.2"),
    ],
)
def test_a_fit_equals_the_commands(keywords, options, pipe, command):
    printed = command(f"fit examples/pipe.t --budget 40 --seed 3 {options} -o cli.safetensors")
    model = pipe.fit(40, seed=3, **keywords)
    model.save("python.safetensors")
    assert Path("python.safetensors").read_bytes() == Path("cli.safetensors").read_bytes()
    assert (model.labels, model.error, model.summary.paths) == (printed["labels"], printed["error"], printed["paths"])


def test_the_other_calls_equal_the_commands(pipe, model, rows, command):
    assert pipe.analyze(50, seed=1) == command("analyze examples/pipe.t --budget 50 --seed 1")
    command("sample examples/pipe.t --budget 30 -o d.parquet")
    assert np.array_equal(np.hstack(pipe.sample(30)), pl.read_parquet("d.parquet").to_numpy())
    command("sample examples/pipe.t --budget 5 --data d.parquet -o more.parquet")
    assert np.array_equal(np.hstack(pipe.sample(5, data=pipe.sample(30))), pl.read_parquet("more.parquet").to_numpy())

    model.save("m")
    pl.DataFrame(rows, schema=pipe.inputs).write_parquet("x.parquet")
    command("predict m --inputs x.parquet --gradient -o y.parquet")
    written = pl.read_parquet("y.parquet").drop("path", "flag").to_numpy()
    assert np.array_equal(np.hstack([model.predict(rows), model.gradient(rows)[:, 0]]), written)
    assert model.evaluate().paths == command("eval m")["paths"]
    assert model.evaluate("d.parquet").error == command("eval m --data d.parquet")["error"]
    assert pipe.analyze(workload=rows) == command("analyze examples/pipe.t --workload x.parquet")
    assert model.export("c", "python.c", name="pipe") == command("export m --to c --name pipe -o cli.c")
    assert pipe.compare([9, 12], trials=2) == command("compare examples/pipe.t --budgets 9,12 --trials 2 -o out")
    assert Path("python.c").read_text() == Path("cli.c").read_text()


def test_a_fit_writes_its_report(pipe):
    pipe.fit(20, report="report.html")
    assert "reynolds" in Path("report.html").read_text()


def test_a_model_is_near_the_program_and_flags_what_it_cannot_answer(pipe, model, rows):
    assert np.abs(model(rows) - pipe(rows)).mean() < 0.01 * pipe(rows).std()
    assert model.flags([[100, 0.001], [1000, 0.001]]).tolist() == ["outside-domain", ""]
    assert model.predict([100, 0.001]) == 0.64 != model.predict([100, 0.001], extrapolate=True)
    assert np.array_equal(model(rows), np.array([model(row) for row in rows]))


def test_labelled_data_comes_in_any_form(pipe, caplog):
    x, y = pipe.sample(40)
    frame = pd.DataFrame({"Friction": y[:, 0], "roughness": x[:, 1], "reynolds": x[:, 0]})
    frame.to_csv("d.csv")
    forms = [(x, y), (x, y[:, 0]), (frame, frame["Friction"]), frame, pl.from_pandas(frame), "d.csv", np.hstack([x, y])]
    assert len({pipe.fit(data=data).predict(x).tobytes() for data in forms}) == 1
    y[11] = np.nan
    model = pipe.fit(data=(x, y))
    assert model.labels == 39
    assert "index 11, column `friction`" in caplog.text
    assert np.isnan(model.predict([100, 0.001])).all()


def test_a_pickle_keeps_everything(pipe, model, rows):
    narrow = pipe.with_domain({"reynolds": (1e4, 1e5), "roughness": {0.001, 0.002}})
    copy = pickle.loads(pickle.dumps(narrow))
    assert np.array_equal(copy.sample(10).x, narrow.sample(10).x)
    assert set(copy.sample(10).x[:, 1]) == {0.001, 0.002}
    restored = pickle.loads(pickle.dumps(model))
    assert np.array_equal(restored(rows), model(rows))
    assert restored.summary == model.summary


def test_displays_are_readable_and_keep_text_as_text(model):
    program = turaco.parse("// <script>alert(1)</script>\nfun (x) { y = abs(x); return y; }")
    assert repr(program) == "<turaco.Program program.t: (x) -> (y)>"
    assert "&lt;script&gt;" in program._repr_html_()
    assert repr(model).startswith("<turaco.Model (reynolds, roughness) -> (friction): 80 labels, error ")
    assert re.search(r"path +frequency", repr(program.analyze()))
    assert "<td>rr</td>" in model._repr_html_()
    assert "<b>" not in turaco.Result({"<b>": "<b>", "rows": [{"<b>": "<b>"}]})._repr_html_()


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda _: turaco.parse("fun (x) { return z; }"), turaco.SourceError, "`z`"),
        (lambda _: turaco.parse("fun (x) { return sqrt(x); }")([-1]), turaco.DomainError, r"sqrt\(x\)"),
        (lambda _: turaco.load("absent.t"), FileNotFoundError, "absent.t"),
        (lambda _: turaco.load_model("examples/pipe.t"), turaco.ModelError, "pipe.t"),
        (lambda _: turaco.set_threads(0), turaco.OptionsError, "threads"),
        (lambda pipe: pipe.fit(simulator="cat"), turaco.OptionsError, "budget"),
        (lambda pipe: pipe.fit(9, tolerance=1e-3), turaco.OptionsError, "`budget` does not apply"),
        (lambda pipe: pipe.fit(max_size="vast"), turaco.OptionsError, "max_size cannot be 'vast'"),
        (lambda pipe: pipe.fit(tolerence=1e-3), TypeError, "did you mean 'tolerance'"),
        (lambda pipe: pipe.fit(-1), turaco.OptionsError, "budget cannot be -1"),
        (lambda pipe: pipe.fit(9, learner="forest"), turaco.OptionsError, "kernel"),
        (lambda pipe: pipe.fit(9, domain={"speed": (0, 1)}), turaco.OptionsError, "no input `speed`"),
        (lambda pipe: pipe.fit(9, domain={"reynolds": (1, 2, 3)}), turaco.OptionsError, "low, high"),
        (lambda pipe: pipe.fit(9, jobs=2), turaco.OptionsError, "`jobs` needs `simulator`"),
        (
            lambda pipe: pipe.fit(data=(np.ones((3, 2)), [1, 2])),
            turaco.DataError,
            "expected 3 rows of labels, but found 2",
        ),
        (lambda pipe: pipe.fit(30, learner="paper", lr=1e30), turaco.TrainingError, "diverged"),
        (lambda pipe: pipe.fit(9).save("absent/m"), FileNotFoundError, "no folder"),
    ],
)
def test_exceptions_are_typed(call, kind, cause, pipe):
    with pytest.raises(kind, match=cause):
        call(pipe)


def test_ctrl_c_stops_a_fit_while_other_threads_run():
    # The thread that sends the signal runs only if the fit has released the GIL.
    script = """
import logging, os, signal, threading, time, turaco
training = threading.Event()
logging.getLogger("turaco").setLevel("INFO")
logging.getLogger("turaco").addFilter(lambda record: training.set())
threading.Thread(target=lambda: (training.wait(), time.sleep(0.3), os.kill(os.getpid(), signal.SIGINT))).start()
try:
    turaco.load("examples/pipe.t").fit(300, learner="paper", steps=10**9)
except KeyboardInterrupt:
    print("stopped")
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120).stdout
        == "stopped\n"
    )


def test_the_command_exits_with_its_code():
    outcome = subprocess.run([sys.executable, "-m", "turaco", "run", "absent.t"], capture_output=True, text=True)
    assert (outcome.returncode, outcome.stderr.startswith("error: absent.t")) == (1, True)


def test_the_stubs_match_the_native_module():
    subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "turaco._turaco", "--mypy-config-file", ROOT / "pyproject.toml"],
        check=True,
    )


@pytest.mark.parametrize(("method", "kind"), [("analyze", "plan"), ("fit", "fit"), ("compare", "compare")])
def test_the_typed_keywords_are_the_declared_ones(method, kind):
    method = getattr(turaco.Program, method)
    declared = {name for name, *_ in turaco._turaco.keywords(kind)}
    objects = {"self", "domain", "column", "data", "simulator", "executor", "output"}
    assert inspect.signature(method).parameters.keys() - objects == declared
    assert inspect.signature(method).parameters["seed"].default == 0
    assert all(f"\n{name}: " in method.__doc__ for name in declared)


def test_the_packages_own_example():
    assert doctest.testmod(turaco) == (0, 3)
