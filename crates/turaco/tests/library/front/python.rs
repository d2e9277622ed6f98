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
