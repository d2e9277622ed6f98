"""How the inputs of a domain become the arguments of a callable."""

import inspect
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from typing import Any

import numpy as np

from turaco._host import wrapped
from turaco.errors import OptionsError

DOMAIN_TEXT = re.compile(r"\s*([-+]?\.?\d[-+.\deE\s]*$|[-+]?[\d.]+.*\.\.|[\[{]\s*[-+.\d]|(log)?(uniform|normal)\s*\()")
"""Text that is meant as a range. Any other is the value of a fixed argument."""


class Call:
    """A call with a place for each input, and every other argument filled in. The native loop reads its attributes.

    `domain` gives each name a range, or else a fixed value of any kind. `inputs` are those that have a range or are
    numbers, in the order of the parameters.
    """

    def __init__(self, function: Callable[..., Any], domain: Mapping[str, Any]) -> None:
        self.function = function
        self.name: str = name_of(function)
        self.signature = self.signature_of(function, list(domain))
        self.inputs: dict[str, Any] = {}
        self.fixed: dict[str, Any] = {}
        self.args: list[Any] = []
        self.kwargs: dict[str, Any] = {}
        self.places: list[tuple[int | str, type]] = []
        is_positional = True
        for name, parameter in self.signature.parameters.items():
            value, is_input = domain.get(name, parameter.default), name in domain and is_range(domain[name])
            if value is Parameter.empty and name in ("self", "cls"):
                raise OptionsError(f"`{self.name}` is a method, so fit it on one object, as in `body.{self.name}`")
            if value is Parameter.empty:
                raise OptionsError(f"`{self.name}` needs `{name}`, so give it a range or a value in `domain`")
            # A default is left to the function, which may be a wrapper that tells it from an argument.
            is_left_out = name not in domain and parameter.kind != Parameter.POSITIONAL_ONLY
            is_positional &= parameter.kind != Parameter.KEYWORD_ONLY and not is_left_out
            if is_input:
                kind = kind_of(value, parameter.annotation)
                self.inputs[name] = _whole_range(value) if kind is not float else value
                self.places.append((len(self.args) if is_positional else name, kind))
            else:
                self.fixed[name] = value
            if is_positional:
                self.args.append(value)
            elif not is_left_out:
                self.kwargs[name] = value
        if not self.inputs:
            raise OptionsError(f'`domain` must give a range to an input of `{self.name}`, as in {{"x": (0, 1)}}')

    @staticmethod
    def signature_of(function: Callable[..., Any], names: list[str]) -> inspect.Signature:
        """The function's own, where the names that it lacks stand for its unnamed parameters, in order."""
        try:
            # A ufunc of Numba has the names of the function that it was made from, but takes no keywords.
            is_ufunc = hasattr(function, "_dispatcher")
            own = list(inspect.signature(wrapped(function) if is_ufunc else function).parameters.values())
            own = [each.replace(kind=Parameter.POSITIONAL_ONLY) for each in own] if is_ufunc else own
        except ValueError:  # Many compiled functions have none.
            own = [Parameter("args", Parameter.VAR_POSITIONAL)]
        starred = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        known = [each.name for each in own if each.kind not in starred]
        spare, parameters = [name for name in names if name not in known], []
        takes_keywords = any(each.kind == Parameter.VAR_KEYWORD for each in own)
        for each in own:
            if (
                each.kind == Parameter.POSITIONAL_ONLY
                and each.name not in names
                and each.default is each.empty
                and spare
            ):
                parameters.append(each.replace(name=spare.pop(0)))
            elif each.kind == Parameter.VAR_KEYWORD:
                parameters += [Parameter(spare.pop(0), Parameter.KEYWORD_ONLY) for _ in range(len(spare))]
            elif each.kind != Parameter.VAR_POSITIONAL:
                parameters.append(each)
            elif not (takes_keywords and known) and all(each.default is each.empty for each in parameters):
                parameters += [Parameter(spare.pop(0), Parameter.POSITIONAL_OR_KEYWORD) for _ in range(len(spare))]
        if spare:
            raise OptionsError(
                f"`{name_of(function)}` has no parameter `{spare[0]}`; it has {', '.join(known) or 'none'}"
            )
        return inspect.Signature(parameters)

    def __call__(self, values: Sequence[Any]) -> Any:
        """Calls the function with a number, or an array, for each input."""
        args, kwargs = list(self.args), dict(self.kwargs)
        for (place, kind), value in zip(self.places, values, strict=True):
            value = value.astype(kind) if np.ndim(value) else kind(value)
            if isinstance(place, int):
                args[place] = value
            else:
                kwargs[place] = value
        return self.function(*args, **kwargs)

    def describe(self, row: Sequence[float]) -> str:
        return f"{self.name}({', '.join(f'{name}={float(x)!r}' for name, x in zip(self.inputs, row, strict=True))})"


def name_of(function: Callable[..., Any]) -> str:
    return getattr(getattr(function, "func", function), "__name__", type(function).__name__).strip("<>")


def is_range(value: Any) -> bool:
    if isinstance(value, str):
        return DOMAIN_TEXT.match(value) is not None
    if isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return len(value) == 2 and all(isinstance(end, numbers.Real) for end in value)
    return isinstance(value, numbers.Real | set | frozenset | range)


def kind_of(value: Any, annotation: Any) -> type:
    """An input is passed as `int` or `bool` if it is annotated so, or if its choices are."""
    choices = value[:1] if isinstance(value, range) else value if isinstance(value, set | frozenset) else [value]
    if annotation in (bool, "bool") or all(isinstance(choice, bool) for choice in choices):
        return bool
    is_whole = annotation not in (float, "float") and all(isinstance(choice, numbers.Integral) for choice in choices)
    return int if is_whole or annotation in (int, "int") else float


def _whole_range(value: Any) -> Any:
    is_pair = isinstance(value, tuple | list | np.ndarray)
    return range(int(np.ceil(value[0])), int(np.floor(value[1])) + 1) if is_pair else value
