//! Reads a node's shape off the graph.

use rustc_hash::{FxHashMap, FxHashSet};

use super::angles::angles;
use super::sum::{Algebra, Sum};
use super::term::{Side, Term};
use super::variables::{Extent, Kind, Monomial, Variable, Variables, WHOLE, alone};
use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId, Unary};
use turaco_core::sort::Arrange;

/// Later choices are read as rough functions of what their conditions depend on.
const MOST_GATES: usize = 64;
/// How many additions back two sides of a choice are searched for a part that they share.
const SHARED_DEPTH: usize = 16;
/// Factors and arguments in all the shapes on the way to one. A long sum of many inputs takes the square of their number,
/// so past this the function is read as any function of them.
const MOST_PARTS: usize = 200_000;

/// Whether a shape is of a value, or of the logarithm of its magnitude, in which products become sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    Plain,
    Log,
}

#[derive(Clone, Debug)]
pub struct Shape {
    pub terms: Vec<Term>,
    pub variables: Variables,
}

impl Shape {
    /// The shape of `root` in the variables that `reading` names.
    pub fn of(graph: &mut Graph, root: NodeId, scale: Scale, reading: &Reading) -> Self {
        let angles = angles(graph, root, reading);
        let mut walk = Walk { graph, reading, angles, algebra: Algebra::default(), known: Known::default(), gates: 0 };
        // Variables are numbered in the program's order, which is then the order in which they are shown.
        let mut leaves: Vec<NodeId> = reading.keys().copied().collect();
        leaves.arrange();
        leaves.into_iter().for_each(|id| _ = walk.algebra.variables.add(Kind::Value(id), reading[&id], Vec::new()));
        let terms = walk.run(root, scale);
        Self { terms, variables: walk.algebra.variables }
    }

    /// The variables that the shape reads, each as an argument of its own.
    pub fn each_variable(&self) -> Vec<Monomial> {
        let mut pending: Vec<Variable> =
            self.terms.iter().flat_map(Term::arguments).flat_map(Monomial::into_keys).collect();
        let mut found = Vec::new();
        while let Some(variable) = pending.pop() {
            match self.variables.kind(variable) {
                Kind::Log(monomial) => pending.extend(monomial.keys()),
                Kind::Value(_) | Kind::Gate(_) => found.push(alone(variable)),
            }
        }
        self.variables.reduce(found)
    }

    /// The argument for a value that the shape may lack.
    pub fn argument(&mut self, kind: Kind, extent: Extent) -> Monomial {
        alone(self.variables.add(kind, extent, Vec::new()))
    }
}

/// The nodes at which the reading stops, each with the values that it takes: all inputs, and any others.
pub type Reading = FxHashMap<NodeId, Extent>;

/// An index into [`Known::sums`].
type Id = usize;

/// An operation on shapes. A long loop repeats a few of them, so each is worked out once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Add(Id, Id),
    Multiply(Id, Id),
    Power(Id, i32),
    Logarithm(Id),
    General(Id, Id),
}

#[derive(Default)]
struct Known {
    sums: Vec<Sum>,
    parts: usize,
    ids: FxHashMap<Sum, Id>,
    results: FxHashMap<Operation, Id>,
    nodes: FxHashMap<(NodeId, Scale), Id>,
    /// A node as another node plus a rest.
    splits: FxHashMap<NodeId, (NodeId, Id)>,
}

impl Known {
    fn id(&mut self, sum: Sum) -> Id {
        *self.ids.entry(sum).or_insert_with_key(|sum| {
            self.parts += sum.iter().map(|term| term.factors.len() + term.general.len()).sum::<usize>();
            self.sums.push(sum.clone());
            self.sums.len() - 1
        })
    }
}

struct Walk<'a> {
    graph: &'a mut Graph,
    reading: &'a Reading,
    angles: FxHashSet<NodeId>,
    algebra: Algebra,
    known: Known,
    gates: usize,
}

impl Walk<'_> {
    fn run(&mut self, root: NodeId, scale: Scale) -> Sum {
        // Each node asks for the shapes that it lacks, and is visited again once they are known.
        let mut pending = vec![(root, scale)];
        while let Some(&(id, scale)) = pending.last() {
            if self.known.parts > MOST_PARTS {
                return self.any_function(root);
            }
            let before = pending.len();
            pending.extend(self.needs(id, scale).into_iter().filter(|need| !self.known.nodes.contains_key(need)));
            if pending.len() == before {
                pending.pop();
                if !self.known.nodes.contains_key(&(id, scale)) {
                    let shape = if scale == Scale::Plain { self.plain(id) } else { self.log(id) };
                    self.known.nodes.insert((id, scale), shape);
                }
            }
        }
        self.known.sums[self.at(root, scale)].clone()
    }

    fn any_function(&mut self, root: NodeId) -> Sum {
        let cone = self.graph.cone(&[root], |id| self.node(id));
        let leaves = cone.into_iter().filter(|id| self.reading.contains_key(id));
        let shapes: Vec<Id> = leaves.map(|leaf| self.plain(leaf)).collect();
        self.algebra.general(shapes.into_iter().flat_map(|shape| &self.known.sums[shape]))
    }

    /// The node, as a leaf where the reading stops at it.
    fn node(&self, id: NodeId) -> Node {
        if self.reading.contains_key(&id) { Node::Input(0) } else { self.graph.folded(id) }
    }

    fn needs(&self, id: NodeId, scale: Scale) -> Vec<(NodeId, Scale)> {
        use Scale::{Log, Plain};
        match (scale, self.node(id)) {
            (Plain, Node::Unary(Unary::Ln | Unary::Log2 | Unary::Log10, x))
            | (Log, Node::Unary(Unary::Neg | Unary::Sqrt, x)) => vec![(x, Log)],
            (Plain, Node::Binary(Binary::Unknown, ..)) => {
                self.graph.unknown_arguments(id).map(|x| (x, Plain)).collect()
            }
            (Plain, node) => node.operands().map(|operand| (operand, Plain)).collect(),
            (Log, Node::Unary(Unary::Exp, x)) => vec![(x, Plain)],
            (Log, Node::Binary(Binary::Mul | Binary::Div, a, b)) => vec![(a, Log), (b, Log), (id, Plain)],
            (Log, Node::Binary(Binary::Pow, a, b)) => vec![(a, Log), (b, Plain)],
            (Log, Node::Select(condition, then, otherwise)) => vec![(condition, Plain), (then, Log), (otherwise, Log)],
            (Log, _) => vec![(id, Plain)],
        }
    }

    fn at(&self, id: NodeId, scale: Scale) -> Id {
        self.known.nodes[&(id, scale)]
    }

    fn plain(&mut self, id: NodeId) -> Id {
        let of = |walk: &Self, id| walk.at(id, Scale::Plain);
        let operation = match self.node(id) {
            Node::Input(_) if self.angles.contains(&id) => {
                let waves = [Unary::Sin, Unary::Cos].map(|wave| Kind::Value(self.graph.unary(wave, id)));
                let extent = Extent { low: -1.0, high: 1.0, proven_low: -1.0 };
                let waves = waves.map(|wave| alone(self.algebra.variables.add(wave, extent, Vec::new())));
                return self.known.id(self.algebra.general([&Term::of(waves.to_vec())]));
            }
            Node::Input(_) if self.reading[&id].low < self.reading[&id].high => {
                let variable = self.algebra.variables.add(Kind::Value(id), self.reading[&id], Vec::new());
                return self.known.id(self.algebra.variable(variable));
            }
            Node::Input(_) | Node::Number(_) | Node::Truth(_) => return self.known.id(vec![Term::default()]),
            Node::Unary(Unary::Neg, x) | Node::Not(x) => return of(self, x),
            Node::Unary(Unary::Ln | Unary::Log2 | Unary::Log10, x) => return self.at(x, Scale::Log),
            Node::Unary(Unary::Sqrt, x) => Operation::Power(of(self, x), WHOLE / 2),
            Node::Binary(Binary::Add | Binary::Sub, a, b) => {
                self.known.splits.insert(id, (a, of(self, b)));
                Operation::Add(of(self, a), of(self, b))
            }
            Node::Binary(Binary::Mul, a, b) => Operation::Multiply(of(self, a), of(self, b)),
            Node::Binary(Binary::Div, a, b) => {
                Operation::Multiply(of(self, a), self.apply(Operation::Power(of(self, b), -WHOLE)))
            }
            // Any other exponent is a coefficient, and is learnt.
            Node::Binary(Binary::Pow, a, b) if let Some(exponent) = self.graph.constant(b).filter(spelt_out) => {
                Operation::Power(of(self, a), (exponent * f64::from(WHOLE)) as i32)
            }
            Node::Binary(Binary::Unknown, ..) => return self.unknown(id),
            Node::Binary(Binary::Hypot, a, b) => {
                let [a, b] = [a, b].map(|side| self.apply(Operation::Multiply(of(self, side), of(self, side))));
                Operation::Power(self.apply(Operation::Add(a, b)), WHOLE / 2)
            }
            Node::Unary(_, x) | Node::Lookup(_, x) => Operation::General(of(self, x), of(self, x)),
            Node::Binary(Binary::Pow | Binary::Atan2 | Binary::Mod, a, b)
            | Node::Compare(_, a, b)
            | Node::Logic(_, a, b) => Operation::General(of(self, a), of(self, b)),
            Node::Select(condition, then, otherwise) => {
                let Some((base, sides)) = self.shared(then, otherwise) else {
                    return self.choose(condition, [of(self, then), of(self, otherwise)]);
                };
                let rest = self.choose(condition, sides);
                self.known.splits.insert(id, (base, rest));
                Operation::Add(of(self, base), rest)
            }
        };
        self.apply(operation)
    }

    fn log(&mut self, id: NodeId) -> Id {
        let of = |walk: &Self, id| walk.at(id, Scale::Log);
        let operation = match self.node(id) {
            Node::Unary(Unary::Neg | Unary::Sqrt, x) => return of(self, x),
            Node::Unary(Unary::Exp, x) => {
                Operation::Add(self.at(x, Scale::Plain), self.known.id(vec![Term::default()]))
            }
            Node::Binary(Binary::Mul | Binary::Div, a, b) if !self.is_monomial(id) => {
                Operation::Add(of(self, a), of(self, b))
            }
            Node::Binary(Binary::Pow, a, b) => Operation::Multiply(of(self, a), self.at(b, Scale::Plain)),
            Node::Select(condition, then, otherwise) => {
                return self.choose(condition, [of(self, then), of(self, otherwise)]);
            }
            _ => Operation::Logarithm(self.at(id, Scale::Plain)),
        };
        self.apply(operation)
    }

    /// Any smooth function of a call's arguments. They are all that the user knows, so one that is not a product of
    /// powers is a variable of its own, coefficients included, wherever it can be computed.
    fn unknown(&mut self, call: NodeId) -> Id {
        let mut arguments: Vec<NodeId> = self.graph.unknown_arguments(call).collect();
        arguments.reverse();
        let mut terms = Sum::new();
        for argument in arguments {
            let sum = &self.known.sums[self.at(argument, Scale::Plain)];
            let is_product = sum.len() < 2 && sum.iter().all(|term| term.inner_arguments().next().is_none());
            if is_product || self.graph.find_unknown(&[argument]).is_some() {
                terms.extend(sum.iter().cloned());
            } else {
                let variable = self.algebra.variables.add(Kind::Value(argument), Extent::UNKNOWN, Vec::new());
                terms.push(Term::of(vec![alone(variable)]));
            }
        }
        self.known.id(self.algebra.general(&terms))
    }

    /// Whether the node is a product of powers of positive variables, whose logarithm is then a single variable.
    fn is_monomial(&self, id: NodeId) -> bool {
        let [term] = &self.known.sums[self.at(id, Scale::Plain)][..] else { return false };
        term.inner_arguments().next().is_none() && self.algebra.variables.sign(&term.monomial()) > super::Sign::Any
    }

    fn apply(&mut self, operation: Operation) -> Id {
        if let Some(&result) = self.known.results.get(&operation) {
            return result;
        }
        let sums = &self.known.sums;
        let sum = match operation {
            Operation::Add(a, b) => self.algebra.add(sums[a].clone(), sums[b].iter().cloned()),
            Operation::Multiply(a, b) => self.algebra.multiply(&sums[a], &sums[b]),
            Operation::Power(x, quarters) => self.algebra.power(&sums[x], quarters),
            Operation::Logarithm(x) => self.algebra.logarithm(&sums[x]),
            Operation::General(a, b) => self.algebra.general(sums[a].iter().chain(&sums[b])),
        };
        let result = self.known.id(sum);
        self.known.results.insert(operation, result);
        result
    }

    /// A node that both sides add to, with what each adds. `if (c) { y += p; }` leaves the rest of `y` ungated.
    fn shared(&mut self, then: NodeId, otherwise: NodeId) -> Option<(NodeId, [Id; 2])> {
        let chain = |start: NodeId| -> Vec<NodeId> {
            let earlier = |id: &NodeId| self.known.splits.get(id).map(|split| split.0);
            std::iter::successors(Some(start), earlier).take(SHARED_DEPTH).collect()
        };
        let chains = [chain(then), chain(otherwise)];
        let base = *chains[0].iter().find(|id| chains[1].contains(id))?;
        let rests = chains.map(|chain| {
            let zero = self.known.id(Sum::new());
            let added = chain.into_iter().take_while(|&id| id != base);
            added.fold(zero, |rest, id| self.apply(Operation::Add(rest, self.known.splits[&id].1)))
        });
        Some((base, rests))
    }

    fn choose(&mut self, condition: NodeId, sides: [Id; 2]) -> Id {
        let asked = self.at(condition, Scale::Plain);
        self.gates += 1;
        if self.gates > MOST_GATES {
            let both = self.apply(Operation::General(sides[0], sides[1]));
            return self.apply(Operation::General(both, asked));
        }
        let arguments = self.algebra.arguments(&self.known.sums[asked]);
        let gate = self.algebra.variables.add(Kind::Gate(condition), Extent::UNKNOWN, arguments);
        let mut sides =
            [(self.known.sums[sides[0]].clone(), Side::Then), (self.known.sums[sides[1]].clone(), Side::Else)];
        self.clamp(condition, &mut sides);
        let sum = self.algebra.choose(gate, sides);
        self.known.id(sum)
    }

    /// Where a variable is compared with a threshold and only one side reads it, as in `max(x, 0)`, holds it at the
    /// threshold on the other side. One smooth function of the held variable can then serve both.
    fn clamp(&mut self, condition: NodeId, sides: &mut [(Sum, Side); 2]) {
        let Node::Compare(Comparison::Less | Comparison::LessEqual, a, b) = self.graph.node(condition) else { return };
        let (value, limit) = if self.graph.constant(a).is_some() { (b, a) } else { (a, b) };
        let (Some(&extent), Some(threshold)) = (self.reading.get(&value), self.graph.constant(limit)) else { return };
        let variables = &mut self.algebra.variables;
        let old = variables.add(Kind::Value(value), extent, Vec::new());
        let reads = sides.each_ref().map(|side| side.0.iter().any(|term| term.reads(old, variables)));
        if reads[0] == reads[1] {
            return;
        }
        let held = if reads[0] { Node::Select(condition, value, limit) } else { Node::Select(condition, limit, value) };
        let extent = if reads[0] == (value == a) {
            Extent { high: threshold, proven_low: extent.proven_low.min(threshold), ..extent }
        } else {
            Extent { low: threshold, proven_low: threshold, ..extent }
        };
        let new = variables.add(Kind::Value(self.graph.push(held)), extent, Vec::new());
        for (sum, side) in sides {
            *side = Side::Either;
            sum.iter_mut().for_each(|term| *term = term.renamed(old, new, variables));
        }
    }
}

fn spelt_out(exponent: &f64) -> bool {
    exponent.abs() == 0.5 || exponent.fract() == 0.0 && exponent.abs() <= 12.0
}
