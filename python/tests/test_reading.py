"""Python that is read, from a file and live, against what CPython makes of it."""

import importlib
import itertools
import linecache
import math
import pickle
import sys
import textwrap

import numpy as np
import pytest
import scipy.special
from generated import module

import turaco

ROWS = np.random.default_rng(0).uniform(-1, 1, (30, 2))
WAYS = ("file", "live", "bytecode")
COUNTER = itertools.count()


def read(text, way, domain=None):
    """The program of `f`, and `f` itself."""
    text, name, names = textwrap.dedent(text), f"<text {next(COUNTER)}>", {}
    if way == "live":
        linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    exec(compile(text, name, "exec"), names)
    if way == "file":
        return turaco.parse(text, "f", language="python", domain=domain), names["f"]
    return turaco.from_function(names["f"], domain), names["f"]


def assert_equal(program, function, rows):
    """Where Python raises, the program must have no value. Its converted source is held to the same."""
    converted = turaco.parse(program.convert())
    for row in rows:
        try:
            expected = np.ravel(function(*map(float, row))).astype(float)
        except (ValueError, AssertionError, LookupError):
            expected = np.array([np.nan])
        except TypeError:
            continue
        for each in (program, converted):
            if np.isfinite(expected).all():
                np.testing.assert_allclose(np.ravel(each([row])), expected, rtol=1e-10, atol=1e-10, err_msg=f"at {row}")
            else:
                with pytest.raises(turaco.DomainError):
                    each([row])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("way", "count"), [("file", 200), ("live", 25), ("bytecode", 25)])
def test_generated_programs_are_equal_or_refused(way, count):
    equal = 0
    for seed in range(count):
        try:
            program, function = read(module(seed, has_try=way != "bytecode"), way, {"x": (-1, 1), "y": (-1, 1)})
        except turaco.SourceError:
            continue
        if "unknown(" not in program.convert():
            assert_equal(program, function, ROWS)
            equal += 1
    assert equal >= 0.7 * count


PRELUDE = "from math import *\nimport numpy as np\n"

VALUES = {
    "erfc": ("def f(x): return exp(x * x) * erfc(x)", 15, [0.037529606388505766]),
    "floor division": ("def f(x): return x // 0.1, x % 0.1", 1, [9, 0.09999999999999995]),
    "fmod": ("def f(x): return fmod(x, 0.1), fmod(-x, 0.1)", 1, [0.09999999999999995, -0.09999999999999995]),
    "logarithms": (
        "def f(x): return floor(log10(x)), floor(np.log2(x * 536870.912)), floor(np.cbrt(x))",
        1000,
        [3, 29, 10],
    ),
    "hypot": (
        "def f(x): return hypot(5e-201 * x, 1e-200), np.hypot(3e200 * x, 4e200)",
        1,
        [1.118033988749895e-200, 5e200],
    ),
    "round": ("def f(x): return round(x, 1), np.round(x, 1), round(x * 10 + 1)", 0.15, [0.1, 0.2, 2]),
    "signed zero": ("def f(x): return copysign(2, -0.0 * x), copysign(-2, 0.0 * x)", 1, [-2, 2]),
    "promotion": ("def f(x):\n a = np.maximum([1, 2], 0.5)\n a[0] = x\n return a", 2.7, [2.7, 2]),
    "fsum": ("def f(x): return fsum([1e16, x, -1e16])", 0.5, [0.5]),
    "rows": ("T = [[1., 2.]]\nfor row in T: row[1] *= 1000\ndef f(x): return T[0][1] * x", 1, [2000]),
    "alias": ("T = [1., 2.]\nU = T\nU[0] = 5\nU += [3]\ndef f(x): return sum(T) * x", 1, [10]),
    "call": ("T = [1.]\ndef double(v): v[0] *= 2\ndouble(T)\ndef f(x): return T[0] * x", 1, [2]),
    "star": ("e = 3\nfrom math import *\ndef f(x): return e * x", 1, [math.e]),
    "default": ("def f(x):\n k = 2\n def g(t, k=k): return k * t\n k = 5\n return g(x)", 1, [2]),
    "closure": ("def f(x):\n k = 2\n g = lambda t: k * t\n k = 5\n return g(x)", 1, [5]),
    "generator twice": ("def f(x):\n g = (x * k for k in (1, 2))\n return sum(g) + sum(g)", 1, [3]),
    "lazy generator": ("def f(x):\n for v in (x * k for k in (1, 2)): x += v\n return x", 1, [6]),
    "lazy enumerate": ("def f(x):\n a = [x, 1, 1]\n for i, v in enumerate(a): a[i - 2] += v\n return a[2]", 1, [3]),
    "walrus": ("def f(x):\n y = 1\n if x > 0 and (y := 5) > 2: return 0\n return y", -1, [1]),
    "booleans": ("def f(x): return (np.sin(x) > 0) + (np.cos(x) > 0), (x > 0) + (x > -1), ~(x > 0)", 1, [1, 2, -2]),
    "long integers": (
        "def f(x): return x * ((2**53 + 1) - 2**53), x * (3**40 % 7), x * (10**30 + 1 > 1e30)",
        1,
        [1, 4, 0],
    ),
    "integer array": ("def f(x):\n a = np.array([1, 2])\n a[0] = x\n return a", 2.7, [2, 2]),
    "view": ("def f(x):\n a = np.zeros((2, 2))\n row = a[1]\n row += x\n return a.sum(), a.T[0, 1]", 3, [6, 3]),
    "NaN": ("def f(x):\n y = np.where(x > 0, np.nan, x)\n return 1 if y > 0 else 2, np.nan_to_num(y)", 0.5, [2, 0]),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", VALUES)
def test_values_are_those_of_python(case, way):
    text, x, expected = VALUES[case]
    if (way, case) == ("bytecode", "lazy generator"):
        with pytest.raises(turaco.SourceError, match="the function gives"):
            read(PRELUDE + text, way, {"x": (x - 1, x + 1)})
        return
    program, function = read(PRELUDE + text, way, {"x": (x - 1, x + 1)})
    np.testing.assert_allclose(np.ravel(function(float(x))), expected, rtol=1e-12)
    for each in (program, turaco.parse(program.convert())):
        np.testing.assert_allclose(each([[x]])[0], expected, rtol=1e-12)


def test_an_integer_that_loses_digits_has_no_value():
    program, function = read("def f(x): return (int(x) * 3 + 1) % 7", "file")
    assert program([[1e6]]) == function(1e6)
    with pytest.raises(turaco.DomainError):
        program([[1e17]])


def test_a_file_is_read_with_those_that_it_imports_and_none_is_run(folder):
    (folder / "cfg.py").write_text("open('was_run', 'w')\nG = 1.62\ndef half(x): return x / 2\n")
    (folder / "fall.py").write_text("G = 9.81\nfrom cfg import *\nimport cfg\ndef f(t): return G * cfg.half(t * t)\n")
    program = turaco.load("fall.py")
    (folder / "cfg.py").unlink()
    assert pickle.loads(pickle.dumps(program))([[2.0]]) == 3.24
    assert not (folder / "was_run").exists()
    with pytest.raises(turaco.SourceError, match="only a run could tell"):
        turaco.load("fall.py")


@pytest.mark.parametrize(
    ("change", "value"),
    [("cfg.G = 2", 2), ("cfg.T[0] = 3", 3), ("cfg.G = len(input())", None), ("cfg.fill(input())", None)],
)
def test_a_change_to_another_file_is_followed_or_refused(folder, change, value):
    (folder / "cfg.py").write_text("G, T = 1, [1]\ndef fill(text): T[0] = len(text)\n")
    (folder / "fall.py").write_text(f"import cfg\n{change}\ndef f(t): return cfg.G * cfg.T[0] * t\n")
    if value is None:
        with pytest.raises(turaco.SourceError, match="only a run could tell"):
            turaco.load("fall.py")
    else:
        assert turaco.load("fall.py")([[1.0]]) == value


def test_a_file_is_run_only_on_request(folder, command):
    (folder / "fitted.py").write_text(
        "import numpy as np\nLINE = np.polyfit([0, 1], [1, 3], 1)\ndef f(x): return LINE[0] * x + LINE[1]\n"
        "if __name__ == '__main__': raise SystemExit\n"
    )
    with pytest.raises(turaco.SourceError, match="run=True"):
        turaco.load("fitted.py")
    assert turaco.load("fitted.py", run=True)([[2.0]]) == pytest.approx(5)
    assert command("run fitted.py --run x=2")["outputs"] == pytest.approx([5])


def test_the_live_function_is_read_after_its_file_is_edited_or_reloaded(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    text = "def f(x):\n    return {} * x if x > 0 else sum(k * x for k in range(3))\n"
    (folder / "edited.py").write_text(text.format(2))
    edited = importlib.import_module("edited")
    old = edited.f
    assert turaco.from_function(old)([[1.0]]) == 2
    (folder / "edited.py").write_text("\n\n" + text.format(30))
    linecache.checkcache()
    assert turaco.from_function(old)([[1.0], [-1.0]]).ravel().tolist() == [2, -3]
    importlib.reload(edited)
    assert [turaco.from_function(function)([[1.0]]) for function in (old, edited.f)] == [2, 30]
    del sys.modules["edited"]


TAILS = {
    "erf": ([1e-300, 1e-20, 1e-5, 0.3, 3, 30], math.erf),
    "erfc": ([-30, -1, 1e-9, 3, 6, 6.28, 6.29, 7, 12, 20, 26], math.erfc),
    "expm1": ([-700, -1e-9, 1e-300, 1e-9, 700], math.expm1),
    "asinh": ([-1e300, -1e-300, 1e-9, 1e160, 1e300], math.asinh),
    "acosh": ([1 + 1e-15, 1 + 1e-9, 2, 1e300], math.acosh),
    "atanh": ([-1 + 1e-15, 1e-300, 1e-9, 1 - 1e-12], math.atanh),
    "gamma": ([-150.5, -20 - 1e-9, -1 + 1e-12, -1e-200, 1e-300, 0.5, 170], math.gamma),
    "lgamma": ([-1e9 - 0.5, -20 - 1e-9, -1e-200, 1e-300, 0.5, 1e40, 1e300], math.lgamma),
    "log10": ([5e-324, 1 + 1e-15, 1e308], math.log10),
    "np.cbrt": ([-1e300, 1e-300, 7], np.cbrt),
    "special.expit": ([-700, 0, 700], scipy.special.expit),
    "special.ndtr": ([-37, -10, 0, 9], scipy.special.ndtr),
    "special.lambertw": ([-0.36, -0.26, -0.24, -1e-200, 1e-9, 1, 50, 1e300], lambda x: scipy.special.lambertw(x).real),
}


@pytest.mark.parametrize("name", TAILS)
def test_special_functions_keep_their_relative_accuracy(name):
    points, function = TAILS[name]
    program = turaco.parse(f"{PRELUDE}from scipy import special\ndef f(x): return {name}(x).real", language="python")
    np.testing.assert_allclose(program(points).ravel(), [function(x) for x in points], rtol=5e-13)


@pytest.mark.parametrize("way", WAYS)
def test_a_row_that_raises_is_outside_the_domain(way):
    text = """
        def f(x, y):
            if x < 0:
                raise ValueError(f"{x} is negative")
            assert y < 0.5, "too high"
            return x * x + y
    """
    program, function = read(text, way)
    assert_equal(program, function, ROWS)
    x = program.sample(50).x
    assert x[:, 0].min() >= 0 and x[:, 1].max() < 0.5
    flags = program.fit(20).flags([[0.5, 0], [-0.5, 0], [0.5, 0.7]])
    assert flags.tolist() == ["", "outside-domain", "outside-domain"]


@pytest.mark.parametrize("way", WAYS)
def test_a_table_adds_no_path(way):
    text = """
        import numpy as np
        PLACES = np.linspace(-1, 1, 500) ** 3
        VALUES = np.sin(5 * PLACES)
        STEPS = [k * k % 17 for k in range(1000)]
        def f(x, y):
            return np.interp(x, PLACES, VALUES), STEPS[int((y + 1) * 500)]
    """
    program, function = read(text, way)
    assert_equal(program, function, [*ROWS, [-2, 0], [2, 0], [1, 0], [0, 1.5], [0, -1.5]])
    assert len(program.analyze().paths) == 1
    assert len(program.convert().splitlines()) < 60


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("loop", ["while True", "for _ in range(100)", "for _ in range(10**6)"])
def test_a_loop_that_converges_is_one_path(way, loop):
    text = f"""
        import math
        def f(mean, e):
            anomaly = mean
            {loop}:
                step = (anomaly - e * math.sin(anomaly) - mean) / (1 - e * math.cos(anomaly))
                anomaly -= step
                if abs(step) < 1e-12:
                    return anomaly
            raise RuntimeError("no convergence")
    """
    domain = {"mean": (0, 3), "e": (0, 0.8)}
    program, function = read(text, way, domain)
    assert_equal(program, function, (ROWS + 1) * [1.5, 0.4])
    assert len(program.analyze().paths) == 1


def test_the_branches_around_a_loop_that_converges_are_paths():
    text = """
        def root(x):
            guess = 1.0
            while abs(guess * guess - x) > 1e-13:
                guess = (guess + x / guess) / 2
            return guess
        def f(x):
            y = root(x)
            return y if x < 2 else y + 1
    """
    program, _ = read(text, "live", {"x": (1, 4)})
    assert [path.path for path in program.analyze().paths] == ["l", "r"]
    # Far more turns are needed here, so the function is read again.
    assert program.with_domain({"x": "loguniform(1e-30, 1)"})([[1e-20]]) < 1e-6


def test_a_loop_that_was_cut_short_gives_no_value_past_its_end():
    program, _ = read("def f(x):\n n = 0\n while x > 1: x, n = x / 2, n + 1\n return n", "file")
    assert program([[2.0**150]]) == 150
    with pytest.raises(turaco.DomainError):
        program([[2.0**900]])
