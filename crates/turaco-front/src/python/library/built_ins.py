"""Python's built-ins, for the reader. A class `_list` holds the methods of `list`, and `get_x` is the attribute `x`."""

import _reader


def MISSING():
    """Stands for an argument that was not given."""


def print(*values, **options):
    pass


def abs(x):
    return _reader.each_way(_magnitude, x)


def _magnitude(x):
    if _reader.kind(x) == "ndarray":
        return _reader.elementwise(abs, x)
    if _reader.kind(x) == "bool":
        return x if _reader.is_numpy(x) else int(x)
    return -x if x < 0 else x


def pow(base, exponent):
    return base**exponent


def divmod(a, b):
    return a // b, a % b


def _halves(x):
    scaled = 134217729.0 * x
    high = scaled - (scaled - x)
    return high, x - high


def _round_to(x, scale):
    """Python rounds the exact product. That differs from the rounded one only where the latter is a tie."""
    product = x * scale
    (a, b), (c, d) = _halves(x), _halves(scale)
    lost = a * c - product + a * d + b * c + b * d
    whole = _reader.math.rint(product)
    if product - whole == 0.5 and lost > 0:
        whole += 1
    elif product - whole == -0.5 and lost < 0:
        whole -= 1
    return whole / scale if abs(product) < 2.0**52 else x


def round(number, ndigits=None):
    is_whole = _reader.kind(number) != "float"
    if ndigits is None:
        return +number if is_whole else int(_reader.math.rint(number))
    if ndigits < 0:
        rounded = _reader.math.rint(number / 10**-ndigits) * 10**-ndigits
        return int(rounded) if is_whole else rounded
    if is_whole:
        return +number
    if ndigits > 22:
        _reader.unsupported("rounding to so many digits")
    if _reader.is_numpy(number):
        return _reader.numpy.rint(number * 10.0**ndigits) / 10.0**ndigits
    return _reader.quietly(_round_to, number, 10.0**ndigits)


def _extreme(keeps, keeps_tie, values, key, default):
    best = best_key = MISSING
    for value in values[0] if len(values) == 1 else values:
        if best is MISSING:
            best, best_key = value, value if key is None else key(value)
        elif key is None and _reader.kind(value) == "float":
            best = best_key = best if keeps(best, value) else value
        else:
            own = value if key is None else key(value)
            best, best_key = (best, best_key) if keeps_tie(best_key, own) else (value, own)
    if best is MISSING and default is MISSING:
        raise ValueError
    return default if best is MISSING else best


def min(*values, key=None, default=MISSING):
    return _extreme(lambda a, b: not b <= a, lambda a, b: not b < a, values, key, default)


def max(*values, key=None, default=MISSING):
    return _extreme(lambda a, b: not a <= b, lambda a, b: not a < b, values, key, default)


def sum(values, start=0):
    for value in values:
        start = start + value
    return start


def any(values):
    if _reader.kind(values) == "iterator":
        return next((True for value in values if value), False)
    found = False
    for value in values:
        found = found or bool(value)
    return found


def all(values):
    return not any((not value for value in values) if _reader.kind(values) == "iterator" else [not v for v in values])


def next(iterator, default=MISSING):
    for item in iterator:
        return item
    if default is MISSING:
        raise StopIteration
    return default


def enumerate(items, start=0):
    counts = [start - 1]

    def numbered(item):
        counts[0] += 1
        return counts[0], item

    return (numbered(item) for item in items)


def _indexed(items):
    """A list is kept, so that a loop sees the changes that it makes."""
    if _reader.kind(items) != "iterator":
        return items if _reader.kind(items) in ("list", "ndarray") else tuple(items)
    taken = tuple(items)
    _reader.spoil(items)
    return taken


def zip(*sequences, strict=False):
    columns = [_indexed(sequence) for sequence in sequences]
    length = min([len(column) for column in columns], default=0)
    if strict and length != max([len(column) for column in columns], default=0):
        raise ValueError
    if len(columns) == 2:
        first, second = columns
        return ((first[row], second[row]) for row in range(length))
    return (tuple([column[row] for column in columns]) for row in range(length))


def reversed(items):
    items = _indexed(items)
    return (items[index] for index in range(len(items) - 1, -1, -1))


def map(function, *sequences):
    if len(sequences) == 1:
        return (function(item) for item in sequences[0])
    return (function(*items) for items in zip(*sequences))


def filter(test, items):
    return (item for item in items if (item if test is None else test(item)))


def sorted(items, *, key=None, reverse=False):
    pairs = [(item if key is None else key(item), item) for item in items]
    for end in range(1, len(pairs)):
        for at in range(end, 0, -1):
            first, second = pairs[at - 1], pairs[at]
            swaps = first[0] < second[0] if reverse else second[0] < first[0]
            if _reader.is_constant(swaps) and not swaps and _reader.is_constant(pairs[:at]):
                break
            pairs[at - 1], pairs[at] = (second, first) if swaps else (first, second)
    return [item for _, item in pairs]


def dict(entries=(), /, **named):
    made = _reader.new_dict()
    made.update(entries, **named)
    return made


class _float:
    def get_real(self):
        return self

    def get_imag(self):
        return 0 * self

    def conjugate(self):
        return self

    def is_integer(self):
        return self % 1 == 0


def _index(items, wanted):
    for position, item in enumerate(items):
        if item == wanted:
            return position
    raise ValueError


def _joined(first, second):
    return tuple(first) + tuple(second)


class _tuple:
    def index(self, value):
        return _reader.quietly(_index, self, value)


class _list:
    def append(self, item):
        _reader.refill(self, _joined(self, [item]))

    def extend(self, items):
        _reader.refill(self, _joined(self, items))

    def insert(self, index, item):
        self[index:index] = (item,)

    def pop(self, index=-1):
        item = self[index]
        self[index : index + 1 or None] = ()
        return item

    def copy(self):
        return list(self)

    def clear(self):
        _reader.refill(self, ())

    def reverse(self):
        _reader.refill(self, self[::-1])

    def sort(self, *, key=None, reverse=False):
        _reader.refill(self, sorted(self, key=key, reverse=reverse))

    def index(self, value):
        return _reader.quietly(_index, self, value)


def _find(entries, key, default):
    for own, value in _reader.content(entries):
        if own == key:
            return value
    return default


def _put(pairs, entries, key, value):
    for position in range(len(pairs)):
        if pairs[position][0] == key:
            return _reader.refill(entries, (*pairs[:position], (pairs[position][0], value), *pairs[position + 1 :]))
    return _reader.refill(entries, (*pairs, (key, value)))


class _dict:
    def __getitem__(self, key):
        if key not in self:
            raise KeyError
        return _reader.quietly(_find, self, key, _reader.content(self)[-1][1])

    def __setitem__(self, key, value):
        _reader.quietly(_reader.each_way, _put, _reader.content(self), self, key, value)

    def __iter__(self):
        return (key for key, _ in _reader.content(self))

    def get(self, key, default=None):
        return _reader.quietly(_find, self, key, default)

    def setdefault(self, key, default=None):
        self[key] = self.get(key, default)
        return self[key]

    def pop(self, key, default=MISSING):
        value = self[key] if default is MISSING else self.get(key, default)
        _reader.refill(self, [pair for pair in _reader.content(self) if pair[0] != key])
        return value

    def keys(self):
        return _reader.view(list(self), self)

    def values(self):
        return _reader.view([value for _, value in _reader.content(self)], self)

    def items(self):
        return _reader.view(list(_reader.content(self)), self)

    def update(self, entries=(), /, **named):
        for key, value in entries.items() if _reader.kind(entries) in ("dict", "object") else entries:
            self[key] = value
        for key, value in named.items():
            self[key] = value

    def copy(self):
        return dict(self)
