//! Shapes in words, for people.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::variables::{Extent, Kind, Monomial, Variable, Variables, WHOLE};
use super::{Reading, Scale, Shape, Term};
use turaco_core::Problem;
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::program::Path;

/// One output on one path.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OutputShape {
    pub output: String,
    /// Equal numbers mark the same function, whatever the path or the output.
    pub function: usize,
    /// The inputs that matter.
    pub inputs: Vec<String>,
    /// Each has its own unknown coefficient. `p2(x)` is a polynomial of degree 2, and `f(x, y)` any smooth function.
    pub terms: Vec<String>,
}

/// The shape of each output, for each of the paths. A path that the program does not have gets no outputs.
pub fn shapes(program: &Problem, paths: &[Path]) -> Vec<Vec<OutputShape>> {
    let mut graph = Graph::default();
    let columns = program.inputs.iter().zip(0..).map(|(input, column)| {
        let (low, high) = input.distribution.bounds();
        (graph.push(Node::Input(column)), Extent { low, high, proven_low: low })
    });
    let reading: Reading = columns.collect();
    let mut functions = FxHashMap::default();
    let mut of_path = |path: &Path| {
        let Some(decisions) = program.decide(path) else { return Vec::new() };
        let roots = program.specialise(&decisions, &program.output_nodes(), &mut graph);
        let describe = |(root, output): (_, String)| {
            let function = functions.len();
            let known = functions.entry(root).or_insert_with(|| {
                let shape = Shape::of(&mut graph, root, Scale::Plain, &reading);
                let words = Words { program, graph: &graph, variables: &shape.variables };
                let inputs = words.inputs(&shape.each_variable());
                let terms = shape.terms.iter().map(|term| words.term(term)).collect();
                OutputShape { output: String::new(), function, inputs, terms }
            });
            OutputShape { output, ..known.clone() }
        };
        roots.into_iter().zip(program.output_names()).map(describe).collect()
    };
    paths.iter().map(&mut of_path).collect()
}

struct Words<'a> {
    program: &'a Problem,
    graph: &'a Graph,
    variables: &'a Variables,
}

impl Words<'_> {
    fn input(&self, id: NodeId) -> Option<String> {
        let Node::Input(column) = self.graph.node(id) else { return None };
        Some(self.program.inputs[column as usize].name.clone())
    }

    /// The inputs that these variables are computed from.
    fn inputs(&self, variables: &[Monomial]) -> Vec<String> {
        let node = |&variable: &Variable| match self.variables.kind(variable) {
            Kind::Value(id) | Kind::Gate(id) => Some(*id),
            Kind::Log(_) => None,
        };
        let nodes: Vec<NodeId> = variables.iter().flat_map(Monomial::keys).filter_map(node).collect();
        self.graph.cone(&nodes, |id| self.graph.folded(id)).into_iter().filter_map(|id| self.input(id)).collect()
    }

    fn variable(&self, variable: Variable) -> String {
        match self.variables.kind(variable) {
            Kind::Value(id) if let Some(name) = self.input(*id) => name,
            Kind::Value(id)
                if let Node::Unary(op, operand) = self.graph.node(*id)
                    && let Some(name) = self.input(operand) =>
            {
                format!("{}({name})", op.name())
            }
            Kind::Value(id) | Kind::Gate(id) => format!("[{}]", self.program.source.excerpt(self.graph.span(*id))),
            Kind::Log(monomial) => format!("ln({})", self.monomial(monomial)),
        }
    }

    fn monomial(&self, monomial: &Monomial) -> String {
        let power = |(&variable, &quarters): (&Variable, &i32)| match quarters {
            WHOLE => self.variable(variable),
            _ => format!("{}^{}", self.variable(variable), f64::from(quarters) / f64::from(WHOLE)),
        };
        monomial.iter().map(power).collect::<Vec<_>>().join("*")
    }

    fn term(&self, term: &Term) -> String {
        let mut parts = vec![self.monomial(&term.monomial())];
        parts.retain(|part| !part.is_empty());
        let polynomials = term.factors.iter().filter(|factor| factor.1.degree > 0);
        parts.extend(polynomials.map(|(&variable, factor)| format!("p{}({})", factor.degree, self.variable(variable))));
        parts.extend(term.gates.keys().map(|&gate| self.variable(gate)));
        if !term.general.is_empty() {
            let arguments: Vec<String> = term.general.iter().map(|argument| self.monomial(argument)).collect();
            parts.push(format!("f({})", arguments.join(", ")));
        }
        if parts.is_empty() { "constant".to_owned() } else { parts.join("*") }
    }
}
