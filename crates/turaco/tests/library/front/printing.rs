//! Programs and paths as source.

use turaco_core::program::Path;

use super::{example, parse};

#[test]
fn a_program_prints_with_its_branches() {
    let text = "fun f(x) { if (x < 0) { return 0; } if (x > 1) { return (-x) ^ 2; } return x - (x - 1); }
                fun (x in [-1, 2], v[2] ~ normal(0, 1)) { y = f(x); return y, v * sin(y), x; }";
    let expected = "\
fun (x in [-1, 2], v[2] ~ normal(0, 1)) {
  if (x < 0) {
    y = 0;
  } else if (x > 1) {
    y = (-x) ^ 2;
  } else {
    y = x - (x - 1);
  }
  t1 = sin(y);
  out1 = [v[0] * t1, v[1] * t1];
  x_out = x;
  return y, out1, x_out;
}
";
    assert_eq!(turaco_front::print_program(&parse(text)), expected);
}

#[test]
fn a_path_prints_as_its_conditions_and_trace() {
    let print = |path: &str| turaco_front::print_path(&example("luminance.t"), &Path::parse(path).unwrap());
    let expected = "\
fun (sun in [-1, 1], glow in [-1, 1]) {
  assume(sun >= 0);
  assume(sun < 0.1);
  brightness = sun + glow * 0.1;
  return brightness;
}
";
    assert_eq!(print("rl").unwrap(), expected);
    assert!(parse(expected).constraint.is_some());
    assert!(print("r").unwrap_err().to_string().contains("ends before"));
    assert!(print("rll").unwrap_err().to_string().contains("more letters"));
}

#[test]
fn earlier_choices_keep_their_own_variables() {
    let program = parse("fun (x, y) { a = abs(x); b = min(y, 5); return x < y ? a : b; }");
    super::assert_gives(&program, &[-2.0, 1.0], &[2.0], 0.0);
}

#[test]
fn a_deep_expression_is_cut_short() {
    let program = example("pendulum.t");
    let line = turaco_front::print_expression(&program, &program.graph, program.output_nodes()[0]);
    assert!(line.len() <= 120 && line.contains('…'), "{line}");
    assert_eq!(turaco_front::print_expression(&program, &program.graph, program.sites[0].condition), "drive > 0");
}

#[test]
fn deep_programs_print_in_linear_size() {
    let program = parse("fun (x) { repeat (9000) { if (x > 5) { break; } x = x * x + x / 3; } return x; }");
    let text = turaco_front::print_program(&program);
    assert!(text.len() < 9000 * 500, "{}", text.len());
    assert_eq!(super::run(&parse(&text), &[0.9]).0, super::run(&program, &[0.9]).0);
}
