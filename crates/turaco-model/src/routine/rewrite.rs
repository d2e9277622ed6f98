//! Restates formulas so that they mean in the target what they mean here.
//!
//! Three things differ: a target's truth values cannot be NaN, its constants may be f32, and some of its functions are
//! missing or are defined on fewer arguments.

use std::f64::consts::{FRAC_PI_2, PI};

use super::arithmetic::{power, with};
use super::composite;
use super::form::Formula;
use super::style::{Precision, Style, Target};
use turaco_core::eval::{Domain, Tape};
use turaco_core::graph::{Binary, Comparison, Graph, Logic, Node, NodeId, Unary};
use turaco_core::program::Distribution;

/// The largest whole exponent that becomes multiplications.
const UNROLLED_POWER: f64 = 64.0;
/// `tanh` is ±1 in f32 from here on. Some GPUs compute it from `exp`, and give NaN once that overflows.
const TANH_REACH: f64 = 10.0;

pub(super) fn rewrite(tape: &Tape, style: Style) -> Formula {
    let mut rewriter = Rewriter { graph: Graph::default(), style };
    let roots = tape.run(&mut rewriter).into_iter().map(|value| value.node).collect();
    Formula::new(rewriter.graph, roots)
}

#[derive(Clone, Copy)]
struct Value {
    node: NodeId,
    /// For a number: whether finite inputs can make it NaN.
    partial: bool,
    /// For a truth value: a truth value that fails where a comparison met NaN. Nothing if none can.
    defined: Option<NodeId>,
}

impl Value {
    fn number(node: NodeId, partial: bool) -> Self {
        Self { node, partial, defined: None }
    }

    fn truth(node: NodeId, defined: Option<NodeId>) -> Self {
        Self { node, partial: false, defined }
    }
}

struct Rewriter<'a> {
    graph: Graph,
    style: Style<'a>,
}

impl Rewriter<'_> {
    fn both(&mut self, a: Option<NodeId>, b: Option<NodeId>) -> Option<NodeId> {
        a.into_iter().chain(b).reduce(|a, b| self.graph.push(Node::Logic(Logic::And, a, b)))
    }

    /// `if a op b { then } else { otherwise }`
    fn choose(&mut self, test: (NodeId, Comparison, NodeId), then: NodeId, otherwise: NodeId) -> NodeId {
        composite::choose(&mut self.graph, test, then, otherwise)
    }

    /// The f32 next to a threshold on the side that keeps the comparison's answer for every f32.
    fn threshold(&mut self, threshold: NodeId, other: NodeId, upward: bool) -> NodeId {
        // A listed value such as 0.1 arrives rounded to the nearest f32, and must still equal its threshold.
        let listed = matches!(self.graph.node(other), Node::Input(column) if self.style.inputs.get(column as usize)
            .is_some_and(|input| matches!(input.distribution, Distribution::Choice(_))));
        let Some(value) = self.graph.constant(threshold).filter(|_| !listed) else { return threshold };
        let nearest = value as f32;
        self.graph.number(f64::from(match upward {
            true if f64::from(nearest) < value => nearest.next_up(),
            false if f64::from(nearest) > value => nearest.next_down(),
            _ => nearest,
        }))
    }

    /// `ln(1 + x)`. Where that would lose the digits of a small `x`, the series of `2 atanh(x / (2 + x))` has them.
    fn log1p(&mut self, x: NodeId) -> NodeId {
        let graph = &mut self.graph;
        let (sum, two_more) = (with(graph, 1.0, Binary::Add, x), with(graph, 2.0, Binary::Add, x));
        let (far, s) = (graph.unary(Unary::Ln, sum), graph.binary(Binary::Div, x, two_more));
        let (square, terms) = (power(graph, s, 2), if self.style.precision == Precision::F32 { 4 } else { 8 });
        let last = graph.number(2.0 / f64::from(2 * terms - 1));
        let series = (0..terms - 1).rev().fold(last, |series, term| {
            let product = graph.binary(Binary::Mul, square, series);
            with(graph, 2.0 / f64::from(2 * term + 1), Binary::Add, product)
        });
        let (near, reach) = (graph.binary(Binary::Mul, s, series), graph.number(0.01));
        self.choose((square, Comparison::Less, reach), near, far)
    }

    fn atan(&mut self, over: NodeId, under: NodeId) -> NodeId {
        let ratio = self.graph.binary(Binary::Div, over, under);
        self.graph.unary(Unary::Atan, ratio)
    }

    /// `sqrt(1 op x)`
    fn root_of_one(&mut self, op: Binary, x: NodeId) -> NodeId {
        let sum = with(&mut self.graph, 1.0, op, x);
        self.graph.unary(Unary::Sqrt, sum)
    }

    /// ONNX Runtime has these in f32 alone, so they are built from those that it has in f64.
    fn in_basics(&mut self, op: Unary, x: NodeId) -> NodeId {
        match op {
            Unary::Tan => {
                let (sine, cosine) = (self.graph.unary(Unary::Sin, x), self.graph.unary(Unary::Cos, x));
                self.graph.binary(Binary::Div, sine, cosine)
            }
            Unary::Asin => {
                let (less, more) = (self.root_of_one(Binary::Sub, x), self.root_of_one(Binary::Add, x));
                let cosine = self.graph.binary(Binary::Mul, less, more);
                self.atan(x, cosine)
            }
            Unary::Acos => {
                let (less, more) = (self.root_of_one(Binary::Sub, x), self.root_of_one(Binary::Add, x));
                let half = self.atan(less, more);
                with(&mut self.graph, 2.0, Binary::Mul, half)
            }
            Unary::Cosh => {
                let graph = &mut self.graph;
                let negative = graph.unary(Unary::Neg, x);
                let (rising, falling) = (graph.unary(Unary::Exp, x), graph.unary(Unary::Exp, negative));
                let sum = graph.binary(Binary::Add, rising, falling);
                with(graph, 0.5, Binary::Mul, sum)
            }
            Unary::Sinh => {
                let (tanh, cosh) = (self.graph.unary(Unary::Tanh, x), self.in_basics(Unary::Cosh, x));
                self.graph.binary(Binary::Mul, tanh, cosh)
            }
            Unary::Log1p => self.log1p(x),
            Unary::Log2 | Unary::Log10 => composite::logarithm(&mut self.graph, op, x, self.style.precision),
            Unary::Neg | Unary::Sin | Unary::Cos | Unary::Atan | Unary::Tanh => self.graph.unary(op, x),
            Unary::Exp | Unary::Ln | Unary::Sqrt | Unary::Floor => self.graph.unary(op, x),
        }
    }

    /// ONNX has no `atan2`, and a shader's is undefined on the axis or at the origin.
    fn atan2(&mut self, y: NodeId, x: NodeId) -> NodeId {
        let [zero, up, down] = [0.0, FRAC_PI_2, -FRAC_PI_2].map(|value| self.graph.number(value));
        let upright = self.choose((zero, Comparison::Less, y), up, y);
        let upright = self.choose((y, Comparison::Less, zero), down, upright);
        let right = self.atan(y, x);
        let [above, below] = [PI, -PI].map(|turn| with(&mut self.graph, turn, Binary::Add, right));
        let left = self.choose((y, Comparison::Less, zero), below, above);
        let slanted = self.choose((x, Comparison::Less, zero), left, right);
        self.choose((x, Comparison::Equal, zero), upright, slanted)
    }

    /// A shader's `pow` is undefined for a negative base, and for a zero base unless the exponent is positive.
    fn shader_power(&mut self, base: NodeId, exponent: NodeId) -> NodeId {
        let [zero, one] = [0.0, 1.0].map(|value| self.graph.number(value));
        let fixed = self.graph.constant(exponent);
        if let Some(whole) = fixed.filter(|exponent| exponent.fract() == 0.0 && exponent.abs() <= UNROLLED_POWER) {
            let power = power(&mut self.graph, base, whole.abs() as u32);
            return if whole < 0.0 { self.graph.binary(Binary::Div, one, power) } else { power };
        }
        let plain = self.graph.binary(Binary::Pow, base, exponent);
        if self.graph.constant(base).is_some_and(|base| base > 0.0) {
            return plain;
        }
        let at_zero = self.choose((exponent, Comparison::Equal, zero), one, zero);
        let at_zero = self.choose((exponent, Comparison::Less, zero), plain, at_zero);
        let not_negative = self.choose((base, Comparison::Equal, zero), at_zero, plain);
        if fixed.is_some_and(|exponent| exponent.fract() != 0.0) {
            return not_negative;
        }
        let graph = &mut self.graph;
        let (flipped, half) = (graph.unary(Unary::Neg, base), with(graph, 0.5, Binary::Mul, exponent));
        let (even, whole_half) = (graph.binary(Binary::Pow, flipped, exponent), graph.unary(Unary::Floor, half));
        let odd = graph.unary(Unary::Neg, even);
        let negative = self.choose((half, Comparison::Equal, whole_half), even, odd);
        self.choose((base, Comparison::Less, zero), negative, not_negative)
    }
}

impl Domain for Rewriter<'_> {
    type Value = Value;

    fn input(&mut self, column: usize) -> Value {
        Value::number(self.graph.push(Node::Input(column as u32)), false)
    }

    fn number(&mut self, value: f64) -> Value {
        Value::number(self.graph.number(value), value.is_nan())
    }

    fn truth(&mut self, value: bool) -> Value {
        Value::truth(self.graph.push(Node::Truth(value)), None)
    }

    fn unary(&mut self, op: Unary, x: &Value) -> Value {
        let (target, shader) = (self.style.target, self.style.target.is_shader());
        let is_logarithm = matches!(op, Unary::Log2 | Unary::Log10);
        let node = if op == Unary::Log1p && (shader || target == Target::Onnx) {
            self.log1p(x.node)
        } else if op == Unary::Tanh && shader {
            let [low, high] = [-TANH_REACH, TANH_REACH].map(|value| self.graph.number(value));
            let raised = self.choose((x.node, Comparison::Less, low), low, x.node);
            let clamped = self.choose((high, Comparison::Less, x.node), high, raised);
            self.graph.unary(op, clamped)
        } else if is_logarithm || target == Target::Onnx && self.style.precision == Precision::F64 {
            self.in_basics(op, x.node)
        } else {
            self.graph.unary(op, x.node)
        };
        Value::number(
            node,
            x.partial || is_logarithm || [Unary::Asin, Unary::Acos, Unary::Ln, Unary::Log1p, Unary::Sqrt].contains(&op),
        )
    }

    fn binary(&mut self, op: Binary, a: &Value, b: &Value) -> Value {
        let (target, fixed) = (self.style.target, self.graph.constant(b.node));
        let node = if op == Binary::Atan2 && (target.is_shader() || target == Target::Onnx) {
            self.atan2(a.node, b.node)
        } else if op == Binary::Pow && target.is_shader() {
            self.shader_power(a.node, b.node)
        } else if op == Binary::Hypot {
            composite::hypot(&mut self.graph, a.node, b.node, self.style.precision)
        } else if op == Binary::Mod {
            composite::modulo(&mut self.graph, a.node, b.node, self.style.precision)
        } else if op == Binary::Unknown {
            self.graph.number(f64::NAN)
        } else {
            self.graph.binary(op, a.node, b.node)
        };
        let partial = match op {
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Atan2 | Binary::Hypot => false,
            Binary::Unknown => true,
            Binary::Div | Binary::Mod => fixed.is_none_or(|divisor| divisor == 0.0),
            Binary::Pow => fixed.is_none_or(|exponent| exponent.fract() != 0.0),
        };
        Value::number(node, partial || a.partial || b.partial)
    }

    fn compare(&mut self, op: Comparison, a: &Value, b: &Value) -> Value {
        // A shader may assume that no NaN arises, so a test for one would be for show.
        let [first, second] = [a, b].map(|x| {
            let tested = x.partial && !self.style.target.is_shader();
            tested.then(|| self.graph.push(Node::Compare(Comparison::Equal, x.node, x.node)))
        });
        let (mut a, mut b) = (a.node, b.node);
        if self.style.precision == Precision::F32 && op != Comparison::Equal {
            (a, b) = (self.threshold(a, b, op == Comparison::LessEqual), self.threshold(b, a, op == Comparison::Less));
        }
        Value::truth(self.graph.push(Node::Compare(op, a, b)), self.both(first, second))
    }

    fn logic(&mut self, op: Logic, a: &Value, b: &Value) -> Value {
        let second = b.defined.map(|defined| {
            let settled = if op == Logic::And { self.graph.push(Node::Not(a.node)) } else { a.node };
            self.graph.push(Node::Logic(Logic::Or, settled, defined))
        });
        Value::truth(self.graph.push(Node::Logic(op, a.node, b.node)), self.both(a.defined, second))
    }

    fn not(&mut self, x: &Value) -> Value {
        Value::truth(self.graph.push(Node::Not(x.node)), x.defined)
    }

    fn select(&mut self, condition: &Value, then: &Value, otherwise: &Value) -> Value {
        let chosen = self.graph.push(Node::Select(condition.node, then.node, otherwise.node));
        let Some(defined) = condition.defined else { return Value::number(chosen, then.partial || otherwise.partial) };
        let undefined = self.graph.number(f64::NAN);
        Value::number(self.graph.push(Node::Select(defined, chosen, undefined)), true)
    }
}
