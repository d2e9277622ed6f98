"""What the reader's own functions lack of SciPy."""

import math

import _reader
import numpy
import scipy


def _lambert(z, branch):
    """A series starts Halley's method, each of whose steps triples the digits."""
    if z < -0.25:
        root = numpy.sqrt(2 * (math.e * z + 1)) * (-1 if branch else 1)
        w = root * (1 - root * (1 / 3 - root * 11 / 72)) - 1
    elif branch:
        logarithm = numpy.log(-z)
        w = logarithm - numpy.log(-logarithm) * (1 - 1 / logarithm)
    else:
        logarithm = numpy.log1p(z)
        w = logarithm * (1 - numpy.log1p(logarithm) / (2 + logarithm))
    for _ in range(4):
        miss = w - z * numpy.exp(-w)
        w -= miss / (w + 1 - (w + 2) * miss / (2 * w + 2))
    return w


def _normal_cdf(x):
    return 0.5 * _reader.scipy.special.erfc(numpy.divide(x, -math.sqrt(2)))


def _spline(knots, coefficients, degree, x):
    """De Boor's recurrence. `coefficients` is a function of a position."""
    knots = tuple(knots)
    span = degree + numpy.searchsorted(knots[degree + 1 : len(knots) - degree - 1], x, "right")
    values = [coefficients(span + (index - degree)) for index in range(degree + 1)]
    for level in range(1, degree + 1):
        for index in range(degree, level - 1, -1):
            low, high = knots[span + (index - degree)], knots[span + (index + 1 - level)]
            values[index] = ((high - x) * values[index - 1] + (x - low) * values[index]) / (high - low)
    return values[degree]


def _continued(curve, ends, x):
    """`ends` holds the two ends of a curve, and a word for what it gives outside them."""
    low, high, rule = ends
    x = numpy.asarray(x)
    if rule == "extrapolate":
        return curve(x)
    if rule in ("periodic", "const"):
        return curve(low + (x - low) % (high - low) if rule == "periodic" else numpy.clip(x, low, high))
    is_outside = (x < low) | (x > high)
    if rule == "raise" and numpy.any(is_outside):
        raise ValueError
    return curve(x) if rule == "raise" else numpy.where(is_outside, 0.0 if rule == "zeros" else math.nan, curve(x))


class _constants:
    pi = math.pi


class _special:
    def lambertw(z, k=0, tol=1e-8):
        if k not in (0, -1):
            _reader.unsupported("a complex branch of `lambertw`")
        return _reader.quietly(_reader.elementwise, _lambert, z, k)

    def exp10(x):
        return numpy.float_power(10, x)

    ndtr = _normal_cdf

    def logit(p):
        return numpy.log(numpy.divide(p, numpy.subtract(1, p)))

    def xlogy(x, y):
        return numpy.where(numpy.equal(x, 0), 0.0, numpy.multiply(x, numpy.log(y)))[()]


class _stats:
    class _norm:
        def cdf(x, loc=0, scale=1):
            return _normal_cdf(numpy.subtract(x, loc) / scale)

        def sf(x, loc=0, scale=1):
            return _normal_cdf(numpy.subtract(loc, x) / scale)

        def pdf(x, loc=0, scale=1):
            return numpy.exp(-0.5 * numpy.square(numpy.subtract(x, loc) / scale)) / (math.sqrt(math.tau) * scale)


class _interpolate:
    def splev(x, tck):
        knots, coefficients, degree = tck
        coefficients = tuple(coefficients)
        return numpy.asarray(_reader.elementwise(lambda x: _spline(knots, lambda at: coefficients[at], degree, x), x))

    def _pieces(breaks, coefficients, rule, x):
        """A `PPoly`, such as a `CubicSpline`."""

        def curve(x):
            at = numpy.searchsorted(breaks[1:-1], x, "right")
            return numpy.polyval([row[at] for row in coefficients], x - breaks[at])

        _reader.need_sorted(breaks)
        return numpy.asarray(_continued(curve, (breaks[0], breaks[-1], rule), x))

    def _spline(tck, rule, x):
        knots, _, degree = tck
        return _continued(lambda x: scipy.interpolate.splev(x, tck), (knots[degree], knots[-degree - 1], rule), x)

    def _line(places, values, fills, x):
        """A linear `interp1d`. Without `fills` for the two ends, it raises outside its range."""
        if fills is None and numpy.any((x < places[0]) | (x > places[-1])):
            raise ValueError
        return numpy.asarray(numpy.interp(x, places, values, *(fills or ())))

    def bisplev(x, y, tck):
        if numpy.size(x) > 1 or numpy.size(y) > 1:
            _reader.unsupported("`bisplev` on a grid")
        across, down, coefficients, first, second = tck
        coefficients, width = tuple(coefficients), len(down) - second - 1
        x = _reader.quietly(numpy.clip, numpy.ravel(x)[0], across[first], across[-first - 1])
        y = _reader.quietly(numpy.clip, numpy.ravel(y)[0], down[second], down[-second - 1])
        return _spline(
            across, lambda row: _spline(down, lambda at: coefficients[row * width + at], second, y), first, x
        )
