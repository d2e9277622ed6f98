//! The bound against series computed another way: by Cauchy's integral, from values at complex points.

use std::f64::consts::{FRAC_PI_2, TAU};

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::calculus;
use super::sound::{Axis, Sound};
use turaco_core::Problem;
use turaco_core::graph::{Binary, Graph, Node, NodeId, Unary};
use turaco_core::program::{Decisions, Output};
use turaco_core::random::{self, Generator};

/// Points on each input's circle. Higher terms fold onto lower ones, which can only lower the tilde found.
const POINTS: usize = 24;

#[derive(Clone, Copy)]
struct Complex(f64, f64);

const ONE: Complex = Complex(1.0, 0.0);
const I: Complex = Complex(0.0, 1.0);

impl Complex {
    fn add(self, factor: f64, other: Self) -> Self {
        Self(self.0 + factor * other.0, self.1 + factor * other.1)
    }

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }

    fn scale(self, factor: f64) -> Self {
        self.mul(Self(factor, 0.0))
    }

    fn div(self, other: Self) -> Self {
        self.mul(Self(other.0, -other.1)).scale(other.abs().powi(-2))
    }

    fn abs(self) -> f64 {
        self.0.hypot(self.1)
    }

    fn exp(self) -> Self {
        Self(self.1.cos(), self.1.sin()).scale(self.0.exp())
    }
}

/// Logarithms that stay continuous from one point to the next, as a series does.
#[derive(Default)]
struct Continuation {
    /// The angle that each logarithm of the program had at the last point.
    angles: Vec<f64>,
    next: usize,
}

impl Continuation {
    fn ln(&mut self, z: Complex) -> Complex {
        self.next += 1;
        self.angles.resize(self.angles.len().max(self.next), 0.0);
        let (last, principal) = (&mut self.angles[self.next - 1], z.1.atan2(z.0));
        *last = principal + TAU * ((*last - principal) / TAU).round();
        Complex(z.abs().ln(), *last)
    }

    fn unary(&mut self, op: Unary, z: Complex, centre: f64) -> Complex {
        let mut of = |op, z: Complex| self.unary(op, z, centre);
        let turned = z.mul(I);
        match op {
            Unary::Neg => z.scale(-1.0),
            Unary::Exp => z.exp(),
            Unary::Ln => self.ln(z),
            Unary::Log2 => self.ln(z).scale(2f64.ln().recip()),
            Unary::Log10 => self.ln(z).scale(10f64.ln().recip()),
            Unary::Log1p => self.ln(z.add(1.0, ONE)),
            Unary::Sqrt => self.ln(z).scale(0.5).exp(),
            Unary::Sinh => z.exp().add(-1.0, z.scale(-1.0).exp()).scale(0.5),
            Unary::Cosh => z.exp().add(1.0, z.scale(-1.0).exp()).scale(0.5),
            Unary::Tanh => of(Unary::Sinh, z).div(of(Unary::Cosh, z)),
            Unary::Sin => of(Unary::Sinh, turned).div(I),
            Unary::Cos => of(Unary::Cosh, turned),
            Unary::Tan => of(Unary::Tanh, turned).div(I),
            Unary::Atan => self.ln(ONE.add(1.0, turned)).add(-1.0, self.ln(ONE.add(-1.0, turned))).div(I.scale(2.0)),
            Unary::Asin => {
                let cosine = of(Unary::Sqrt, ONE.add(-1.0, z.mul(z)));
                self.ln(turned.add(1.0, cosine)).div(I)
            }
            Unary::Acos => ONE.scale(FRAC_PI_2).add(-1.0, of(Unary::Asin, z)),
            Unary::Floor => ONE.scale(centre),
        }
    }

    /// `centre` is the result at the centre, and `sign` that of the first operand there.
    fn binary(&mut self, op: Binary, a: Complex, b: Complex, centre: f64, sign: f64) -> Complex {
        match op {
            Binary::Add => a.add(1.0, b),
            Binary::Sub => a.add(-1.0, b),
            Binary::Mul => a.mul(b),
            Binary::Div => a.div(b),
            Binary::Pow => self.ln(a.scale(sign)).mul(b).exp().scale(centre.signum()),
            Binary::Hypot => self.ln(a.mul(a).add(1.0, b.mul(b))).scale(0.5).exp(),
            Binary::Mod => unreachable!("its quotient is taken at the centre"),
            Binary::Unknown => unreachable!("no random program calls it"),
            Binary::Atan2 => {
                let mut side = |sign: f64| self.ln(b.add(sign, a.mul(I)).mul(I.scale(-sign * centre).exp()));
                side(1.0).add(-1.0, side(-1.0)).div(I.scale(2.0)).add(centre, ONE)
            }
        }
    }
}

fn evaluate(graph: &Graph, axes: &[Axis], point: [Complex; 2], walk: &mut Continuation) -> Complex {
    walk.next = 0;
    let mut values: Vec<(Complex, f64)> = Vec::new();
    for id in graph.ids() {
        let at = |id: NodeId| values[id.index()];
        values.push(match graph.folded(id) {
            Node::Input(column) => {
                let Axis { centre, scale, is_logarithmic } = axes[column as usize];
                let line = Complex(centre, 0.0).add(scale, point[column as usize]);
                if is_logarithmic { (line.exp(), centre.exp()) } else { (line, centre) }
            }
            Node::Number(number) => (Complex(number.value(), 0.0), number.value()),
            Node::Unary(op, x) => (walk.unary(op, at(x).0, op.apply(at(x).1)), op.apply(at(x).1)),
            Node::Binary(Binary::Mod, a, b) => {
                let times = (at(a).1 / at(b).1).floor();
                (at(a).0.add(-times, at(b).0), at(a).1 - times * at(b).1)
            }
            Node::Binary(op, a, b) => {
                let centre = op.apply(at(a).1, at(b).1);
                (walk.binary(op, at(a).0, at(b).0, centre, at(a).1.signum()), centre)
            }
            node => unreachable!("{node:?}"),
        });
    }
    values[graph.len() - 1].0
}

/// The sum of degree times |coefficient|, and the function's greatest magnitude, which sets the rounding error.
fn tilde_slope(graph: &Graph, axes: &[Axis]) -> (f64, f64) {
    let roots: Vec<Complex> = (0..POINTS).map(|k| I.scale(TAU * k as f64 / POINTS as f64).exp()).collect();
    let transform = |values: Vec<Complex>| -> Vec<Complex> {
        let term = |k: usize, j: usize| values[j].div(roots[j * k % POINTS]);
        (0..POINTS)
            .map(|k| (0..POINTS).fold(Complex(0.0, 0.0), |sum, j| sum.add(1.0 / POINTS as f64, term(k, j))))
            .collect()
    };
    let mut walk = Continuation::default();
    let along = |&x: &Complex| transform(roots.iter().map(|&y| evaluate(graph, axes, [x, y], &mut walk)).collect());
    let rows: Vec<Vec<Complex>> = roots.iter().map(along).collect();
    let (mut slope, mut size) = (0.0, 0.0);
    for j in 0..POINTS {
        for (i, coefficient) in transform(rows.iter().map(|row| row[j]).collect()).into_iter().enumerate() {
            slope += (i + j) as f64 * coefficient.abs();
            size += coefficient.abs();
        }
    }
    (slope, size)
}

fn bound(graph: &Graph, axes: &[Axis], keep: usize) -> Option<f64> {
    let outputs =
        vec![Output { name: "y".into(), node: Some(NodeId(graph.len() as u32 - 1)), bounds: Default::default() }];
    let program = Problem { graph: graph.clone(), outputs, ..Problem::default() };
    let sizes = calculus::sizes(Sound { axes, primes: &[2, 3], keep }, &program, &Decisions::default()).ok()?;
    Some(sizes[0].variation.slope)
}

fn random_graph(generator: &mut Generator) -> Graph {
    let mut graph = Graph::default();
    let mut nodes = vec![graph.push(Node::Input(0)), graph.push(Node::Input(1))];
    nodes.extend([-1.5, 0.4, 2.0, 3.0].map(|value| graph.number(value)));
    nodes.reverse();
    for _ in 0..generator.random_range(1..8) {
        let (last, other) = (nodes[nodes.len() - generator.random_range(1..=2)], *nodes.choose(generator).unwrap());
        nodes.push(match generator.random_range(0..5) {
            0 | 1 => graph.unary(*Unary::ALL.choose(generator).unwrap(), last),
            2 | 3 => graph.binary(*Binary::COMPUTED.choose(generator).unwrap(), last, other),
            _ => graph.binary(*Binary::COMPUTED.choose(generator).unwrap(), other, last),
        });
    }
    graph
}

#[test]
fn the_bound_is_never_below_the_series() {
    let (mut generator, mut bounded) = (random::generator(1, "tilde"), 0);
    for _ in 0..1500 {
        let graph = random_graph(&mut generator);
        let axes = [0, 1].map(|_| Axis {
            centre: generator.random_range(-1.0..1.5),
            scale: generator.random_range(0.1..0.8f64).powi(2),
            is_logarithmic: generator.random_bool(0.25),
        });
        let (series, size) = tilde_slope(&graph, &axes);
        for bound in [0, 4, 24].into_iter().filter_map(|keep| bound(&graph, &axes, keep)).filter(|_| series.is_finite())
        {
            let nodes: Vec<Node> = graph.ids().map(|id| graph.folded(id)).collect();
            assert!(bound >= series - 1e-9 * (1.0 + size), "{bound} < {series} for {nodes:?} about {axes:?}");
            bounded += 1;
        }
    }
    assert!(bounded > 2000, "only {bounded} cases had a bound");
}

#[test]
fn the_bound_is_tight_for_each_function_of_one_input() {
    let axes = [Axis { centre: 0.5, scale: 0.2, is_logarithmic: false }; 2];
    for &op in Unary::ALL {
        let mut graph = Graph::default();
        let x = graph.push(Node::Input(0));
        graph.unary(op, x);
        let (bound, series) = (bound(&graph, &axes, 24).unwrap(), tilde_slope(&graph, &axes).0);
        assert!((bound - series).abs() < 1e-3 * series + 1e-9, "{op:?}: {bound} is not {series}");
    }
}
