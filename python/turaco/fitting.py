"""Fits that need no program: of a Python callable, a simulator or a table."""

import copy
import functools
import logging
import types
from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from turaco import _turaco
from turaco._arrays import Names, PathLike, Table
from turaco._call import Call
from turaco._original import Original
from turaco._outline import outline
from turaco._reading import LiveFunction, brief, check_labels, read, read_unchecked
from turaco.errors import DomainError, OptionsError, SourceError, TuracoError
from turaco.model import Model
from turaco.options import FitOptions, PlanOptions, are_words, domain_texts, takes
from turaco.program import Program, Samples
from turaco.result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

PROBES = 256
"""Rows that are tried in search of one answer, which tells how many outputs a function has."""


@takes(FitOptions, "fit")
def fit(
    function: Callable[..., Any] | Program | None = None,
    budget: int | None = None,
    *,
    outputs: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    **options: "Unpack[FitOptions]",
) -> Model:
    """The fastest stand-in for a callable that holds a `tolerance`, or a surrogate from a `budget` of calls.

    The callable takes the names in `domain`, and returns a number or a tuple, list, dict or array of numbers. Where it
    raises an exception or gives NaN, rows are flagged. The model answers a flagged row by calling it. Its branches and
    formulas guide the fit as far as they can be read, and `summary.unread` says what could not be.

    With no function, it learns from `data`, or from a `simulator` of the rows of `domain`, or from both.

    domain: for each parameter, `(low, high)`, a set of choices, text such as `"loguniform(1, 10)"`, or a fixed value.
        A simulator's or a table's input may be a set of words.
    data: a pair `(x, y)`; or a frame, a CSV or Parquet file or a list of files, whose other columns are the inputs.
    outputs: the columns of `data` that are outputs, or names for those of `y` or of the simulator.
    ignore: columns of `data` that are neither.
    column: for a heading of `data`, the name that it stands for.
    simulator: a function from [rows, inputs] to [rows, outputs], or a shell command. See `Program.fit`.
    """
    if function is None:
        return _fit_outside(budget, outputs, ignore, {**options})
    if outputs is not None or ignore is not None:
        raise OptionsError("`outputs` and `ignore` are for a table or a simulator with no program")
    if isinstance(function, Program):
        return function.fit(budget, **options)
    if not callable(function):
        raise TypeError(f"fit() takes a callable or a Program, not {function!r}; `turaco.load` reads a file")
    rest: dict[str, Any] = {"budget": budget, **options}
    if any(rest.pop(name, None) is not None for name in ("data", "simulator", "executor")):
        raise OptionsError("the function gives the labels, so leave out `data`, `simulator` and `executor`")
    call = Call(function, rest.pop("domain", None) or {})
    if name := next((name for name, value in call.inputs.items() if are_words(value)), None):
        raise OptionsError(f"a function takes numbers, and `{name}` is a set of words; give a `simulator` instead")

    def problem(outputs: list[str]) -> _turaco.Program:
        outputs = [f"{name}_out" if name in (*call.inputs, "path", "flag") else name for name in outputs]
        return _turaco.Program.black_box(call.name, list(call.inputs), outputs).with_domain(domain_texts(call.inputs))

    original = Original(call, problem(["out0"]).rows(PROBES))
    return _fit_function(original, problem(original.form.names), {**rest, "labels": rest.get("labels") or None})


def _fit_function(original: Original, black_box: _turaco.Program, options: dict[str, Any]) -> Model:
    """What can be read of the function guides the fit. Where calls are rationed, the fit's labels check the reading."""
    live, name = LiveFunction.of_original(original), original.call.name
    is_rationed = options.get("tolerance") is None and (options["budget"] or options.get("target_error")) is not None

    def fitted(problem: _turaco.Program, unread: list[str], **labels: Any) -> Model:
        program, keywords = Program(problem)._prepare({**options})
        native, text = program._native.fit(keywords, **labels)
        return Model(native, Result({**Result.from_json(text), "unread": unread}), original)

    def unread(refusal: TuracoError, **labels: Any) -> Model:
        logging.getLogger("turaco").warning("`%s` is called but not read: %s", name, brief(refusal))
        return fitted(black_box, [brief(refusal)], **labels)

    try:
        reading = read_unchecked(live) if is_rationed else read(live)
    except TuracoError as refusal:
        return unread(refusal, function=original)
    reading.note(name)
    if not is_rationed:
        return fitted(reading.program.named_as(black_box), reading.unread, function=original)
    batches = original.labelled = []
    try:
        model = fitted(reading.program.named_as(black_box), reading.unread, function=original)
        check_labels(reading.program, *map(np.concatenate, zip(*batches, strict=True)))
    except (SourceError, DomainError) as refusal:
        paid = tuple(map(np.concatenate, zip(*batches, strict=True)))
        return unread(refusal, data=paid) if paid else unread(refusal, function=original)
    finally:
        original.labelled = None
    return model


def _fit_outside(
    budget: int | None, outputs: str | Sequence[str] | None, ignore: str | Sequence[str] | None, options: dict[str, Any]
) -> Model:
    if options.get("data") is None and options.get("simulator") is None:
        raise TypeError("fit() needs a function, a Program, `data` or `simulator`")
    program, rows = outline(options, outputs, ignore, is_fit=True)
    return program.fit(budget, data=rows, **options)


@takes(PlanOptions, "plan")
def sample(
    budget: int,
    *,
    data: Table | PathLike | None = None,
    outputs: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    **options: "Unpack[PlanOptions]",
) -> Samples:
    """Chooses `budget` inputs to run elsewhere, within `domain` and with no program.

    Given `data` that has been run, as `fit` takes it, it gives only new points, where they add most. An input that
    `domain` leaves out takes its range from `data`. The columns of `x` are in the order of `data`, or else of `domain`.
    """
    rest: dict[str, Any] = {"budget": budget, "data": data, **options}
    program, rows = outline(rest, outputs, ignore, is_fit=False)
    program, keywords = program._prepare(rest)
    return Samples(Names.of(program.inputs).with_words(program._native.sample(keywords, rows)), None)


@takes(FitOptions, "fit")
def accelerate(
    *bare: object, budget: int | None = None, **options: "Unpack[FitOptions]"
) -> Callable[[Callable[..., Any]], "Accelerated"]:
    """A decorator that fits a function at once, as `fit` does, and puts its stand-in in its place.

    It is called as the original was, and arrays broadcast. A flagged row, an argument outside the domain and another
    value of a fixed argument go to the original. Its `model` is the `Model`, and `__wrapped__` is the original.
    """
    if bare:
        raise TypeError('accelerate needs a domain, as in `@turaco.accelerate(domain={"x": (0, 1)})`')
    return lambda function: Accelerated._of(function, fit(function, budget, **options))


class _Parameter(NamedTuple):
    """What the native call needs to know of a parameter."""

    name: str
    by_position: bool
    by_keyword: bool
    default: list[Any]
    column: int | None
    fixed: Any


class Accelerated(_turaco.Accelerated):
    """A function that `accelerate` has replaced. A call on plain numbers runs no Python code."""

    model: Model
    __wrapped__: Callable[..., Any]
    _original: Original
    _fixed: dict[str, Any]

    @classmethod
    def _of(cls, function: Callable[..., Any], model: Model) -> "Accelerated":
        if (original := model._original) is None:
            raise TypeError("accelerate() takes a callable; a Program has `fit`")
        # A list or an array can change after the fit, so each call compares it with a copy.
        fixed = {
            name: copy.deepcopy(value) if isinstance(value, list | dict | set | np.ndarray) else value
            for name, value in original.call.fixed.items()
        }
        parameters = [
            _Parameter(
                name,
                each.kind != Parameter.KEYWORD_ONLY,
                each.kind != Parameter.POSITIONAL_ONLY,
                [] if each.default is each.empty else [each.default],
                None if name in fixed else model.inputs.index(name),
                fixed.get(name),
            )
            for name, each in original.call.signature.parameters.items()
        ]
        accelerated = cls(model._native, function, parameters, original.form.packer())
        functools.update_wrapper(accelerated, function)
        accelerated.model, accelerated._original, accelerated._fixed = model, original, fixed
        return accelerated

    def _general(self, /, *args: Any, **kwargs: Any) -> Any:
        """Takes arrays, other kinds of number, and fixed arguments that are not plainly the same."""
        try:
            bound = self._original.call.signature.bind(*args, **kwargs)
        except TypeError:
            return self.__wrapped__(*args, **kwargs)
        given = list(bound.arguments)
        bound.apply_defaults()
        numeric = [*self.model.inputs, *(name for name in given if isinstance(self._fixed.get(name), int | float))]
        arrays = {name: np.asarray(_plain(bound.arguments[name])) for name in numeric}
        if any(array.dtype.kind not in "fiub" for array in arrays.values()):
            return self.__wrapped__(*args, **kwargs)
        shape, form = np.broadcast_shapes(*(array.shape for array in arrays.values())), self._original.form
        if not all(_is_same(bound.arguments[name], value) for name, value in self._fixed.items()):
            if not shape:
                return self.__wrapped__(*args, **kwargs)
            results = []
            for values in np.broadcast(*arrays.values()) if len(arrays) > 1 else zip(arrays[numeric[0]].flat):
                bound.arguments.update(zip(arrays, (value.item() for value in values), strict=True))
                results.append(form.flatten(self(*bound.args, **bound.kwargs)))
            y = np.array(results).reshape(-1, len(form.names))
        else:
            x = np.stack([np.broadcast_to(arrays[name], shape) for name in self.model.inputs], axis=-1, dtype=float)
            x = x.reshape(-1, len(self.model.inputs))
            y = self.model._answer(x, extrapolate=False, gradient=False)
            if (flagged := np.isnan(y[:, 0])).any():
                if not shape:
                    return self.__wrapped__(*args, **kwargs)
                y[flagged] = self._original.rows(x[flagged], strict=True)
        return form.pack([column.reshape(shape) for column in y.T] if shape else y[0].tolist())

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str:
        """By name, as a function is."""
        return self.__dict__.get("__qualname__", self._original.call.name)

    def __repr__(self) -> str:
        return f"<accelerated {self.__wrapped__!r}>"


def _plain(value: Any) -> Any:
    """None for what is more than its numbers, such as a masked array or a quantity with units."""
    is_table = type(value).__module__.partition(".")[0] in ("pandas", "polars")
    return (
        value
        if is_table or type(value) is np.ndarray or isinstance(value, int | float | np.generic | list | tuple | range)
        else None
    )


def _is_same(value: Any, fixed: Any) -> bool:
    if isinstance(fixed, np.ndarray):
        return isinstance(value, np.ndarray) and np.array_equal(value, fixed)
    try:
        return value is fixed or (np.ndim(equal := value == fixed) == 0 and bool(equal))
    except ValueError:  # It holds arrays, which have no one answer.
        return False
