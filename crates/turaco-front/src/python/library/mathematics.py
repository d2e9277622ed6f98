"""What the reader's own functions lack of `math`."""

import _reader

pi = 3.141592653589793
e = 2.718281828459045
tau = 6.283185307179586
inf = float("inf")
nan = float("nan")


def log(x, base=None):
    return _reader.math.log(x) if base is None else _reader.math.log(x) / _reader.math.log(base)


def hypot(*sides):
    length = sides[0] if len(sides) > 1 else 0.0
    for side in sides[1:] or sides:
        length = _reader.math.hypot(length, side)
    return length


def copysign(x, sign):
    size = abs(float(x))
    return -size if sign < 0 or (sign == 0 and _reader.numpy.arctan2(sign, -1.0) < 0) else size


def dist(p, q):
    return hypot(*[a - b for a, b in zip(p, q, strict=True)])


def isnan(x):
    return _reader.isnan(x)


def isinf(x):
    return _reader.isinf(x)


def isfinite(x):
    return not (_reader.isnan(x) or _reader.isinf(x))


def _is_close(a, b, relative, absolute):
    gap = abs(a - b)
    return a == b or (gap < inf and gap <= max(relative * max(abs(a), abs(b)), absolute))


def isclose(a, b, *, rel_tol=1e-9, abs_tol=0.0):
    return bool(_reader.quietly(_is_close, a, b, rel_tol, abs_tol))


def fsum(values):
    """Keeps what each addition loses, which makes it as good as a sum in twice the precision."""
    total, lost = 0, 0
    for value in values:
        before, total = total, total + float(value)
        if _reader.kind(before) == "float":
            part = total - before
            lost = lost + ((before - (total - part)) + (value - part))
    return float(lost + total)


def prod(values, *, start=1):
    for value in values:
        start = start * value
    return start


def sumprod(p, q):
    return sum([a * b for a, b in zip(p, q, strict=True)])


def factorial(n):
    if n < 0:
        raise ValueError
    return prod(range(2, n + 1))


def comb(n, k):
    return prod(range(n - k + 1, n + 1)) // factorial(k)


def ldexp(x, exponent):
    return x * 2.0**exponent


def modf(x):
    whole = float(_reader.math.trunc(x))
    return x - whole, whole
