//! Conformance: whatever the evaluator computes from values in some ranges, both directions must allow.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Interval, Intervals, operands};
use turaco_core::Rows;
use turaco_core::eval::Tape;
use turaco_core::graph::{Binary, Comparison, Graph, Logic, Node, NodeId, Unary};
use turaco_core::random::{self, Generator};

fn value(generator: &mut Generator) -> f64 {
    let special = [0.0, 0.5, 1.0, 2.0, 3.0, std::f64::consts::FRAC_PI_2, 1e-310, 1e300, f64::INFINITY];
    let size = match generator.random_range(0..4) {
        0 => *special.choose(generator).unwrap(),
        1 => 10f64.powf(generator.random_range(-20.0..20.0)),
        _ => generator.random_range(0.0..4.0),
    };
    if generator.random() { size } else { -size }
}

/// A range that holds `x`, often at its very end.
fn around(x: f64, generator: &mut Generator) -> Interval {
    (0..generator.random_range(0..3)).fold(Interval::point(x), |range, _| range.including(value(generator)))
}

/// Every operator, on inputs and on values that may be NaN.
fn every_operator() -> Graph {
    let mut graph = Graph::default();
    let [x, y] = [0, 1].map(|column| graph.push(Node::Input(column)));
    let partial = graph.unary(Unary::Sqrt, y);
    Unary::ALL.iter().for_each(|&op| _ = graph.unary(op, x));
    graph.push(Node::Lookup(turaco_core::graph::Table::new([3.0, -1.0, f64::NAN, 0.5]), x));
    let exponents = [2.0, 3.0, -1.0, -2.0, 0.4, -1.5, 0.0].map(|exponent| graph.number(exponent));
    for other in [x, y, partial].into_iter().chain(exponents) {
        Binary::COMPUTED.iter().for_each(|&op| _ = (graph.binary(op, x, other), graph.binary(op, other, x)));
        Comparison::ALL.iter().for_each(|&op| _ = graph.push(Node::Compare(op, x, other)));
    }
    let [first, second] = [(x, y), (partial, x)].map(|(a, b)| graph.push(Node::Compare(Comparison::Less, a, b)));
    for (a, b) in [(first, second), (second, first)] {
        Logic::ALL.iter().for_each(|&op| _ = graph.push(Node::Logic(op, a, b)));
        graph.push(Node::Not(a));
        graph.push(Node::Select(a, x, partial));
    }
    graph
}

#[test]
fn ranges_hold_the_values_in_both_directions() {
    let (graph, mut generator) = (every_operator(), random::generator(1, "intervals"));
    let tape = Tape::new(&graph, &graph.ids().collect::<Vec<_>>());
    let rows = Rows::from_values((0..40_000).map(|_| value(&mut generator)).collect(), 2);
    for (row, values) in rows.iter().zip(tape.run_rows(&rows).iter()) {
        let inputs = [around(row[0], &mut generator), around(row[1], &mut generator)];
        let mut known = vec![Interval::WHOLE; graph.len()];
        tape.run(&mut Intervals::new(&inputs, &mut known));
        let holds = |id: NodeId, range: Interval| range.contains(values[id.index()]);
        for id in graph.ids().filter(|id| !values[id.index()].is_nan()) {
            let (node, range) = (graph.folded(id), known[id.index()]);
            assert!(holds(id, range), "{node:?} at {row:?} in {inputs:?} is outside {range:?}");
            let result = around(values[id.index()], &mut generator).meet(range);
            for (operand, demand) in operands(node, result, &known).into_iter().flatten() {
                assert!(
                    holds(operand, demand),
                    "{node:?} at {row:?} in {inputs:?}, as {result:?}, wants {operand:?} in {demand:?}"
                );
            }
        }
    }
}

#[test]
fn a_sine_is_proved_to_stay_within_one() {
    let mut graph = Graph::default();
    let (x, half) = (graph.push(Node::Input(0)), graph.number(0.5));
    let sine = graph.unary(Unary::Sin, x);
    let scaled = graph.binary(Binary::Mul, sine, half);
    let mix = graph.binary(Binary::Sub, half, scaled);
    let mut known = vec![Interval::WHOLE; graph.len()];
    let ranges = Tape::new(&graph, &[mix]).run(&mut Intervals::new(&[Interval::new(0.0, 7.0)], &mut known));
    assert_eq!(ranges, [Interval::new(0.0, 1.0)]);
}
