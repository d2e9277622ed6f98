"""The types of the keyword options. Their meanings, defaults and checks are those of the command, declared in Rust."""

import difflib
import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, cast

from turaco import _turaco
from turaco._arrays import Floats, PathLike, Table
from turaco.errors import OptionsError

Domain: TypeAlias = Mapping[str, Any]
"""For each input: `(low, high)`, a set of numbers or of words, one number, or text such as `"loguniform(1, 10)"`."""

Strategy: TypeAlias = Literal["optimal", "frequency", "uniform", "flat", "adaptive"]
Learner: TypeAlias = Literal["auto", "kernel", "mlp", "paper"]
Loss: TypeAlias = Literal["absolute", "squared"]

Function = TypeVar("Function", bound=Callable[..., Any])


class AnalysisOptions(TypedDict, total=False):
    domain: Domain | None
    column: Mapping[str, str] | None
    workload: Table | PathLike | None
    frequencies: Mapping[str, float] | None
    delta: float | None
    beta: float | None
    published: bool
    seed: int


class LearnerOptions(TypedDict, total=False):
    learner: Learner
    hidden: int | None
    steps: int | None
    batch: int | None
    lr: float | None
    loss: Loss | None
    max_cost: int | None


class PlanOptions(AnalysisOptions, total=False):
    strategy: Strategy | None


class FitOptions(PlanOptions, LearnerOptions, total=False):
    tolerance: float | None
    relative: bool
    shape_only: bool
    bounds: Mapping[str, tuple[float | None, float | None] | str] | None
    max_size: int | str | None
    precision: Literal["f32", "f64"] | None
    call_time: float | None
    target_error: float | None
    report: PathLike | None
    data: Table | PathLike | None
    simulator: Callable[[Floats], Table] | str | None
    executor: Executor | None
    labels: PathLike | Literal[False] | None
    trust_labels: bool
    jobs: int | None
    batch_rows: int | None
    timeout: float | None


class CompareOptions(AnalysisOptions, LearnerOptions, total=False):
    trials: int
    strategies: Sequence[Strategy] | None


def takes(options: Any, kind: str) -> Callable[[Function], Function]:
    """Shows a function's `**options` in its signature and its help, and refuses any other keyword.

    `options` is one of the classes above, and `kind` names the declaration in Rust that goes with it.
    """
    declared = {name: (text, defaults) for name, text, defaults in _turaco.keywords(kind)}

    def parameter(name: str, annotation: Any) -> inspect.Parameter:
        defaults = declared.get(name, ("", []))[1]
        word = defaults[0] if len(defaults) == 1 else None
        default = False if word == "false" else int(word) if word and word.isdigit() else word
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        signature = signature.replace(parameters=own + [parameter(*each) for each in options.__annotations__.items()])

        @functools.wraps(function)
        def checked(*args: Any, **keywords: Any) -> Any:
            for name in keywords.keys() - signature.parameters.keys():
                near = difflib.get_close_matches(name, signature.parameters, 1)
                advice = f"; did you mean {near[0]!r}?" if near else ""
                raise TypeError(f"{function.__qualname__}() got an unexpected keyword argument {name!r}{advice}")
            return function(*args, **keywords)

        lines = (f"{name}: {text}." for name, (text, _) in declared.items())
        wrapped = (textwrap.fill(line, 116, subsequent_indent="    ") for line in lines)
        checked.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", *wrapped])
        cast(Any, checked).__signature__ = signature
        return cast(Function, checked)

    return decorate


def domain_texts(domain: Domain) -> list[tuple[str, str]]:
    """Each input's domain as the command's `--domain` has it."""
    return [(name, _domain_text(name, value)) for name, value in domain.items()]


def alias_pairs(column: Mapping[str, str] | None) -> list[tuple[str, str]]:
    if column is not None and not isinstance(column, Mapping):
        raise OptionsError(f'`column` must map headings to names, as in {{"inlet temp (K)": "inlet"}}, not {column!r}')
    return list((column or {}).items())


def bounds_texts(bounds: Mapping[str, Any]) -> list[str]:
    """Each output's bounds as the command's `--bounds` has them."""

    def text(value: Any) -> str:
        if isinstance(value, str):
            return value
        low, high = ("" if end is None else repr(float(end)) for end in value)
        return f"{low}..{high}"

    try:
        return [f"{name}={text(value)}" for name, value in bounds.items()]
    except (AttributeError, TypeError, ValueError):
        raise OptionsError(f'`bounds` must give outputs their ends, as in {{"y": (0, None)}}, not {bounds!r}') from None


def are_words(value: Any) -> bool:
    is_collection = isinstance(value, set | frozenset | list | tuple)
    return is_collection and len(value) > 0 and all(isinstance(word, str) for word in value)


def _domain_text(name: str, value: Any) -> str:
    try:
        if isinstance(value, str):
            return value
        if are_words(value):
            # A set's order changes from run to run.
            words = value if isinstance(value, Sequence) else sorted(value)
            return "{" + ", ".join('"' + word.replace('"', '""') + '"' for word in words) + "}"
        if isinstance(value, range) and len(value) > _turaco.WHOLE_VALUES:
            raise OptionsError(
                f"{name!r} is an integer with {len(value):,} values, and the limit is {_turaco.WHOLE_VALUES:,}; "
                "narrow its range, or take it as a float"
            )
        if isinstance(value, set | frozenset | range):
            return "{" + ", ".join(repr(float(choice)) for choice in value) + "}"
        low, high = value if hasattr(value, "__len__") else (value, value)
        return f"[{float(low)!r}, {float(high)!r}]"
    except OptionsError:
        raise
    except (TypeError, ValueError):
        raise OptionsError(
            f"the domain of {name!r} must be (low, high), a set, a number or text, not {value!r}"
        ) from None
