"""What the reader's own functions lack of NumPy. The class `_ndarray` also serves NumPy's scalars."""

import builtins
import math

import _reader

pi = math.pi
e = math.e
inf = math.inf
nan = math.nan
newaxis = None

KINDS = (
    ("float", ("builtins.float", "numpy.float64", "numpy.double", "float", "float64", "f8", "d")),
    ("int", ("builtins.int", "numpy.int64", "numpy.int32", "numpy.intp", "int", "int64", "i8")),
    ("bool", ("builtins.bool", "numpy.bool", "numpy.bool_", "bool")),
    ("int or float", ("int or float",)),
)


def _kind(dtype):
    for kind, names in KINDS:
        if dtype is None or _reader.name(dtype) in names:
            return "" if dtype is None else kind
    return _reader.unsupported("an array of this type")


def _universal(function):
    return lambda *operands: _reader.elementwise(function, *operands)


# Making arrays, and their shapes.


def array(a, dtype=None, *, copy=True, ndmin=0):
    if not copy and _reader.kind(a) == "ndarray" and (dtype is None or _kind(dtype) == _reader.element_kind(a)):
        made = a
    else:
        made = _reader.array(a, _kind(dtype))
    return made if not ndmin or ndim(made) >= ndmin else reshape(made, (1,) * (ndmin - ndim(made)) + shape(made))


def asarray(a, dtype=None):
    return array(a, dtype, copy=False)


asanyarray = asarray


def copy(a):
    return array(a)


def float64(x):
    return _reader.elementwise(float, x)


double = float64


def int64(x):
    return _reader.elementwise(int, x)


def atleast_1d(a):
    return array(a, copy=False, ndmin=1)


def shape(a):
    return _reader.shape(a)


def ndim(a):
    return len(shape(a))


def size(a):
    return math.prod(shape(a))


def isscalar(a):
    return _reader.kind(a) in ("float", "int", "bool", "str")


def _lengths(lengths):
    return (lengths,) if _reader.kind(lengths) == "int" else tuple(lengths)


def reshape(a, lengths):
    known = math.prod([length for length in _lengths(lengths) if length >= 0])
    return _reader.reshaped(a, tuple([length if length >= 0 else size(a) // known for length in _lengths(lengths)]))


def ravel(a):
    return _reader.reshaped(a, (size(a),))


def squeeze(a, axis=None):
    axes = range(ndim(a)) if axis is None else [each % ndim(a) for each in _lengths(axis)]
    return reshape(a, [length for at, length in enumerate(shape(a)) if length != 1 or at not in axes])


def broadcast_arrays(*arrays, subok=False):
    return tuple([asarray(_reader.elementwise(lambda own, *others: own, a, *arrays)) for a in arrays])


def _store(result, out, where=True):
    """What `out=` and `where=` do."""
    if out is None:
        return result
    out[...] = _reader.elementwise(lambda holds, new, old: new if holds else old, where, result, out)
    return out


def full(shape, fill_value, dtype=None):
    made = reshape(array([ravel(fill_value)[0]] * math.prod(_lengths(shape)), dtype), shape)
    made[...] = fill_value
    return made


def zeros(shape, dtype=float):
    return full(shape, 0, dtype)


def ones(shape, dtype=float):
    return full(shape, 1, dtype)


empty = zeros


def full_like(a, fill_value, dtype=None):
    return full(shape(a), fill_value, _reader.element_kind(a) if dtype is None else dtype)


def zeros_like(a, dtype=None):
    return full_like(a, 0, dtype)


def ones_like(a, dtype=None):
    return full_like(a, 1, dtype)


empty_like = zeros_like


def arange(start, stop=None, step=1):
    start, stop = (0, start) if stop is None else (start, stop)
    return array([start + index * (start + step - start) for index in range(math.ceil((stop - start) / step))])


def linspace(start, stop, num=50, endpoint=True):
    step = (stop - start) / builtins.max(num - 1 if endpoint else num, 1)
    return array([stop if endpoint and 0 < index == num - 1 else index * step + start for index in range(num)], float)


def diff(a):
    return asarray(a)[..., 1:] - asarray(a)[..., :-1]


# Functions of each element.


@_universal
def absolute(x):
    return -x if x < 0 else x


abs = absolute


def _promoting(function):
    """For one that gives either operand, where an integer beside a float becomes a float."""
    return _universal(lambda a, b: function(a, b) if _reader.kind(a) == _reader.kind(b) else function(*array([a, b])))


@_promoting
def minimum(a, b):
    return a if not b <= a and not _reader.is_met_nan(b) else b


@_promoting
def maximum(a, b):
    return a if not a <= b and not _reader.is_met_nan(b) else b


@_promoting
def fmin(a, b):
    return a if a < b or _reader.is_met_nan(b) else b


@_promoting
def fmax(a, b):
    return a if a > b or _reader.is_met_nan(b) else b


def clip(a, a_min=None, a_max=None, *, min=None, max=None):
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    raised = a if low is None else maximum(a, low)
    return raised if high is None else minimum(raised, high)


def where(condition, x, y):
    chosen = _reader.elementwise(lambda holds, a, b: a if holds else b, condition, x, y)
    return _reader.array(chosen, "float" if "float" in (_reader.element_kind(x), _reader.element_kind(y)) else "")


def select(condlist, choicelist, default=0):
    is_float = "float" in [_reader.element_kind(each) for each in (*choicelist, default)]

    def first(*parts):
        for index in range(len(condlist)):
            if parts[index]:
                return parts[len(condlist) + index]
        return parts[-1]

    return _reader.array(_reader.elementwise(first, *condlist, *choicelist, default), "float" if is_float else "")


def piecewise(x, condlist, funclist):
    pieces = [piece(asarray(x)) if _reader.kind(piece) in ("function", "object") else piece for piece in funclist]
    default = pieces[-1] if len(pieces) > len(condlist) else 0
    return array(select(list(condlist)[::-1], pieces[: len(condlist)][::-1], default), _reader.element_kind(x))


@_universal
def heaviside(x, at_zero):
    return 0.0 if x < 0 else 1.0 if x > 0 else float(at_zero)


def round(a, decimals=0):
    if _reader.element_kind(a) in ("int", "bool") and decimals >= 0:
        return a
    if decimals > 0:
        return _reader.numpy.rint(multiply(a, 10.0**decimals)) / 10.0**decimals
    return _reader.numpy.rint(divide(a, 10.0**-decimals)) * 10.0**-decimals if decimals else _reader.numpy.rint(a)


around = round
isnan = _universal(_reader.isnan)
isinf = _universal(_reader.isinf)
isfinite = _universal(math.isfinite)
copysign = _universal(math.copysign)
negative = _universal(lambda x: -x)
square = _universal(lambda x: x * x)
reciprocal = _universal(lambda x: int(1 / x) if _reader.kind(x) != "float" else full_like(x, 1 / x)[()])
sinc = _universal(lambda x: 1.0 if x == 0 else math.sin(pi * x) / (pi * x))
add = _universal(lambda a, b: a + b)
subtract = _universal(lambda a, b: a - b)
multiply = _universal(lambda a, b: a * b)
divide = true_divide = _universal(lambda a, b: a / b)
floor_divide = _universal(lambda a, b: a // b)
mod = remainder = _universal(lambda a, b: a % b)
power = pow = _universal(lambda a, b: a**b)
float_power = _universal(lambda a, b: float64(a) ** b)
less = _universal(lambda a, b: a < b)
less_equal = _universal(lambda a, b: a <= b)
greater = _universal(lambda a, b: a > b)
greater_equal = _universal(lambda a, b: a >= b)
equal = _universal(lambda a, b: a == b)
not_equal = _universal(lambda a, b: a != b)
logical_and = _universal(lambda a, b: bool(a) & bool(b))
logical_or = _universal(lambda a, b: bool(a) | bool(b))
logical_xor = _universal(lambda a, b: bool(a) ^ bool(b))
logical_not = _universal(lambda x: not x)


def real(val):
    return val if _reader.kind(val) == "ndarray" else _reader.elementwise(lambda x: x, val)


@_universal
def logaddexp(a, b):
    high, low = (a, b) if a > b else (b, a)
    return high + _reader.numpy.log1p(_reader.numpy.exp(low - high))


def nan_to_num(x, copy=True, nan=0.0, posinf=1.7976931348623157e308, neginf=-1.7976931348623157e308):
    def finite(x):
        return nan if _reader.isnan(x) else (posinf if x > 0 else neginf) if _reader.isinf(x) else x

    return _reader.elementwise(finite, x)


def isclose(a, b, rtol=1e-5, atol=1e-8):
    def is_close(a, b):
        return a == b or (builtins.abs(a - b) <= atol + rtol * builtins.abs(b) and builtins.abs(b) < inf)

    return _reader.quietly(_reader.elementwise, is_close, a, b)


def allclose(a, b, rtol=1e-5, atol=1e-8):
    return bool(all(isclose(a, b, rtol, atol)))


# Reductions.


def _reduce(combine, a, axis, keepdims, start=None):
    a = asarray(a) if start is None else _reader.unmasked(a, start)
    if keepdims:
        lengths = [1 if axis is None or at == axis % ndim(a) else length for at, length in enumerate(shape(a))]
        return reshape(_reduce(combine, a, axis, False, start), lengths)
    if axis is not None and ndim(a) > 1 and axis % ndim(a) > 0:
        return array([_reduce(combine, row, axis % ndim(a) - 1, False, start) for row in a])
    for row in ravel(a) if axis is None or ndim(a) == 0 else a:
        start = row if start is None else combine(start, row)
    if start is None:
        raise ValueError
    return _reader.elementwise(lambda x: x, start)


def sum(a, axis=None, *, keepdims=False):
    return _reduce(lambda total, x: total + x, a, axis, keepdims, 0)


def prod(a, axis=None, *, keepdims=False):
    return _reduce(lambda total, x: total * x, a, axis, keepdims, 1)


def min(a, axis=None, *, keepdims=False):
    return _reduce(minimum, a, axis, keepdims)


def max(a, axis=None, *, keepdims=False):
    return _reduce(maximum, a, axis, keepdims)


amin = min
amax = max


def any(a, axis=None, *, keepdims=False):
    return _reduce(logical_or, a, axis, keepdims, False)


def all(a, axis=None, *, keepdims=False):
    return _reduce(logical_and, a, axis, keepdims, True)


def mean(a, axis=None):
    return sum(a, axis) / (size(a) if axis is None else shape(a)[axis])


def argmin(a):
    a = ravel(a)
    return int64(builtins.min(range(len(a)), key=lambda index: a[index]))


def argmax(a):
    a = ravel(a)
    return int64(builtins.max(range(len(a)), key=lambda index: a[index]))


def cumsum(a):
    total = 0
    return array([total := total + x for x in ravel(a)])


def dot(a, b):
    a, b = asarray(a), asarray(b)
    if ndim(a) == 0 or ndim(b) == 0:
        return a * b
    if ndim(b) > 2:
        _reader.unsupported("a product with more than two axes")
    if ndim(a) > 1:
        return array([dot(row, b) for row in a])
    return builtins.sum([x * y for x, y in zip(a, b, strict=True)])


matmul = dot


def outer(a, b):
    return ravel(a)[:, None] * ravel(b)


def cross(a, b):
    (x, y, z), (u, v, w) = ravel(a), ravel(b)
    return array([y * w - z * v, z * u - x * w, x * v - y * u])


def trapezoid(y, x=None, dx=1.0):
    y = asarray(y)
    return sum((dx if x is None else diff(x)) * (y[..., 1:] + y[..., :-1]) / 2.0, -1)


trapz = trapezoid


def polyval(p, x):
    total = full(shape(x), p[0])[()]
    for coefficient in p[1:]:
        total = total * asarray(x) + coefficient
    return total


# Tables.


def _count(table, precedes):
    """How many entries at the start pass a test, by a binary search of a fixed number of steps."""
    count, rest = 0, len(table)
    while rest > 1:
        half = rest // 2
        count = count + half if precedes(table[count + (half - 1)]) else count
        rest -= half
    return count + 1 if rest and precedes(table[count]) else count


def searchsorted(a, v, side="left"):
    table = tuple(a)
    _reader.need_sorted(table)

    def place(x):
        return _count(table, lambda entry: entry < x if side == "left" else entry <= x)

    return _reader.quietly(_reader.elementwise, place, v)


def digitize(x, bins, right=False):
    if bins[0] > bins[-1]:
        return len(bins) - digitize(x, bins[::-1], right)
    return searchsorted(bins, x, "left" if right else "right")


def interp(x, xp, fp, left=None, right=None):
    places, values = tuple(asarray(xp, float)), tuple(asarray(fp, float))
    _reader.need_sorted(places)
    slopes = tuple(diff(values) / diff(places))

    def line(x):
        if _reader.is_met_nan(x):
            return nan
        if x < places[0]:
            return values[0] if left is None else float(left)
        if x >= places[-1]:
            return values[-1] if right is None or x == places[-1] else float(right)
        at = _count(places[1:-1], lambda place: place <= x)
        return slopes[at] * (x - places[at]) + values[at]

    return _reader.quietly(_reader.elementwise, line, x)


def _vectorized(function, dtype, *operands):
    """Without `dtype`, the first result sets the type of all."""
    results = _reader.elementwise(lambda *row: function(*[_reader.plain(x) for x in row]), *operands)
    return (
        asarray(results)
        if dtype is None and size(results) == 1
        else array(results, _reader.element_kind(results) if dtype is None else dtype)
    )


def vectorize(pyfunc=None, otypes=None):
    if pyfunc is None:
        return lambda function: vectorize(function, otypes)
    if otypes is not None and len(otypes) != 1:
        _reader.unsupported("`vectorize` with several results")
    return lambda *operands: _vectorized(pyfunc, None if otypes is None else next(iter(otypes)), *operands)


class _linalg:
    def norm(x, ord=None, axis=None):
        if ord is not None and (ord != 2 or (axis is None and ndim(x) > 1)):
            _reader.unsupported("this norm")
        return _reader.numpy.sqrt(sum(square(x), axis))


class _polynomial:
    class _polynomial:
        def polyval(x, c):
            return polyval(c[::-1], x)

        def _mapped(c, shift, scale, x):
            """A `Polynomial`."""
            return polyval(c[::-1], shift + scale * asarray(x))

    class _chebyshev:
        def chebval(x, c):
            later, last = 0, 0
            for coefficient in c[:0:-1]:
                later, last = coefficient + 2 * asarray(x) * later - last, later
            return c[0] + asarray(x) * later - last


class _ndarray:
    get_shape = shape
    get_ndim = ndim
    get_size = size
    get_real = real
    all = all
    any = any
    argmax = argmax
    argmin = argmin
    clip = clip
    copy = copy
    cumsum = cumsum
    dot = dot
    max = max
    mean = mean
    min = min
    prod = prod
    ravel = ravel
    round = round
    squeeze = squeeze
    sum = sum

    def __iter__(self):
        return (self[index] for index in range(len(self)))

    def get_T(self):
        if ndim(self) > 2:
            _reader.unsupported("the transpose of more than two axes")
        return self if ndim(self) < 2 else _reader.view([self[:, column] for column in range(shape(self)[1])], self)

    def astype(self, dtype, copy=True):
        return array(self, dtype, copy=copy) if _reader.kind(self) == "ndarray" else array(self, dtype)[()]

    def reshape(self, *lengths):
        return reshape(self, lengths[0] if len(lengths) == 1 else lengths)

    def flatten(self):
        return array(ravel(self))

    def item(self):
        return _reader.plain(self)

    def tolist(self):
        return [row.tolist() for row in self] if ndim(self) else _reader.plain(self)

    def fill(self, value):
        self[...] = value
