"""This interpreter's part in reading a live function: it answers the questions of the reader in `turaco-front`."""

import builtins
import contextlib
import functools
import importlib
import inspect
import json
import numbers
import operator
import pkgutil
import struct
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from turaco import _turaco
from turaco._bytecode import LABEL, NoSource, label
from turaco._source import source_of

LARGEST_DICT = 64
"""A larger one stays in the interpreter, since the reader searches a dict entry by entry."""

DEEPEST = 8
"""Containers inside one another that are sent by value."""

NAMED_MODULES = (
    "builtins",
    "math",
    "numpy",
    "numpy.linalg",
    "scipy.special",
    "scipy.interpolate",
    "bisect",
    "operator",
)
"""Where functions are exported under a shorter name than that of the module that defines them."""

COMPILED = ("numpy", "scipy", "pandas", "jax", "torch", "sympy", "mpmath", "sklearn", "xarray", "decimal", "fractions")
"""Packages whose Python code leads to no formula that could be read."""

OUTSIDE = ("time", "random", "_random", "secrets", "posix", "nt", "io", "_io", "subprocess", "shutil", "socket")
"""Modules whose functions are not called ahead of their time."""

TYPES_ALONE = ("builtins.type", "builtins.callable", "builtins.hasattr", "numpy.iterable", "numpy.iscomplexobj")
ARRANGING = {
    *("concatenate", "stack", "hstack", "vstack", "dstack", "column_stack", "transpose", "moveaxis", "swapaxes"),
    *("expand_dims", "atleast_2d", "broadcast_to", "flip", "fliplr", "flipud", "roll", "tile", "repeat", "take"),
}
LOGGING = ("debug", "info", "warning", "warn", "error", "exception", "critical", "log")

MISSING = {"library": ""}
"""Stands for an attribute that an object does not have."""


class Argument(NamedTuple):
    """`kind` is `float`, `int`, `bool` or `any` for an input, and empty for a fixed value."""

    name: str
    by_keyword: bool
    kind: str
    value: Any = None


class Refused(Exception):
    """The answer would not be what a call gives."""


class Datum(NamedTuple):
    """An answer that is already in the reader's form."""

    form: Any


class Scope:
    """A cell of a closure, or globals that are no module's."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        self.names = names


def some_function() -> None:
    """Stands for a function that the reader made, where only its type matters."""


class Host:
    """Each public method but `ask` is one question. None changes an object that was there before."""

    def __init__(
        self, function: Callable[..., Any], arguments: Sequence[Argument], example: Callable[[Any, Any], Any]
    ) -> None:
        self._entry, self.example = (function, tuple(map(tuple, arguments))), example
        self._objects: list[Any] = []
        self._handles: dict[int, int] = {}
        self._sent: dict[int, tuple[int, Any]] = {}
        self._scopes: dict[int, Any] = {}
        self._made: list[Any] = []

    def ask(self, question: str) -> str:
        method, arguments = json.loads(question)
        sent, self._made = dict(self._sent), []
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return json.dumps(self._send(getattr(self, method)(*map(self._receive, arguments)), DEEPEST))
        except (Refused, NoSource) as refusal:
            answer: Any = {"refused": str(refusal)}
        except (Exception, SystemExit) as error:
            answer = {"raised": [self.ancestors(type(error)), f"this raises {error!r}"]}
        self._sent = sent
        return json.dumps(answer)

    # Objects on their way.

    def _handle(self, value: Any) -> int:
        if id(value) not in self._handles:
            self._handles[id(value)] = len(self._objects)
            self._objects.append(value)
        return self._handles[id(value)]

    def _send(self, value: Any, depth: int) -> Any:
        kind, is_numpy = type(value), isinstance(value, np.generic)

        def parts(items: Iterable[Any]) -> list[Any]:
            return [self._send(item, depth - 1) for item in items]

        if value is None:
            return "none"
        if kind is Datum:
            return value.form
        if kind in (float, np.float64):
            return {"float": [struct.unpack("Q", struct.pack("d", value))[0], is_numpy]}
        if kind in (bool, np.bool_):
            return {"bool": [bool(value), is_numpy]}
        if kind is int or issubclass(kind, np.integer):
            return {"int": [f"{int(value):x}", is_numpy]}
        if kind in (str, np.str_):
            return {"text": value.encode(errors="replace").decode()}
        if kind in (range, slice):
            return {kind.__name__: parts((value.start, value.stop, value.step))}
        if kind is MethodType and value.__self__ is getattr(sys.modules.get("scipy.stats"), "norm", self):
            return {"library": f"scipy.stats.norm.{value.__name__}"}
        if kind is MethodType:
            return {"method": parts((value.__func__, value.__self__))}
        if kind is BuiltinMethodType and any(value.__self__ is made for made in self._made):
            return {"method": [self._send(getattr(type(value.__self__), value.__name__), depth), "none"]}
        is_array = kind is np.ndarray and (value.dtype == float or value.dtype.kind in "iub")
        size = value.size if is_array else len(value) if issubclass(kind, tuple) or kind in (list, dict) else None
        if depth > 0 and size is not None and size <= (LARGEST_DICT if kind is dict else _turaco.PYTHON_ITEMS):
            if kind is tuple or (issubclass(kind, tuple) and hasattr(kind, "_fields")):
                return {"tuple": [parts(value), None if kind is tuple else self._handle(kind)]}
            if not issubclass(kind, tuple):
                return self._send_mutable(value, parts)
        return {"foreign": self._handle(value)}

    def _send_mutable(self, value: Any, parts: Callable[[Iterable[Any]], list[Any]]) -> Any:
        """One that is sent again, unchanged, is the same object to the reader too."""
        is_array = isinstance(value, np.ndarray)
        items = list(value.flat if is_array else value.items() if isinstance(value, dict) else value)
        if is_array:
            content: Any = (value.shape, value.tobytes())
        else:
            content = [id(part) for item in items for part in (item if isinstance(value, dict) else [item])]
        handle, old = self._sent.get(id(value), (0, None))
        if old == content:
            return {"again": handle}
        sent, handle = parts(items), self._handle((value, items))
        self._sent[id(value)] = handle, content
        return {"array": [sent, handle, value.shape]} if is_array else {type(value).__name__: [sent, handle]}

    def _receive(self, datum: Any) -> Any:
        if datum == "none":
            return None
        ((kind, content),) = datum.items()
        match kind:
            case "float":
                value = struct.unpack("d", struct.pack("Q", content[0]))[0]
                return np.float64(value) if content[1] else value
            case "int":
                return np.int64(int(content[0], 16)) if content[1] else int(content[0], 16)
            case "bool":
                return np.bool_(content[0]) if content[1] else content[0]
            case "text":
                return content
            case "foreign":
                return self._objects[content]
            case "library":
                return pkgutil.resolve_name(content)
            case "range" | "slice":
                return getattr(builtins, kind)(*map(self._receive, content))
            case "method":
                return MethodType(*map(self._receive, content))
        items = [self._receive(item) for item in content[0]]
        if kind == "tuple":
            return tuple(items) if content[1] is None else tuple.__new__(self._objects[content[1]], items)
        made = np.array(items).reshape(content[2]) if kind == "array" else dict(items) if kind == "dict" else items
        self._made.append(made)
        return made

    # Names and attributes.

    def entry(self) -> Any:
        return self._entry

    def scope(self, function: FunctionType, name: str) -> Any:
        """What holds a name that is not the function's own. Functions that share it get the same object."""
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        holder = cells.get(name, function.__globals__)
        module = sys.modules.get(function.__globals__.get("__name__", ""))
        if module is not None and vars(module) is holder:
            return module
        return self._scopes.setdefault(id(holder), Scope({name: holder} if name in cells else function.__globals__))

    def name(self, scope: Scope | ModuleType, name: str) -> Any:
        if name.startswith(LABEL):
            return label(name)
        names = scope.names if isinstance(scope, Scope) else vars(scope)
        try:
            value = names[name] if name in names else vars(builtins)[name]
            return value.cell_contents if isinstance(value, CellType) else value
        except (KeyError, ValueError):
            raise NameError(f"name `{name}` is not defined") from None

    def attribute(self, owner: Any, name: str) -> Any:
        self._made.extend([owner] if isinstance(owner, str | tuple | numbers.Number | np.generic) else [])
        return getattr(owner, name)

    def member(self, owner: Any, name: str) -> tuple[str, Any]:
        """As `attribute`, for an object that the reader has changed or made. A named tuple goes by its class."""
        is_record = isinstance(owner, type) and issubclass(owner, tuple)
        if is_record and name in owner._fields:
            return "field", owner._fields.index(name)
        found = inspect.getattr_static(owner if is_record else type(owner), name, None)
        if isinstance(found, property | functools.cached_property):
            return "property", found.fget if isinstance(found, property) else found.func
        if is_record and isinstance(found, FunctionType):
            return "method", found
        return "value", getattr(owner, name)

    def stored(self, owner: Any, name: str) -> Any:
        try:
            return self.name(owner, name) if isinstance(owner, Scope) else getattr(owner, name)
        except (AttributeError, NameError):
            return Datum(MISSING)

    def setter(self, owner: Any, name: str) -> Any:
        found = inspect.getattr_static(type(owner), name, None)
        if isinstance(found, property):
            return found.fset
        if isinstance(type(owner).__setattr__, FunctionType):
            raise Refused(f"`{type(owner).__name__}` has its own `__setattr__`, which cannot be read")
        return None

    def module(self, name: str, level: int, importer: FunctionType | None, may_run: bool) -> ModuleType:
        package = importer.__globals__.get("__package__") if importer else None
        if not may_run and not level and name not in sys.modules:
            raise Refused(f"`{name}` is not imported for code that no row reaches")
        return importlib.import_module("." * level + name, package)

    def part(self, module: ModuleType, name: str) -> Any:
        return getattr(module, name) if hasattr(module, name) else importlib.import_module(f"{module.__name__}.{name}")

    def ancestors(self, exception: Any, _: str = "") -> tuple[str, ...]:
        classes = (exception if isinstance(exception, type) else type(exception)).__mro__
        return tuple(f"{each.__module__}.{each.__qualname__}" for each in classes if issubclass(each, BaseException))

    def items(self, sequence: Iterable[Any], _: str) -> tuple[Any, ...]:
        items = tuple(islice(sequence, _turaco.PYTHON_ITEMS + 1))
        if len(items) > _turaco.PYTHON_ITEMS:
            raise Refused(f"a sequence may hold at most {_turaco.PYTHON_ITEMS} items")
        return items

    def floats(self, value: Any, _: str) -> Any:
        array = np.asarray(value)
        if array.dtype.kind not in "fiub" or array.size > _turaco.PYTHON_ITEMS:
            raise Refused(f"this `{type(value).__name__}` cannot be read as an array of real numbers")
        return array.astype(float) if array.dtype.kind == "f" else array

    # Calls.

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.apply(function, arguments, ())

    def apply(self, function: Callable[..., Any], arguments: tuple[Any, ...], named: Any) -> Any:
        """Lists and arrays arrive as copies, so a call that changes one, or hands it back, must be read instead."""
        given = [(made, _snapshot(made)) for made in self._made]
        result = function(*arguments, **dict(named))
        for made, before in given:
            if _snapshot(made) != before or _holds(result, made, DEEPEST):
                raise Refused(f"`{full_name(function)}` changes or keeps its argument, which cannot be read")
        return result

    def arrange(self, function: Callable[..., Any], arguments: tuple[Any, ...], named: Any) -> Any:
        """The new positions, and whether they are a view of the old."""
        result = function(*arguments, **dict(named))
        return np.array(result), _holds(result, arguments[0], 1)

    def operate(self, method: str, first: Any, second: Any) -> Any:
        return getattr(operator, method)(first, second)

    def enter(self, manager: Any) -> Any:
        is_compiled = not isinstance(type(manager).__exit__, FunctionType)
        if not is_compiled and type(manager) not in (contextlib.nullcontext, np.errstate, warnings.catch_warnings):
            raise Refused(f"`{full_name(type(manager))}` may swallow an exception, which cannot be read")
        return manager.__enter__()

    def leave(self, manager: Any) -> None:
        manager.__exit__(None, None, None)

    def blank(self, kind: type) -> Any:
        return object.__new__(kind)

    def source(self, function: FunctionType) -> tuple[str, str, tuple[tuple[str, Any], ...]]:
        code, defaults = function.__code__, function.__defaults__ or ()
        named = zip(code.co_varnames[: code.co_argcount][::-1], defaults[::-1], strict=False)
        return *source_of(function), (*named, *(function.__kwdefaults__ or {}).items())

    def callee(self, function: Any) -> tuple[str, str, Any]:
        """Its full name, a word for how it is called, and what the reader needs for that."""
        name = full_name(function)
        package, last = name.partition(".")[0], name.rpartition(".")[2]
        if name in ("builtins.print", "_warnings.warn") or (package == "logging" and last in LOGGING):
            return name, "ignored", None
        if package in OUTSIDE or name.startswith(("numpy.random", "builtins.input", "builtins.exec", "builtins.eval")):
            return name, "outside", None
        if name in TYPES_ALONE or (package == "numpy" and last in ARRANGING):
            return name, "types" if name in TYPES_ALONE else "arranges", None
        if isinstance(function, functools.partial):
            return name, "partial", (function.func, function.args, function.keywords)
        if package in COMPILED and (model := _curve(function)):
            return name, "partial", (Datum({"library": model[0]}), model[1:], {})
        if isinstance(function, np.vectorize):
            dtypes = [np.dtype(each).name for each in function.otypes or ()]
            if len(dtypes) > 1 or function.excluded or function.signature:
                return name, "opaque", " with these options"
            return (
                name,
                "partial",
                (Datum({"library": "numpy._vectorized"}), (function.pyfunc, next(iter(dtypes), None)), {}),
            )
        if package in COMPILED:
            return name, "opaque", ""
        if (inner := wrapped(function)) is not None:
            if hasattr(function, "cache_info"):
                return name, "partial", (Datum({"library": "functools._cached"}), (inner,), {})
            return name, "wrapper", inner
        if isinstance(function, FunctionType):
            return name, "source", None
        if isinstance(function, type) and issubclass(function, tuple) and hasattr(function, "_field_defaults"):
            fields, defaults = getattr(function, "_fields", ()), function._field_defaults
            return name, "record", tuple((each, defaults[each]) if each in defaults else (each,) for each in fields)
        if isinstance(function, type) and function.__new__ is object.__new__:
            return name, "class", getattr(function, "__init__", None)
        if not isinstance(function, type) and isinstance(type(function).__call__, FunctionType):
            return name, "wrapper", function.__call__
        return name, "opaque", ", since it is compiled"


def _curve(curve: Any) -> tuple[Any, ...]:
    """For an interpolant or a polynomial, the name of the reader's model of it and that model's first arguments."""
    classes = {each.__name__ for each in type(curve).__mro__}
    extrapolate = getattr(curve, "extrapolate", True)
    rule = extrapolate if isinstance(extrapolate, str) else "extrapolate" if extrapolate else "nan"
    if "Polynomial" in classes:
        return "numpy.polynomial.polynomial._mapped", curve.coef, *curve.mapparms()
    if "PPoly" in classes and curve.c.ndim == 2:
        return "scipy.interpolate._pieces", curve.x, curve.c, rule
    if "BSpline" in classes and curve.c.ndim == 1:
        return "scipy.interpolate._spline", curve.tck, rule
    if "UnivariateSpline" in classes:
        return "scipy.interpolate._spline", curve._eval_args, ("extrapolate", "zeros", "raise", "const")[curve.ext]
    if "interp1d" in classes and curve._kind == "linear" and curve.y.ndim == 1:
        if isinstance(curve.fill_value, str):
            return (
                "scipy.interpolate._pieces",
                curve.x,
                (np.diff(curve.y) / np.diff(curve.x), curve.y[:-1]),
                "extrapolate",
            )
        fills = None if curve.bounds_error else tuple(np.broadcast_to(curve.fill_value, 2).tolist())
        return "scipy.interpolate._line", curve.x, curve.y, fills
    return ()


def wrapped(function: Any) -> Any:
    """What a cache, a compiler or `numpy.vectorize` was given, if the function is one of those."""
    if isinstance(function, FunctionType | MethodType | type):
        return None
    holder = getattr(function, "_dispatcher", function)
    return next((getattr(holder, name) for name in ("py_func", "pyfunc", "__wrapped__") if hasattr(holder, name)), None)


def full_name(value: Any) -> str:
    """Such as `numpy.sin`. An object with no name of its own goes by its class."""
    name = str(value) if isinstance(value, np.dtype) else getattr(value, "__name__", None)
    if not isinstance(name, str):
        return f"{full_name(type(value))} object"
    for module in NAMED_MODULES:
        if vars(sys.modules.get(module, operator)).get(name) is value and module in sys.modules:
            return f"{module}.{name}"
    owner = getattr(value, "__objclass__", value)
    home = "numpy" if isinstance(value, np.dtype) else getattr(owner, "__module__", None)
    if isinstance(value, BuiltinMethodType) and home is None:
        home = type(value.__self__).__module__
    is_disguised = wrapped(value) is not None or (isinstance(value, FunctionType) and hasattr(value, "__wrapped__"))
    return f"{home}.{getattr(value, '__qualname__', name)}{' wrapper' * (is_disguised and home in NAMED_MODULES)}"


def _snapshot(made: Any) -> Any:
    if isinstance(made, np.ndarray):
        return made.shape, made.tobytes()
    return [(id(key), id(value)) for key, value in made.items()] if isinstance(made, dict) else list(map(id, made))


def _holds(result: Any, made: Any, depth: int) -> bool:
    if isinstance(result, np.ndarray) and isinstance(made, np.ndarray):
        return bool(np.may_share_memory(result, made))
    parts = result.values() if type(result) is dict else result if type(result) in (list, tuple) else ()
    return result is made or (depth > 0 and any(_holds(part, made, depth - 1) for part in parts))
