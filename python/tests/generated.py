"""Random Python functions of `x` and `y`, which use as much of the language as a file that is not run may."""

import random

PREAMBLE = """\
import math
import numpy as np
from bisect import bisect_right

GAIN = 3
TABLE = [0.5, -1.25, 2.0, 0.75, -0.5]
ROWS = [[1.0, 2.0], [3.0, 5.0], [-1.0, 0.25]]
for row in ROWS:
    row[1] *= GAIN


def scaled(value, by=GAIN, *more, shift=0.0):
    if value > 1.5:
        return shift + len(more)
    return value * by + shift


def push(items, value):
    items[0] += value
    return items[-1]


def checked(value):
    if value < -0.8:
        raise ValueError(f"{value} is too low")
    assert value < 5
    return value + 1


GAIN = 2
"""

NUMBERS = ("x", "y", "a", "b", "c")


class Writer:
    def __init__(self, seed, has_try):
        self.random, self.names, self.has_try = random.Random(seed), 0, has_try

    def pick(self, *choices):
        return self.random.choice(choices)

    def fill(self, form, depth):
        """`#` is a number, `?` a condition, `$` a small whole number, and `@` a variable."""
        makers = {"#": self.number, "?": self.condition, "$": self.whole, "@": lambda _: self.pick(*NUMBERS[2:])}
        return "".join(makers[letter](depth - 1) if letter in makers else letter for letter in form)

    def number(self, depth):
        if depth <= 0:
            return self.pick(*NUMBERS, "x", "y", "0.3", "1.7", "2", "-0.6", "GAIN", "v[0]", "v[-1]", "u[1]", "d['k']")
        forms = (
            *("(# + #)", "(# - #)", "(# * #)", "(# / (1.5 + abs(#)))", "(# % 0.7)", "(# // 0.3)", "(# % -1.1)", "(-#)"),
            *("(# if ? else #)", "(? and #)", "(? or #)", "(# * ?)", "(? + ?)", "min(#, #)", "max(#, #, #)", "$", "#"),
            *(
                "math.sin(#)",
                "np.tanh(#)",
                "math.hypot(#, #)",
                "math.fmod(#, 0.9)",
                "round(#, 1)",
                "round(#)",
                "int(#)",
            ),
            *("np.where(?, #, #)[()]", "np.clip(#, -0.5, 0.8)", "np.interp(#, [-1, 0, 0.5, 2], TABLE[1:])", "float(?)"),
            *("TABLE[$]", "TABLE[-$]", "ROWS[$][1]", "v[$ % len(v)]", "u[$]", "bisect_right([-0.5, 0.1, 0.9], #)"),
            *("scaled(#)", "scaled(#, #, 1, shift=#)", "push(v, #)", "push(w, #)", "checked(#)", "(@ := #)", "sum(v)"),
            *("sum(t * # for t in v if t > #)", "sum([t - # for t in TABLE[::2]])", "sum(g)", "sorted([#, #, #])[1]"),
            *("(lambda t, s=#: t - s * a)(#)", "(# if m is None else m)", "d.get($, #)", "np.sum(u * #)", "(u @ u)"),
            *(
                "max(v, key=abs)",
                "next((t for t in TABLE if t > #), #)",
                "divmod(#, 0.4)[1]",
                "math.copysign(#, # + 0.01)",
            ),
        )
        return self.fill(self.pick(*forms).replace("u @ u", "u.dot(u)"), depth)

    def whole(self, depth):
        forms = ("0", "1", "2", "(int(abs(#) * 2) % 3)", "(1 if ? else 2)", "(math.floor(#) & 1)", "((2**60 + 1) % 3)")
        return self.fill(self.pick(*forms[: 3 if depth <= 0 else None]), depth)

    def condition(self, depth):
        forms = (
            *("(# < #)", "(# >= #)", "(# > 0.1)", "(# < # <= #)", "(? and ?)", "(? or ?)", "(not ?)", "($ == $)"),
            *("(? & ?)", "($ in (0, 2))", "any(t > # for t in v)", "all([?, ?])", "(np.float64(#) > #)", "(m is None)"),
        )
        return self.fill(self.pick(*forms[: 3 if depth <= 0 else None]), depth)

    def block(self, depth, is_in_loop):
        statements = [self.statement(depth, is_in_loop) for _ in range(self.random.randint(1, 3))]
        return [f"    {line}" for statement in statements for line in statement]

    def statement(self, depth, is_in_loop):
        simple = (
            *("@ = #", "@ = #", "@ += #", "@, @ = #, #", "v[$ % len(v)] = #", "w[0] -= #", "u[$] = #", "u[1:] += #"),
            *("u[u > #] = #", "u = u * #", "w = v", "w = [#, #]", "v = v + [#]", "d[$] = #", "d['k'] += #", "m = #"),
            *("m = None", "g = (t * a for t in TABLE[:2])", "@, *w = #, #, #", "if ?: return #, #"),
        )
        leaving = ("if ?: break", "if ?: continue") * 3 if is_in_loop else ("v.append(#)",)
        if depth <= 0 or self.random.random() < 0.55:
            return [self.fill(self.pick(*simple, *leaving), 3)]
        self.names += 1
        name = f"i{self.names}"

        def clause(head, is_loop=False):
            return [self.fill(head, 3), *self.block(depth - 1, is_in_loop or is_loop)]

        return self.pick(
            lambda: clause("if ?:"),
            lambda: clause("if ?:") + clause("elif ?:") + clause("else:"),
            lambda: clause(f"for {name} in range(3):", True),
            lambda: clause(f"for {name}, @ in enumerate(tuple(w)):", True) + clause("else:"),
            lambda: [f"{name} = 0", *clause(f"while ({name} := {name} + 1) < 4 and ?:", True)],
            *[lambda: clause("try:") + clause(f"except {self.pick('ValueError', 'LookupError')}:")] * self.has_try,
        )()


def module(seed, *, has_try=True):
    writer = Writer(seed, has_try)
    start = (
        "a, b, c, m, d = x + y, 0.25, 1, None, {'k': y}; v = w = [x, 0.5, y]; u = np.array([y, x, 1]); g = iter((x, 2))"
    )
    body = [line for _ in range(3) for line in writer.block(2, False)]
    ending = writer.fill("return # + a + sum(v) - b, c + w[0] + u.sum() + d['k']", 3)
    return "\n".join([PREAMBLE, "", "def f(x, y):", f"    {start}", *body, f"    {ending}", ""])
