"""A program, and all that can be done with one."""

import functools
import html
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any, NamedTuple

from turaco import _turaco
from turaco._arrays import Floats, Names, PathLike, Table, as_matrix, as_rows, is_path, known_rows, labelled_rows
from turaco._call import name_of
from turaco._reading import LiveFunction, read
from turaco._simulator import Simulator, journal_stem, outcomes
from turaco.errors import OptionsError
from turaco.model import Model
from turaco.options import (
    CompareOptions,
    Domain,
    FitOptions,
    PlanOptions,
    alias_pairs,
    bounds_texts,
    domain_texts,
    takes,
)
from turaco.options import Learner as Learner
from turaco.options import Loss as Loss
from turaco.options import Strategy as Strategy
from turaco.result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

Macros = Mapping[str, str | float | bool] | Sequence[str]

EXTENSIONS = {"turaco": "t", "glsl": "glsl", "wgsl": "wgsl", "fpcore": "fpcore", "python": "py"}

EXECUTOR_JOBS = 16
"""Batches that are handed to an executor at once, unless `jobs` says otherwise."""


class Samples(NamedTuple):
    """A training set, which `Program.fit` takes as `data`. `y` is None where no labels were asked for.

    If an input is a choice between words, `x` is an array of objects that holds the words.
    """

    x: Floats
    y: Floats | None


class Program:
    """A numeric program with branches. Make one with `load`, `parse` or `from_function`.

    Rows may be an array or list of [rows, columns] in the order of `inputs`, one flat row, or a pandas or polars frame
    or a mapping, whose columns are matched by name. Keyword options are those of the command, with `_` for `-`.
    """

    def __init__(self, native: _turaco.Program, live: LiveFunction | None = None) -> None:
        """`live` is the function that it was read from, if it cannot do without that."""
        self._native, self._live = native, live
        self.name, self.source = native.source()
        self.inputs: tuple[str, ...] = Names(native.inputs(), *native.spelling())
        self.outputs: tuple[str, ...] = Names(native.outputs(), *native.spelling())

    def __call__(self, x: Table) -> Floats:
        """The exact outputs, as [rows, outputs]. Raises `DomainError` at a row that has no finite value."""
        rows = as_rows(x, self.inputs)
        return self._native.run(rows) if rows.ndim == 2 else self._native.run(rows[None])[0]

    def paths(self, x: Table) -> list[str | None]:
        """The path of each row: `l` for each branch whose condition holds, `r` for each other. None if it has none."""
        return self._native.paths(as_matrix(x, self.inputs))

    def with_domain(self, domain: Domain) -> "Program":
        """A copy with other ranges for some inputs. A vector's name sets all of its elements."""
        if self._live is not None and domain:
            return _read_live(self._live.with_domain(domain))
        return Program(self._native.with_domain(domain_texts(domain)), self._live)

    def convert(self) -> str:
        """The program as Turaco source."""
        return self._native.convert()

    @takes(PlanOptions, "plan")
    def analyze(self, budget: int | None = None, **options: "Unpack[PlanOptions]") -> Result:
        """The paths that can occur, each with its frequency, complexity, share and, given a budget, samples."""
        program, keywords = self._prepare({"budget": budget, **options})
        return Result.from_json(program._native.analyze(keywords))

    @takes(PlanOptions, "plan")
    def sample(
        self,
        budget: int,
        *,
        labels: bool = True,
        data: Table | PathLike | None = None,
        **options: "Unpack[PlanOptions]",
    ) -> Samples:
        """Chooses `budget` inputs to run and, unless `labels` is False, labels them with the program.

        Given `data` that has already been run, with or without its outputs, it gives only new points that add to it.
        """
        program, keywords = self._prepare({"budget": budget, **options})
        known = None if data is None else known_rows(data, program.inputs, program.outputs)
        x = program._native.sample(keywords, known)
        return Samples(Names.of(program.inputs).with_words(x), program(x) if labels else None)

    @takes(FitOptions, "fit")
    def fit(self, budget: int | None = None, **options: "Unpack[FitOptions]") -> Model:
        """The fastest stand-in that holds a `tolerance`, or a surrogate from at most `budget` labels.

        The program gives the labels, unless `data` or `simulator` does. With both, the simulator adds to the data.

        data: a pair `(x, y)`, a frame with input and output columns, or a CSV or Parquet file.
        simulator: a function from [rows, inputs] to [rows, outputs], with NaN in a row that failed; or a shell command.
            Its journal is in `.turaco/`, unless `labels` names a file or is False.
        executor: runs the function's batches, `jobs` at a time. Any `concurrent.futures.Executor` will do.
        """
        rest: dict[str, Any] = {"budget": budget, **options}
        data, simulator, executor, labels = (
            rest.pop(name, None) for name in ("data", "simulator", "executor", "labels")
        )
        if executor is not None and not callable(simulator):
            raise OptionsError("an executor runs a simulator that is a Python function, and none was given")
        if callable(simulator) and rest.get("timeout") is not None and executor is None:
            raise OptionsError("a Python function cannot be stopped, so a timeout needs an executor or a command")
        if executor is not None and rest.get("jobs") is None:
            rest["jobs"] = EXECUTOR_JOBS
        program, keywords = self._prepare({**rest, "labels": labels or None})
        if callable(simulator):
            simulator = Simulator(simulator, Names.of(program.inputs), executor)
        if data is None and simulator is None and program._live is not None and not program._native.has_values():
            original = program._live.original(program._native)
            native, summary = program._native.fit(keywords, function=original)
            return Model(native, Result.from_json(summary), original)
        is_unnamed = simulator is not None and labels is None
        native, summary = program._native.fit(
            keywords,
            data=None if data is None else labelled_rows(data, program.inputs, program.outputs),
            simulator=simulator,
            journal=journal_stem(self.name, rest.get("seed") or 0) if is_unnamed else None,
        )
        return Model(native, Result.from_json(summary))

    @takes(CompareOptions, "compare")
    def compare(
        self,
        budgets: Sequence[int],
        *,
        output: PathLike | None = None,
        executor: Executor | None = None,
        **options: "Unpack[CompareOptions]",
    ) -> Result:
        """Fits with each strategy at each budget, `trials` times, and compares their errors on the same test rows.

        output: a folder for `report.html`, `results.csv` and the finished trials, from which a later call resumes.
        executor: runs the trials, with the same results as a local run.
        """
        program, keywords = self._prepare({"budgets": budgets, **options})
        trial = functools.partial(_run_trial, program, keywords)
        runner = None if executor is None else functools.partial(outcomes, executor, trial)
        return Result.from_json(program._native.compare(keywords, output, runner))

    def _prepare(self, options: dict[str, Any]) -> tuple["Program", "_turaco._Keywords"]:
        """Takes out the options that hold Python objects, and leaves the rest to the native side."""
        domain, aliases, workload = options.pop("domain", None), options.pop("column", None), options.get("workload")
        program = self.with_domain(domain) if domain else self
        program = Program(program._native.with_aliases(alias_pairs(aliases)), program._live) if aliases else program
        rows = None if workload is None or is_path(workload) else as_matrix(options.pop("workload"), program.inputs)
        options["frequencies"] = options.get("frequencies") or None
        if options.get("bounds") is not None:
            options["bounds"] = bounds_texts(options["bounds"])
        return program, (options, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._native.state(),)

    def __repr__(self) -> str:
        return f"<turaco.Program {self.name}: ({', '.join(self.inputs)}) -> ({', '.join(self.outputs)})>"

    def _repr_html_(self) -> str:
        return f"<p><code>{html.escape(repr(self))}</code></p><pre>{html.escape(self.source.strip())}</pre>"


def load(
    path: PathLike | Sequence[PathLike],
    function: str | None = None,
    *,
    domain: Domain | None = None,
    include: PathLike | Sequence[PathLike] = (),
    define: Macros = (),
    run: bool = False,
) -> Program:
    """Reads Turaco source, or a function of a `.glsl`, `.frag`, `.wgsl`, `.fpcore` or `.py` file.

    path: for a shader, also several files, which are read in turn. The last is the program's own.
    include: the folders in which a shader's `#include` and `import` look.
    define: a shader's macros, as `{"SAMPLES": 8, "USE_SHEEN": True}` or `["SAMPLES=8", "USE_SHEEN"]`.
    run: lets Python run a `.py` file, whose function is then read as `from_function` does. Otherwise nothing is run.
    """
    files = _paths(path)
    if not files:
        raise OptionsError("`load` needs at least one file")
    if run:
        from turaco._script import function_of

        with function_of(files[-1], function) as live:
            return from_function(live, domain)
    around = (files[:-1], _paths(include), _definitions(define))
    return Program(_turaco.Program.load(files[-1], function, list(domain or {}), around)).with_domain(domain or {})


def parse(
    text: str,
    function: str | None = None,
    *,
    language: str = "turaco",
    domain: Domain | None = None,
    include: PathLike | Sequence[PathLike] = (),
    define: Macros = (),
) -> Program:
    """Reads a program from text in one of the languages `turaco`, `glsl`, `wgsl`, `fpcore` and `python`."""
    if language not in EXTENSIONS:
        raise OptionsError(f"there is no language {language!r}; there are {', '.join(EXTENSIONS)}")
    name, around = f"program.{EXTENSIONS[language]}", ((), _paths(include), _definitions(define))
    native = _turaco.Program(name, text.removeprefix("\ufeff"), function, list(domain or {}), around)
    return Program(native).with_domain(domain or {})


def _paths(given: PathLike | Sequence[PathLike]) -> list[PathLike]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _definitions(macros: Macros) -> list[str]:
    """A macro that is False is left undefined, since `#ifdef` would take it for true."""
    if not isinstance(macros, Mapping):
        return [macros] if isinstance(macros, str) else list(macros)
    return [name if value is True else f"{name}={value}" for name, value in macros.items() if value is not False]


def from_function(function: Callable[..., Any], domain: Domain | None = None) -> Program:
    """Reads a live function, with all that it calls, and checks the reading against calls on rows of every path.

    Python itself runs whatever does not depend on the inputs. A row at which the function raises is outside the domain.
    A part that cannot be read becomes `unknown` and is logged, and `fit` then takes its labels from the function.
    Raises `SourceError` if nothing can be read, or if the check fails.

    domain: ranges, and any other values that parameters are fixed at. A parameter that it lacks takes its default.
    """
    return _read_live(LiveFunction.of(function, domain or {}))


def _read_live(live: LiveFunction) -> Program:
    reading = read(live)
    reading.note(name_of(live.function))
    return Program(reading.program, live if reading.is_partial or reading.unread else None)


def _restore(state: str) -> Program:
    return Program(_turaco.Program.from_state(state))


def _run_trial(program: Program, keywords: "_turaco._Keywords", job: str) -> str:
    return program._native.run_trial(keywords, job)
