"""Python simulators, the journal, and executors up to a cluster."""

import errno
import functools
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import turaco

PROGRAM = turaco.parse("fun (x, w) { if (x > 0) { y = sin(x) * w; } else { y = x + w * w; } return y; }")
PROBES = np.random.default_rng(0).uniform(-1, 1, (200, 2))
COMPARISON = {"budgets": [10, 20], "trials": 2, "strategies": ["optimal", "uniform"]}


def solve(rows):
    x, w = rows.T
    return np.where(x > 0, np.sin(3 * x) * w, 2 * x + w * w)


def journalled(file):
    return Path(file).read_text().splitlines()[2:]


@pytest.fixture(scope="module")
def local():
    return PROGRAM.fit(60, simulator=solve, labels=False)


@pytest.fixture
def cluster(folder):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(
            **options,
            local_directory=str(folder),
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as workers,
        Client(workers) as client,
    ):
        yield client


def test_a_function_is_learnt(local):
    assert local.evaluate((PROBES, solve(PROBES))).error < 0.01
    assert local.summary.error_is_estimate


def test_a_single_job_runs_on_the_callers_thread():
    threads = set()
    PROGRAM.fit(10, simulator=lambda rows: threads.add(threading.current_thread()) or PROGRAM(rows))
    assert threads == {threading.current_thread()}


def test_a_shell_command_is_a_simulator_too():
    model = PROGRAM.fit(20, simulator="""awk -F, 'NR == 1 { print "y"; next } { print 7 }'""")
    assert np.allclose(model(PROBES), 7)


def test_a_failed_row_is_reported_and_shifts_no_other(caplog):
    def fail_on_the_third(rows):
        return {"y": [None if index == 2 else y for index, y in enumerate(solve(rows))]}

    model = PROGRAM.fit(60, simulator=fail_on_the_third, strategy="optimal", batch_rows=60)
    assert (model.labels, model.summary.failed_rows) == (59, 1)
    assert "row 3 (x=" in caplog.text
    assert model.evaluate((PROBES, solve(PROBES))).error < 0.02


@pytest.mark.parametrize(
    ("simulator", "cause"),
    [
        (lambda rows: solve(rows)[1:], "cannot be matched"),
        (lambda rows: np.hstack([rows, rows]), "a column for each of: y"),
        (lambda rows: None, "returned None"),
        (lambda rows: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_broken_simulator_is_named(simulator, cause):
    with pytest.raises(turaco.SimulatorError, match=cause):
        PROGRAM.fit(20, simulator=simulator)


@pytest.mark.parametrize(
    ("stop", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (MemoryError, turaco.SimulatorError)]
)
def test_a_stopped_fit_resumes_and_pays_for_nothing_twice(stop, raised):
    paid = []

    def simulator(rows):
        if len(paid) >= 20 and not Path("mended").exists():
            raise stop
        paid.extend(map(tuple, rows))
        return solve(rows)

    with pytest.raises(raised) as caught:
        PROGRAM.fit(60, simulator=simulator, batch_rows=5)
    assert isinstance(caught.value.__cause__ or caught.value, stop)
    Path("mended").touch()
    resumed = PROGRAM.fit(60, simulator=simulator, batch_rows=5)
    assert (len(set(paid)), len(paid), resumed.summary.simulator.rechecked) == (60, 62, 2)
    assert resumed.evaluate((PROBES, solve(PROBES))).error < 0.01


def test_a_changed_simulator_never_gets_the_old_labels():
    class Scaled:
        def __init__(self):
            self.settings = {"scale": 1.0, "calls": 0}

        def __call__(self, rows):
            self.settings["calls"] += 1
            return self.settings["scale"] * solve(rows)

    def reused(simulator, **options):
        return PROGRAM.fit(10, simulator=simulator, **options).summary.simulator.reused

    scaled = Scaled()
    assert [reused(scaled), reused(scaled), reused(scaled, labels="j")] == [0, 10, 0]
    scaled.settings["scale"] = 2.0
    assert reused(scaled) == 0
    assert [reused(scaled, labels="j", trust_labels=True), reused(scaled, labels="j")] == [10, 0]
    assert len(journalled("j.stale-1.csv")) == 10
    assert [reused(lambda rows, k=k: k * solve(rows)) for k in (3, 4, 3)] == [0, 0, 10]
    assert [reused(lambda rows: 5 * solve(rows)), reused(lambda rows: 6 * solve(rows))] == [0, 0]


def test_a_change_behind_a_cache_gives_the_new_model():
    for factor in (1, 2):
        scale = functools.lru_cache(lambda factor=factor: factor)
        model = PROGRAM.fit(60, simulator=lambda rows, scale=scale: scale() * solve(rows))
        assert model.evaluate((PROBES, factor * solve(PROBES))).error < 0.01


def test_a_fit_starts_from_its_journal_and_its_data_whatever_the_seed():
    first = PROGRAM.fit(20, simulator=solve).summary.simulator
    model = PROGRAM.fit(60, simulator=solve, seed=3, data=(PROBES[:30], solve(PROBES[:30])))
    assert (model.labels, model.summary.simulator.reused, model.summary.simulator.simulated) == (60, 20, 10)
    assert len(journalled(first.journal)) == 30


def test_a_larger_budget_buys_only_the_difference():
    tallies = [PROGRAM.fit(budget, simulator=solve).summary.simulator for budget in (40, 60, 30)]
    assert [(tally.reused, tally.simulated) for tally in tallies] == [(0, 40), (40, 20), (60, 0)]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_nothing_is_paid_for_that_cannot_be_journalled():
    paid = []
    with pytest.raises(OSError, match="/dev/full") as caught:
        PROGRAM.fit(20, simulator=paid.append, labels="/dev/full")
    assert (caught.value.errno, paid) == (errno.ENOSPC, [])


def test_no_input_and_no_journal_is_written_over():
    files = {"p.t": PROGRAM.source, "p.t.yaml": "beta: 1", "t.csv": "x,w,y\n0,1,2\n1,0,3\n", "sim.sh": "cat"}
    for name, text in files.items():
        Path(name).write_text(text)
    program = turaco.load("p.t")
    model = program.fit(10, simulator=solve, labels="paid")
    files["paid"] = Path("paid").read_text()
    for write in [
        lambda: program.fit(10, report="p.t"),
        lambda: program.fit(10, domain={"x": (0, 1)}, report="p.t.yaml"),
        lambda: program.fit(10, workload="t.csv", report="t.csv"),
        lambda: program.fit(data="t.csv", report="t.csv"),
        lambda: turaco.fit(data="t.csv", outputs="y", report="t.csv"),
        lambda: program.fit(10, simulator="sh sim.sh", report="sim.sh"),
        lambda: program.fit(10, simulator=solve, labels="new", report="new"),
        lambda: program.fit(10, simulator=solve, report=".turaco/p.labels.csv"),
        lambda: model.save("paid"),
        lambda: model.export("c", "paid"),
    ]:
        with pytest.raises(turaco.OptionsError, match="would replace"):
            write()
    assert {name: Path(name).read_text() for name in files} == files


def test_the_journal_of_a_seed_is_resumed():
    Path(".turaco").mkdir()
    PROGRAM.fit(20, simulator=solve, labels=".turaco/program-seed4.labels.csv")
    assert PROGRAM.fit(20, simulator=solve, seed=4).summary.simulator.reused == 20


def test_a_cancelled_executor_is_an_error_and_keeps_the_journal():
    executor, submitted = ThreadPoolExecutor(1), threading.Semaphore(0)

    class Counting(Executor):
        def submit(self, *call):
            future = executor.submit(*call)
            submitted.release()
            return future

    def simulator(rows):
        for _ in range(2):
            submitted.acquire()
        executor.shutdown(wait=False, cancel_futures=True)
        return solve(rows)

    with pytest.raises(turaco.SimulatorError, match="executor was shut down"):
        PROGRAM.fit(20, simulator=simulator, executor=Counting(), strategy="uniform", batch_rows=10, labels="j")
    assert len(journalled("j")) == 10


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, lambda count: ProcessPoolExecutor(count, multiprocessing.get_context("fork"))]
)
def test_an_executor_gives_the_local_results(pool, local):
    PROGRAM(np.zeros((100_000, 2)))  # A fork must not depend on the threads that this starts.
    with pool(2) as executor:
        assert PROGRAM.compare(**COMPARISON, executor=executor) == PROGRAM.compare(**COMPARISON)
        assert np.array_equal(PROGRAM.fit(60, simulator=solve, executor=executor)(PROBES), local(PROBES))
    assert PROGRAM.fit(60, simulator=solve).summary.simulator.reused == 60


def test_an_executor_has_a_time_limit():
    release = threading.Event()
    with ThreadPoolExecutor(1) as executor:
        with pytest.raises(turaco.SimulatorError, match="time limit"):
            PROGRAM.fit(10, simulator=lambda rows: release.wait(), executor=executor, timeout=0.2)
        release.set()


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(cluster, local, folder):
    def solve_or_die(rows):
        # The worker that runs a batch after some have been journalled kills itself, once.
        if len((folder / "journal").read_text().splitlines()) > 10:
            try:
                (folder / "killed").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        (folder / f"worker-{os.getpid()}").touch()
        time.sleep(0.02)
        x, w = rows.T
        return np.where(x > 0, np.sin(3 * x) * w, 2 * x + w * w)

    model = PROGRAM.fit(60, simulator=solve_or_die, executor=cluster.get_executor(), labels="journal")
    assert Path("killed").exists()
    assert len(list(folder.glob("worker-*"))) >= 2
    assert np.array_equal(model(PROBES), local(PROBES))
    assert len(journalled("journal")) == len(set(journalled("journal"))) == 60

    assert PROGRAM.compare(**COMPARISON, executor=cluster.get_executor(), output="far") == PROGRAM.compare(
        **COMPARISON, output="near"
    )
    assert Path("far/results.csv").read_text() == Path("near/results.csv").read_text()
