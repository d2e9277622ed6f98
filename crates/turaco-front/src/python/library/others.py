"""The parts of other packages that the reader knows. The class `_name` is the package `name`."""

import _reader
import numpy


def _unchanged(function=None, *more, **options):
    """A decorator that keeps a function's values, with or without options."""
    return function if _reader.kind(function) == "function" else lambda function: function


def _nothing(*values, **options):
    pass


def _caching(function=None, *more, **options):
    if _reader.kind(function) != "function":
        return _caching
    return lambda *given, **named: _reader.cached(function(*given, **named))


def _mapping(function=None, *more, **options):
    return _mapping if _reader.kind(function) != "function" else lambda *given: _reader.elementwise(function, *given)


class _functools:
    cache = lru_cache = _caching

    def _cached(function, /, *given, **named):
        return _reader.cached(function(*given, **named))

    def wraps(wrapped):
        return _unchanged

    def partial(function, /, *first, **named):
        return lambda *more, **later: function(*first, *more, **{**named, **later})

    def reduce(function, items, *start):
        total, *rest = (*start, *items)
        for item in rest:
            total = function(total, item)
        return total


class _numba:
    jit = njit = _unchanged
    vectorize = _mapping


class _jax:
    jit = _unchanged


class _warnings:
    warn = _nothing


class _typing:
    TYPE_CHECKING = False

    def cast(kind, value):
        return value


class _sys:
    class _float_info:
        epsilon = 2.0**-52
        max = 1.7976931348623157e308
        min = 2.0**-1022


class _bisect:
    def bisect_left(a, x):
        return int(numpy.searchsorted(a, x, "left"))

    def bisect_right(a, x):
        return int(numpy.searchsorted(a, x, "right"))

    def bisect(a, x):
        return int(numpy.searchsorted(a, x, "right"))


class _itertools:
    def chain(*sequences):
        return (item for sequence in sequences for item in sequence)

    def pairwise(items):
        items = tuple(items)
        return zip(items, items[1:])


class _operator:
    def add(a, b):
        return a + b

    def sub(a, b):
        return a - b

    def mul(a, b):
        return a * b

    def truediv(a, b):
        return a / b


def _copied(x, part):
    kind = _reader.kind(x)
    if kind == "dict":
        return {key: part(value) for key, value in x.items()}
    if kind in ("list", "tuple"):
        return [part(item) for item in x] if kind == "list" else tuple([part(item) for item in x])
    if kind == "object":
        _reader.unsupported("a copy of this")
    return x.copy() if kind == "ndarray" else x


def _deep_copy(x):
    return _copied(x, _deep_copy)


class _copy:
    deepcopy = _deep_copy

    def copy(x):
        return _copied(x, lambda part: part)
