"""A program, and all that can be done with one."""

import functools
import html
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from turaco import _turaco
from turaco._arrays import Floats, PathLike, Table, as_matrix, as_rows, is_path, known_rows, labelled_rows
from turaco._function import module_text
from turaco._simulator import Simulator, outcomes
from turaco.errors import OptionsError
from turaco.model import Model
from turaco.result import Result

Domain: TypeAlias = Mapping[str, tuple[float, float] | Sequence[float] | set[float] | float | str]
"""For each input: `(low, high)`, a set of choices, one number, or text such as `"loguniform(1, 10)"`."""

Strategy: TypeAlias = Literal["optimal", "frequency", "uniform", "flat", "adaptive"]
Learner: TypeAlias = Literal["auto", "kernel", "mlp", "paper"]
Loss: TypeAlias = Literal["absolute", "squared"]

EXTENSIONS = {"turaco": "t", "glsl": "glsl", "wgsl": "wgsl", "fpcore": "fpcore", "python": "py"}

EXECUTOR_JOBS = 16
"""Batches that are handed to an executor at once, unless `jobs` says otherwise."""


class Samples(NamedTuple):
    """A training set, which `Program.fit` takes as `data`. `y` is None where no labels were asked for."""

    x: Floats
    y: Floats | None


class Program:
    """A numeric program with branches. Make one with `load`, `parse` or `from_function`.

    Rows may be an array or list of [rows, columns] in the order of `inputs`, one flat row, or a pandas or polars frame
    or a mapping, whose columns are matched by name. Keyword options are those of the command, with `_` for `-`.
    """

    def __init__(self, native: _turaco.Program) -> None:
        self._native = native
        self.name, self.source = native.source()
        self.inputs: tuple[str, ...] = tuple(native.inputs())
        self.outputs: tuple[str, ...] = tuple(native.outputs())

    def __call__(self, x: Table) -> Floats:
        """The exact outputs, as [rows, outputs]. Raises `DomainError` at a row that has no finite value."""
        rows = as_rows(x, self.inputs)
        return self._native.run(rows) if rows.ndim == 2 else self._native.run(rows[None])[0]

    def paths(self, x: Table) -> list[str | None]:
        """The path of each row: `l` for each branch whose condition holds, `r` for each other. None if it has none."""
        return self._native.paths(as_matrix(x, self.inputs))

    def with_domain(self, domain: Domain) -> "Program":
        """A copy with other ranges for some inputs. A vector's name sets all of its elements."""
        return Program(self._native.with_domain([(name, _domain_text(name, value)) for name, value in domain.items()]))

    def convert(self) -> str:
        """The program as Turaco source."""
        return self._native.convert()

    def analyze(
        self,
        budget: int | None = None,
        *,
        strategy: Strategy | None = None,
        domain: Domain | None = None,
        workload: Table | PathLike | None = None,
        frequencies: Mapping[str, float] | None = None,
        delta: float | None = None,
        beta: float | None = None,
        published: bool = False,
        seed: int = 0,
    ) -> Result:
        """The paths that can occur, each with its frequency, complexity, share and, given a budget, samples."""
        program, options = self._prepare(locals())
        return Result.from_json(program._native.analyze(options))

    def sample(
        self,
        budget: int,
        *,
        labels: bool = True,
        data: Table | PathLike | None = None,
        strategy: Strategy | None = None,
        domain: Domain | None = None,
        workload: Table | PathLike | None = None,
        frequencies: Mapping[str, float] | None = None,
        delta: float | None = None,
        beta: float | None = None,
        published: bool = False,
        seed: int = 0,
    ) -> Samples:
        """Chooses `budget` inputs to run and, unless `labels` is False, labels them with the program.

        Given `data` that has already been run, with or without its outputs, it gives only new points that add to it.
        """
        program, options = self._prepare(locals())
        x = program._native.sample(options, None if data is None else known_rows(data, self.inputs, self.outputs))
        return Samples(x, program(x) if labels else None)

    def fit(
        self,
        budget: int | None = None,
        *,
        target_error: float | None = None,
        data: Table | PathLike | None = None,
        simulator: Callable[[Floats], Table] | str | None = None,
        executor: Executor | None = None,
        labels: PathLike | Literal[False] | None = None,
        trust_labels: bool = False,
        jobs: int | None = None,
        batch_rows: int | None = None,
        timeout: float | None = None,
        strategy: Strategy | None = None,
        learner: Learner = "auto",
        hidden: int | None = None,
        steps: int | None = None,
        batch: int | None = None,
        lr: float | None = None,
        loss: Loss | None = None,
        max_cost: int | None = None,
        domain: Domain | None = None,
        workload: Table | PathLike | None = None,
        frequencies: Mapping[str, float] | None = None,
        delta: float | None = None,
        beta: float | None = None,
        published: bool = False,
        seed: int = 0,
        report: PathLike | None = None,
    ) -> Model:
        """Learns a surrogate from at most `budget` labels, which the program gives unless `data` or `simulator` does.

        data: a pair `(x, y)`, a frame with input and output columns, or a CSV or Parquet file.
        simulator: a function from [rows, inputs] to [rows, outputs], with NaN in a row that failed; or a shell command.
        executor: runs the function's batches, `jobs` at a time. Any `concurrent.futures.Executor` will do.
        labels: the journal of paid labels, by default in `.turaco/`. False keeps none.
        """
        program, options = self._prepare(locals())
        if data is not None and simulator is not None:
            raise OptionsError("labels come from `data` or from `simulator`, not from both")
        if executor is not None and not callable(simulator):
            raise OptionsError("an executor runs a simulator that is a Python function, and none was given")
        if simulator is None and (labels or trust_labels or (jobs, batch_rows, timeout) != (None, None, None)):
            raise OptionsError("labels, trust_labels, jobs, batch_rows and timeout need a simulator")
        if callable(simulator):
            options["simulator"] = Simulator(simulator, self.outputs, executor)
            if timeout is not None and executor is None:
                raise OptionsError("a Python function cannot be stopped, so a timeout needs an executor or a command")
        options["jobs"] = jobs if jobs is not None else 1 if executor is None else EXECUTOR_JOBS
        options["labels"] = labels or None
        options["journal_stem"] = _journal_stem(self.name, seed) if simulator is not None and labels is None else None
        native, summary = program._native.fit(
            options, None if data is None else labelled_rows(data, self.inputs, self.outputs)
        )
        return Model(native, Result.from_json(summary))

    def compare(
        self,
        budgets: Sequence[int],
        *,
        trials: int = 5,
        strategies: Sequence[Strategy] | None = None,
        output: PathLike | None = None,
        executor: Executor | None = None,
        learner: Learner = "auto",
        hidden: int | None = None,
        steps: int | None = None,
        batch: int | None = None,
        lr: float | None = None,
        loss: Loss | None = None,
        max_cost: int | None = None,
        domain: Domain | None = None,
        workload: Table | PathLike | None = None,
        frequencies: Mapping[str, float] | None = None,
        delta: float | None = None,
        beta: float | None = None,
        published: bool = False,
        seed: int = 0,
    ) -> Result:
        """Fits with each strategy at each budget, `trials` times, and compares their errors on the same test rows.

        output: a folder for `report.html`, `results.csv` and the finished trials, from which a later call resumes.
        executor: runs the trials, with the same results as a local run.
        """
        program, options = self._prepare(locals())
        del options["executor"]

        runner = None if executor is None else functools.partial(outcomes, executor, (_run_trial, program, options))
        return Result.from_json(program._native.compare(options, runner))

    def _prepare(self, arguments: Mapping[str, Any]) -> tuple["Program", dict[str, Any]]:
        """Applies the options that every method has, and leaves the rest to the native side."""
        options = {name: value for name, value in arguments.items() if name not in ("self", "data")}
        domain, workload = options.pop("domain"), options["workload"]
        if workload is not None and not is_path(workload):
            options["workload"] = as_matrix(workload, self.inputs)
        options["frequencies"] = list((options["frequencies"] or {}).items())
        return (self.with_domain(domain) if domain else self), options

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._native.state(),)

    def __repr__(self) -> str:
        return f"<turaco.Program {self.name}: ({', '.join(self.inputs)}) -> ({', '.join(self.outputs)})>"

    def _repr_html_(self) -> str:
        return f"<p><code>{html.escape(repr(self))}</code></p><pre>{html.escape(self.source.strip())}</pre>"


def load(path: PathLike, function: str | None = None, *, domain: Domain | None = None) -> Program:
    """Reads Turaco source, or a function of a `.glsl`, `.frag`, `.wgsl`, `.fpcore` or `.py` file, and runs nothing."""
    return Program(_turaco.Program.load(path, function, list(domain or {}))).with_domain(domain or {})


def parse(text: str, function: str | None = None, *, language: str = "turaco", domain: Domain | None = None) -> Program:
    """Reads a program from text in one of the languages `turaco`, `glsl`, `wgsl`, `fpcore` and `python`."""
    if language not in EXTENSIONS:
        raise OptionsError(f"there is no language {language!r}; there are {', '.join(EXTENSIONS)}")
    native = _turaco.Program(
        f"program.{EXTENSIONS[language]}", text.removeprefix("\ufeff"), function, list(domain or {})
    )
    return Program(native).with_domain(domain or {})


def from_function(function: Callable[..., Any], domain: Domain | None = None) -> Program:
    """Reads a plain Python function, with the constants and functions that it names, without calling it.

    Raises `SourceError`, with the line, for anything that is not arithmetic on numbers, a branch or a bounded loop.
    """
    return Program(_turaco.Program(*module_text(function), list(domain or {}))).with_domain(domain or {})


def _restore(state: str) -> Program:
    return Program(_turaco.Program.from_state(state))


def _run_trial(program: Program, options: dict[str, Any], job: str) -> str:
    return program._native.run_trial(options, job)


def _domain_text(name: str, value: Any) -> str:
    """A domain as the command's `--domain` has it."""
    try:
        if isinstance(value, str):
            return value
        if isinstance(value, set | frozenset | range):
            return "{" + ", ".join(repr(float(choice)) for choice in value) + "}"
        low, high = value if hasattr(value, "__len__") else (value, value)
        return f"[{float(low)!r}, {float(high)!r}]"
    except (TypeError, ValueError):
        raise OptionsError(
            f"the domain of {name!r} must be (low, high), a set, a number or text, not {value!r}"
        ) from None


def _journal_stem(name: str, seed: int) -> Path:
    """Fits with other seeds ask for other rows, and get their own journals so that they can run side by side."""
    folder = Path(".turaco")
    folder.mkdir(exist_ok=True)
    return folder / f"{Path(name).stem}-seed{seed}"
