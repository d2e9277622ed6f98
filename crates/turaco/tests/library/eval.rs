//! Every operator in every way of evaluating it: blocks equal scalars, and derivatives match differences.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use turaco_core::eval::{BLOCK, Dual, Scalar, Tape};
use turaco_core::graph::{Binary, Comparison, Graph, Logic, Node, NodeId, Unary};
use turaco_core::{Program, Rows};

const SPECIAL: [f64; 13] =
    [0.0, 5e-324, 1e-20, 0.5, 1.0, 2.0, 3.0, 710.0, 1e9, 1e22, f64::MAX, f64::INFINITY, f64::NAN];

fn config() -> Config {
    Config { cases: 64, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// A graph of two inputs with one root for each operator. Conditions on `ln` have no value at a negative input.
fn every_operator() -> (Graph, Vec<NodeId>) {
    let mut graph = Graph::default();
    let [a, b] = [0, 1].map(|column| graph.push(Node::Input(column)));
    let (one, two) = (graph.number(1.0), graph.number(2.0));
    let [p, q] = [a, b].map(|x| {
        let log = graph.unary(Unary::Ln, x);
        graph.push(Node::Compare(Comparison::Less, log, one))
    });
    let mut nodes = vec![Node::Not(p), Node::Select(p, a, b), Node::Truth(true), Node::Binary(Binary::Pow, a, two)];
    nodes.push(Node::Binary(Binary::Pow, two, a));
    nodes.push(Node::Lookup(turaco_core::graph::Table::new([3.0, -1.0, 0.5]), a));
    nodes.extend(Unary::ALL.iter().map(|&op| Node::Unary(op, a)));
    nodes.extend(Binary::COMPUTED.iter().map(|&op| Node::Binary(op, a, b)));
    nodes.extend(Comparison::ALL.iter().map(|&op| Node::Compare(op, a, b)));
    nodes.extend(Logic::ALL.iter().map(|&op| Node::Logic(op, p, q)));
    let roots = nodes.into_iter().map(|node| graph.push(node)).collect();
    (graph, roots)
}

fn assert_blocks_equal_scalars(rows: &Rows) {
    let (graph, roots) = every_operator();
    let tape = Tape::new(&graph, &roots);
    for (row, found) in rows.iter().zip(tape.run_rows(rows).iter()) {
        for ((&root, &found), expected) in roots.iter().zip(found).zip(tape.run(&mut Scalar(row))) {
            assert!(same(found, expected), "{:?} at {row:?} is {found:?}, not {expected:?}", graph.node(root));
        }
    }
}

fn special_pairs() -> Rows {
    let signed = || SPECIAL.into_iter().flat_map(|x| [x, -x]);
    Rows::from_values(signed().flat_map(|a| signed().flat_map(move |b| [a, b])).collect(), 2)
}

/// What the platform's libm gives.
fn libm(node: Node, a: f64, b: f64) -> Option<f64> {
    Some(match node {
        Node::Unary(op, _) => match op {
            Unary::Neg => -a,
            Unary::Sin => a.sin(),
            Unary::Cos => a.cos(),
            Unary::Tan => a.tan(),
            Unary::Asin => a.asin(),
            Unary::Acos => a.acos(),
            Unary::Atan => a.atan(),
            Unary::Sinh => a.sinh(),
            Unary::Cosh => a.cosh(),
            Unary::Tanh => a.tanh(),
            Unary::Exp => a.exp(),
            Unary::Ln => a.ln(),
            Unary::Log1p => a.ln_1p(),
            Unary::Log2 => a.log2(),
            Unary::Log10 => a.log10(),
            Unary::Sqrt => a.sqrt(),
            Unary::Floor => a.floor(),
        },
        Node::Binary(op, _, NodeId(1)) => match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Pow => a.powf(b),
            Binary::Atan2 => a.atan2(b),
            Binary::Hypot => a.hypot(b),
            Binary::Mod if a % b == 0.0 => 0f64.copysign(b),
            Binary::Mod => {
                if (a < 0.0) == (b < 0.0) {
                    a % b
                } else {
                    a % b + b
                }
            }
            Binary::Unknown => f64::NAN,
        },
        _ => return None,
    })
}

#[test]
fn special_values_follow_libm_in_blocks_and_alone() {
    let ((graph, roots), rows) = (every_operator(), special_pairs());
    assert_blocks_equal_scalars(&rows);
    for (row, found) in rows.iter().zip(Tape::new(&graph, &roots).run_rows(&rows).iter()) {
        for (node, &found) in roots.iter().map(|&root| graph.node(root)).zip(found) {
            let Some(expected) = libm(node, row[0], row[1]) else { continue };
            let close = expected.is_normal() && (found / expected - 1.0).abs() <= 3.0 * f64::EPSILON;
            assert!(close || same(found, expected), "{node:?} at {row:?} is {found:?}, not {expected:?}");
        }
    }
}

/// Spells out one row's path from its scalar values.
fn plain_path(program: &Program, tape: &Tape, row: &[f64]) -> Option<String> {
    let truths = tape.run(&mut Scalar(row));
    assert_eq!(truths.len(), 2 * program.sites.len());
    let met = truths.chunks(2).filter(|site| site[0] != 0.0);
    met.map(|site| (!site[1].is_nan()).then_some(if site[1] == 1.0 { 'l' } else { 'r' })).collect()
}

fn assert_routes_plainly(program: &Program, rows: &Rows) -> usize {
    let (paths, tape) = (program.route(rows), Tape::new(&program.graph, &program.routing_nodes()));
    assert_eq!(paths.of_row.len(), rows.len());
    for (index, row) in rows.iter().enumerate() {
        assert_eq!(paths.get(index).map(ToString::to_string), plain_path(program, &tape, row), "at {row:?}");
    }
    let distinct: std::collections::HashSet<_> = paths.distinct.iter().collect();
    assert_eq!(distinct.len(), paths.distinct.len());
    distinct.len()
}

/// A chaotic map with a nested branch in each round, and a condition that has no value below -0.9.
fn chaos(rounds: usize) -> Program {
    let round = "if (x > 0) { if (x > 0.5) { x = 3 - 4 * x; } else { x = 3.9 * x - 1; } } else { x = sin(9 * x); }";
    let text =
        format!("fun (y) {{ x = y; repeat ({rounds}) {{ {round} }} if (sqrt(y + 0.9) > 1) {{ x = -x; }} return x; }}");
    turaco_front::parse(&text).unwrap()
}

fn spread(count: usize, low: f64) -> Rows {
    Rows::from_values((0..count).map(|row| low + (1.0 - low) * (row as f64 * 0.618_033_988_75).fract()).collect(), 1)
}

#[test]
fn routing_is_right_for_any_number_of_sites_and_rows() {
    assert_eq!(assert_routes_plainly(&chaos(1), &spread(200_000, -1.0)), 4);
    assert!(assert_routes_plainly(&chaos(15), &spread(5000, -1.0)) > 3000);
    assert!(assert_routes_plainly(&chaos(16), &spread(5000, -1.0)) > 3000);
    assert!(assert_routes_plainly(&chaos(5000), &spread(700, -1.0)) > 600);
    assert_eq!(assert_routes_plainly(&chaos(1), &spread(0, -1.0)), 0);
    assert_eq!(assert_routes_plainly(&turaco_front::parse("fun (x) { return x; }").unwrap(), &spread(70, -1.0)), 1);
}

#[test]
fn a_row_gives_the_same_bits_and_path_in_a_batch_of_any_size() {
    let (program, rows) = (chaos(60), spread(3 * BLOCK + 5, -0.9));
    let whole = program.run(&rows).unwrap();
    for size in [1, 2, 7, BLOCK, BLOCK + 1] {
        for first in (0..rows.len()).step_by(size) {
            let part = program.run(&rows.select(first..rows.len().min(first + size))).unwrap();
            for row in 0..part.outputs.len() {
                assert_eq!(part.outputs.row(row), whole.outputs.row(first + row));
                assert_eq!(part.paths.get(row), whole.paths.get(first + row));
            }
        }
    }
}

#[test]
fn the_first_row_without_a_value_is_the_one_reported() {
    let program =
        turaco_front::parse("fun (x) { if (x > 0) { y = 1 / (x - 7); } else { y = 3 * x; } return y; }").unwrap();
    let mut rows = spread(100_000, -1.0);
    assert!(program.run(&rows).is_ok());
    (rows.row_mut(70_001)[0], rows.row_mut(90_000)[0]) = (7.0, f64::NAN);
    assert!(program.run(&rows).unwrap_err().to_string().contains("x=7.0"));
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn blocks_equal_scalars(
        rows in prop_oneof![
            prop::collection::vec([-4.0..4.0, -4.0..4.0], 0..150),
            prop::collection::vec([prop::num::f64::ANY; 2], 0..150),
        ]
    ) {
        assert_blocks_equal_scalars(&Rows::from_values(rows.concat(), 2));
    }

    #[test]
    fn derivatives_match_differences(row in [0.05..0.95f64, 0.05..3.0], negate in any::<bool>(), column in 0..2usize) {
        let ((graph, roots), row) = (every_operator(), [if negate { -row[0] } else { row[0] }, row[1]]);
        let tape = Tape::new(&graph, &roots);
        let [above, below] = [1e-6, -1e-6].map(|step| {
            let mut row = row;
            row[column] += step;
            tape.run(&mut Scalar(&row))
        });
        for (index, tangent) in tape.run(&mut Dual { inner: Scalar(&row), column }).into_iter().enumerate() {
            let (node, expected) = (graph.node(roots[index]), (above[index] - below[index]) / 2e-6);
            let miss = (tangent.slope.unwrap_or(0.0) - expected).abs();
            prop_assert!(tangent.value.is_nan() || miss <= 1e-6 * expected.abs().max(1.0), "{node:?} at {row:?}");
        }
    }
}
