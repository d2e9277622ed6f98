//! FPCore.

use turaco_core::Program;
use turaco_core::program::Distribution;

use super::{assert_gives, assert_refused, import, run};

fn core(text: &str) -> Program {
    import("a.fpcore", text, None).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn check(body: &str, x: f64, outputs: &[f64]) {
    assert_gives(&core(&format!("(FPCore (x) {body})")), &[x], outputs, 1e-14);
}

#[test]
fn numbers_and_constants_are_read() {
    let body = "(array 3/8 -1/2 -.5e1 0x1.8p-1 (digits 3 -1 2) PI_2 (* E LN2 LOG2E) (! :precision binary32 (cast x)))";
    check(body, 2.0, &[0.375, -0.5, -5.0, 0.75, 1.5, std::f64::consts::FRAC_PI_2, std::f64::consts::E, 2.0]);
}

#[test]
fn each_operation_rounds_in_its_own_context() {
    check("(! :precision integer (* (/ x 2) 2))", 7.0, &[8.0]);
    check(":precision integer (* (/ x 2) 2)", 6.8, &[8.0]);
    check("(! :precision integer (/ x 2 0.6 3))", 9.0, &[1.0]);
    check(
        "(! :precision integer (array x (cast x) PI (digits 7 -1 2) (! :precision real (/ x 2))))",
        0.6,
        &[0.6, 1., 3., 4., 0.3],
    );
    let modes = [
        ("nearestEven", 2., -2.),
        ("nearestAway", 3., -3.),
        ("toPositive", 3., -2.),
        ("toNegative", 2., -3.),
        ("toZero", 2., -2.),
    ];
    for (mode, above, below) in modes {
        check(&format!(":round {mode} (! :precision integer (array (/ x 2) (/ x -2)))"), 5.0, &[above, below]);
    }
    let text = "(FPCore half (x) (/ x 2)) (FPCore own (x) :precision real (/ x 2)) (FPCore f (x) :precision integer (array (half x) (own x)))";
    assert_gives(&import("a.fpcore", text, Some("f")).unwrap(), &[7.0], &[4.0, 3.5], 0.0);
    check(":precision binary32 (while (< t 1) ([t 0 (+ t 0.1)] [n 0 (+ n 1)]) n)", 0.0, &[10.0]);
    for (properties, cause) in
        [(":precision (posit 2 16)", "precision is not supported"), (":round up", "no way to round")]
    {
        assert_refused(import("a.fpcore", &format!("(FPCore (x) {properties} x)"), None), &[cause]);
    }
}

#[test]
fn narrow_floats_round_as_the_hardware_does() {
    check(
        ":precision binary16 (array (+ x 2048) (+ x 2050) (/ x 3) (* x 1e-7))",
        1.0,
        &[2048., 2052., 1365. / 4096., 2f64.powi(-23)],
    );
    let (toward_zero, half) =
        (core("(FPCore (x) :precision binary32 :round toZero x)"), core("(FPCore (x) :precision (float 8 16) x)"));
    for x in (-400..400).map(|step| 1.1f64.powi(step) * f64::from(1 - 2 * (step & 1))).chain([0.0, 0.25, 8.0]) {
        let nearest = x as f32;
        let below = if f64::from(nearest).abs() > x.abs() { f32::from_bits(nearest.to_bits() - 1) } else { nearest };
        assert_eq!(run(&toward_zero, &[x]).0, [f64::from(below)]);
        assert_eq!(run(&half, &[x]).0, [f64::from(f32::from_bits((nearest.to_bits() + 0x8000) & !0xffff))]);
    }
    assert!(
        core("(FPCore (x) :precision binary16 (* x x))").run(&turaco_core::Rows::from_values(vec![256.0], 1)).is_err()
    );
}

#[test]
fn starred_forms_bind_in_turn() {
    check("(let ([x 1] [y x]) (array x y))", 5.0, &[1.0, 5.0]);
    check("(+ (let* ([x 1] [y x]) y) x)", 5.0, &[6.0]);
    check("(while (< i 3) ([i 0 (+ i 1)] [s x (+ s i)]) s)", 5.0, &[8.0]);
    check("(while* (< i 3) ([i 0 (+ i 1)] [s x (+ s i)]) s)", 5.0, &[11.0]);
    check("(for ([i 2] [j 3]) ([s x (+ s (* i j))]) s)", 5.0, &[8.0]);
    check("(let ([m (tensor ([i 2] [j 3]) (* x i j))]) (array (ref m 1 2) (dim m) (size m 1)))", 5.0, &[10., 2., 3.]);
    check("(tensor* ([i 3]) ([s 0 (+ s x)]) s)", 5.0, &[5.0, 10.0, 15.0]);
}

#[test]
fn a_bounded_loop_may_end_early() {
    let program = core("(FPCore (x) (while (and (> x 1) (< i 4)) ([x x (/ x 2)] [i 0 (+ i 1)]) (array x i)))");
    assert_eq!(run(&program, &[3.0]), (vec![0.75, 2.0], "llr".to_owned()));
    assert_eq!(run(&program, &[64.0]), (vec![4.0, 4.0], "llll".to_owned()));
    assert_eq!(program.output_names(), ["x_out", "i"]);
}

#[test]
fn comparisons_take_many_operands() {
    let body = "(array (< 1 x 3) (< 1 x 2) (!= 1 x 1) (!= 1 x 3) (== x 2 2) (or (> x 5) (not (signbit x))))";
    check(body, 2.0, &[1.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
}

#[test]
fn real_operators_match_the_maths_library() {
    type Reference = fn(f64) -> f64;
    let functions: [(&str, Reference); 24] = [
        ("(fabs x)", f64::abs),
        ("(ceil x)", f64::ceil),
        ("(trunc x)", f64::trunc),
        ("(round x)", f64::round),
        ("(nearbyint x)", f64::round_ties_even),
        ("(cbrt x)", f64::cbrt),
        ("(exp2 x)", f64::exp2),
        ("(expm1 x)", f64::exp_m1),
        ("(log2 (fabs x))", |x| x.abs().log2()),
        ("(log10 (fabs x))", |x| x.abs().log10()),
        ("(asinh (* 1e6 x))", |x| (1e6 * x).asinh()),
        ("(acosh (+ 1 (fabs x)))", |x| (1.0 + x.abs()).acosh()),
        ("(atanh (/ x 8))", |x| (x / 8.0).atanh()),
        ("(erf x)", libm::erf),
        ("(/ (erfc x) (exp (- (* x (fmax x 0)))))", |x| libm::erfc(x) / (-x * x.max(0.0)).exp()),
        ("(tgamma (+ x 0.1))", |x| libm::tgamma(x + 0.1)),
        ("(lgamma (+ x 0.1))", |x| libm::lgamma(x + 0.1)),
        ("(fmod x 2)", |x| x % 2.0),
        ("(remainder x 1)", |x| libm::remainder(x, 1.0)),
        ("(copysign -3 x)", |x| 3f64.copysign(x)),
        ("(fdim x 1)", |x| libm::fdim(x, 1.0)),
        ("(hypot x 2)", |x| x.hypot(2.0)),
        ("(fma x 2 3)", |x| x.mul_add(2.0, 3.0)),
        ("(fmin x (atan2 x 1))", |x| x.min(x.atan2(1.0))),
    ];
    for (body, reference) in functions {
        let program = core(&format!("(FPCore (x) {body})"));
        for x in [-7.25, -2.5, -1.5, -0.5, -1e-9, 0.01, 0.5, 1.0, 1.5, 2.5, 3.7, 7.5] {
            assert_gives(&program, &[x], &[reference(x)], 1e-13);
        }
    }
}

#[test]
fn the_precondition_gives_ranges_and_a_constraint() {
    use Distribution::{Choice, Uniform, Unknown};
    let program = core(
        "(FPCore (a b* c (! :precision integer n) k free)
           :pre (let ([top (* 2 3/2)])
             (and (<= -1 a top) (> b* 0) (< b* 2) (<= 9 c 9) (< 0 n 4) (or (== k 1) (== k 5)) (< (fabs a) b*) (> free 0)))
           (+ a b* c n k free))",
    );
    let distributions: Vec<_> = program.inputs.iter().map(|input| input.distribution.clone()).collect();
    let (a, b) = (Uniform { low: -1.0, high: 3.0 }, Uniform { low: 0.0, high: 2.0 });
    assert_eq!(distributions, [a, b, Choice(vec![9.0]), Choice(vec![1., 2., 3.]), Choice(vec![1., 5.]), Unknown]);
    assert!(program.sites.is_empty());
    let constraint = turaco_core::eval::Tape::new(&program.graph, &[program.constraint.unwrap()]);
    let holds =
        |a: f64, free: f64| constraint.run(&mut turaco_core::eval::Scalar(&[a, 50.0, 0.0, 0.0, 0.0, free])) == [1.0];
    assert_eq!([holds(-10.0, 1.0), holds(-60.0, 1.0), holds(1.0, -1.0)], [true, false, false]);
    assert_gives(&program, &[1.0; 6], &[6.0], 0.0);
}

#[test]
fn a_core_is_chosen_by_name_identifier_or_position() {
    let text = "; three cores\n(FPCore twice ((v n)) :name \"a; b\" (* 2 n (ref v 0)))
                (FPCore id (x) :name \"Other\" (twice (array x x x)))\n(FPCore (x) 7)";
    for (function, value) in [("id", 6.0), ("Other", 6.0), ("3", 7.0)] {
        assert_eq!(run(&import("a.fpcore", text, Some(function)).unwrap(), &[1.0]).0, [value]);
    }
    assert_refused(import("a.fpcore", text, None), &["with `function`", "`a; b`, `Other`, `3`"]);
}

#[test]
fn refusals_give_the_true_reason() {
    let refused = |text: &str, part: &str| assert_refused(import("a.fpcore", text, None), &[part]);
    refused("(FPCore (x) (while (> x 1) ([x x (/ x 2)]) x))", "its end depends on the inputs");
    refused("(FPCore (x) (while TRUE ([x x (/ x 2)]) x))", "unbounded or too large");
    refused("(FPCore (x) :pre (< 1 x 0) x)", "no input satisfies");
    refused("(FPCore (x)\n (sine x))", "a.fpcore:2:2");
    refused("(FPCore (x) (+ x y))", "unknown name `y`");
    refused("(FPCore f (x) (f x))", "recursion");
    refused("(FPCore (x) (let (x 1) x))", "([name value]...)");
    refused("(FPCore (x) (+ x 1]", "closes nothing");
    refused("(FPCore (x) (+ x 1)", "never closed");
    refused(&"(".repeat(1000), "nest at most");
    refused("", "defines no function");
}
