//! Python source.

use turaco_core::program::Distribution;
use turaco_core::{Program, Source};
use turaco_front::Language;

use super::{assert_gives, assert_refused, import, run};

fn function(text: &str) -> Program {
    import("a.py", text, Some("f")).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn refused(text: &str, parts: &[&str]) {
    assert_refused(import("a.py", text, Some("f")), parts);
}

#[test]
fn functions_give_what_python_gives() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/library/front/functions.py");
    let output = std::process::Command::new("python3").arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let cases: Vec<(String, Vec<f64>, Vec<f64>)> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(cases.len(), 5 * 49);
    for cases in cases.chunk_by(|a, b| a.0 == b.0) {
        let program = turaco_front::load(path.as_ref(), Some(&cases[0].0), &turaco_core::Silent)
            .unwrap_or_else(|e| panic!("{e}"));
        cases.iter().for_each(|(_, row, outputs)| assert_gives(&program, row, outputs, 1e-13));
    }
}

#[test]
fn branches_give_the_paths_of_the_same_turaco_program() {
    let program =
        function("def f(x):\n  if x < 0:\n    return 0\n  elif x < 1:\n    return x\n  y = min(x, 2)\n  return y");
    assert_eq!([-1.0, 0.5, 1.5, 3.0].map(|x| run(&program, &[x]).1), ["l", "rl", "rrl", "rrr"]);
    assert_eq!(program.output_names(), ["y"]);
}

#[test]
fn inputs_take_their_shapes_from_annotations_and_use() {
    let program =
        function("def f(a: tuple[float, float], b, c, on: bool):\n  p, q = b\n  return sum(a) + p * q + c[1] * on");
    assert_eq!(program.input_names(), ["a[0]", "a[1]", "b[0]", "b[1]", "c[0]", "c[1]", "on"]);
    assert_eq!(program.inputs[6].distribution, Distribution::Choice(vec![0.0, 1.0]));
    assert_eq!(function("def f(x):\n  x = (x, 1)\n  return x[1]").input_names(), ["x"]);
}

#[test]
fn a_default_is_a_constant_unless_it_is_given_a_range() {
    let source = Source::new("a.py", "K = 2\nf = lambda x, k=K: x * sin(k)\nfrom math import *");
    let names = |varying: &[&str]| {
        let options = turaco_front::ReadOptions {
            varying: varying.iter().map(|name| name.to_string()).collect(),
            ..Default::default()
        };
        turaco_front::read_with(&source, Language::Python, &options).unwrap().input_names()
    };
    assert_eq!(names(&["x"]), ["x"]);
    assert_eq!(names(&["k"]), ["x", "k"]);
    assert_eq!(function("def f(x=1, y=2): return x + y").input_names(), ["x", "y"]);
}

#[test]
fn the_top_level_is_followed_in_order() {
    for (change, value) in [("K = 2", 2.0), ("K += 4", 5.0), ("for K in (1, 3): pass", 3.0), ("if K > 0: K = 7", 7.0)] {
        assert_gives(&function(&format!("K = 1\n{change}\ndef f(x): return K * x")), &[1.0], &[value], 0.0);
    }
    assert_gives(&function("T = [1]\nT.append(3)\nT[0] = 2\ndef f(x): return sum(T) * x"), &[1.0], &[5.0], 0.0);
    assert_gives(&function("def f(x): return x\ndef f(x): return 2 * x"), &[1.0], &[2.0], 0.0);
    assert_gives(
        &function("def twice(g): return lambda *a: 2 * g(*a)\n@twice\ndef f(x): return x"),
        &[1.0],
        &[2.0],
        0.0,
    );
}

#[test]
fn decorators_that_keep_values_are_passed_over() {
    for decorator in ["numba.njit", "numba.njit(cache=True)", "numba.jit(numba.float64(numba.float64))", "jax.jit"] {
        let text =
            format!("import numba, jax\nfrom scipy.constants import *\n@{decorator}\ndef f(x): return abs(x) * pi");
        assert_gives(&function(&text), &[-1.0], &[std::f64::consts::PI], 0.0);
    }
    refused("G = 1\nfrom scipy.constants import *\ndef f(x): return G * x", &["only a run could tell what `G` is"]);
}

#[test]
fn the_rest_of_a_script_does_not_stand_in_the_way() {
    let script = "import sys, matplotlib.pyplot as plt, numpy as np\nT = [1, 2]\nclass C: pass\n\
        def f(x):\n  y = 0\n  y += sum(T)\n  return y * x\n\
        name = sys.argv[1]\nwith open(name) as file: data = file.read()\nplt.plot(T, [f(x) for x in np.geomspace(1, 2)])\n\
        total = 0\nfor i in range(10 ** 9): total += i\nraise SystemExit";
    assert_gives(&function(script), &[2.0], &[6.0], 0.0);
}

#[test]
fn a_name_that_a_run_could_change_is_refused() {
    let imports = "try:\n  import mine\nexcept ImportError:\n  K = 2";
    for change in ["if input(): K = 3", "def g():\n  global K\n  K = 2", "from mine import *", "exec('K = 2')", imports]
    {
        refused(&format!("def f(x): return K * x\nK = 1\n{change}"), &["only a run could tell what"]);
    }
    for change in
        ["T[0] = input()", "mine.scale(T)", "U = T\nif input(): U.append(3)", "def g(): T[0] = mine.x > 0\ng()"]
    {
        refused(&format!("import mine\nT = [1]\n{change}\ndef f(x): return sum(T) * x"), &["only a run could tell"]);
    }
    refused(
        "import mine\nT = [1]\ndef g(): T[0] = 2\nmine.run(g)\ndef f(x): return T[0] * x",
        &["only a run could tell"],
    );
    refused("T = [1]\nclass C: T.append(2)\ndef f(x): return sum(T) * x", &["only a run could tell"]);
    refused("import math\nmath.pi = 3\ndef f(x): return math.pi * x", &["only a run could tell"]);
    refused("A = B + 1\nB = A + 1\ndef f(x): return A", &["because of line 1"]);
    refused("T = [1]\ndef f(x):\n  T[0] *= 2\n  return T[0] * x", &["a.py:3:", "the next call would differ"]);
    refused("G = (k for k in (1, 2))\ndef f(x): return sum(G) * x", &["the next call would differ"]);
}

#[test]
fn what_an_unread_statement_can_reach_is_refused_unless_its_calls_are_pure() {
    let script = |change: &str, result: &str| {
        format!("import bisect, numpy as np\nT = np.array([3., 1.])\nL = [1.]\n{change}\ndef f(x): return x * {result}")
    };
    let closure = "def pair():\n  k = 1\n  def put(v):\n    nonlocal k\n    k = float(v)\n  return lambda: k, put\n\
        get, put = pair()\nput(np.median(T))";
    for (change, result) in [
        ("def norm(a): a /= np.median(a)\nnorm(T)", "T[0]"),
        ("def norm():\n  t = T\n  t *= np.median(t)\nnorm()", "T[0]"),
        ("U = T\nU *= np.median(T)", "T[0]"),
        ("np.cumprod(T, out=T)", "T[0]"),
        ("np.multiply(T, 2, T)", "T[0]"),
        ("np.add.at(T, [0], 5)", "T[0]"),
        ("T.partition(0)", "T[0]"),
        ("bisect.insort_left(L, 0.5)", "L[0]"),
        ("def g(k=1): return k\ng.__defaults__ = (2,)", "g()"),
        (closure, "get()"),
    ] {
        refused(&script(change, result), &["only a run could tell"]);
    }
    let plots = "import matplotlib.pyplot as plt\nfig, ax = plt.subplots()\nax.plot(T, np.sin(T))\nprint(np.median(T))";
    assert_gives(&function(&script(plots, "T[0]")), &[2.0], &[6.0], 0.0);
}

#[test]
fn a_change_that_another_file_makes_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cfg.py"), "K = 1\nT = [1]\nclass R:\n  def __init__(self): T[0] = 5").unwrap();
    for text in [
        "from cfg import T, R\nR()\ndef f(x): return x * T[0]",
        "import cfg\ncfg.__dict__.update(K=3)\ndef f(x): return x * cfg.K",
    ] {
        let path = folder.path().join("a.py");
        std::fs::write(&path, text).unwrap();
        assert_refused(turaco_front::load(&path, Some("f"), &turaco_core::Silent), &["only a run could tell"]);
    }
}

#[test]
fn views_types_and_tables_are_right_or_refused() {
    let script = |body: &str| format!("import bisect, functools, numpy as np\ndef f(x):\n  {body}");
    for (body, value) in [
        ("a = np.zeros(2); a.real[0] = x; return a[0]", 1.5),
        ("return np.vectorize(lambda v: v + np.sum(v))(np.array([x, 1.]))[0]", 3.0),
        ("return np.vectorize(lambda v: v, otypes=[int])(x) * 1.", 1.0),
        ("return np.vectorize(lambda v: 0 if v < 0 else v)(np.array([-1, x]))[1] * 1.", 1.0),
        ("return x * isinstance(max(x, 0), (int, float))", 1.5),
        ("a = np.array([max(x, 0), 1.]); a[1] = 2.5; return a[1]", 2.5),
    ] {
        assert_gives(&function(&script(body)), &[1.5], &[value], 0.0);
    }
    for (body, cause) in [
        ("a = np.zeros((2, 2)); t = a.T; a[0, 1] = x; return t[1, 0]", "a view of it"),
        ("a = np.zeros((2, 2)); row = a[int(x)]; a[0, 1] = x; return row[1]", "a view of it"),
        ("d = {'a': 1}; v = d.values(); d['a'] = x; return sum(v)", "a view of it"),
        ("d = {1: 1, 2: 2}\n  for k, v in d.items(): d[2] = x\n  return v", "a view of it"),
        ("g = functools.cache(lambda: [1]); g()[0] = x; return g()[0]", "a cache keeps"),
        ("return np.full_like(0 if x < 0 else x, 2.5) * 1.", "an integer or a float"),
        ("a = np.array([-max(x, 0) * 2, 1]); a[1] = 2.5; return a[1]", "an integer or a float"),
        ("return x * isinstance(max(x, 0), int)", "an integer or a float"),
        ("a = np.array([1, 2]); a *= x; return a[1]", "an array of integers"),
        ("return np.interp(x, [3, 1, 0], [1, 2, 5])", "not sorted"),
        ("return bisect.bisect([2, -1, 0], x)", "not sorted"),
    ] {
        refused(&script(body), &[cause]);
    }
}

#[test]
fn anything_else_is_refused_with_its_line() {
    let cases = [
        ("class C: pass", "`class` here is not supported"),
        ("raise ValueError", "raises an exception here"),
        ("input(x)", "unsupported name `input`"),
        ("x = np.random.rand()", "`numpy.random.rand` is not supported"),
        ("x = np.sum((x, x), initial=1)", "`sum` with these arguments"),
        ("x = x[x > 0]", "tuple or a list"),
        ("x = x.hex()", "`hex` of `float`"),
        ("x = x ^ 2", "`**`"),
        ("x = f(x)", "recursion"),
        ("for i in range(x): pass", "must be a constant"),
        ("for i in range(10 ** 18): pass", "too large"),
        ("x = [0] * 10 ** 12", "at most 100000 items"),
        ("for i in range(99): x = f'{x}{x}' if i else 'a'", "at most 100000 items"),
        ("x = 7 ** 10 ** 9", "at most 65536 bits"),
        ("x = y; y = 1", "`y` is read before it is set"),
        ("x = = 1", "not valid Python"),
    ];
    for (line, cause) in cases {
        refused(&format!("import numpy as np\ndef f(x):\n  {line}\n  return x"), &["a.py:3:", cause]);
    }
    refused("from mine import twice\n@twice\ndef f(x): return x", &["a.py:2:", "decorator"]);
    refused("def f(x):\n  if x > 0:\n    return x", &["without returning"]);
    refused(&format!("def f(x): return {}x", "-".repeat(1_000_000)), &["at most 100000 bytes"]);
    refused(&format!("def f(x): return {}x", "-".repeat(99_000)), &["nest at most"]);
    assert_refused(import("a.py", "def f(x): return x\ndef g(x): return x", None), &["with `function`", "`f`, `g`"]);
    assert_eq!(run(&function(&format!("def f(x): return x{}", "+x".repeat(40_000))), &[1.0]).0, [40_001.0]);
}
