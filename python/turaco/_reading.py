"""Reads a live function, and checks the reading against calls of it."""

import contextlib
import functools
import inspect
import logging
import re
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from turaco import _turaco
from turaco._arrays import Floats
from turaco._bytecode import NoSource
from turaco._call import Call, is_range, kind_of, name_of
from turaco._host import Argument, Host, wrapped
from turaco._original import Original
from turaco._source import source_of
from turaco.errors import OptionsError, SourceError
from turaco.options import domain_texts

CHECKED_ROWS = 512
"""Rows from the whole domain, and as many again that are shared among the paths."""

CHECK_SECONDS = 1.0
"""A slow function is checked on fewer rows, though on one of every path."""

READINGS = 4
"""Each after the first knows the rows that the one before got wrong."""

NEW_PROBES = 16

AGREEMENT = 1e-8
"""The share of a value, or of its output's typical size, by which the reading may be off."""

NUDGE = 1e-13
"""A row also passes if moving its inputs by this share changes the function as much, as at a jump."""

TOUCHY_SHARE = 0.05
"""A function with more rows of that kind is lost in its own rounding."""


class LiveFunction:
    """A callable with a place for each input, as the reader and the check call it."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Argument], ranges: Mapping[str, Any]) -> None:
        self.function, self.arguments, self.ranges = function, arguments, ranges
        self.results: list[Any] = []

    @classmethod
    def of(cls, function: Callable[..., Any], domain: Mapping[str, Any]) -> "LiveFunction":
        """A parameter with a default is a constant, unless `domain` has it or no parameter would be an input."""
        if not callable(function):
            raise SourceError(f"{function!r} is not a function")
        ranges = {name: value for name, value in domain.items() if is_range(value)}
        stems = list(dict.fromkeys(name.partition("[")[0] for name in domain))
        parameters = Call.signature_of(function, stems).parameters
        varying = {name.partition("[")[0] for name in ranges}
        varying |= {name for name, each in parameters.items() if each.default is each.empty and name not in domain}
        if not varying:
            varying = {name for name, each in parameters.items() if isinstance(each.default, int | float)} - set(stems)
        if not varying:
            raise SourceError(f"{function!r} has no parameter to be an input; name one in `domain`")
        arguments, by_keyword = [], False
        for name, each in parameters.items():
            is_left_out = name not in varying and name not in domain and each.kind != Parameter.POSITIONAL_ONLY
            by_keyword |= is_left_out or each.kind == Parameter.KEYWORD_ONLY
            is_listed = isinstance(ranges.get(name), set | frozenset | range | int)
            kind = kind_of(ranges[name], each.annotation) if is_listed else float
            word = "" if name not in varying else "any" if kind is float else kind.__name__
            if not is_left_out:
                arguments.append(Argument(name, by_keyword, word, None if word else domain.get(name, each.default)))
        return cls(function, arguments, ranges)

    @classmethod
    def of_original(cls, original: Original) -> "LiveFunction":
        call = original.call
        kinds = {name: kind.__name__ for name, (_, kind) in zip(call.inputs, call.places, strict=True)}
        given = {**dict(zip(call.signature.parameters, call.args, strict=False)), **call.kwargs}
        arguments = [
            Argument(name, name in call.kwargs, kinds.get(name, ""), None if name in kinds else value)
            for name, value in given.items()
        ]
        live = cls(call.function, arguments, call.inputs)
        live.results = [original.example]
        return live

    def with_domain(self, domain: Mapping[str, Any]) -> "LiveFunction":
        return LiveFunction(self.function, self.arguments, {**self.ranges, **domain})

    def at(self, inputs: Sequence[str], row: Sequence[float]) -> Any:
        """Calls it. The inputs `v[0]` and `v[1]` make the tuple `v`."""
        values: dict[str, Any] = {}
        for name, x in zip(inputs, row, strict=True):
            *path, last = re.split(r"\[", name)
            functools.reduce(lambda inner, key: inner.setdefault(key, {}), path, values)[last] = float(x)
        casts: dict[str, Callable[[Any], Any]] = {"int": int, "bool": bool}
        given = [
            (each, casts.get(each.kind, _nested)(values[each.name]) if each.kind else each.value)
            for each in self.arguments
        ]
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return self.function(
                *(value for each, value in given if not each.by_keyword),
                **{each.name: value for each, value in given if each.by_keyword},
            )

    def numbers(self, inputs: Sequence[str], row: Sequence[float], count: int) -> Floats:
        """NaN where it raises or gives no real number."""
        try:
            y = np.array(_flat(self.at(inputs, row)), float)
        except Exception:
            return np.full(count, np.nan)
        return y if len(y) == count and np.isfinite(y).all() else np.full(count, np.nan if len(y) == count else np.inf)

    def example(self, inputs: Sequence[str], rows: Sequence[Sequence[float]]) -> Any:
        """Some result, which tells the shape of all."""
        for row in rows[:-1]:
            with contextlib.suppress(Exception):
                self.results = self.results or [self.at(inputs, row)]
        return self.results[0] if self.results else self.at(inputs, rows[-1])

    def original(self, program: _turaco.Program) -> Original:
        """As a source of labels for the program's inputs."""
        inputs = program.inputs()

        def flat(*row: float) -> tuple[float, ...]:
            return tuple(_flat(self.at(inputs, row)))

        flat.__name__ = name_of(self.function)
        names = [name if name.isidentifier() else f"input{column}" for column, name in enumerate(inputs)]
        return Original(Call(flat, dict.fromkeys(names, (0.0, 1.0))), program.rows(CHECKED_ROWS))


class Reading(NamedTuple):
    program: _turaco.Program
    unread: list[str]
    """The place and the cause of each part that became `unknown`."""
    is_partial: bool
    """Whether it holds only on its domain."""

    def note(self, name: str) -> None:
        if self.unread:
            message = "parts of `%s` could not be read, so its labels must tell them: %s"
            logging.getLogger("turaco").warning(message, name, "; ".join(self.unread[:5]))


def read(live: LiveFunction) -> Reading:
    """Raises `SourceError` unless the reading gives the function's values on every row that is tried."""
    missed: list[float] = []
    for _ in range(READINGS):
        reading = read_unchecked(live, missed)
        x, ours, theirs = _misses(live, reading.program)
        if not len(x):
            return reading
        is_wrong = ~np.isnan(theirs[:, 0])
        missed += x[np.argsort(~is_wrong, kind="stable")][:NEW_PROBES].ravel().tolist()
    row = np.argmax(is_wrong)
    raise _difference(reading.program, x[row], ours[row], theirs[row])


def read_unchecked(live: LiveFunction, missed: Sequence[float] = ()) -> Reading:
    """`missed` holds the rows that earlier readings got wrong, one after another."""
    try:
        source = source_of(inner) if (inner := _innermost(live.function)) else ("function.py", "")
    except NoSource as cause:
        raise SourceError(str(cause)) from None
    named = {name.partition("[")[0] for name in live.ranges}
    has_ranges = all(each.name in named for each in live.arguments if each.kind)
    host = Host(live.function, live.arguments, live.example)
    return Reading(*_turaco.Program.read_live(source, host, domain_texts(live.ranges), has_ranges, missed))


def check_labels(program: _turaco.Program, x: Floats, labels: Floats) -> None:
    """Checks a reading on labels that are already paid for. Raises `SourceError` at one that it misses."""
    y, is_known, _ = program.trial_values(x)
    for row in np.flatnonzero(is_known & ~_agree(y, labels, _typical(labels)) & ~np.isnan(labels[:, 0])):
        raise _difference(program, x[row], y[row], labels[row])


def _difference(program: _turaco.Program, row: Floats, ours: Floats, theirs: Floats) -> SourceError:
    place = ", ".join(f"{name}={value!r}" for name, value in zip(program.inputs(), row.tolist(), strict=True))
    return SourceError(
        f"{program.source()[0]}: the function gives {theirs.tolist()} at {place}, and its reading {ours.tolist()}. It "
        "may keep state between calls, draw random numbers or magnify rounding, and can only be fitted by calling it"
    )


def brief(refusal: Exception) -> str:
    """On one line, with its place and without its excerpt."""
    problem, _, rest = str(refusal).partition("\n")
    place = re.search(r"--> (.*):(\d+):\d+", rest)
    return f"{place[1]}, line {place[2]}: {problem}" if place else problem


def _misses(live: LiveFunction, program: _turaco.Program) -> tuple[Floats, Floats, Floats]:
    """The rows at which the two differ, with the program's values and the function's."""
    x, random = program.trial_rows(CHECKED_ROWS), np.random.default_rng(0)
    y, is_known, paths = program.trial_values(x)
    call = functools.partial(live.numbers, program.inputs(), count=y.shape[1])
    order = [row for row in random.permutation(len(x)) if is_known[row]]
    results = {row: call(x[row]) for row in {paths[row]: row for row in order}.values()}
    start = time.perf_counter()
    for row in order:
        if row not in results and time.perf_counter() - start < CHECK_SECONDS:
            results[row] = call(x[row])
    x, y, truth = x[list(results)], y[list(results)], np.reshape(list(results.values()), (-1, y.shape[1]))
    y[~np.isfinite(y).all(axis=1)] = np.nan
    typical = _typical(truth)

    def is_rounding(row: int) -> bool:
        nudges = np.where(x[row] % 1 == 0, 0.0, NUDGE * random.uniform(-1, 1, (3, x.shape[1])))
        near = np.array([call(x[row] * (1 + nudge)) for nudge in [*nudges, *-nudges]])
        spread = np.abs(near - truth[row]).max(axis=0)
        is_touchy = _agree(y[row], near, typical).any() or (np.abs(y[row] - truth[row]) <= spread).all()
        return bool(is_touchy and _agree(truth[row], call(x[row]), typical))

    missed = np.flatnonzero(~_agree(y, truth, typical)).tolist()
    if len(missed) <= TOUCHY_SHARE * len(x):
        missed = [row for row in missed if not is_rounding(row)]
    return x[missed], y[missed], truth[missed]


def _typical(y: Floats) -> Any:
    sizes = np.abs(y[np.isfinite(y).all(axis=1)])
    return np.quantile(sizes, 0.25, axis=0) if len(sizes) else 0.0


def _agree(first: Floats, second: Floats, typical: Any) -> Any:
    with np.errstate(invalid="ignore"):
        is_near = np.abs(first - second) <= AGREEMENT * np.maximum(np.abs(first), typical)
    return (is_near | np.isnan(first) & np.isnan(second)).all(axis=-1)


def _innermost(function: Any) -> FunctionType | None:
    """The function whose text names the inputs and outputs."""
    for _ in range(64):
        inner = getattr(function, "__wrapped__", None) or wrapped(function)
        if isinstance(function, MethodType | functools.partial):
            inner = function.__func__ if isinstance(function, MethodType) else function.func
        elif not inner and not isinstance(function, type) and inspect.isfunction(type(function).__call__):
            inner = type(function).__call__
        if inner is None:
            break
        function = inner
    return function if isinstance(function, FunctionType) else None


def _nested(value: Any) -> Any:
    return tuple(map(_nested, value.values())) if isinstance(value, dict) else value


def _flat(result: Any) -> list[float]:
    if isinstance(result, complex) or result is None:
        raise OptionsError(f"the function returned {result!r}, which is no real number")
    parts = result.values() if isinstance(result, Mapping) else result
    return (
        [x for part in parts for x in _flat(part)]
        if np.iterable(parts) and not isinstance(parts, str)
        else [float(result)]
    )
